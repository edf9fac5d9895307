#include "kernel/validity.h"

#include <float.h>
#include <lapacke.h>
#include <math.h>

#include "kernel/hermitian.h"
#include "kernel/zoo.h"

hb_status hb_kernel_check_finite(const hb_kernel *kernel, size_t n, const double *gram,
                                 hb_error *err)
{
    for (size_t at = 0; at < n * n; at++)
        if (!isfinite(gram[at])) {
            hb_reject(err, kernel->place, "%s is %s between points %zu and %zu", kernel->key,
                      isnan(gram[at]) ? "not a number" : "infinite", at % n + 1, at / n + 1);
            return hb_hint(
                err, "a formula with a value at every distance, as in r > 0 ? sin(r) / r : 1");
        }
    return HB_OK;
}

/* A quick proof of validity: a Cholesky factor of G + tolerance I. Its failure proves nothing. The
 * diagonal and the mean row sum stand in for the largest eigenvalue, which neither exceeds. */
static bool has_factor(const hb_square *g)
{
    const size_t n = g->n;
    double largest = 0;
    for (size_t at = 0; at < n * n; at++)
        largest += g->re[at] / n;
    for (size_t i = 0; i < n; i++)
        largest = fmax(largest, g->re[i * n + i]);
    g_auto(hb_square) copy = hb_square_copy(g);
    for (size_t i = 0; i < n; i++)
        copy.re[i * n + i] += 10 * DBL_EPSILON * n * largest;
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, copy.re, n) == 0;
}

hb_status hb_kernel_make_valid(const hb_kernel *kernel, size_t n, double *gram, hb_error *err)
{
    if (kernel->traits.is_complex) {
        hb_reject(err, kernel->place, "%s is complex, but the unknown is real", kernel->key);
        return hb_hint(
            err, "spectral_mixture has the real part of complex_rbf; hibis kernel examines either");
    }
    if (!kernel->traits.must_check || n == 0)
        return HB_OK;
    HB_TRY(hb_kernel_check_finite(kernel, n, gram, err));
    hb_square g = {n, gram, NULL};
    const hb_asymmetry worst = hb_symmetrise(&g);
    if (!worst.hermitian && kernel->traits.repair == HB_NO_REPAIR) {
        hb_reject(err, kernel->place,
                  "%s is not symmetric: swapping points %zu and %zu changes it by %.3g",
                  kernel->key, worst.row + 1, worst.column + 1, worst.gap);
        return hb_hint(err, "examine it with hibis kernel; any repair, such as repair = \"clip\", "
                            "takes the mean of the two");
    }
    if (has_factor(&g))
        return HB_OK;
    g_auto(hb_eigen) eigen = {0};
    HB_TRY(hb_eigen_of(&g, &eigen, err));
    if (hb_eigen_semidefinite(&eigen) || kernel->traits.repair != HB_NO_REPAIR) {
        hb_square_repair(&g, &eigen, kernel->traits.repair);
        return HB_OK;
    }
    hb_reject(err, kernel->place,
              "%s is not positive semidefinite: at these %zu points its eigenvalues run from %.3g "
              "to %.3g",
              kernel->key, n, hb_eigen_least(&eigen), eigen.values[0]);
    return hb_hint(
        err, "examine it with hibis kernel, or add repair = \"clip\", \"flip\" or \"shift\" to it");
}
