#include "solver/effects.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

hb_effects hb_effects_new(size_t count, size_t nrhs, double lambda)
{
    const hb_effects effects = {count, nrhs, lambda, g_new0(double, (count * count)),
                                g_new0(double, (count * nrhs))};
    cblas_daxpy(count, 1, &lambda, 0, effects.H, count + 1);
    return effects;
}

void hb_effects_clear(hb_effects *effects)
{
    g_free(effects->H);
    g_free(effects->means);
}

/* H has only its lower triangle, by columns. */
void hb_effects_observe(hb_effects *effects, const hb_matrix *VZ, const double *Vd)
{
    const size_t q = effects->count;
    for (size_t i = 0; i < VZ->rows; i++) {
        const hb_row row = hb_matrix_row(VZ, i);
        for (size_t j = 0; j < row.count; j++) {
            double *column = effects->H + hb_row_column(row, j) * q;
            for (size_t k = j; k < row.count; k++)
                column[hb_row_column(row, k)] += row.value[j] * row.value[k];
            for (size_t side = 0; side < effects->nrhs; side++)
                effects->means[side * q + hb_row_column(row, j)] +=
                    row.value[j] * Vd[side * VZ->rows + i];
        }
    }
}

double hb_effects_integrate(hb_effects *effects, double *gram)
{
    const size_t q = effects->count, nrhs = effects->nrhs;
    double *L = effects->H, *b = effects->means, log_determinant = 0;
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', q, L, q) != 0)
        return NAN;
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, q, nrhs, 1, L, q,
                b, q);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, nrhs, nrhs, q, -1, b, q, b, q, 1, gram,
                nrhs);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, q, nrhs, 1, L, q, b,
                q);
    for (size_t j = 0; j < q; j++)
        log_determinant += log(L[j * q + j] * L[j * q + j] / effects->lambda);
    return log_determinant;
}

void hb_effects_draw(const hb_effects *effects, double sigma, const double *combination,
                     hb_rng *rng, double *gamma)
{
    const size_t q = effects->count;
    hb_rng_normals(rng, q, gamma);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, q, effects->H, q, gamma, 1);
    cblas_dgemv(CblasColMajor, CblasNoTrans, q, effects->nrhs, 1, effects->means, q, combination, 1,
                1 / sqrt(sigma), gamma, 1);
}

void hb_effects_invert(hb_effects *effects)
{
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', effects->count, effects->H, effects->count);
}

void hb_effects_add(const hb_effects *effects, const hb_matrix *R, double sign, size_t stride,
                    double *means, double *variances)
{
    const size_t q = effects->count;
    for (size_t i = 0; i < R->rows; i++) {
        const hb_row row = hb_matrix_row(R, i);
        for (size_t j = 0; j < row.count; j++) {
            const double *column = effects->H + hb_row_column(row, j) * q;
            double sum = row.value[j] * column[hb_row_column(row, j)];
            for (size_t k = j + 1; k < row.count; k++)
                sum += 2 * row.value[k] * column[hb_row_column(row, k)];
            variances[i] += sign * row.value[j] * sum;
            for (size_t side = 0; side < effects->nrhs; side++)
                means[side * stride + i] +=
                    sign * row.value[j] * effects->means[side * q + hb_row_column(row, j)];
        }
    }
}
