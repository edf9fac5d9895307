#include "points/sphere_harmonic.h"

#include <cblas.h>
#include <math.h>

#include "points/sphere_cells.h"
#include "points/sphere_zonal.h"

enum { BATCH = 96 };

void hb_anchored_basis(int degree, const hb_matrix *points, const hb_matrix *R, size_t known,
                       size_t count, const double *x, double *out)
{
    const size_t n = R->columns;
    hb_zonal_matrix(hb_sphere_dimension(points), degree, count, x, known, points->value, out, n);
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, count, known, 1,
                R->value, n, out, n);
}

/* Gives each of `count` vectors x entry k of its row in W, once point k is known. */
static void extend_basis(int degree, const hb_matrix *points, const hb_matrix *R, size_t k,
                         size_t count, const double *x, double *W)
{
    const size_t n = R->columns;
    const double *row = R->value + k * n;
    double K[BATCH] = {0};
    hb_zonal_matrix(hb_sphere_dimension(points), degree, 1, points->value + k * points->columns,
                    count, x, K, BATCH);
    for (size_t i = 0; i < count; i++)
        W[i * n + k] = (K[i] - cblas_ddot(k, row, 1, W + i * n, 1)) / row[k];
}

/* Given the points so far, the next has density proportional to n - |w|^2, for w their basis at
 * it. Uniform proposals are thinned to that, in batches that share one triangular solve. */
hb_matrix *hb_harmonic_ensemble(int degree, hb_rng *rng, hb_matrix *points)
{
    const size_t n = points->rows, size = points->columns, batch = MIN(BATCH, n);
    hb_matrix *R = hb_matrix_dense(n, n);
    g_autoptr(hb_matrix) proposals = hb_matrix_dense(batch, size), W = hb_matrix_dense(batch, n);
    for (size_t k = 0; k < n;) {
        hb_sphere_uniform(rng, proposals);
        hb_anchored_basis(degree, points, R, k, batch, proposals->value, W->value);
        for (size_t i = 0; i < batch && k < n; i++) {
            double *x = proposals->value + i * size, *w = W->value + i * n;
            const double left = n - cblas_ddot(k, w, 1, w, 1);
            if (n * hb_rng_uniform(rng) >= left)
                continue;
            w[k] = sqrt(left);
            cblas_dcopy(k + 1, w, 1, R->value + k * n, 1);
            cblas_dcopy(size, x, 1, points->value + k * size, 1);
            extend_basis(degree, points, R, k++, batch - i - 1, x + size, w + n);
        }
    }
    return R;
}
