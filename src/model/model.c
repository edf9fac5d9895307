#include "model/model.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "model/fixed_effects.h"
#include "model/groups.h"
#include "model/predictor.h"

static void clear_factor(void *factor)
{
    g_ptr_array_unref(((hb_factor *)factor)->levels);
}

static void clear_effect(void *effect)
{
    g_free(((hb_fixed_effect *)effect)->name);
}

GArray *hb_factors_new(void)
{
    GArray *factors = g_array_new(FALSE, FALSE, sizeof(hb_factor));
    g_array_set_clear_func(factors, clear_factor);
    return factors;
}

hb_model *hb_model_new(void)
{
    hb_model *model = g_new(hb_model, 1);
    *model = (hb_model){.map.type = &hb_map_identity,
                        .likelihood = {&hb_normal, &hb_link_identity, {"degrees", 4}},
                        .groups = hb_factors_new(),
                        .field.known = 1,
                        .fixed_effects = g_array_new(FALSE, FALSE, sizeof(hb_fixed_effect))};
    g_array_set_clear_func(model->fixed_effects, clear_effect);
    return model;
}

void hb_model_forget_prior(hb_model *model)
{
    g_clear_pointer(&model->typical, hb_problem_free);
    g_clear_pointer(&model->law, hb_gaussian_release);
    hb_given_clear(&model->prior.given);
    hb_given_clear(&model->prior.mean);
    hb_given_clear(&model->prior.scale);
    hb_given_clear(&model->prior.transform);
    g_clear_pointer(&model->prior.kernel, hb_kernel_free);
    g_clear_pointer(&model->noise_levels, g_free);
    g_clear_pointer(&model->directions, g_free);
    g_array_set_size(model->fixed_effects, 0);
    model->learned_count = model->direction_count = 0;
    model->log_volume = 0;
}

void hb_model_free(hb_model *model)
{
    if (!model)
        return;
    hb_model_forget_prior(model);
    hb_stand_in_clear(&model->stand_in);
    hb_map_clear(&model->map);
    hb_given_clear(&model->likelihood.covariance);
    hb_domain_free(model->likelihood.grid);
    hb_domain_free(model->domain);
    hb_operator_release(model->sums.weights);
    g_free(model->sums.offsets);
    hb_frame_clear(&model->sums.places);
    hb_sites_clear(&model->data);
    hb_sites_clear(&model->targets);
    g_array_unref(model->groups);
    g_array_unref(model->fixed_effects);
    g_free(model);
}

hb_status hb_model_law(const hb_model *model, const hb_context *context, hb_gaussian **law,
                       hb_error *err)
{
    const hb_prior *prior = &model->prior;
    const bool varies = hb_formula_learned(prior->given.formula) ||
                        (prior->kernel && hb_kernel_traits_of(prior->kernel).varies);
    const hb_gaussian *typical = context->domain == model->domain ? model->law : NULL;
    if (typical && !(varies && context->theta)) {
        *law = hb_gaussian_keep(typical);
        return HB_OK;
    }
    HB_TRY(prior->type->at(prior, context, law, err));
    if (!typical || (*law)->flat_count == typical->flat_count)
        return HB_OK;
    hb_reject(err, prior->given.quote.place,
              "whether the prior is flat at A = 0 depends on a learned parameter");
    return hb_hint(err, "narrow that parameter's hyperprior");
}

/* A new array, or NULL if they are all 1: the sites' errors, each times the sd of its level.
 * Without theta the levels are alike, but the noise must not pass for white: a solver is chosen by
 * it. */
static hb_status find_errors(const hb_model *model, const double *theta, const hb_sites *sites,
                             double **errors, hb_error *err)
{
    const double *levels = sites->noise_levels;
    if (!sites->errors && !levels)
        return HB_OK;
    *errors = g_new(double, sites->count);
    if (sites->errors)
        HB_TRY(hb_sites_column(sites, sites->covariates.count, theta, *errors, err));
    for (size_t i = 0; levels && i < sites->count; i++)
        (*errors)[i] =
            (sites->errors ? (*errors)[i] : 1) /
            (theta ? sqrt(hb_ratio_at(model->noise_levels[(size_t)levels[i]], theta, HB_SIGMA))
                   : 1);
    return HB_OK;
}

