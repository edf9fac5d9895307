#include "points/roots.h"

#include "base/simd.h"

enum { LANES = 32, MOST_SWEEPS = 200, STEPS_PER_RESCALING = 8 };

/* Several points z, with p(z) and p'(z) up to a factor that each pair shares. */
typedef struct {
    double z_re[LANES], z_im[LANES];
    double f_re[LANES], f_im[LANES], slope_re[LANES], slope_im[LANES];
    double factor[LANES];
} batch;

HB_INLINE void horner_step(batch *b, double ratio, double c_re, double c_im)
{
#pragma omp simd
    for (int k = 0; k < LANES; k++) {
        const double x = b->z_re[k], y = b->z_im[k], f = b->f_re[k], g = b->f_im[k];
        const double s = b->slope_re[k], t = b->slope_im[k];
        b->slope_re[k] = ratio * (f + s * x - t * y);
        b->slope_im[k] = ratio * (g + s * y + t * x);
        b->f_re[k] = ratio * (f * x - g * y) + b->factor[k] * c_re;
        b->f_im[k] = ratio * (f * y + g * x) + b->factor[k] * c_im;
    }
}

/* Powers of 2^-300 skip the subnormal numbers, which are slow. */
HB_INLINE void rescale(batch *b)
{
#pragma omp simd
    for (int k = 0; k < LANES; k++) {
        const double by = fabs(b->slope_re[k]) + fabs(b->slope_im[k]) > 0x1p300 ? 0x1p-300 : 1;
        b->f_re[k] *= by;
        b->f_im[k] *= by;
        b->slope_re[k] *= by;
        b->slope_im[k] *= by;
        b->factor[k] *= by;
    }
}

HB_VECTORISED static void evaluate(const hb_scaled_polynomial *p, batch *b)
{
    for (int k = 0; k < LANES; k++) {
        b->f_re[k] = creal(p->coefficient[p->degree]);
        b->f_im[k] = cimag(p->coefficient[p->degree]);
        b->slope_re[k] = b->slope_im[k] = 0;
        b->factor[k] = 1;
    }
    for (size_t m = p->degree; m > 0; m--) {
        horner_step(b, p->ratio[m], creal(p->coefficient[m - 1]), cimag(p->coefficient[m - 1]));
        if (m % STEPS_PER_RESCALING == 0)
            rescale(b);
    }
}

/* sum_(j != i) 1 / (z_i - z_j). The tiny addend turns the term j = i into zero. */
HB_VECTORISED static double complex repulsion(size_t count, const double *re, const double *im,
                                              size_t i)
{
    double sum_re = 0, sum_im = 0;
#pragma omp simd reduction(+ : sum_re, sum_im)
    for (size_t j = 0; j < count; j++) {
        const double x = re[i] - re[j], y = im[i] - im[j], weight = 1 / (x * x + y * y + 1e-300);
        sum_re += weight * x;
        sum_im -= weight * y;
    }
    return sum_re + I * sum_im;
}

/* z_i -= p / (p' - p sum_(j != i) 1 / (z_i - z_j)) for each root listed in `moving`. Convergence
 * is at least quadratic, so a root that moves by under 1e-10 is then exact to rounding and leaves
 * the list. Returns how many stay. */
static size_t sweep(const hb_scaled_polynomial *p, double *re, double *im, size_t count,
                    size_t *moving)
{
    size_t kept = 0;
    batch b = {0};
    for (size_t first = 0; first < count; first += LANES) {
        const size_t used = MIN(LANES, count - first);
        for (size_t k = 0; k < used; k++) {
            b.z_re[k] = re[moving[first + k]];
            b.z_im[k] = im[moving[first + k]];
        }
        evaluate(p, &b);
        for (size_t k = 0; k < used; k++) {
            const size_t i = moving[first + k];
            const double complex f = b.f_re[k] + I * b.f_im[k];
            const double complex slope = b.slope_re[k] + I * b.slope_im[k];
            const double complex step = f / (slope - f * repulsion(p->degree, re, im, i));
            re[i] -= creal(step);
            im[i] -= cimag(step);
            if (fabs(creal(step)) + fabs(cimag(step)) > 1e-10 * (1 + fabs(re[i]) + fabs(im[i])))
                moving[kept++] = i;
        }
    }
    return kept;
}

/* False also if a root is not finite, or if two guesses found one root. */
static bool sum_is_right(const hb_scaled_polynomial *p, const double complex *z)
{
    const size_t n = p->degree;
    double complex excess = p->coefficient[n - 1] / (p->coefficient[n] * p->ratio[n]);
    double size = 0;
    for (size_t i = 0; i < n; i++) {
        excess += z[i];
        size += cabs(z[i]);
    }
    return isfinite(size) && cabs(excess) <= 1e-9 * size;
}

bool hb_aberth(const hb_scaled_polynomial *p, double complex *z)
{
    size_t count = p->degree;
    g_autofree double *re = g_new(double, count), *im = g_new(double, count);
    g_autofree size_t *moving = g_new(size_t, count);
    for (size_t i = 0; i < count; i++) {
        re[i] = creal(z[i]);
        im[i] = cimag(z[i]);
        moving[i] = i;
    }
    for (int sweeps = 0; count > 0 && sweeps < MOST_SWEEPS; sweeps++)
        count = sweep(p, re, im, count, moving);
    for (size_t i = 0; i < p->degree; i++)
        z[i] = re[i] + I * im[i];
    return count == 0 && sum_is_right(p, z);
}

/* The companion matrix multiplies by z modulo p. In the basis e_m it needs no balancing. */
hb_status hb_polynomial_roots(const hb_scaled_polynomial *p, double complex *z, hb_error *err)
{
    if (hb_aberth(p, z))
        return HB_OK;
    const size_t n = p->degree;
    g_auto(hb_pencil) companion = hb_pencil_new(n, false);
    for (size_t m = 0; m < n; m++) {
        companion.H[(n - 1) * n + m] = -p->coefficient[m] / (p->coefficient[n] * p->ratio[n]);
        if (m > 0)
            companion.H[(m - 1) * n + m] = 1 / p->ratio[m];
    }
    return hb_pencil_solve_dense(&companion, z, err);
}

hb_status hb_pencil_roots(hb_pencil *pencil, const double *ratio, double complex *z, hb_error *err)
{
    g_autofree double complex *coefficient = hb_pencil_determinant(pencil, ratio);
    const hb_scaled_polynomial determinant = {pencil->size, ratio, coefficient};
    return hb_aberth(&determinant, z) ? HB_OK : hb_pencil_solve_dense(pencil, z, err);
}
