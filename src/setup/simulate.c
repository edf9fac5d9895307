/* The truth and the noise have streams of their own and live on the source
 * grid, so runs that differ only in the sampler, or in a grid under the same data.points, see the
 * same measurements. */
#include <cblas.h>
#include <math.h>

#include "base/norm.h"
#include "base/random.h"
#include "model/forward.h"
#include "model/predictor.h"
#include "setup/choices.h"
#include "setup/files.h"
#include "setup/parts.h"
#include "setup/simulate.h"

static double known_or(const hb_precision_prior *prior, double otherwise)
{
    return hb_precision_prior_known(prior) ? pow(prior->law.a, 1 / prior->power) : otherwise;
}

static double *normals(const hb_setup *setup, hb_purpose purpose, size_t count, double precision)
{
    hb_rng rng = hb_rng_stream(hb_config_integer(setup->config, "seed"), purpose, 0);
    double *values = g_new(double, count);
    hb_rng_normals(&rng, count, values);
    cblas_dscal(count, 1 / sqrt(precision), values, 1);
    return values;
}

/* w, at the known delta or else 1; trends and flat directions are 0. */
static hb_status truth_from_prior(hb_setup *setup, const hb_context *source, hb_error *err)
{
    const hb_model *model = setup->model;
    const hb_frame *nodes = &source->domain->nodes;
    g_autoptr(hb_gaussian) law = NULL;
    HB_TRY(hb_model_law(model, source, &law, err));
    HB_TRY(hb_prior_take_root(source, &law, err));
    setup->true_values[HB_DELTA] = known_or(&model->precisions[HB_DELTA], 1);
    g_autofree double *xi =
        normals(setup, HB_STREAM_TRUTH, law->root->columns, setup->true_values[HB_DELTA]);
    g_autofree double *w = g_new(double, nodes->rows), *scale = NULL;
    g_autoptr(hb_operator) observe = source->domain->type->observe(source->domain, NULL);
    g_autoptr(hb_operator) root = hb_operator_product(observe, law->root);
    hb_operator_apply(root, false, 1, xi, w);
    HB_TRY(hb_given_field(&model->prior.mean, source, nodes, &setup->truth, err));
    if (hb_model_is_scaled(model))
        HB_TRY(hb_given_field(&model->prior.scale, source, nodes, &scale, err));
    for (size_t i = 0; i < nodes->rows; i++)
        setup->truth[i] += scale ? scale[i] * w[i] : w[i];
    return HB_OK;
}

/* The truth and, where the model takes u at the sites themselves, the signal too. */
static hb_status truth_from_formula(hb_setup *setup, const hb_context *source, hb_error *err)
{
    hb_model *model = setup->model;
    g_auto(GStrv) variables = hb_field_variables(model->domain);
    g_auto(hb_given) truth = {0};
    HB_TRY(
        hb_given_formula(setup->config, "data.truth", (const char *const *)variables, &truth, err));
    HB_TRY(hb_given_field(&truth, source, &source->domain->nodes, &setup->truth, err));
    const bool at_sites = !hb_model_is_indirect(model) &&
                          (model->law->kernel || !hb_domain_can(model->domain, HB_NODAL));
    return at_sites
               ? hb_given_field(&truth, source, &model->data.coordinates, &model->data.values, err)
               : HB_OK;
}

/* F(u) at the data's sites. */
static hb_status find_signal(hb_setup *setup, const hb_context *source, hb_error *err)
{
    hb_model *model = setup->model;
    const bool finer = source->domain != model->domain;
    hb_sites sites = model->data;
    sites.on_nodes &= !finer;
    hb_simulator F = {0};
    g_autofree double *coefficients = NULL;
    if (model->law->kernel && !hb_model_is_indirect(model)) {
        F = hb_simulator_of(sites.on_nodes ? hb_operator_identity(sites.count)
                                           : hb_operator_of_matrix(hb_interpolation_to(
                                                 source->domain->grid, &sites.coordinates)));
    } else {
        HB_TRY(hb_domain_analyse(source->domain, setup->truth, &coefficients, err));
        if (finer || hb_model_is_nonlinear(model))
            HB_TRY(hb_map_open(&model->map, source, &sites, &F, err));
        else
            F = hb_simulator_of(hb_operator_keep(model->typical->data.K));
    }
    model->data.values = g_new(double, sites.count);
    const hb_status status =
        F.apply(F.self, coefficients ? coefficients : setup->truth, model->data.values, err);
    hb_simulator_clear(&F);
    return status;
}

/* Without a map, the model transforms w at the sites, and not at the nodes around them. */
static hb_status signal_from_prior(hb_setup *setup, const hb_context *source, hb_error *err)
{
    hb_model *model = setup->model;
    hb_sites *data = &model->data;
    HB_TRY(truth_from_prior(setup, source, err));
    if (!hb_model_is_indirect(model)) {
        HB_TRY(find_signal(setup, source, err));
        hb_model_transform(model, NULL, data->count, data->values, data->values, NULL);
    }
    hb_model_transform(model, NULL, source->domain->nodes.rows, setup->truth, setup->truth, NULL);
    return HB_OK;
}

static void respond(hb_sites *data)
{
    g_autofree const double **columns = g_new(const double *, data->columns.count + 1);
    for (size_t j = 0; j < data->columns.count; j++)
        columns[j] = data->columns.columns[j].values;
    columns[data->columns.count] = data->values;
    hb_formula_evaluate(data->response, NULL, data->count, columns, data->values);
}

