#include "setup/build.h"

#include "model/predictor.h"
#include "model/stand_in.h"
#include "setup/choices.h"
#include "setup/data.h"
#include "setup/data_checks.h"
#include "setup/datasets.h"
#include "setup/domain.h"
#include "setup/hyperpriors.h"
#include "setup/likelihood.h"
#include "setup/margin.h"
#include "setup/parameters.h"
#include "setup/parts.h"
#include "setup/patches.h"
#include "setup/pictures.h"
#include "setup/refusals.h"
#include "setup/simulate.h"
#include "setup/simulators.h"

/* Swaps a design's sites for the data that a simulation would otherwise have everywhere. */
static void observe_only(hb_setup *setup, hb_sites *sites)
{
    hb_model *model = setup->model;
    const hb_sites everywhere = model->data;
    model->data = *sites;
    *sites = everywhere;
    g_clear_pointer(&setup->data_grid, hb_grid_release);
    if (hb_data_in_domain(setup->config))
        hb_frame_rename(&model->domain->nodes, &model->data.coordinates);
}

static hb_status choose_predictions(const hb_setup *setup, hb_error *err)
{
    hb_model *model = setup->model;
    const char *own = hb_own_rows_key(setup->config);
    g_autofree char *obstacle =
        own ? g_strconcat(own, " has no rows for new sites", NULL)
        : model->targets.covariates.count < model->data.covariates.count
            ? g_strdup("the table of output.predict lacks the covariates' columns")
            : NULL;
    model->wants_field_at_targets = hb_targets_in_domain(setup->config);
    model->wants_data_at_targets = !obstacle;
    if (obstacle && !model->wants_field_at_targets) {
        hb_reject(err, hb_config_place(setup->config, "output.predict"),
                  "there is nothing to predict: the sites are not places in the field, and %s",
                  obstacle);
        return hb_hint(err, "leave output.predict out");
    }
    if (obstacle)
        hb_note(setup->result->notes, "new measurements are not predicted, as %s", obstacle);
    return HB_OK;
}

static hb_status choose_outputs(const hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    hb_model *model = setup->model;
    if ((model->data.covariates.count || model->groups->len) && !hb_model_is_indirect(model)) {
        hb_fact_set(setup->result, "omits_covariates", json_true());
        model->wants_centred = model->data.covariates.count;
        hb_note(setup->result->notes,
                "%s; the data_ columns of output.predict have each site's own",
                model->wants_centred
                    ? "the figures and the centred_ columns of field.csv have the covariates at "
                      "their means over the data, and its other columns have them at 0"
                    : "the field leaves out the groups' effects");
    }
    /* The fit is otherwise found from the field's mean, which is cheaper. */
    const bool scattered = !setup->data_grid && model->domain->grid &&
                           (hb_data_in_domain(config) || hb_config_has(config, "data.coordinates"));
    g_autofree const char **learned = NULL;
    model->wants_fit = !hb_model_is_gaussian(model) || hb_config_learned(config, &learned) ||
                       scattered || model->law->kernel || !hb_domain_can(model->domain, HB_NODAL) ||
                       model->groups->len || setup->noise_factor.name ||
                       hb_model_is_scaled(model) || hb_always_wants_likelihood(config) ||
                       (model->law->law && hb_affords_likelihood(config, model->data.count));
    return model->targets.count ? choose_predictions(setup, err) : HB_OK;
}

hb_status hb_setup_begin(hb_setup *setup, hb_error *err)
{
    HB_TRY(hb_refuse_clashes(setup->config, err));
    HB_TRY(hb_setup_data(setup, err));
    HB_TRY(hb_setup_crs(setup, err));
    hb_setup_given_hyperpriors(setup);
    return HB_OK;
}

hb_status hb_setup_signal(hb_setup *setup, hb_error *err)
{
    g_autofree const char **stated = NULL;
    setup->stated_parameters = hb_config_learned(setup->config, &stated);
    if (hb_prior_is_open(setup->config) &&
        hb_domain_embedded_axes(setup->model->domain) <= HB_MAX_EMBEDDED) {
        setup->open_keys = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(setup->open_keys, g_strdup("parameters.length"));
    }
    HB_TRY(hb_setup_default_length(setup, err));
    HB_TRY(hb_setup_map(setup, err));
    HB_TRY(hb_setup_prior(setup, err));
    return hb_try_code(setup, err);
}

hb_status hb_setup_complete(hb_setup *setup, hb_error *err)
{
    hb_setup_data_checks(setup);
    HB_TRY(choose_outputs(setup, err));
    if (!hb_model_is_gaussian(setup->model) && !setup->model->stand_in.values)
        HB_TRY(hb_stand_in_start(setup->model, err));
    HB_TRY(hb_model_complete(setup->model, setup->ledger, err));
    if (!hb_config_has(setup->config, "data.file"))
        HB_TRY(hb_setup_simulation(setup, err));
    if (!hb_config_has(setup->config, "data.file") && !hb_model_is_gaussian(setup->model))
        HB_TRY(hb_stand_in_start(setup->model, err));
    return hb_config_check_parameters_used(setup->config, err);
}

hb_status hb_setup_model(hb_setup *setup, hb_sites *designed, hb_error *err)
{
    HB_TRY(hb_setup_matrices(setup, err));
    HB_TRY(hb_setup_margin(setup, err));
    HB_TRY(hb_setup_imaging(setup, err));
    HB_TRY(hb_setup_domain(setup, err));
    HB_TRY(hb_setup_flat_patches(setup, err));
    if (designed->count)
        observe_only(setup, designed);
    HB_TRY(hb_setup_signal(setup, err));
    HB_TRY(hb_setup_likelihood(setup, err));
    HB_TRY(hb_setup_complete(setup, err));
    HB_TRY(hb_setup_learned(setup, err));
    return hb_setup_relative_precisions(setup, err);
}
