/* The reparametrized, or non-centred, Gibbs sampler, in u = tau v with v ~ N(0, C0): Agapiou,
 * Bardsley, Papaspiliopoulos and Stuart (2014). It mixes alike on every grid, but slows as the
 * noise vanishes, when the data pin down tau given v. */
#include "sampler/gibbs.h"
#include "sampler/update.h"

/* Given v = u / tau, the likelihood of a new tau' is
 *     exp(sigma tau' <Kv, y> - sigma tau'^2 |Kv|^2 / 2),    <Ku, y> = |Ku|^2 + <Ku, y - Ku>. */
static void step(const hb_solver *solver, const hb_sums *sums, hb_gibbs_state *state, hb_rng *rng)
{
    const double pull = state->sigma * (sums->signal + sums->cross) / state->tau;
    const double stiffness = state->sigma * sums->signal * state->delta;
    state->tau = hb_update_scale(&solver->problem->delta, state->tau, pull, stiffness, rng);
    state->delta = 1 / (state->tau * state->tau);
}

static hb_status fill(const hb_solver *solver, const hb_sampling *sampling, hb_posterior *posterior,
                      hb_error *err)
{
    return hb_gibbs_fill(step, solver, sampling, posterior, err);
}

const hb_sampler hb_sampler_reparametrized = {.name = "reparametrized", .fill = fill};