/* Each datum has the stream of its node. */
static hb_status draw_data(hb_setup *setup, const hb_domain *finer, hb_error *err)
{
    const hb_model *model = setup->model;
    const hb_distribution *distribution = model->likelihood.distribution;
    hb_sites unseen = model->data;
    unseen.values = NULL;
    g_auto(hb_observed) law =
        hb_observed_at(&model->likelihood, &unseen, setup->true_values, NULL, NULL);
    g_autoptr(hb_matrix) subsample =
        finer ? hb_interpolation_to(finer->grid, &unseen.coordinates) : NULL;
    const int64_t seed = hb_config_integer(setup->config, "seed");
    /* A transform leaves a mean of 0 a little to either side. */
    const double rounding = 1e-12 * hb_norm1(unseen.count, model->data.values, 1) / unseen.count;
    for (size_t i = 0; i < unseen.count; i++) {
        hb_rng rng = hb_rng_stream(seed, HB_STREAM_NOISE,
                                   subsample ? hb_row_column(hb_matrix_row(subsample, i), 0) : i);
        const double mean = model->data.values[i], eta = mean < 0 && mean > -rounding ? 0 : mean;
        hb_datum d = hb_observed_datum(&law, i);
        d.y = model->data.values[i] = hb_observed_draw(&law, i, eta, &rng);
        if (isfinite(d.y) && !(distribution->objection && distribution->objection(d)))
            continue;
        hb_reject(
            err, hb_config_place(setup->config, "data.truth"),
            "the truth gives datum %zu a mean of %g, about which no usable %s value was drawn",
            i + 1, hb_observed_mean(&law, i, eta), distribution->name);
        return hb_hint(err, "change data.truth, the noise's size or noise.link, which is \"%s\"",
                       model->likelihood.link->name);
    }
    return HB_OK;
}

/* Between the nodes of a finer grid, noise is taken from one of them: averaging would quieten it.
 */
static hb_status add_noise(hb_setup *setup, hb_domain *finer, hb_error *err)
{
    const hb_model *model = setup->model;
    g_autoptr(hb_noise) own = NULL;
    g_autoptr(hb_matrix) subsample = NULL;
    if (finer && !model->likelihood.covariance.matrix) {
        hb_likelihood likelihood = model->likelihood;
        likelihood.grid = finer;
        HB_TRY(hb_likelihood_noise(&likelihood, &(hb_context){.domain = finer},
                                   &(hb_sites){.count = finer->nodes.rows}, NULL, &own, err));
        subsample = hb_interpolation_to(finer->grid, &model->data.coordinates);
    }
    const hb_operator *colour = (own ? own : model->typical->noise)->colour;
    g_autofree double *white =
        normals(setup, HB_STREAM_NOISE, colour->rows, setup->true_values[HB_SIGMA]);
    g_autofree double *noise = g_new(double, colour->rows);
    hb_operator_apply(colour, false, 1, white, noise);
    for (size_t i = 0; i < model->data.count; i++)
        model->data.values[i] +=
            noise[subsample ? hb_row_column(hb_matrix_row(subsample, i), 0) : i];
    return HB_OK;
}

hb_status hb_setup_simulation(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    hb_model *model = setup->model;
    setup->true_values[HB_SIGMA] = hb_config_has(config, "data.sigma")
                                       ? hb_config_real(config, "data.sigma")
                                       : known_or(&model->precisions[HB_SIGMA], NAN);
    if (isnan(setup->true_values[HB_SIGMA])) {
        hb_reject(err, hb_config_place(config, "data.truth"),
                  "a simulation needs the noise's true precision");
        return hb_hint(err, "add data.sigma, which is 1 / sd^2");
    }
    g_autoptr(hb_domain) finer = NULL;
    if (setup->source_grid && setup->source_grid != model->domain->grid) {
        finer = hb_domain_new(model->domain->type, setup->source_grid, 0);
        finer->resolution = hb_config_quote(config, "data.points");
    }
    const hb_context source = {finer ? finer : model->domain, .ledger = setup->ledger};
    HB_TRY(hb_config_is_path(config, "data.truth")
               ? hb_read_field(setup, "data.truth", source.domain, &setup->truth, err)
           : g_str_equal(hb_config_text(config, "data.truth"), "prior")
               ? signal_from_prior(setup, &source, err)
               : truth_from_formula(setup, &source, err));
    if (!model->data.values)
        HB_TRY(find_signal(setup, &source, err));
    if (model->data.response)
        respond(&model->data);
    if (!isfinite(hb_norm1(model->data.count, model->data.values, 1))) {
        hb_reject(err, hb_config_place(config, "data.truth"),
                  "the truth gives data that are not finite");
        return hb_hint(err,
                       "check prior.transform and forward.response, or make the truth smaller");
    }
    model->typical->values = model->data.values;
    if (finer) {
        g_autofree double *fine = setup->truth;
        g_autoptr(hb_matrix) to_nodes = hb_interpolation_to(finer->grid, &model->domain->nodes);
        hb_matrix_apply(to_nodes, false, 1, fine, setup->truth = g_new(double, setup->unknowns));
    }
    return hb_likelihood_is_gaussian(&model->likelihood, &model->data)
               ? add_noise(setup, finer, err)
               : draw_data(setup, finer, err);
}
