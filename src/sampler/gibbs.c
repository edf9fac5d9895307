#include "sampler/gibbs.h"

#include <math.h>

#include "base/parallel.h"
#include "sampler/update.h"

typedef struct {
    hb_gibbs_step *step;
    const hb_solver *solver;
    const hb_sampling *sampling;
    hb_posterior *posterior;
    double centre[HB_PRECISIONS]; /* Of the dispersed starts. */
    size_t iterations;            /* Done so far, by all chains. */
} gibbs;

/* The log precisions at which signal and noise would each explain about half of the data. */
static hb_status find_centre(gibbs *run, hb_error *err)
{
    const double lambda = run->solver->traits.typical;
    double f;
    HB_TRY(hb_solver_marginal(run->solver, 0, lambda, &f, NULL, err));
    run->centre[HB_SIGMA] = f > 0 ? log(run->solver->freedom / f) : 0;
    run->centre[HB_DELTA] = run->centre[HB_SIGMA] + log(lambda);
    return HB_OK;
}

static double starting_value(const gibbs *run, int which, hb_rng *rng)
{
    return hb_starting_precision(hb_hyperprior_of(run->solver->problem, which),
                                 run->sampling->start[which], run->centre[which], rng);
}

static hb_status run_chain(void *context, size_t chain, int thread, hb_error *err)
{
    gibbs *run = context;
    const hb_solver *solver = run->solver;
    const size_t burn_in = run->sampling->burn_in, draws = run->sampling->draws;
    const size_t stride = 1 + (1 << 16) / (solver->observations + solver->targets);
    hb_rng rng = hb_rng_stream(run->sampling->seed, HB_STREAM_CHAIN, chain);
    hb_gibbs_state state = {.sigma = starting_value(run, HB_SIGMA, &rng)};
    state.delta = starting_value(run, HB_DELTA, &rng);
    state.tau = 1 / sqrt(state.delta);

    for (size_t i = 0; i < burn_in + draws; i++) {
        hb_sums sums;
        HB_TRY(hb_solver_sweep(solver, thread, state.sigma, state.delta, &rng, &sums, err));
        /* sigma | y, u ~ Gamma(shape + M/2, rate + |y - Ku|^2 / 2) */
        state.sigma = hb_update_precision(&solver->problem->sigma, state.sigma,
                                          solver->observations, sums.residual, &rng);
        run->step(solver, &sums, &state, &rng);
        if (!isnormal(state.sigma) || !isnormal(state.delta)) {
            hb_fail(err, HB_NOWHERE, "chain %zu reached sigma = %g and delta = %g at iteration %zu",
                    chain + 1, state.sigma, state.delta, i + 1);
            return hb_hint(err, "start nearer the answer, or use sampler.method = \"exact\"");
        }
        if (i >= burn_in) {
            run->posterior->draws[HB_SIGMA][chain * draws + i - burn_in] = log(state.sigma);
            run->posterior->draws[HB_DELTA][chain * draws + i - burn_in] = log(state.delta);
        }
        if (run->sampling->progress && (i + 1) % stride == 0)
            hb_sampling_advance(run->sampling, &run->iterations, stride);
    }
    return HB_OK;
}

hb_status hb_gibbs_fill(hb_gibbs_step *step, const hb_solver *solver, const hb_sampling *sampling,
                        hb_posterior *posterior, hb_error *err)
{
    gibbs run = {step, solver, sampling, posterior, .iterations = 0};
    HB_TRY(find_centre(&run, err));
    HB_TRY(hb_in_parallel(sampling->chains, solver->threads, run_chain, &run, err));
    hb_points_from_draws(sampling, posterior);
    return HB_OK;
}
