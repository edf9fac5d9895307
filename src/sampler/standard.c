/* The standard, or centred, Gibbs sampler: Bardsley (2012), SIAM J. Sci. Comput. 34(3). As the grid
 * is refined, u pins delta down ever more tightly, and the chain in delta slows. */
#include "sampler/gibbs.h"
#include "sampler/update.h"

/* delta | u ~ Gamma(shape + (N - p)/2, rate + u^T C0^-1 u / 2) */
static void step(const hb_solver *solver, const hb_sums *sums, hb_gibbs_state *state, hb_rng *rng)
{
    state->delta = hb_update_precision(&solver->problem->delta, state->delta, solver->traits.rank,
                                       sums->prior, rng);
}

static hb_status fill(const hb_solver *solver, const hb_sampling *sampling, hb_posterior *posterior,
                      hb_error *err)
{
    return hb_gibbs_fill(step, solver, sampling, posterior, err);
}

const hb_sampler hb_sampler_standard = {.name = "standard", .fill = fill};
