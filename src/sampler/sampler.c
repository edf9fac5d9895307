#include "sampler/sampler.h"

#include <math.h>

const hb_sampler *const hb_samplers[] = {&hb_sampler_exact, &hb_sampler_standard,
                                         &hb_sampler_reparametrized, NULL};

hb_status hb_sample(const hb_sampler *sampler, const hb_solver *solver, const hb_sampling *sampling,
                    hb_posterior *posterior, hb_error *err)
{
    const size_t total = sampling->chains * sampling->draws;
    *posterior = (hb_posterior){.draws = {g_new(double, total), g_new(double, total)},
                                .points = g_array_new(FALSE, FALSE, sizeof(hb_hyperpoint)),
                                .log_evidence = NAN,
                                .error = NAN};
    return sampler->fill(solver, sampling, posterior, err);
}

void hb_posterior_clear(hb_posterior *posterior)
{
    g_clear_pointer(&posterior->draws[HB_SIGMA], g_free);
    g_clear_pointer(&posterior->draws[HB_DELTA], g_free);
    g_clear_pointer(&posterior->points, g_array_unref);
}

const hb_precision_prior *hb_hyperprior_of(const hb_problem *problem, int which)
{
    return which == HB_SIGMA ? &problem->sigma : &problem->delta;
}
