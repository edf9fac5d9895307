#include <string.h>

#include "design/sources.h"
#include "model/predictor.h"
#include "setup/files.h"
#include "setup/kernel.h"
#include "survey/survey.h"

void hb_held_clear(hb_held *held)
{
    hb_conditional_free(held->law);
    hb_view_clear(&held->candidates);
    hb_view_clear(&held->field);
    g_free(held->axes);
    *held = (hb_held){0};
}

/* How many coordinates a kernel takes: the last of a place's. */
static size_t kernel_dimension(const hb_design *design)
{
    const size_t d = design->sphere_dimension;
    return d ? d + 1 : design->axes;
}

hb_points hb_design_kernel_points(const hb_design *design, const hb_frame *places,
                                  const double **axes)
{
    const size_t dimension = kernel_dimension(design);
    for (size_t j = 0; places->rows && j < dimension; j++)
        axes[j] = places->columns[places->count - dimension + j].values;
    return (hb_points){.count = places->rows, .dimension = dimension, .axes = axes};
}

static bool are_nodes(const hb_design *design, const hb_frame *candidates)
{
    return candidates == &design->candidates && (design->gridless || !design->table) &&
           candidates->rows == design->nodes.rows && !hb_own_rows_key(design->config);
}

static hb_status listed_noise(const hb_design *design, const hb_frame *candidates,
                              double *variances, hb_error *err)
{
    const char *key = "noise.covariance_matrix";
    const hb_matrix *C = NULL;
    HB_TRY(hb_read_symmetric(design->config, key, &C, err));
    bool fits = candidates == &design->candidates && C->rows == candidates->rows;
    for (size_t i = 0; fits && i < C->rows; i++) {
        const hb_row row = hb_matrix_row(C, i);
        for (size_t k = 0; k < row.count; k++)
            fits &= row.value[k] == 0 || hb_row_column(row, k) == i;
        variances[i] = design->noise_scale * hb_matrix_entry(C, i, i);
    }
    if (fits)
        return HB_OK;
    hb_reject(err, hb_config_place(design->config, key),
              "a design needs %s to be diagonal, with a row for each candidate", key);
    return hb_hint(err, "leave it out, and give the noise's size in noise.sd");
}

/* A new measurement is as noisy as the data are on average, unless a matrix lists its variance. */
static hb_status new_noise(const hb_design *design, const hb_frame *candidates, double *variances,
                           hb_error *err)
{
    const hb_noise *noise = design->problem->noise;
    const bool same_rows =
        !design->measured ||
        (!design->table && design->setup.model->data.listed == design->candidates.rows);
    if (same_rows && hb_config_has(design->config, "noise.covariance_matrix"))
        return listed_noise(design, candidates, variances, err);
    const double mean = noise ? hb_noise_usual_variance(noise) : 1;
    for (size_t i = 0; i < candidates->rows; i++)
        variances[i] = design->noise_scale * mean;
    return HB_OK;
}

static hb_status from_kernel(const hb_design *design, const hb_frame *candidates, bool for_map,
                             const hb_sensors *sensors, hb_held *held, hb_error *err)
{
    const hb_setup *setup = &design->setup;
    const size_t dimension = kernel_dimension(design);
    const hb_frame *nodes = hb_design_on_s2(design) && !for_map ? &design->even_nodes
                            : are_nodes(design, candidates)     ? &(hb_frame){0}
                                                                : &design->nodes;
    const bool needs_products = design->method.kind == HB_OPTIMISED &&
                                design->method.criterion == HB_A_OPTIMAL &&
                                !hb_design_on_s2(design);
    const double **axes = held->axes = g_new0(const double *, 3 * dimension);
    const hb_kernel_sites sites = {
        design->problem->prior->kernel,
        design->prior_scale,
        hb_design_kernel_points(design, candidates, axes),
        hb_design_kernel_points(design, nodes, axes + dimension),
        hb_design_kernel_points(design, &design->data, axes + 2 * dimension),
        (hb_kernel_mean)MIN(setup->model->prior.trend_terms, HB_FLAT_PLANE),
        needs_products && nodes->rows == 0 ? setup->model->domain->grid : NULL};
    return hb_conditional_from_kernel(
        &sites, sensors, hb_config_place(design->config, "prior.kernel"), &held->law, err);
}

