/* Replacing point j by candidate i multiplies exp(2 information) by
 *
 *     ((v_i + s_i) P_jj + w_ij^2) s_j / s_i,
 *
 * where, given the whole design, v is the variance, w are the kriging weights and P is the
 * precision of the design's observations (Fedorov's exchange). With U = R W at the candidates and
 * V = L^-1 R W at the design, for the flat directions,
 *
 *     w = (G + U V^T) L^-1,    P = L^-T (I - V V^T) L^-1. */
#include "design/shortlist.h"

#include <cblas.h>
#include <gsl/gsl_sort_double.h>
#include <lapacke.h>
#include <math.h>

/* Turns G into w, and L into L^-1; fills the diagonal of P. */
static void weigh(const hb_spread *spread, size_t k, const double *seen, double *columns,
                  double *precisions)
{
    const size_t n = spread->size, p = spread->flat_count, stride = n + k;
    double *L = columns + n;
    g_autofree double *V = g_new(double, (k * p + 1));
    if (p > 0) {
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, k, p, p, 1, seen, k, spread->basis,
                    p, 0, V, k);
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, k, p, 1, spread->directions, n, V,
                    k, 1, columns, stride);
    }
    LAPACKE_dtrtri(LAPACK_COL_MAJOR, 'L', 'N', k, L, stride);
    cblas_dtrmm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, n, k, 1, L,
                stride, columns, stride);
    for (size_t j = 0; j < k; j++) {
        const double *column = L + j * stride + j;
        precisions[j] = cblas_ddot(k - j, column, 1, column, 1);
        for (size_t a = 0; a < p; a++)
            precisions[j] -= pow(cblas_ddot(k - j, column, 1, V + a * k + j, 1), 2);
    }
}

hb_status hb_shortlist(const hb_conditional *law, const GArray *design, size_t each, double least,
                       double *room, hb_place place, GArray **list, bool *improves, hb_error *err)
{
    const size_t n = law->candidates, k = design->len;
    const size_t *sites = &g_array_index(design, size_t, 0);
    g_autofree double *noise = g_new(double, k), *precisions = g_new(double, k);
    g_autofree double *seen = g_new(double, k * law->spread.flat_count + 1);
    g_autofree double *totals = g_new(double, n), *shares = g_new(double, n);
    for (size_t j = 0; j < k; j++)
        noise[j] = law->noise[sites[j]];
    g_auto(hb_spread) spread = hb_spread_leading(&law->spread, n);
    HB_TRY(hb_conditional_observe(law, k, sites, noise, &spread, room, seen, place, err));
    weigh(&spread, k, seen, room, precisions);
    for (size_t i = 0; i < n; i++) {
        totals[i] = hb_spread_finite(&spread, i) + law->noise[i];
        shares[i] = 1 / law->noise[i];
    }

    g_autofree bool *listed = g_new0(bool, n);
    for (size_t j = 0; j < k; j++) {
        listed[sites[j]] = true;
        shares[sites[j]] = 0;
    }
    *list = g_array_append_vals(g_array_new(false, false, sizeof(size_t)), sites, k);
    *improves = false;
    g_autofree size_t *best = g_new(size_t, each);
    for (size_t j = 0; j < k; j++) {
        double *ratios = room + j * (n + k);
#pragma omp simd
        for (size_t i = 0; i < n; i++)
            ratios[i] = (totals[i] * precisions[j] + ratios[i] * ratios[i]) * shares[i];
        gsl_sort_largest_index(best, each, ratios, 1, n);
        *improves |= log(ratios[best[0]] * noise[j]) / 2 > least;
        for (size_t t = 0; t < each; t++) {
            if (!listed[best[t]])
                g_array_append_val(*list, best[t]);
            listed[best[t]] = true;
        }
    }
    return HB_OK;
}
