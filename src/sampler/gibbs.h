/* What the Gibbs samplers share: chains in parallel, each iteration drawing u given (sigma, delta),
 * then sigma given u, then the prior's strength in the sampler's own way. */
#pragma once

#include "sampler/sampler.h"

typedef struct {
    double sigma, delta;
    double tau; /* delta^(-1/2), of either sign; only a sampler that uses it keeps it current. */
} hb_gibbs_state;

/* Updates state->delta from the sums of the draw of u. */
typedef void hb_gibbs_step(const hb_solver *solver, const hb_sums *sums, hb_gibbs_state *state,
                           hb_rng *rng);

hb_status hb_gibbs_fill(hb_gibbs_step *step, const hb_solver *solver, const hb_sampling *sampling,
                        hb_posterior *posterior, hb_error *err);
