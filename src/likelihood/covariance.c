#include <math.h>

#include "likelihood/likelihood.h"

static hb_status from_matrix(const hb_given *C1, const hb_sites *sites, hb_noise **noise,
                             hb_error *err)
{
    HB_TRY(hb_afford(&C1->quote, 32 * pow(C1->matrix->rows, 2), "factorising the covariance", err));
    g_autoptr(hb_matrix) rows = hb_rows_of_sites(C1->matrix, sites);
    g_autoptr(hb_matrix) columns = hb_matrix_transposed(rows);
    g_autoptr(hb_matrix) kept = hb_rows_of_sites(columns, sites);
    return hb_noise_from_covariance(kept, C1->file, noise, err);
}

hb_status hb_likelihood_noise(const hb_likelihood *likelihood, const hb_context *context,
                              const hb_sites *sites, const double *errors, hb_noise **noise,
                              hb_error *err)
{
    const hb_given *C1 = &likelihood->covariance;
    if (!C1->matrix && !C1->formula) {
        *noise = hb_noise_independent(sites->count, errors);
        return HB_OK;
    }
    g_autoptr(hb_noise) correlated = NULL;
    if (C1->matrix) {
        HB_TRY(from_matrix(C1, sites, &correlated, err));
    } else {
        g_autofree double *variances = NULL;
        HB_TRY(hb_given_variances(C1, &(hb_context){likelihood->grid, .theta = context->theta},
                                  HB_POSITIVE, &variances, err));
        correlated = hb_noise_from_modes(likelihood->grid->grid, variances);
    }
    *noise = errors ? hb_noise_scaled(correlated, errors) : g_steal_pointer(&correlated);
    return HB_OK;
}
