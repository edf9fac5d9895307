/* From a survey's model to the conditional Gaussian of some candidates. */
#include <gsl/gsl_statistics_double.h>

#include "model/fixed_effects.h"
#include "model/groups.h"
#include "model/predictor.h"
#include "setup/domain.h"
#include "setup/files.h"
#include "setup/kernel.h"
#include "survey/survey.h"

/* How many coordinates a kernel takes: the last of a place's. */
static size_t kernel_dimension(const hb_survey *survey)
{
    return survey->sphere_dimension ? survey->sphere_dimension + 1 : survey->axes;
}

hb_frame hb_survey_kernel_sites(const hb_survey *survey, const hb_frame *places)
{
    const size_t dimension = kernel_dimension(survey);
    return (hb_frame){places->rows, dimension, places->columns + places->count - dimension};
}

static hb_context context_of(const hb_survey *survey)
{
    return (hb_context){survey->setup.model->domain, survey->theta, survey->setup.ledger};
}

static hb_status predict(const hb_survey *survey, const hb_sites *sites, const hb_frame *places,
                         hb_predictor *predictor, hb_error *err)
{
    const hb_model *model = survey->setup.model;
    const hb_context context = context_of(survey);
    const hb_gaussian *prior = survey->problem->prior;
    g_autoptr(hb_operator) J = NULL;
    if (sites && hb_model_is_nonlinear(model))
        HB_TRY(hb_survey_derivative(survey, sites, &J, err));
    HB_TRY(J ? hb_model_linearise(model, &context, prior, sites, J, predictor, err)
             : hb_model_predictor(model, &context, prior, sites, places, NULL, predictor, err));
    hb_add_group_effects(model, survey->theta, sites, predictor);
    return HB_OK;
}

/* A kernel that K comes after is taken at the nodes. Otherwise each datum has its own white term.
 */
hb_status hb_survey_pose(hb_survey *survey, hb_error *err)
{
    const hb_model *model = survey->setup.model;
    const hb_context context = context_of(survey);
    hb_problem_free(survey->problem);
    hb_problem *problem = survey->problem = g_new0(hb_problem, 1);
    problem->flat_count = model->direction_count + model->data.covariates.count;
    HB_TRY(hb_model_law(model, &context, &problem->prior, err));
    if (hb_model_is_indirect(model))
        HB_TRY(hb_prior_take_root(&context, &problem->prior, err));
    if (!survey->measured)
        return HB_OK;
    HB_TRY(hb_model_noise(model, &context, &problem->noise, err));
    hb_sites data = model->data;
    data.gridded &= !problem->prior->kernel;
    HB_TRY(predict(survey, &data, &data.coordinates, &problem->data, err));
    return data.covariates.count ? hb_model_check_identified(model, &problem->data, err) : HB_OK;
}

static bool are_nodes(const hb_survey *survey, const hb_frame *candidates)
{
    return candidates == &survey->candidates && (survey->gridless || !survey->table) &&
           candidates->rows == survey->setup.unknowns && !hb_own_rows_key(survey->config);
}

static hb_status listed_noise(const hb_survey *survey, const hb_frame *candidates,
                              double *variances, hb_error *err)
{
    const char *key = "noise.covariance_matrix";
    const hb_matrix *C = NULL;
    HB_TRY(hb_read_symmetric(survey->config, key, &C, err));
    bool fits = candidates == &survey->candidates && C->rows == candidates->rows;
    for (size_t i = 0; fits && i < C->rows; i++) {
        const hb_row row = hb_matrix_row(C, i);
        for (size_t k = 0; k < row.count; k++)
            fits &= row.value[k] == 0 || hb_row_column(row, k) == i;
        variances[i] = survey->noise_scale * hb_matrix_entry(C, i, i);
    }
    if (fits)
        return HB_OK;
    hb_reject(err, hb_config_place(survey->config, key),
              "a design needs %s to be diagonal, with a row for each candidate", key);
    return hb_hint(err, "leave it out, and give the noise's size in noise.sd");
}

