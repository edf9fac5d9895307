/* One Gibbs chain. An iteration draws, each given the rest: the weights of a scale mixture, any
 * learned parameters, the field, sigma, and then delta in the sampler's own way. */
#pragma once

#include <math.h>

#include "sampler/sampler.h"

typedef struct hb_metropolis hb_metropolis;

struct hb_chain {
    const hb_solver *solver; /* At the present parameters. */
    hb_solver *own;          /* The same, if any are learned. */
    int thread;              /* Its number for the solver. */

    /* These are in the checkpoint. The last two may be NULL. */
    hb_state *state;
    double *weights; /* The omega of each difference, and then the nu. */
    hb_metropolis *metropolis;
};

/* gibbs.c: runs the chains side by side. No bit depends on the threads, or on stopping. */
hb_status hb_gibbs_run(const hb_sampler *sampler, const hb_models *models,
                       const hb_sampling *sampling, hb_posterior *posterior, hb_error *err);

/* standard.c: draws delta given w. If `overrelaxed`, it is reflected in its mode where it can. */
void hb_update_centred(hb_chain *chain, bool overrelaxed);
/* reparametrized.c: draws tau given w / tau, of either sign if `signed_tau`; and moves it likewise.
 */
void hb_update_noncentred(hb_chain *chain, bool signed_tau);
void hb_chain_rescale(hb_chain *chain, double tau);
/* plateaus.c: draws tau given the levels of the plateaus, and the ripples about them over tau. */
void hb_update_by_plateaus(hb_chain *chain);

static inline void hb_state_set_delta(hb_state *state, double delta)
{
    state->delta = delta;
    state->tau = 1 / sqrt(delta);
}

/* metropolis.c: the learned parameters. */

/* Finds the chain's own in the checkpoint, and its solver there. Given `rng`, starts them anew. */
hb_status hb_metropolis_begin(hb_chain *chain, const hb_models *models, hb_checkpoint *checkpoint,
                              const char *name, hb_rng *rng, hb_error *err);
/* Updates them, and so the chain's solver. Its field must be drawn next. */
hb_status hb_metropolis_update(hb_chain *chain, const hb_models *models, size_t iteration,
                               bool tuning, hb_error *err);
double hb_metropolis_value(const hb_metropolis *metropolis, const hb_models *models, size_t d);
/* Sets *obstacle if the model rejected many proposals. */
void hb_metropolis_find_obstacle(const hb_metropolis *metropolis, hb_error *obstacle);