hb_status hb_model_noise(const hb_model *model, const hb_context *context, hb_noise **noise,
                         hb_error *err)
{
    const hb_likelihood *likelihood = &model->likelihood;
    const hb_sites *data = &model->data;
    if (model->typical && model->typical->stand_in == model->stand_in.version &&
        !model->noise_levels && !hb_formula_learned(likelihood->covariance.formula) &&
        !hb_sites_vary(data, data->covariates.count)) {
        *noise = hb_noise_keep(model->typical->noise);
        return HB_OK;
    }
    g_autofree double *errors = NULL;
    const double *sds = model->stand_in.sds;
    HB_TRY(find_errors(model, context->theta, data, &errors, err));
    for (size_t i = 0; errors && sds && i < data->count; i++)
        errors[i] *= sds[i];
    return hb_likelihood_noise(likelihood, context, data, errors ? errors : sds, noise, err);
}

hb_status hb_model_variances(const hb_model *model, const double *theta, double **variances,
                             hb_error *err)
{
    double ratios[HB_MAX_THETA] = {1, 1};
    for (size_t k = HB_PRECISIONS; theta && k < HB_PRECISIONS + model->learned_count; k++)
        ratios[k] = theta[k];
    HB_TRY(find_errors(model, theta ? ratios : NULL, &model->data, variances, err));
    for (size_t i = 0; *variances && i < model->data.count; i++)
        (*variances)[i] *= (*variances)[i];
    return HB_OK;
}

hb_status hb_model_new_noise(const hb_model *model, const double *theta, const hb_noise *noise,
                             const hb_sites *targets, double *variances, hb_error *err)
{
    const hb_sites *data = &model->data;
    if (model->likelihood.covariance.formula) {
        g_autoptr(hb_matrix) weights =
            hb_interpolation_to(model->likelihood.grid->grid, &targets->coordinates);
        hb_matrix_apply(weights, false, 1, noise->variances, variances);
        return HB_OK;
    }
    /* The variances of the data, less what the targets have of their own. */
    hb_sites shared = *data;
    shared.errors = targets->errors ? data->errors : NULL;
    shared.noise_levels = targets->noise_levels ? data->noise_levels : NULL;
    g_autofree double *own = NULL, *known = NULL, *rest = g_new(double, data->count);
    HB_TRY(find_errors(model, theta, targets, &own, err));
    HB_TRY(find_errors(model, theta, &shared, &known, err));
    for (size_t i = 0; i < data->count; i++)
        rest[i] = noise->variances[i] / (known ? known[i] * known[i] : 1);
    const double usual = hb_usual_variance(data->count, rest);
    for (size_t i = 0; i < targets->count; i++)
        variances[i] = usual * (own ? own[i] * own[i] : 1);
    return HB_OK;
}

typedef struct {
    const hb_model *model;
    const hb_context *context;
    const hb_gaussian *law;
    hb_problem *problem;
    hb_error *err;
} posing;

static hb_status predict(const posing *p, const hb_sites *sites, const hb_frame *places,
                         const hb_predictor *like, hb_predictor *predictor)
{
    HB_TRY(
        hb_model_predictor(p->model, p->context, p->law, sites, places, like, predictor, p->err));
    hb_add_group_effects(p->model, p->context->theta, sites, predictor);
    return HB_OK;
}

static hb_status want(const posing *p, const hb_sites *sites, const hb_frame *places)
{
    const size_t v = p->problem->predictor_count++;
    const hb_problem *typical = p->model->typical;
    return predict(p, sites, places, typical ? &typical->predictors[v] : NULL,
                   &p->problem->predictors[v]);
}

/* u + mean(X) beta, over the covariates' columns of X. */
static void want_centred(const posing *p)
{
    hb_problem *problem = p->problem;
    hb_predictor *centred = &problem->predictors[problem->predictor_count++];
    *centred = hb_predictor_copy(&problem->predictors[0], problem->flat_count);
    const size_t nodes = centred->map->rows, count = p->model->data.count;
    for (size_t j = p->model->direction_count; j < problem->flat_count; j++) {
        const double mean = gsl_stats_mean(problem->data.flat + j * count, 1, count);
        for (size_t i = 0; i < nodes; i++)
            centred->flat[j * nodes + i] = mean;
    }
}

