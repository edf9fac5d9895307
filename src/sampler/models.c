#include "sampler/models.h"

#include <math.h>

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

const hb_precision_prior *hb_hyperprior_of(const hb_problem *problem, int which)
{
    return which == HB_SIGMA ? &problem->sigma : &problem->delta;
}
