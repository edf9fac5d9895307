#include "likelihood/noise.h"

#include <cblas.h>
#include <float.h>
#include <gsl/gsl_statistics_double.h>
#include <lapacke.h>
#include <math.h>

#include "domain/filter.h"

hb_noise *hb_noise_independent(size_t size, const double *sd)
{
    hb_noise *noise = g_atomic_rc_box_new(hb_noise);
    *noise = (hb_noise){.variances = g_new(double, size)};
    g_autofree double *inverse = sd ? g_new(double, size) : NULL;
    for (size_t i = 0; i < size; i++) {
        noise->variances[i] = sd ? sd[i] * sd[i] : 1;
        noise->log_determinant += sd ? 2 * log(sd[i]) : 0;
        if (sd)
            inverse[i] = 1 / sd[i];
    }
    noise->colour = sd ? hb_operator_diagonal(size, sd) : hb_operator_identity(size);
    noise->whiten = sd ? hb_operator_diagonal(size, inverse) : hb_operator_keep(noise->colour);
    return noise;
}

hb_noise *hb_noise_from_modes(const hb_grid *grid, const double *variances)
{
    const size_t size = grid->size;
    double *sd = g_new(double, size), *inverse = g_new(double, size);
    hb_noise *noise = g_atomic_rc_box_new(hb_noise);
    *noise = (hb_noise){hb_filter_new((hb_filter){(hb_grid *)grid, .gains = sd}),
                        hb_filter_new((hb_filter){(hb_grid *)grid, .gains = inverse}),
                        g_new(double, size), 0, g_new(double, size)};
    g_auto(hb_grid_entries) entries = hb_grid_entries_of(grid, variances);
    for (size_t k = 0; k < size; k++) {
        sd[k] = sqrt(variances[k]);
        inverse[k] = 1 / sd[k];
        noise->variances[k] = hb_grid_entry(&entries, k, k);
        noise->log_determinant += log(variances[k]);
        noise->precisions[k] = 1 / variances[k];
    }
    g_auto(hb_grid_entries) of_inverse = hb_grid_entries_of(grid, noise->precisions);
    for (size_t k = 0; k < size; k++)
        noise->precisions[k] = hb_grid_entry(&of_inverse, k, k);
    return noise;
}

hb_status hb_noise_from_covariance(const hb_matrix *covariance, hb_place place, hb_noise **noise,
                                   hb_error *err)
{
    const size_t size = covariance->rows;
    g_autoptr(hb_matrix) factor = hb_matrix_to_dense(covariance);
    double *L = factor->value;
    g_autofree double *variances = g_new(double, size);
    for (size_t i = 0; i < size; i++)
        variances[i] = L[i * size + i];

    /* LAPACK's upper triangle, by columns, is our lower one, by rows. */
    size_t failed = LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', size, L, size);
    double log_determinant = 0;
    for (size_t i = 0; i < size && !failed; i++) {
        const double pivot = L[i * size + i] * L[i * size + i];
        failed = pivot <= 10 * size * DBL_EPSILON * variances[i] ? i + 1 : 0;
        log_determinant += log(pivot);
        for (size_t j = i + 1; j < size; j++)
            L[i * size + j] = 0;
    }
    if (failed) {
        hb_reject(err, place,
                  "the noise covariance is not positive definite: given the data before it, "
                  "datum %zu has no positive variance",
                  failed);
        return hb_hint(err, "check the entries, or add the variance of some independent noise to "
                            "the diagonal");
    }
    hb_matrix *inverse = hb_matrix_to_dense(factor);
    LAPACKE_dtrtri(LAPACK_COL_MAJOR, 'U', 'N', size, inverse->value, size);
    double *precisions = g_new(double, size);
    for (size_t j = 0; j < size; j++)
        precisions[j] = cblas_ddot(size, inverse->value + j, size, inverse->value + j, size);
    *noise = g_atomic_rc_box_new(hb_noise);
    **noise =
        (hb_noise){hb_operator_of_matrix(g_steal_pointer(&factor)), hb_operator_of_matrix(inverse),
                   g_steal_pointer(&variances), log_determinant, precisions};
    return HB_OK;
}

hb_noise *hb_noise_scaled(const hb_noise *noise, const double *sd)
{
    const size_t size = noise->colour->rows;
    hb_noise *scaled = hb_noise_independent(size, sd);
    g_autoptr(hb_operator) colour = scaled->colour, whiten = scaled->whiten;
    scaled->colour = hb_operator_product(colour, noise->colour);
    scaled->whiten = hb_operator_product(noise->whiten, whiten);
    scaled->log_determinant += noise->log_determinant;
    for (size_t i = 0; i < size; i++)
        scaled->variances[i] *= noise->variances[i];
    scaled->precisions = g_memdup2(noise->precisions, size * sizeof(double));
    for (size_t i = 0; scaled->precisions && i < size; i++)
        scaled->precisions[i] /= sd[i] * sd[i];
    return scaled;
}

hb_operator *hb_noise_precision(const hb_noise *noise)
{
    g_autoptr(hb_operator) transposed = hb_operator_transposed(noise->whiten);
    return hb_operator_product(transposed, noise->whiten);
}

double hb_usual_variance(size_t size, const double *variances)
{
    double least, most, sum = 0, count = 0;
    gsl_stats_minmax(&least, &most, variances, 1, size);
    if (most > 100 * least) {
        g_autofree double *scratch = g_memdup2(variances, size * sizeof *scratch);
        most = 100 * gsl_stats_median(scratch, 1, size);
    }
    for (size_t i = 0; i < size; i++) {
        sum += variances[i] <= most ? variances[i] : 0;
        count += variances[i] <= most;
    }
    return sum / count;
}

double hb_noise_usual_variance(const hb_noise *noise)
{
    return hb_usual_variance(noise->colour->rows, noise->variances);
}

hb_noise *hb_noise_keep(const hb_noise *noise)
{
    return g_atomic_rc_box_acquire((hb_noise *)noise);
}

static void destroy(void *box)
{
    hb_noise *noise = box;
    hb_operator_release(noise->colour);
    hb_operator_release(noise->whiten);
    g_free(noise->variances);
    g_free(noise->precisions);
}

void hb_noise_release(hb_noise *noise)
{
    if (noise)
        g_atomic_rc_box_release_full(noise, destroy);
}