static hb_status want_sums(const posing *p)
{
    const hb_field_sums *sums = &p->model->sums;
    const size_t rows = sums->weights->rows;
    g_auto(hb_predictor) field = {0};
    HB_TRY(predict(p, NULL, sums->places.count ? &sums->places : &p->model->domain->nodes, NULL,
                   &field));
    hb_predictor *predictor = &p->problem->predictors[p->problem->predictor_count++];
    *predictor = hb_predictor_through(sums->weights, &field, p->problem->flat_count);
    if (field.Z)
        predictor->Z = hb_operator_of_matrix(hb_matrix_sparse(rows, field.Z->columns, 0, NULL));
    for (size_t i = 0; i < rows; i++)
        predictor->offset[i] += sums->offsets[i];
    return HB_OK;
}

static hb_status add_wanted(const posing *p)
{
    const hb_model *model = p->model;
    hb_problem *problem = p->problem;
    const hb_sites *targets = &model->targets;
    HB_TRY(want(p, NULL, &model->domain->nodes));
    if (model->wants_centred)
        want_centred(p);
    if (model->wants_field_at_targets)
        HB_TRY(want(p, NULL, &targets->coordinates));
    if (model->wants_data_at_targets) {
        g_autofree double *variances = g_new(double, targets->count);
        HB_TRY(hb_model_new_noise(model, p->context->theta, problem->noise, targets, variances,
                                  p->err));
        HB_TRY(want(p, targets, &targets->coordinates));
        if (!hb_model_is_nonlinear(
                model)) /* Else the predictor is only a term of a datum's mean. */
            problem->predictors[problem->predictor_count - 1].noise = g_steal_pointer(&variances);
    }
    if (model->groups->len)
        problem->predictors[problem->predictor_count++] =
            hb_group_effects(model, p->context->theta, &problem->data);
    if (model->sums.weights)
        HB_TRY(want_sums(p));
    if (model->wants_fit) {
        problem->predictors[problem->predictor_count] =
            hb_predictor_copy(&problem->data, problem->flat_count);
        problem->predictors[problem->predictor_count++].is_data = true;
    }
    return HB_OK;
}

/* Whether theta can make the columns of X dependent. */
static bool fixed_effects_vary(const hb_model *model)
{
    return model->data.formulas || hb_formula_learned(model->map.given.formula) ||
           hb_formula_learned(model->prior.scale.formula);
}

bool hb_model_only_law_varies(const hb_model *model)
{
    bool others = fixed_effects_vary(model) || hb_formula_learned(model->prior.mean.formula) ||
                  hb_formula_learned(model->likelihood.covariance.formula);
    for (size_t d = 0; d < model->learned_count; d++)
        others |= hb_learned_is_relative(&model->learned[d]);
    return !others;
}

static hb_status pose(const hb_model *model, const hb_context *context, bool whole,
                      hb_problem **posed, hb_error *err)
{
    hb_problem *problem = *posed = g_new(hb_problem, 1);
    *problem =
        (hb_problem){hb_grid_keep(model->domain->grid),
                     .sigma = model->precisions[HB_SIGMA],
                     .delta = model->precisions[HB_DELTA],
                     .flat_count = model->direction_count + model->data.covariates.count,
                     .flat_log_volume = model->log_volume,
                     .values = model->stand_in.values ? model->stand_in.values : model->data.values,
                     .stand_in = model->stand_in.version};
    for (size_t d = 0; context->theta && d < model->learned_count; d++) {
        const hb_learned *learned = &model->learned[d];
        if (hb_learned_is_relative(learned))
            hb_precision_prior_tie(
                learned->unit == HB_SIGMA ? &problem->sigma : &problem->delta, learned,
                log(context->theta[HB_PRECISIONS + d] / context->theta[learned->unit]));
    }
    g_autoptr(hb_gaussian) law = NULL;
    HB_TRY(hb_model_law(model, context, &law, err));
    problem->prior = hb_law_with_effects(model, law);
    HB_TRY(hb_model_noise(model, context, &problem->noise, err));
    const posing p = {model, context, law, problem, err};
    if (hb_model_is_nonlinear(model))
        HB_TRY(predict(&p, NULL, hb_model_inner_places(model, &model->data),
                       model->typical ? &model->typical->inner : NULL, &problem->inner));
    HB_TRY(predict(&p, &model->data, &model->data.coordinates,
                   model->typical ? &model->typical->data : NULL, &problem->data));
    if (model->stand_in.values ? !model->typical && !model->stand_in.point.eta_sds
                               : !model->typical || fixed_effects_vary(model))
        HB_TRY(hb_model_check_identified(model, &problem->data, err));
    return whole ? add_wanted(&p) : HB_OK;
}

