#include "sampler/sampler.h"

#include <math.h>

void hb_posterior_clear(hb_posterior *posterior)
{
    for (size_t k = 0; k < HB_MAX_HYPERPARAMETERS; k++)
        g_clear_pointer(&posterior->draws[k], g_free);
    g_clear_pointer(&posterior->points, g_array_unref);
    g_clear_pointer(&posterior->nodes, g_array_unref);
    g_clear_pointer(&posterior->finer_nodes, g_array_unref);
}

double hb_models_log_prior(const hb_models *models, const hb_problem *problem, const double *x)
{
    double sum = 0;
    for (size_t d = 0; d < models->count; d++)
        sum += hb_learned_log_density(&models->learned[d], x[d]);
    for (int which = 0; which < HB_PRECISIONS; which++) {
        const hb_precision_prior *prior = hb_hyperprior_of(problem, which);
        const hb_extent extent = hb_precision_prior_extent(prior);
        const double value = x[models->count + which];
        if (!hb_precision_prior_known(prior) &&
            fabs(value - CLAMP(value, extent.lower, extent.upper)) > 1e-12)
            return -INFINITY;
        sum += hb_precision_prior_log_shape(prior, value) + hb_precision_prior_log_constant(prior);
    }
    return sum;
}

bool hb_models_are_costly(const hb_models *models)
{
    return models->seconds > 0.05;
}

static const double *values_at(const hb_models *models, const double *z, double *values)
{
    for (size_t d = 0; d < models->count; d++)
        values[d] = hb_learned_value(&models->learned[d], z[d]);
    return values;
}

hb_status hb_models_problem(const hb_models *models, const double *z, hb_problem **problem,
                            hb_error *err)
{
    double values[HB_MAX_LEARNED];
    return models->pose(models, values_at(models, z, values), problem, err);
}

hb_status hb_models_solver(const hb_models *models, const double *z, hb_use use, int threads,
                           hb_solver **solver, hb_error *err)
{
    double values[HB_MAX_LEARNED];
    return models->build(models, values_at(models, z, values), use, threads, solver, err);
}

hb_status hb_models_tune(const hb_models *models, const double *x, hb_error *err)
{
    double values[HB_MAX_LEARNED];
    return models->tune(models, values_at(models, x, values), exp(x[models->count]), err);
}

/* Problems share the parts that no parameter moves. */
bool hb_models_prior_varies(const hb_models *models)
{
    double z[HB_MAX_LEARNED];
    for (size_t d = 0; d < models->count; d++)
        z[d] = hb_learned_extent(&models->learned[d]).centre;
    g_autoptr(hb_problem) problem = NULL;
    hb_error invalid;
    if (hb_models_problem(models, z, &problem, &invalid) != HB_OK)
        return true;
    const hb_gaussian *a = problem->prior, *b = models->problem->prior;
    return a->leading ? a->leading != b->leading : a != b;
}

/* The field is summarised over evenly spaced draws. */
static void find_quadrature(const hb_models *models, size_t total, hb_posterior *posterior)
{
    const size_t count = MIN(total, hb_models_are_costly(models) ? 32 : 128);
    for (size_t j = 0; j < count; j++) {
        const size_t i = (size_t)((j + 0.5) * total / count);
        hb_quadrature_node node = {
            1.0 / count, posterior->draws[HB_SIGMA][i], posterior->draws[HB_DELTA][i], {0}};
        for (size_t d = 0; d < models->count; d++)
            node.values[d] = posterior->draws[HB_PRECISIONS + d][i];
        g_array_append_val(posterior->nodes, node);
    }
}

void hb_quadrature_from_draws(const hb_models *models, const hb_sampling *sampling,
                              hb_posterior *posterior)
{
    const size_t total = sampling->chains * posterior->length;
    if (!models->fixed) {
        find_quadrature(models, total, posterior);
        return;
    }
    const double *sigma = posterior->draws[HB_SIGMA], *delta = posterior->draws[HB_DELTA];
    g_array_set_size(posterior->points, total);
    for (size_t i = 0; i < total; i++)
        g_array_index(posterior->points, hb_hyperpoint, i) =
            (hb_hyperpoint){delta[i] - sigma[i], sigma[i], 1.0 / total};
}

const hb_precision_prior *hb_hyperprior_of(const hb_problem *problem, int which)
{
    return which == HB_SIGMA ? &problem->sigma : &problem->delta;
}

double hb_reported_value(const hb_models *models, size_t which, double x,
                         const double log_precisions[HB_PRECISIONS])
{
    if (which < HB_PRECISIONS)
        return exp(hb_hyperprior_of(models->problem, (int)which)->power * x);
    const hb_learned *learned = &models->learned[which - HB_PRECISIONS];
    if (!hb_learned_is_relative(learned))
        return x;
    const hb_extent limits = hb_hyperprior_extent(&learned->law);
    const double l = learned->power * (log(x) + log_precisions[learned->unit]);
    return exp(CLAMP(l, limits.lower, limits.upper));
}