static hb_status new_noise(const hb_survey *survey, const hb_frame *candidates,
                           const hb_sites *sites, double *variances, hb_error *err)
{
    const hb_model *model = survey->setup.model;
    const bool same_rows = !survey->measured ||
                           (!survey->table && !hb_config_has(survey->config, "data.coordinates") &&
                            model->data.listed == survey->candidates.rows);
    if (same_rows && hb_config_has(survey->config, "noise.covariance_matrix"))
        return listed_noise(survey, candidates, variances, err);
    if (survey->measured)
        HB_TRY(hb_model_new_noise(model, survey->theta, survey->problem->noise, sites, variances,
                                  err));
    for (size_t i = 0; i < candidates->rows; i++)
        variances[i] = survey->noise_scale * (survey->measured ? variances[i] : 1);
    return HB_OK;
}

/* The coordinates that the domain takes, borrowed. */
static hb_frame coordinates_of(const hb_survey *survey, const hb_frame *places)
{
    return (hb_frame){places->rows, survey->axes ? survey->axes : places->count, places->columns};
}

/* Unless their table says otherwise, candidates are in one new level of each group, and at the
 * data's mean covariates. */
static hb_status predict_candidates(const hb_survey *survey, const hb_frame *candidates,
                                    hb_predictor *predictor, hb_error *err)
{
    const hb_model *model = survey->setup.model;
    const size_t n = candidates->rows, m = model->data.count;
    hb_sites sites = candidates == &survey->candidates ? survey->terms : (hb_sites){0};
    sites.count = sites.listed = n;
    sites.on_nodes = are_nodes(survey, candidates);
    sites.coordinates = coordinates_of(survey, candidates);
    sites.rays = *candidates;
    if (sites.covariates.count < model->data.covariates.count)
        sites.covariates.count = 0;
    g_auto(hb_frame) levels = {.rows = n};
    for (size_t g = sites.groups.count; g < model->groups->len; g++) {
        hb_frame_add(&levels, "", g_new(double, n));
        for (size_t i = 0; i < n; i++)
            levels.columns[g].values[i] = g_array_index(model->groups, hb_factor, g).levels->len;
        sites.groups = levels;
    }
    HB_TRY(predict(survey, &sites, sites.on_nodes ? &model->domain->nodes : &sites.coordinates,
                   predictor, err));
    for (size_t j = model->direction_count + sites.covariates.count;
         j < survey->problem->flat_count; j++) {
        const double mean = gsl_stats_mean(survey->problem->data.flat + j * m, 1, m);
        for (size_t i = 0; i < n; i++)
            predictor->flat[j * n + i] = mean;
    }
    return new_noise(survey, candidates, &sites, predictor->noise = g_new(double, n), err);
}

/* On S^2, what weighs all areas alike: even places under a kernel, or else the harmonics. */
static hb_status predict_evenly(const hb_survey *survey, hb_predictor *predictor, hb_error *err)
{
    const hb_model *model = survey->setup.model;
    const hb_frame even = coordinates_of(survey, &survey->even_nodes);
    if (survey->problem->prior->kernel)
        return predict(survey, NULL, &even, predictor, err);
    const size_t size = survey->problem->prior->size;
    predictor->map = hb_operator_identity(size);
    predictor->flat = g_new0(double, survey->problem->flat_count *size + 1);
    for (size_t i = 0; i < model->direction_count * size; i++)
        predictor->flat[i] = model->directions[i];
    hb_add_group_effects(model, survey->theta, NULL, predictor);
    return HB_OK;
}

bool hb_survey_is_on_grid(const hb_survey *survey)
{
    const hb_model *model = survey->setup.model;
    return !survey->table && !model->domain->type->embed && !hb_model_is_indirect(model) &&
           !model->groups->len;
}

