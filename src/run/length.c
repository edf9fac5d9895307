#include "run/length.h"

#include <math.h>

#include "latent/targets.h"
#include "model/predictor.h"
#include "run/cost.h"

/* Of a chain. One that stops when it has enough has the most that fit in BUDGET seconds, by
 * estimate; more if more is asked of it, or if it is a Gibbs chain. */
enum { MOST_DRAWS = 25000, BUDGET = 60 };
/* In place of that budget, under a simulator, whose measured speed must not shape the result. */
enum { SIMULATED_DRAWS = 4000 };

/* A stand-in is fitted first, so its chains need little burn-in. They summarise a costly field at
 * only some of their draws. */
static void plan_stand_in(hb_job *job, const hb_estimate *chosen, bool counted)
{
    hb_config *config = job->setup.config;
    const hb_model *model = job->setup.model;
    const bool exact = job->sampler != &hb_sampler_approximate;
    const double burn_in =
        hb_model_is_nonlinear(model) ? 300 : CLAMP(0.2 / chosen->seconds, 30, 200);
    if (exact && !hb_config_has(config, "sampler.burn_in"))
        hb_config_resolve(config, "sampler.burn_in", "%.0f", 10 * round(burn_in / 10));
    job->sampling.burn_in = exact ? hb_config_integer(config, "sampler.burn_in") : 0;
    const hb_targets_cost cost = hb_targets_cost_of(model, job->solver->root);
    const double kriging_over_moving = cost.kriging / (cost.draw + chosen->seconds / 2);
    job->sampling.fields_a_theta = !exact ? 8
                                   : kriging_over_moving < 3
                                       ? 1
                                       : (size_t)fmin(2 * kriging_over_moving, 12);
    const double dearer = hb_targets_seconds(job, chosen) / fmax(chosen->seconds, 3e-4);
    const double needed = ceil(fmax(2000, job->field_draws) / job->sampling.chains);
    const double most = counted                        ? job->sampling.draws / needed
                        : !exact                       ? 1
                        : hb_model_is_nonlinear(model) ? 6
                                                       : 2;
    job->thinning = (size_t)fmax(fmin(dearer + 1, most) - 1, 0);
}

/* For the mode alone, one short chain finds the hyperparameters. */
static void plan_sweeps(hb_job *job)
{
    hb_config *config = job->setup.config;
    const bool brief = job->sampler == &hb_sampler_mode;
    const double longer = CLAMP(1e4 / job->setup.unknowns, 1, 10);
    if (!hb_config_has(config, "sampler.burn_in"))
        hb_config_resolve(config, "sampler.burn_in", "%.0f",
                          (brief                              ? 24
                           : job->setup.model->law->law->mode ? 40
                                                              : 160) *
                              round(longer));
    if (brief && !hb_config_has(config, "sampler.draws"))
        hb_config_resolve(config, "sampler.draws", "%.0f",
                          fmax(8 * round(longer), job->field_draws));
    job->sampling.burn_in = hb_config_integer(config, "sampler.burn_in");
}

void hb_plan_length(hb_job *job, const hb_estimate *chosen, bool counted)
{
    hb_config *config = job->setup.config;
    hb_sampling *sampling = &job->sampling;
    if (job->sampler->latent)
        plan_stand_in(job, chosen, counted);
    else if (job->sampler->sweeps)
        plan_sweeps(job);
    else if (!job->sampler->independent)
        sampling->burn_in = hb_config_integer(config, "sampler.burn_in");
    const bool asked = !counted && hb_config_has(config, "sampler.ess");
    if (counted || job->sampler->independent ||
        !(asked || job->sampler->latent || job->sampler == &hb_sampler_interwoven ||
          job->sampler == &hb_sampler_single_site)) {
        /* The estimated ESS of independent draws varies about their count. */
        const double needed = asked ? 1.3 * hb_config_real(config, "sampler.ess") : 0;
        if (!hb_config_has(config, "sampler.draws"))
            hb_config_resolve(config, "sampler.draws", "%.0f",
                              fmax(ceil(needed / sampling->chains), HB_USUAL_DRAWS));
        sampling->draws = hb_config_integer(config, "sampler.draws");
        return;
    }
    const hb_problem *problem = job->setup.model->typical;
    const size_t size = problem->prior->kernel ? problem->data.sites.rows : job->setup.unknowns;
    const bool simulated = job->setup.model->map.type->open;
    const size_t few = simulated ? 100 : hb_model_is_nonlinear(job->setup.model) ? 0 : 5000;
    if (!hb_config_has(config, "sampler.ess"))
        hb_config_resolve(config, "sampler.ess", "%d", size > few ? 100 : 400);
    const double each = hb_solving_seconds(job, chosen) / hb_iterations(sampling),
                 stride = job->thinning + 1;
    sampling->ess = hb_config_real(config, "sampler.ess");
    hb_fact_set(job->result, "wanted_ess", json_real(sampling->ess));
    sampling->least_draws =
        (size_t)(stride * ceil(fmax(1.2 * sampling->ess, job->field_draws) / sampling->chains + 4));
    const double budget =
        BUDGET * (job->sampler->latent ? pow(fmax(sampling->ess / HB_LEAST_ESS, 1), 2) : 30);
    const double most =
        simulated ? SIMULATED_DRAWS * budget / BUDGET : budget / each / sampling->chains;
    sampling->assured_draws = MAX(4 * sampling->least_draws, HB_USUAL_DRAWS / 2);
    sampling->draws = MAX(sampling->assured_draws, (size_t)fmin(most, MOST_DRAWS));
    /* A stiff posterior has far longer paths than usual. A step costs about twice its estimate. */
    const double step = 2 * chosen->seconds / hb_job_workload(job, job->sampler, false).moves;
    sampling->most_steps = simulated ? 0 : budget / step;
}
