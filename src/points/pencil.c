#include "points/pencil.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

enum { PANEL = 32 };

static const double complex one = 1;

hb_pencil hb_pencil_new(size_t size, bool with_T)
{
    const size_t entries = size * size;
    return (hb_pencil){size, g_new0(double complex, entries),
                       with_T ? g_new0(double complex, entries) : NULL};
}

void hb_pencil_clear(hb_pencil *pencil)
{
    g_free(pencil->H);
    g_free(pencil->T);
}

/* Rows 0..k of X A_k, for the upper triangular X and column k of A. The first column of each
 * panel does, for the whole panel, the part that needs only the columns of X before it. */
static const double complex *combine(size_t n, const double complex *X, const double complex *A,
                                     size_t k, double complex *panel)
{
    const size_t first = k - k % PANEL, width = MIN(PANEL, n - first);
    if (k == first) {
        for (size_t j = 0; j < width; j++) {
            memcpy(panel + j * n, A + (first + j) * n, first * sizeof *A);
            memset(panel + j * n + first, 0, width * sizeof *A);
        }
        cblas_ztrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, first, width,
                    &one, X, n + 1, panel, n);
    }
    double complex *sum = panel + (k - first) * n;
    cblas_zgemv(CblasColMajor, CblasNoTrans, k + 1, k + 1 - first, &one, X + first * (n + 1), n + 1,
                A + k * n + first, 1, &one, sum, 1);
    return sum;
}

/* Hyman's recurrence, run once on polynomials instead of once for each value of z:
 *     x_0 = 1,   H_(k+1,k) x_(k+1) = sum_(j<=k) (z T_jk - H_jk) x_j.
 * With 1 for the missing H_(n,n-1), x_n is a multiple of the determinant. Column k of X is x_k. */
double complex *hb_pencil_determinant(const hb_pencil *pencil, const double *ratio)
{
    const size_t n = pencil->size, rows = n + 1;
    g_autofree double complex *X = g_new0(double complex, (n + 1) * rows);
    g_autofree double complex *H_panel = g_new(double complex, (n * PANEL));
    g_autofree double complex *T_panel = g_new(double complex, (n * PANEL));
    X[0] = 1;
    for (size_t k = 0; k < n; k++) {
        const double complex *XH = combine(n, X, pencil->H, k, H_panel);
        const double complex *XT = pencil->T ? combine(n, X, pencil->T, k, T_panel) : X + k * rows;
        const double complex scale = k + 1 < n ? 1 / pencil->H[k * n + k + 1] : 1;
        double complex *next = X + (k + 1) * rows;
        for (size_t m = 0; m <= k; m++) {
            next[m] = scale * (next[m] - XH[m]);
            next[m + 1] = XT[m] / ratio[m + 1];
        }
        next[k + 1] *= scale;
    }
    return g_memdup2(X + n * rows, rows * sizeof *X);
}

hb_status hb_pencil_solve_dense(hb_pencil *pencil, double complex *z, hb_error *err)
{
    const size_t n = pencil->size;
    g_autofree double complex *divisor = g_new0(double complex, n);
    const int failure =
        pencil->T ? LAPACKE_zhgeqz(LAPACK_COL_MAJOR, 'E', 'N', 'N', n, 1, n, pencil->H, n,
                                   pencil->T, n, z, divisor, NULL, 1, NULL, 1)
                  : LAPACKE_zhseqr(LAPACK_COL_MAJOR, 'E', 'N', n, 1, n, pencil->H, n, z, NULL, 1);
    if (failure) {
        hb_fail(err, HB_NOWHERE, "the eigenvalues of a random matrix of order %zu did not converge",
                n);
        return hb_hint(err, "use another seed");
    }
    for (size_t i = 0; pencil->T && i < n; i++)
        z[i] /= divisor[i];
    return HB_OK;
}
