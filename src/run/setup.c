#include "run/setup.h"

#include <math.h>

#include "base/machine.h"

hb_status hb_setup_afford(const hb_setup *setup, const char *key, double bytes, const char *what,
                          hb_error *err)
{
    const double limit = hb_memory_limit();
    if (bytes <= limit)
        return HB_OK;
    hb_reject(err, hb_config_place(setup->config, key),
              "%s would need about %.3g GB of memory, and there are %.3g GB", what, bytes / 1e9,
              limit / 1e9);
    return hb_hint(err, "make %s smaller, or use a larger machine", key);
}

static hb_status read_data(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    if (hb_config_has(config, "data.file"))
        return hb_sites_read_data(config, setup->result->notes, &setup->data, err);
    if (hb_config_has(config, "data.truth"))
        return HB_OK;
    hb_reject(err, hb_config_place(config, "data.file"), "there are no data");
    return hb_hint(err, "name a table in data.file, or simulate from a formula in data.truth");
}

hb_status hb_setup_problem(hb_setup *setup, hb_error *err)
{
    hb_problem *problem = setup->problem = g_new0(hb_problem, 1);
    setup->true_value[0] = setup->true_value[1] = NAN;
    hb_setup_given_hyperpriors(setup);
    HB_TRY(read_data(setup, err));
    HB_TRY(hb_setup_matrices(setup, err));
    HB_TRY(hb_setup_domain(setup, err));
    HB_TRY(hb_setup_forward(setup, problem->grid, &setup->data, &problem->data.map, err));
    HB_TRY(hb_setup_prior(setup, problem->grid, &problem->prior, err));
    HB_TRY(hb_setup_noise(setup, setup->data_grid, &problem->noise, err));
    HB_TRY(hb_setup_views(setup, err));
    if (!setup->data.table)
        HB_TRY(hb_setup_simulation(setup, err));
    problem->values = g_steal_pointer(&setup->data.values);
    g_clear_pointer(&setup->forward_matrix, hb_matrix_free);
    g_clear_pointer(&setup->prior_matrix, hb_matrix_free);
    return hb_setup_default_hyperpriors(setup, err);
}

void hb_setup_clear(hb_setup *setup)
{
    hb_problem_free(setup->problem);
    hb_sites_clear(&setup->data);
    hb_sites_clear(&setup->targets);
    hb_grid_release(setup->data_grid);
    hb_grid_release(setup->source_grid);
    hb_matrix_free(setup->forward_matrix);
    hb_matrix_free(setup->prior_matrix);
    g_free(setup->truth);
    *setup = (hb_setup){0};
}
