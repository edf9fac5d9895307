#include "linalg/band.h"

#include <cblas.h>
#include <glib.h>
#include <lapacke.h>
#include <math.h>

/* The first stage of LAPACK's two-stage reduction, which LAPACKE leaves out. */
void dsytrd_sy2sb_(const char *uplo, const int *n, const int *kd, double *a, const int *lda,
                   double *ab, const int *ldab, double *tau, double *work, const int *lwork,
                   int *info, size_t uplo_length);

hb_band hb_band_of(size_t size, size_t width, double *G, size_t nrhs, const double *data)
{
    hb_band t = {size,
                 width,
                 nrhs,
                 g_new0(double, (width + 1) * size),
                 g_new(double, size),
                 g_memdup2(data, nrhs * size * sizeof *data)};
    const int n = (int)size, room = (int)MAX(2 * (size + width) * MAX(width, 32), nrhs);
    g_autofree double *work = g_new(double, room + 2 * size);
    if (width == 1) {
        double *diagonal = work + room, *beside = diagonal + size;
        LAPACKE_dsytrd_work(LAPACK_COL_MAJOR, 'L', n, G, n, diagonal, beside, t.scales, work, room);
        cblas_dcopy(n, diagonal, 1, t.band, 2);
        cblas_dcopy(n - 1, beside, 1, t.band + 1, 2);
    } else {
        dsytrd_sy2sb_("L", &n, &(int){(int)width}, G, &n, t.band, &(int){(int)width + 1}, t.scales,
                      work, &room, &(int){0}, 1);
    }
    LAPACKE_dormqr_work(LAPACK_COL_MAJOR, 'L', 'T', size - width, nrhs, size - width, G + width, n,
                        t.scales, t.data + width, n, work, MAX(nrhs, 1));
    return t;
}

void hb_band_clear(hb_band *t)
{
    g_free(t->band);
    g_free(t->scales);
    g_free(t->data);
}

double hb_band_norm(const hb_band *t)
{
    g_autofree double *work = g_new(double, t->size);
    return LAPACK_dlansb("1", "L", &(int){(int)t->size}, &(int){(int)t->width}, t->band,
                         &(int){(int)t->width + 1}, work);
}

/* A new Cholesky factor of T + shift, or NULL if that is not positive definite. */
static double *factor(const hb_band *t, double shift)
{
    g_autofree double *L = g_memdup2(t->band, (t->width + 1) * t->size * sizeof *L);
    cblas_daxpy(t->size, 1, &shift, 0, L, t->width + 1);
    return LAPACKE_dpbtrf_work(LAPACK_COL_MAJOR, 'L', t->size, t->width, L, t->width + 1) == 0
               ? g_steal_pointer(&L)
               : NULL;
}

bool hb_band_exceeds(const hb_band *t, double bound)
{
    g_autofree double *L = factor(t, -bound);
    return L != NULL;
}

bool hb_band_integrate(const hb_band *t, double lambda, double *gram, double *log_determinant)
{
    const size_t n = t->size, nrhs = t->nrhs, stride = t->width + 1;
    g_autofree double *L = factor(t, lambda),
                      *solved = g_memdup2(t->data, nrhs * n * sizeof *solved);
    if (!L)
        return false;
    LAPACKE_dtbtrs_work(LAPACK_COL_MAJOR, 'L', 'N', 'N', n, t->width, nrhs, L, stride, solved, n);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, nrhs, nrhs, n, lambda, solved, n, solved,
                n, 0, gram, nrhs);
    double sum = 0;
    for (size_t i = 0; log_determinant && i < n; i++)
        sum += log(L[i * stride] * L[i * stride] / lambda);
    if (log_determinant)
        *log_determinant = sum;
    return true;
}

hb_status hb_band_diagonalise(const hb_band *t, const double *reflectors, int threads,
                              double *values, double *vectors, hb_error *err)
{
    const size_t n = t->size;
    g_autofree double *beside = g_new(double, n);
    cblas_dcopy(n, t->band, 2, values, 1);
    cblas_dcopy(n, t->band + 1, 2, beside, 1);
    if (LAPACKE_dstedc(LAPACK_COL_MAJOR, 'I', n, values, beside, vectors, n) != 0)
        return hb_fail(err, HB_NOWHERE, "the eigendecomposition of size %zu failed", n);
    /* As dormtr would, but its panels of 32 reflectors are too narrow to run at full speed. */
    enum { WIDE = 128, COLUMNS = 256 };
    g_autofree double *triangle = g_new(double, ((size_t)WIDE * WIDE)),
                      *work = g_new(double, (WIDE * n));
    for (size_t panel = (n + WIDE - 2) / WIDE; panel-- > 0;) {
        const size_t first = panel * WIDE, rows = n - 1 - first, count = MIN(WIDE, rows);
        const double *block = reflectors + first * n + first + 1;
        LAPACKE_dlarft_work(LAPACK_COL_MAJOR, 'F', 'C', rows, count, block, n, t->scales + first,
                            triangle, WIDE);
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (n > COLUMNS)
        for (size_t j = 0; j < n; j += COLUMNS)
            LAPACKE_dlarfb_work(LAPACK_COL_MAJOR, 'L', 'N', 'F', 'C', rows, MIN(COLUMNS, n - j),
                                count, block, n, triangle, WIDE, vectors + j * n + first + 1, n,
                                work + j * WIDE, MIN(COLUMNS, n - j));
    }
    return HB_OK;
}
