#include <math.h>

#include "run/setup.h"

hb_status hb_setup_prior(const hb_setup *setup, const hb_grid *grid, hb_prior **prior,
                         hb_error *err)
{
    hb_config *config = setup->config;
    const char *key = hb_prior_matrix_key(config);
    if (hb_config_has(config, "prior.precision_matrix"))
        return hb_prior_from_precision(setup->prior_matrix, hb_file_of(config, key), prior, err);
    if (key) {
        HB_TRY(hb_setup_afford(setup, key, 32 * pow(setup->unknowns, 2),
                               "factorising the covariance", err));
        return hb_prior_from_covariance(setup->prior_matrix, hb_file_of(config, key), prior, err);
    }
    const bool precision = hb_config_has(config, "prior.precision");
    if (!precision && !hb_config_has(config, "prior.covariance")) {
        hb_reject(err, hb_config_place(config, "prior.covariance"), "there is no prior");
        return hb_hint(err, "add one, such as prior = { precision = \"A^2\"; };");
    }
    g_autofree double *variances = NULL;
    HB_TRY(hb_evaluate_variances(config, precision ? "prior.precision" : "prior.covariance", grid,
                                 precision ? HB_PRECISION : HB_VARIANCE, &variances, err));
    *prior = hb_prior_from_modes(grid, variances);
    return HB_OK;
}
