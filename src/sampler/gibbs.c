#include <cblas.h>
#include <math.h>

#include "sampler/chain.h"
#include "sampler/chains.h"
#include "sampler/update.h"

typedef struct {
    const hb_sampler *sampler;
    const hb_models *models;
    const hb_sampling *sampling;
    hb_chain *chains;
} gibbs;

static hb_status start(const gibbs *run, hb_chain *chain, hb_rng rng, hb_error *err)
{
    const hb_problem *problem = chain->solver->problem;
    const double *given = run->sampling->start;
    hb_state *s = chain->state;
    double centre[HB_PRECISIONS];
    HB_TRY(hb_solver_centre(chain->solver, chain->thread, centre, err));
    s->sigma = hb_starting_precision(&problem->sigma, given[HB_SIGMA], centre[HB_SIGMA], &rng);
    hb_state_set_delta(
        s, hb_starting_precision(&problem->delta, given[HB_DELTA], centre[HB_DELTA], &rng));
    s->rng = rng;
    for (size_t e = 0; chain->weights && e < problem->prior->D->rows; e++)
        chain->weights[problem->prior->D->rows + e] = 0.5;
    return HB_OK;
}

static hb_status begin(void *context, size_t index, int thread, bool fresh, hb_error *err)
{
    const gibbs *run = context;
    const hb_gaussian *prior = run->models->problem->prior;
    hb_checkpoint *checkpoint = run->sampling->checkpoint;
    hb_chain *chain = &run->chains[index];
    *chain = (hb_chain){run->models->fixed, .thread = run->models->fixed ? thread : 0};
    hb_rng rng = hb_rng_stream(run->sampling->seed, HB_STREAM_CHAIN, index);
    g_autofree char *state = g_strdup_printf("gibbs state %zu", index),
                    *weights = g_strdup_printf("gibbs weights %zu", index),
                    *parameters = g_strdup_printf("gibbs parameters %zu", index);
    if (!chain->solver)
        HB_TRY(hb_metropolis_begin(chain, run->models, checkpoint, parameters, fresh ? &rng : NULL,
                                   err));
    chain->state = hb_checkpoint_entry(checkpoint, state,
                                       sizeof(hb_state) + chain->solver->carried * sizeof(double));
    if (prior->law)
        chain->weights =
            hb_checkpoint_entry(checkpoint, weights, 2 * prior->D->rows * sizeof(double));
    return fresh ? start(run, chain, rng, err) : HB_OK;
}

/* omega | u, tau; given those, u^T C0^-1 u is sum omega (D u)^2. */
static void update_weights(hb_chain *chain)
{
    const hb_gaussian *prior = chain->solver->problem->prior;
    hb_state *s = chain->state;
    const size_t count = prior->D->rows;
    g_autofree double *a = g_new(double, 2 * count);
    hb_matrix_apply(prior->D, false, 1, s->w, a);
    cblas_dscal(count, 1 / s->tau, a, 1);
    hb_differences_weights(prior, a, chain->weights + count, &s->rng, a + count, chain->weights);
    s->sums.prior = 0;
    for (size_t e = 0; e < count; e++)
        s->sums.prior += chain->weights[e] * a[e] * a[e] / s->delta;
}

static hb_status update(const gibbs *run, hb_chain *chain, size_t iteration, hb_error *err)
{
    const bool tuning = iteration < run->sampling->burn_in;
    hb_state *s = chain->state;
    if (chain->weights)
        update_weights(chain);
    if (chain->metropolis && iteration > 0)
        HB_TRY(hb_metropolis_update(chain, run->models, iteration, tuning, err));
    const hb_solver *solver = chain->solver;
    HB_TRY(hb_solver_update(solver, chain->thread, s, chain->weights, err));
    /* sigma | y, u ~ Gamma(shape + M/2, rate + |y - Ku|^2 / 2) */
    s->sigma = hb_update_precision(&solver->problem->sigma, s->sigma, solver->residuals,
                                   s->sums.residual, &s->rng);
    if (solver->problem->delta.law.family != HB_KNOWN)
        run->sampler->step(chain);
    return hb_check_precisions(s->sigma, s->delta, iteration, err);
}

static hb_status iterate(void *context, size_t index, int thread, size_t iteration, double *theta,
                         double *targets, hb_error *err)
{
    const gibbs *run = context;
    hb_chain *chain = &run->chains[index];
    chain->thread = chain->own ? 0 : thread;
    HB_TRY(update(run, chain, iteration, err));
    theta[HB_SIGMA] = log(chain->state->sigma);
    theta[HB_DELTA] = log(chain->state->delta);
    for (size_t d = 0; d < run->models->count; d++)
        theta[HB_PRECISIONS + d] = hb_metropolis_value(chain->metropolis, run->models, d);
    if (targets)
        hb_solver_draw_targets(chain->solver, chain->state, targets);
    return HB_OK;
}

static void report(const gibbs *run, hb_posterior *posterior)
{
    const hb_sampling *s = run->sampling;
    for (const hb_chain *chain = run->chains; chain < run->chains + s->chains; chain++) {
        posterior->effort += chain->state->effort / s->chains / (s->burn_in + posterior->length);
        if (chain->metropolis)
            hb_metropolis_find_obstacle(chain->metropolis, &posterior->obstacle);
    }
    hb_quadrature_from_draws(run->models, s, posterior);
}

hb_status hb_gibbs_run(const hb_sampler *sampler, const hb_models *models,
                       const hb_sampling *sampling, hb_posterior *posterior, hb_error *err)
{
    g_autofree hb_chain *chains = g_new0(hb_chain, sampling->chains);
    gibbs run = {sampler, models, sampling, chains};
    const hb_status status =
        hb_run_chains(&(hb_transition){&run, begin, iterate}, models, sampling, posterior, err);
    if (status == HB_OK)
        report(&run, posterior);
    for (size_t index = 0; index < sampling->chains; index++)
        hb_solver_free(chains[index].own);
    return status;
}
