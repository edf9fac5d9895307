#include "setup/setup.h"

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

bool hb_undertake(hb_ledger *ledger, const char *step, double seconds, double bytes)
{
    const double patience = 0.3;
    if (!ledger)
        return true;
    ledger->seconds += seconds;
    ledger->bytes += bytes;
    if (!ledger->rehearsal || seconds <= patience)
        return true;
    ledger->skipped = ledger->skipped ? ledger->skipped : step;
    return false;
}

void hb_note(GPtrArray *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

const char *hb_first_given(const hb_config *config, const char *const *keys)
{
    while (*keys && !hb_config_has(config, *keys))
        keys++;
    return *keys;
}

hb_status hb_setup_read_data(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    if (hb_config_has(config, "data.file")) {
        HB_TRY(hb_sites_read_data(config, setup->result->notes, &setup->data, err));
        if (!hb_name_design_coordinates(setup))
            return HB_OK;
        hb_sites_clear(&setup->data);
        g_ptr_array_set_size(setup->result->notes, 0);
        return hb_sites_read_data(config, setup->result->notes, &setup->data, err);
    }
    if (hb_config_has(config, "data.truth"))
        return HB_OK;
    hb_reject(err, hb_config_place(config, "data.file"), "there are no data");
    return hb_hint(err, "name a table in data.file, or simulate from a formula in data.truth");
}

/* Swaps a design's sites for the data that a simulation would otherwise have everywhere. */
static void observe_only(hb_setup *setup, hb_sites *sites)
{
    const hb_sites everywhere = setup->data;
    setup->data = *sites;
    *sites = everywhere;
    g_clear_pointer(&setup->data_grid, hb_grid_release);
    hb_frame *nodes = &setup->nodes;
    for (size_t d = 0; setup->data_in_domain && d < nodes->count; d++) {
        g_free(nodes->columns[d].name);
        nodes->columns[d].name = g_strdup(setup->data.coordinates.columns[d].name);
    }
}

/* Fills in a problem that has its grid, prior and count of flat directions. */
static hb_status complete(const hb_setup *setup, bool whole, hb_problem *problem, hb_error *err)
{
    HB_TRY(hb_setup_noise(setup, setup->data_grid, &problem->noise, err));
    HB_TRY(hb_setup_data_view(setup, problem, err));
    return whole ? hb_setup_wanted_views(setup, problem, err) : HB_OK;
}

hb_status hb_setup_problem(hb_setup *setup, hb_site_chooser *choose, hb_error *err)
{
    hb_problem *problem = setup->problem = g_new0(hb_problem, 1);
    for (size_t k = 0; k < G_N_ELEMENTS(setup->true_values); k++)
        setup->true_values[k] = NAN;
    hb_setup_given_hyperpriors(setup);
    HB_TRY(hb_setup_read_data(setup, err));
    g_auto(hb_sites) designed = {0};
    if (hb_data_are_designed(setup) ? hb_config_has(setup->config, "design.candidates")
                                    : hb_config_has(setup->config, "data.truth") &&
                                          hb_config_has(setup->config, "design.method"))
        HB_TRY(choose(setup, &designed, err));
    HB_TRY(hb_setup_matrices(setup, err));
    HB_TRY(hb_setup_margin(setup, err));
    HB_TRY(hb_setup_imaging(setup, err));
    HB_TRY(hb_setup_domain(setup, err));
    if (designed.count)
        observe_only(setup, &designed);
    hb_setup_suspects(setup);
    hb_setup_trend(setup);
    HB_TRY(hb_setup_default_length(setup, err));
    HB_TRY(hb_setup_prior(setup, problem->grid, false, &problem->prior, err));
    HB_TRY(hb_setup_flats(setup, err));
    HB_TRY(complete(setup, true, problem, err));
    if (!hb_config_has(setup->config, "data.file"))
        HB_TRY(hb_setup_simulation(setup, err));
    problem->values = g_steal_pointer(&setup->data.values);
    return hb_setup_learned(setup, err);
}

hb_status hb_setup_again(hb_setup *setup, const double *values, bool whole, hb_problem **problem,
                         hb_error *err)
{
    const hb_problem *first = setup->problem;
    for (size_t d = 0; d < setup->learned_count; d++)
        hb_config_set_parameter(setup->config, setup->learned[d].name, values[d]);
    *problem = g_new(hb_problem, 1);
    **problem =
        (hb_problem){hb_grid_keep(first->grid),
                     .sigma = first->sigma,
                     .delta = first->delta,
                     .flat_count = first->flat_count,
                     .flat_log_volume = first->flat_log_volume,
                     .values = g_memdup2(first->values, setup->data.count * sizeof(double))};
    HB_TRY(hb_sites_refresh(setup->config, &setup->data, err));
    if (whole)
        HB_TRY(hb_sites_refresh(setup->config, &setup->targets, err));
    HB_TRY(hb_setup_prior(setup, first->grid, false, &(*problem)->prior, err));
    if ((*problem)->prior->flat_count != first->prior->flat_count) {
        hb_reject(err, hb_config_place(setup->config, "prior.precision"),
                  "whether the prior is flat at A = 0 depends on a learned parameter");
        return hb_hint(err, "narrow that parameter's hyperprior");
    }
    return complete(setup, whole, *problem, err);
}

void hb_setup_clear(hb_setup *setup)
{
    hb_problem_free(setup->problem);
    hb_sites_clear(&setup->data);
    hb_sites_clear(&setup->targets);
    hb_grid_release(setup->data_grid);
    hb_grid_release(setup->source_grid);
    g_free(setup->directions);
    g_free(setup->coefficient_columns);
    g_strfreev(setup->coefficient_names);
    hb_frame_clear(&setup->nodes);
    g_free(setup->truth);
    *setup = (hb_setup){0};
}