hb_status hb_model_at(const hb_model *model, const double *theta, bool whole, hb_problem **problem,
                      hb_error *err)
{
    return pose(model, &(hb_context){model->domain, .theta = theta}, whole, problem, err);
}

hb_status hb_model_at_ratios(const hb_model *model, const double *learned, bool whole,
                             hb_problem **problem, hb_error *err)
{
    double theta[HB_MAX_THETA] = {1, 1};
    for (size_t d = 0; d < model->learned_count; d++)
        theta[HB_PRECISIONS + d] = learned[d];
    return hb_model_at(model, theta, whole, problem, err);
}

hb_status hb_model_kernel_at_ratios(const hb_model *model, const double *learned, hb_gaussian **law,
                                    hb_error *err)
{
    double theta[HB_MAX_THETA] = {1, 1};
    memcpy(theta + HB_PRECISIONS, learned, model->learned_count * sizeof *theta);
    HB_TRY(hb_model_law(model, &(hb_context){model->domain, .theta = theta}, law, err));
    const double *axes[HB_MAX_EMBEDDED];
    const hb_frame *sites = &model->typical->data.sites;
    const hb_points points = hb_points_of(sites, 0, sites->rows, axes);
    return hb_kernel_admits((*law)->kernel, &points, err);
}

hb_status hb_model_complete(hb_model *model, hb_ledger *ledger, hb_error *err)
{
    g_autoptr(hb_problem) typical = NULL;
    HB_TRY(pose(model, &(hb_context){model->domain, .ledger = ledger}, true, &typical, err));
    model->typical = g_steal_pointer(&typical);
    return HB_OK;
}

hb_status hb_model_renew_typical(hb_model *model, hb_error *err)
{
    hb_problem *typical = model->typical;
    g_autoptr(hb_problem) fresh = NULL;
    if (!typical)
        return HB_OK;
    HB_TRY(pose(model, &(hb_context){.domain = model->domain}, false, &fresh, err));
    const hb_problem stale = *typical;
    typical->data = fresh->data;
    typical->noise = fresh->noise;
    typical->values = fresh->values;
    typical->stand_in = fresh->stand_in;
    fresh->data = stale.data;
    fresh->noise = stale.noise;
    return HB_OK;
}

hb_status hb_model_renew_views(hb_model *model, hb_error *err)
{
    g_autoptr(hb_problem) fresh = NULL;
    HB_TRY(hb_model_at(model, NULL, true, &fresh, err));
    hb_problem *typical = model->typical;
    for (size_t v = 0; v < fresh->predictor_count; v++) {
        hb_predictor_clear(&typical->predictors[v]);
        typical->predictors[v] = fresh->predictors[v];
        fresh->predictors[v] = (hb_predictor){0};
    }
    typical->predictor_count = fresh->predictor_count;
    return HB_OK;
}

bool hb_model_is_gaussian(const hb_model *model)
{
    return hb_likelihood_is_gaussian(&model->likelihood, &model->data) &&
           !hb_model_is_nonlinear(model);
}

void hb_working_point_clear(hb_working_point *point)
{
    g_free(point->f);
    g_free(point->f_sds);
    g_free(point->effects);
    g_free(point->eta_sds);
    *point = (hb_working_point){0};
}

void hb_stand_in_clear(hb_stand_in *s)
{
    hb_working_point_clear(&s->point);
    hb_operator_release(s->J);
    double *arrays[] = {s->values, s->sds, s->weights, s->shares, s->intercept};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++)
        g_free(arrays[k]);
    *s = (hb_stand_in){s->version};
}
