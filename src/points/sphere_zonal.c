#include "points/sphere_zonal.h"

#include <cblas.h>

#include "base/simd.h"
#include "domain/harmonics.h"

/* Sums over points are split into PARTS whatever the number of threads. */
enum { CHUNK = 512, PARTS = 16, HARMONIC_ROWS = 32 };

/* C(L + d, d) + C(L + d - 1, d) = (2L + d) C(L + d - 1, d - 1) / d. */
double hb_polynomial_count(int d, int degree)
{
    double binomial = degree >= 0;
    for (int k = 1; k < d; k++)
        binomial = binomial * ((double)degree + k) / k;
    return binomial * (2.0 * degree + d) / d;
}

double hb_harmonics_of_degree(int d, int l)
{
    return hb_polynomial_count(d, l) - hb_polynomial_count(d, l - 1);
}

/* P_(l-1) and P_l at a chunk of cosines. */
typedef struct {
    size_t count;
    double t[CHUNK], before[CHUNK], P[CHUNK];
} gegenbauer;

/* Moves on to degree l: (l + d - 2) P_l = (2l + d - 3) t P_(l-1) - (l - 1) P_(l-2). */
HB_INLINE void reach_degree(gegenbauer *g, int d, int l)
{
    if (l == 0) {
#pragma omp simd
        for (size_t k = 0; k < g->count; k++)
            g->before[k] = g->P[k] = 1;
        return;
    }
    const double b = l > 1 ? (l - 1.0) / (l + d - 2) : 0;
#pragma omp simd
    for (size_t k = 0; k < g->count; k++) {
        const double tP = g->t[k] * g->P[k], next = tP + b * (tP - g->before[k]);
        g->before[k] = g->P[k];
        g->P[k] = next;
    }
}

/* The derivative of P_l is l (l + d - 1) / d times the P_(l-1) of S^(d+2). */
HB_VECTORISED static void kernel_of_chunk(gegenbauer *g, int d, int degree, int order, double *out)
{
    memset(out, 0, g->count * sizeof *out);
    for (int l = order; l <= degree; l++) {
        double weight = hb_harmonics_of_degree(d, l);
        for (int k = 0; k < order; k++)
            weight *= (l - k) * (l + d - 1.0 + k) / (d + 2 * k);
        reach_degree(g, d + 2 * order, l - order);
#pragma omp simd
        for (size_t k = 0; k < g->count; k++)
            out[k] += weight * g->P[k];
    }
}

void hb_zonal_kernel(int d, int degree, int order, size_t count, const double *t, double *out)
{
    gegenbauer g;
    for (size_t first = 0; first < count; first += CHUNK) {
        g.count = MIN(CHUNK, count - first);
        memcpy(g.t, t + first, g.count * sizeof *t);
        kernel_of_chunk(&g, d, degree, order, out + first);
    }
}

void hb_zonal_matrix(int d, int degree, size_t rows, const double *x, size_t columns,
                     const double *y, double *out, size_t stride)
{
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, columns, d + 1, 1, x, d + 1, y,
                d + 1, 0, out, stride);
    for (size_t i = 0; i < rows; i++)
        hb_zonal_kernel(d, degree, 0, columns, out + i * stride, out + i * stride);
}

HB_VECTORISED static void add_chunk(gegenbauer *g, int d, int degree, long double *total)
{
    for (int l = 0; l <= degree; l++) {
        double sum = 0;
        reach_degree(g, d, l);
#pragma omp simd reduction(+ : sum)
        for (size_t k = 0; k < g->count; k++)
            sum += g->P[k];
        total[l] += sum;
    }
}

/* Adds P_l(x_i . x_j) to total[l], for j < i and the i of one part. */
static void add_pairs(const hb_matrix *points, size_t part, int degree, long double *total)
{
    const size_t size = points->columns;
    gegenbauer g = {0};
    for (size_t i = part; i < points->rows; i += PARTS) {
        for (size_t first = 0; first < i; first += CHUNK) {
            g.count = MIN(CHUNK, i - first);
            cblas_dgemv(CblasRowMajor, CblasNoTrans, g.count, size, 1, points->value + first * size,
                        size, points->value + i * size, 1, 0, g.t, 1);
            add_chunk(&g, hb_sphere_dimension(points), degree, total);
        }
    }
}

static void weyl_sums_by_pairs(const hb_matrix *points, int degree, int threads, double *a)
{
    const size_t size = degree + 1;
    const double n = points->rows;
    g_autofree long double *totals = g_new0(long double, (PARTS * size));
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t part = 0; part < PARTS; part++)
        add_pairs(points, part, degree, totals + part * size);
    for (int l = 0; l <= degree; l++) {
        long double sum = n;
        for (size_t part = 0; part < PARTS; part++)
            sum += 2 * totals[part * size + l];
        a[l] = hb_harmonics_of_degree(hb_sphere_dimension(points), l) * sum / (n * n);
    }
}

/* Adds the harmonics at the points of one part to `total`. */
static void add_harmonics(const hb_matrix *points, size_t part, int degree, double *total)
{
    const size_t size = hb_harmonic_count(degree), end = (part + 1) * points->rows / PARTS;
    g_autofree double *Y = g_new(double, (HARMONIC_ROWS * size));
    for (size_t first = part * points->rows / PARTS; first < end; first += HARMONIC_ROWS) {
        const size_t count = MIN(HARMONIC_ROWS, end - first);
        hb_harmonics_at(degree, count, points->value + 3 * first, Y);
        for (size_t i = 0; i < count; i++)
            cblas_daxpy(size, 1, Y + i * size, 1, total, 1);
    }
}

/* a_l = sum_m (mean_i Y_lm(x_i))^2, by the addition theorem. */
static void weyl_sums_by_harmonics(const hb_matrix *points, int degree, int threads, double *a)
{
    const size_t size = hb_harmonic_count(degree);
    g_autofree double *totals = g_new0(double, (PARTS * size));
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t part = 0; part < PARTS; part++)
        add_harmonics(points, part, degree, totals + part * size);
    for (size_t part = 1; part < PARTS; part++)
        cblas_daxpy(size, 1, totals + part * size, 1, totals, 1);
    for (int l = 0; l <= degree; l++)
        a[l] = pow(cblas_dnrm2(2 * l + 1, totals + l * l, 1) / points->rows, 2);
}

void hb_weyl_sums(const hb_matrix *points, int degree, int threads, double *a)
{
    const bool on_S2 = hb_sphere_dimension(points) == 2;
    (on_S2 ? weyl_sums_by_harmonics : weyl_sums_by_pairs)(points, degree, threads, a);
}