hb_status hb_survey_condition(const hb_survey *survey, const hb_frame *candidates, bool for_map,
                              hb_conditional **law, hb_error *err)
{
    const hb_model *model = survey->setup.model;
    const hb_problem *problem = survey->problem;
    const bool kernel = problem->prior->kernel, on_s2 = hb_survey_on_s2(survey);
    if (on_s2 && !kernel && !are_nodes(survey, candidates))
        HB_TRY(hb_design_afford((double)candidates->rows * problem->prior->size,
                                "the harmonics at these points",
                                hb_config_place(survey->config, "domain.degree"), err));
    g_auto(hb_predictor) observed = {0}, field = {0};
    HB_TRY(predict_candidates(survey, candidates, &observed, err));
    const bool cropped = survey->nodes.rows < survey->setup.unknowns;
    if (on_s2 && !for_map)
        HB_TRY(predict_evenly(survey, &field, err));
    else if (!(cropped ? candidates == &survey->candidates && !survey->table
                       : are_nodes(survey, candidates)) ||
             hb_model_is_indirect(model) || model->data.covariates.count || model->groups->len)
        HB_TRY(
            predict(survey, NULL, cropped ? &survey->nodes : &model->domain->nodes, &field, err));
    g_autoptr(hb_gaussian) prior = hb_law_with_effects(model, problem->prior);
    const bool needs_products = survey->method.criterion == HB_A_OPTIMAL &&
                                candidates == &survey->candidates && hb_survey_is_on_grid(survey);
    g_autoptr(GArray) within = needs_products ? hb_nodes_of_interest(&survey->setup) : NULL;
    return (hb_survey_by_neighbours(survey) ? hb_conditional_by_neighbours : hb_conditional_new)(
        &(hb_design_problem){
            kernel ? hb_source_of_kernel : hb_source_of_root, prior, survey->prior_scale, &observed,
            field.map ? &field : NULL, survey->measured ? &problem->data : NULL,
            problem->flat_count, model->data.covariates.count, observed.noise, problem->noise,
            survey->noise_scale, needs_products ? model->domain->grid : NULL, within,
            field.map ? survey->setup.region : within,
            hb_config_place(survey->config, kernel ? "prior.kernel" : "design.method")},
        law, err);
}

/* The harmonics are orthonormal, so the mean over the sphere is the sum over them. */
double hb_survey_variance_factor(const hb_survey *survey)
{
    const hb_gaussian *prior = survey->problem->prior;
    return hb_survey_on_s2(survey) && !prior->kernel ? prior->size : 1;
}

hb_status hb_survey_own_kernel(const hb_survey *survey, hb_kernel **kernel, hb_error *err)
{
    const char *key = "design.kernel";
    bool omitted = false;
    HB_TRY(hb_kernel_omits_length(survey->config, key, &omitted, err));
    if (omitted && !hb_config_has(survey->config, "parameters.length")) {
        hb_reject(err, hb_config_place(survey->config, key), "design.kernel has no length");
        return hb_hint(err, "give the distance over which points interact, as in length = 0.1");
    }
    return hb_kernel_new(survey->config, key, kernel_dimension(survey), survey->on_sphere, kernel,
                         err);
}

hb_status hb_survey_process(hb_survey *survey, hb_error *err)
{
    const hb_conditional *law = survey->law, bare = {.candidates = survey->candidates.rows};
    g_autoptr(hb_conditional) own = NULL;
    if (survey->method.process == HB_UNIFORM_SUBSET) {
        law = &bare;
    } else if (hb_config_has(survey->config, "design.kernel")) {
        hb_kernel *kernel = NULL;
        HB_TRY(hb_survey_own_kernel(survey, &kernel, err));
        const hb_frame sites = hb_survey_kernel_sites(survey, &survey->candidates);
        HB_TRY(hb_conditional_of_kernel(kernel, &sites, &own, err));
        law = own;
    }
    g_clear_pointer(&survey->process, hb_process_free);
    return hb_process_new(law, survey->method.process, survey->count,
                          hb_config_place(survey->config, "design.count"), &survey->process, err);
}
