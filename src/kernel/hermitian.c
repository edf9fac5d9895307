#include "kernel/hermitian.h"

#include <cblas.h>
#include <complex.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>

#include "base/matrix.h"

hb_square hb_square_copy(const hb_square *g)
{
    const size_t bytes = g->n * g->n * sizeof(double);
    return (hb_square){g->n, g_memdup2(g->re, bytes), g_memdup2(g->im, bytes)};
}

void hb_square_clear(hb_square *g)
{
    g_clear_pointer(&g->re, g_free);
    g_clear_pointer(&g->im, g_free);
}

static double complex entry(const hb_square *g, size_t at)
{
    return g->re[at] + (g->im ? g->im[at] : 0) * I;
}

static void set_entry(hb_square *g, size_t at, double complex value)
{
    g->re[at] = creal(value);
    if (g->im)
        g->im[at] = cimag(value);
}

static double modulus(double complex z)
{
    return cimag(z) == 0 ? fabs(creal(z)) : cabs(z);
}

hb_asymmetry hb_symmetrise(hb_square *g)
{
    hb_asymmetry worst = {0};
    double largest = 0;
    for (size_t j = 0; j < g->n; j++)
        for (size_t i = 0; i <= j; i++) {
            const double complex a = entry(g, j * g->n + i), b = conj(entry(g, i * g->n + j));
            largest = MAX(largest, MAX(modulus(a), modulus(b)));
            if (modulus(a - b) > worst.gap)
                worst = (hb_asymmetry){.row = i, .column = j, .gap = modulus(a - b)};
            set_entry(g, j * g->n + i, (a + b) / 2);
            set_entry(g, i * g->n + j, conj(a + b) / 2);
        }
    worst.hermitian = worst.gap <= 1e-12 * largest;
    return worst;
}

/* Replaces a matrix by its eigenvectors, least value first. */
static hb_status diagonalise(hb_square *u, double *values, hb_error *err)
{
    const int n = (int)u->n;
    if (!u->im)
        return hb_diagonalise(n, u->re, values, HB_NOWHERE, err);
    /* OpenBLAS's complex products can read a little past a matrix's end. */
    g_autofree double complex *z = g_new0(double complex, (u->n * (u->n + 1)));
    for (size_t at = 0; at < u->n * u->n; at++)
        z[at] = entry(u, at);
    const int info = LAPACKE_zheevd(LAPACK_COL_MAJOR, 'V', 'L', n, z, n, values);
    for (size_t at = 0; at < u->n * u->n; at++)
        set_entry(u, at, z[at]);
    return info ? hb_fail(err, HB_NOWHERE, "the kernel's eigenvalues could not be found") : HB_OK;
}

/* Entries that tie to rounding count as equal, so that symmetric points give a steady sign. */
static void fix_phase(hb_square *u, size_t column)
{
    const size_t first = column * u->n, end = first + u->n;
    size_t peak = first;
    for (size_t at = first; at < end; at++)
        if (modulus(entry(u, at)) > (1 + 1e-9) * modulus(entry(u, peak)))
            peak = at;
    const double complex turn = conj(entry(u, peak)) / modulus(entry(u, peak));
    for (size_t at = first; at < end; at++)
        set_entry(u, at, turn * entry(u, at));
}

hb_status hb_eigen_of(const hb_square *g, hb_eigen *eigen, hb_error *err)
{
    const size_t n = g->n;
    *eigen = (hb_eigen){.values = g_new(double, n), .vectors = hb_square_copy(g)};
    hb_square *u = &eigen->vectors;
    /* LAPACK sorts upwards, so it is given -G. */
    for (size_t at = 0; at < n * n; at++)
        set_entry(u, at, -entry(u, at));
    HB_TRY(diagonalise(u, eigen->values, err));
    for (size_t k = 0; k < n; k++) {
        eigen->values[k] = 0 - eigen->values[k];
        fix_phase(u, k);
    }
    eigen->tolerance = 10 * DBL_EPSILON * n * fmax(eigen->values[0], -hb_eigen_least(eigen));
    return HB_OK;
}

void hb_eigen_clear(hb_eigen *eigen)
{
    g_clear_pointer(&eigen->values, g_free);
    hb_square_clear(&eigen->vectors);
}

double hb_eigen_least(const hb_eigen *eigen)
{
    return eigen->values[eigen->vectors.n - 1];
}

bool hb_eigen_semidefinite(const hb_eigen *eigen)
{
    return hb_eigen_least(eigen) >= -eigen->tolerance;
}

/* out += factor A diag(values) B^T, over the negative values. */
static void add_negative_part(const hb_eigen *eigen, double factor, const double *a,
                              const double *b, double *out)
{
    const size_t n = eigen->vectors.n;
    size_t first = n;
    while (first > 0 && eigen->values[first - 1] < 0)
        first--;
    g_autofree double *scaled = g_memdup2(a + first * n, (n - first) * n * sizeof(double));
    for (size_t k = first; k < n; k++)
        cblas_dscal(n, eigen->values[k], scaled + (k - first) * n, 1);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n - first, factor, scaled, n,
                b + first * n, n, 1, out, n);
}

void hb_square_repair(hb_square *g, const hb_eigen *eigen, hb_repair repair)
{
    if (repair == HB_NO_REPAIR || hb_eigen_least(eigen) >= 0)
        return;
    if (repair == HB_SHIFT) {
        for (size_t i = 0; i < g->n; i++)
            g->re[i * g->n + i] -= hb_eigen_least(eigen);
        return;
    }
    const double factor = repair == HB_CLIP ? -1 : -2, *x = eigen->vectors.re,
                 *y = eigen->vectors.im;
    add_negative_part(eigen, factor, x, x, g->re);
    if (y) {
        add_negative_part(eigen, factor, y, y, g->re);
        add_negative_part(eigen, factor, y, x, g->im);
        add_negative_part(eigen, -factor, x, y, g->im);
    }
    hb_symmetrise(g);
}
