#include "backend/tridiagonal.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

hb_tridiagonal hb_tridiagonal_of(size_t size, double *G, size_t sides, const double *data)
{
    enum { PANEL = 32 };
    hb_tridiagonal t = {size,
                        sides,
                        g_new(double, size),
                        g_new0(double, size),
                        g_new(double, size),
                        g_memdup2(data, sides * size * sizeof *data)};
    const size_t room = MAX(PANEL * size, sides);
    g_autofree double *work = g_new(double, room);
    LAPACKE_dsytrd_work(LAPACK_COL_MAJOR, 'L', size, G, size, t.diagonal, t.beside, t.scales, work,
                        room);
    LAPACKE_dormtr_work(LAPACK_COL_MAJOR, 'L', 'L', 'T', size, sides, G, size, t.scales, t.data,
                        size, work, sides);
    return t;
}

void hb_tridiagonal_clear(hb_tridiagonal *t)
{
    g_free(t->diagonal);
    g_free(t->beside);
    g_free(t->scales);
    g_free(t->data);
}

double hb_tridiagonal_norm(const hb_tridiagonal *t)
{
    return LAPACK_dlanst("1", &(int){(int)t->size}, t->diagonal, t->beside);
}

/* T + shift = L diag(pivots) L^T, L having ones on its diagonal and `ratios` below. */
static bool factor(const hb_tridiagonal *t, double shift, double *pivots, double *ratios)
{
    for (size_t i = 0; i < t->size; i++) {
        pivots[i] = t->diagonal[i] + shift;
        ratios[i] = t->beside[i];
    }
    return LAPACKE_dpttrf_work(t->size, pivots, ratios) == 0;
}

bool hb_tridiagonal_exceeds(const hb_tridiagonal *t, double bound)
{
    g_autofree double *work = g_new(double, 2 * t->size);
    return factor(t, -bound, work, work + t->size);
}

bool hb_tridiagonal_marginal(const hb_tridiagonal *t, double lambda, double *gram,
                             double *log_determinant)
{
    const size_t n = t->size, sides = t->sides;
    g_autofree double *pivots = g_new(double, n), *ratios = g_new(double, n);
    g_autofree double *solved = g_memdup2(t->data, sides * n * sizeof *solved);
    if (!factor(t, lambda, pivots, ratios))
        return false;
    LAPACKE_dpttrs_work(LAPACK_COL_MAJOR, n, sides, pivots, ratios, solved, n);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, sides, sides, n, lambda, t->data, n,
                solved, n, 0, gram, sides);
    double sum = 0;
    for (size_t i = 0; log_determinant && i < n; i++)
        sum += log(pivots[i] / lambda);
    if (log_determinant)
        *log_determinant = sum;
    return true;
}

hb_status hb_tridiagonal_diagonalise(const hb_tridiagonal *t, const double *reflectors,
                                     double *values, double *vectors, hb_error *err)
{
    const size_t n = t->size;
    g_autofree double *beside = g_memdup2(t->beside, n * sizeof *beside);
    cblas_dcopy(n, t->diagonal, 1, values, 1);
    if (LAPACKE_dstedc(LAPACK_COL_MAJOR, 'I', n, values, beside, vectors, n) != 0)
        return hb_fail(err, HB_NOWHERE, "the eigendecomposition of size %zu failed", n);
    /* LAPACK's own query leaves out the room that its blocked code needs. */
    const size_t room = 64 * (n + 65);
    g_autofree double *work = g_new(double, room);
    LAPACKE_dormtr_work(LAPACK_COL_MAJOR, 'L', 'L', 'N', n, n, reflectors, n, t->scales, vectors, n,
                        work, room);
    return HB_OK;
}
