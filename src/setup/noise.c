#include <math.h>

#include "setup/setup.h"

static hb_status noise_from_matrix(const hb_setup *setup, hb_noise **noise, hb_error *err)
{
    const char *key = "noise.covariance_matrix";
    const hb_matrix *all = NULL;
    HB_TRY(hb_read_symmetric(setup->config, key, &all, err));
    if (all->rows != setup->data.listed) {
        hb_reject(err, hb_config_place(setup->config, key),
                  "%s has %zu rows, but there are %zu data", key, all->rows, setup->data.listed);
        return hb_hint(err,
                       "give it a row for each row of the data, those without a value included");
    }
    HB_TRY(hb_setup_afford(setup, key, 32 * pow(all->rows, 2), "factorising the covariance", err));
    g_autoptr(hb_matrix) rows = hb_rows_of_sites(all, &setup->data);
    g_autoptr(hb_matrix) columns = hb_matrix_transposed(rows);
    g_autoptr(hb_matrix) kept = hb_rows_of_sites(columns, &setup->data);
    return hb_noise_from_covariance(kept, hb_file_of(setup->config, key), noise, err);
}

hb_status hb_setup_noise(const hb_setup *setup, const hb_grid *grid, hb_noise **noise,
                         hb_error *err)
{
    hb_config *config = setup->config;
    const hb_sites *data = &setup->data;
    const bool formula = hb_config_has(config, "noise.covariance");
    if (!formula && !hb_config_has(config, "noise.covariance_matrix")) {
        *noise =
            hb_noise_independent(grid != setup->data_grid ? grid->size : data->count, data->errors);
        return HB_OK;
    }
    if (data->errors) {
        hb_reject(err, hb_config_place(config, "data.error"),
                  "data.error and the noise's covariance both say how large the noise is");
        return hb_hint(err, "keep one of them");
    }
    if (!formula)
        return noise_from_matrix(setup, noise, err);
    if (!grid || data->count != setup->data_grid->size) {
        hb_reject(err, hb_config_place(config, "noise.covariance"),
                  "a formula in A needs a datum at every node of a grid, and these data %s",
                  grid ? "have gaps" : "do not lie on one");
        return hb_hint(
            err,
            "leave noise.covariance out for independent noise, or give noise.covariance_matrix");
    }
    g_autofree double *variances = NULL;
    HB_TRY(hb_evaluate_variances(setup, "noise.covariance", grid, HB_POSITIVE, &variances, err));
    *noise = hb_noise_from_modes(grid, variances);
    return HB_OK;
}
