/* The reparametrized, or non-centred, Gibbs sampler, in u = tau v with v ~ N(0, C0): Agapiou,
 * Bardsley, Papaspiliopoulos and Stuart (2014). It mixes alike on every grid, but slows as the
 * noise vanishes, when the data pin down tau given v. */
#include <cblas.h>

#include "sampler/chain.h"
#include "sampler/update.h"

void hb_chain_rescale(hb_chain *chain, double tau)
{
    hb_state *s = chain->state;
    const double ratio = tau / s->tau;
    if (chain->solver->carried)
        cblas_dscal(chain->solver->carried, ratio, s->w, 1);
    s->sums.prior *= ratio * ratio;
    s->tau = tau;
    s->delta = 1 / (tau * tau);
}

/* Every prior here is a scale family. Given v = u / tau, the likelihood of a new tau' is
 *     exp(sigma tau' <Kv, y> - sigma tau'^2 |Kv|^2 / 2),    <Ku, y> = |Ku|^2 + <Ku, y - Ku>. */
void hb_update_noncentred(hb_chain *chain, bool signed_tau)
{
    const hb_precision_prior *prior = &chain->solver->problem->delta;
    hb_state *s = chain->state;
    const double linear_term = s->sigma * (s->sums.signal + s->sums.cross) / s->tau;
    const double precision = s->sigma * s->sums.signal * s->delta;
    hb_chain_rescale(
        chain, signed_tau
                   ? hb_update_scale(prior, s->tau, linear_term, precision, &s->rng)
                   : hb_update_positive_scale(prior, s->tau, linear_term, precision, &s->rng));
}

/* The moves of learned parameters need tau to be positive. */
static void step(hb_chain *chain)
{
    hb_update_noncentred(chain, !chain->metropolis);
}

const hb_sampler hb_sampler_reparametrized = {
    .name = "reparametrized",
    .most_learned = HB_MAX_LEARNED,
    .step = step,
    .advice = "leave sampler.method out; \"standard\" mixes better in small noise, and "
              "\"interwoven\" in any; or raise sampler.draws"};