static hb_status predict_candidates(const hb_design *design, const hb_frame *candidates,
                                    hb_view *predictor, hb_error *err)
{
    const hb_context context = hb_design_context(design);
    const hb_sites sites = {
        candidates->rows, candidates->rows, .on_nodes = are_nodes(design, candidates),
        .coordinates = {candidates->rows, design->axes, candidates->columns}, .rays = *candidates};
    return hb_model_predictor(design->setup.model, &context, design->problem->prior, &sites,
                              &sites.coordinates, NULL, predictor, err);
}

static hb_status from_prior(const hb_design *design, const hb_frame *candidates, bool for_map,
                            const hb_sensors *sensors, hb_held *held, hb_error *err)
{
    const hb_setup *setup = &design->setup;
    const hb_problem *problem = design->problem;
    if (hb_design_on_s2(design) && !are_nodes(design, candidates))
        HB_TRY(hb_design_afford((double)candidates->rows * problem->prior->size,
                                "the harmonics at these points",
                                hb_config_place(design->config, "domain.degree"), err));
    HB_TRY(predict_candidates(design, candidates, &held->candidates, err));
    const hb_context context = hb_design_context(design);
    if (hb_design_on_s2(design) ? for_map : hb_model_is_scaled(setup->model))
        HB_TRY(hb_model_predictor(setup->model, &context, problem->prior, NULL,
                                  &context.domain->nodes, NULL, &held->field, err));
    const hb_prior_sites sites = {problem->prior,
                                  design->prior_scale,
                                  held->candidates.map,
                                  problem->data.map,
                                  held->field.map,
                                  setup->model->direction_count,
                                  {held->candidates.flat,
                                   held->field.map ? held->field.flat : setup->model->directions,
                                   problem->data.flat}};
    return hb_conditional_from_prior(
        &sites, sensors, hb_config_place(design->config, "design.method"), &held->law, err);
}

hb_status hb_design_condition(const hb_design *design, const hb_frame *candidates, bool for_map,
                              hb_held *held, hb_error *err)
{
    const hb_problem *problem = design->problem;
    g_autofree double *variances = g_new(double, candidates->rows);
    HB_TRY(new_noise(design, candidates, variances, err));
    const hb_sensors sensors = {variances, problem->noise, design->noise_scale};
    return (problem->prior->kernel ? from_kernel : from_prior)(design, candidates, for_map,
                                                               &sensors, held, err);
}

/* The harmonics are orthonormal, so the mean over the sphere is the sum over them. */
double hb_design_variance_factor(const hb_design *design)
{
    const hb_gaussian *prior = design->problem->prior;
    return hb_design_on_s2(design) && !prior->kernel ? prior->size : 1;
}

hb_status hb_design_own_kernel(const hb_design *design, hb_kernel **kernel, hb_error *err)
{
    const char *key = "design.kernel";
    bool omitted = false;
    HB_TRY(hb_kernel_omits_length(design->config, key, &omitted, err));
    if (omitted && !hb_config_has(design->config, "parameters.length")) {
        hb_reject(err, hb_config_place(design->config, key), "design.kernel has no length");
        return hb_hint(err, "give the distance over which points interact, as in length = 0.1");
    }
    return hb_kernel_new(design->config, key, kernel_dimension(design), design->on_sphere, kernel,
                         err);
}

hb_status hb_design_process(hb_design *design, hb_error *err)
{
    const hb_conditional *law = design->held.law;
    const hb_conditional bare = {.candidates = design->candidates.rows};
    g_autoptr(hb_kernel) kernel = NULL;
    g_auto(hb_held) own = {0};
    if (design->method.process == HB_UNIFORM_SUBSET) {
        law = &bare;
    } else if (hb_config_has(design->config, "design.kernel")) {
        HB_TRY(hb_design_own_kernel(design, &kernel, err));
        const size_t dimension = kernel_dimension(design);
        own.axes = g_new(const double *, dimension);
        const hb_kernel_sites sites = {
            kernel, 1,
            .candidates = hb_design_kernel_points(design, &design->candidates, own.axes)};
        HB_TRY(hb_conditional_from_kernel(&sites, &(hb_sensors){0},
                                          hb_config_place(design->config, "design.kernel"),
                                          &own.law, err));
        law = own.law;
    }
    g_clear_pointer(&design->process, hb_process_free);
    return hb_process_new(law, design->method.process, design->count,
                          hb_config_place(design->config, "design.count"), &design->process, err);
}
