/* Runs Markov chains side by side, for a set length or until they have enough. No bit depends on
 * the threads, or on stopping and resuming. */
#pragma once

#include "sampler/sampler.h"

typedef struct {
    void *self;
    /* Finds a chain in the checkpoint, and starts it if it is `fresh`. */
    hb_status (*begin)(void *self, size_t chain, int thread, bool fresh, hb_error *err);
    /* Gives the log precisions and the learned values, and the targets unless they are NULL. */
    hb_status (*iterate)(void *self, size_t chain, int thread, size_t iteration, double *theta,
                         double *targets, hb_error *err);
    /* After each of HB_WINDOWS equal parts of the burn-in, when all chains stand still. May be
     * NULL. */
    hb_status (*adapt)(void *self, size_t done, hb_error *err);
    /* Of all chains' paths so far. May be NULL. */
    double (*steps)(const void *self);
} hb_transition;

enum { HB_WINDOWS = 4 };

/* The length at which chains are first judged; and given their draws, the next, which is their own
 * if they have enough. */
size_t hb_first_goal(const hb_sampling *sampling);
size_t hb_next_goal(const hb_models *models, const hb_sampling *sampling,
                    const hb_posterior *posterior);

/* Fills the posterior's draws and `length`. */
hb_status hb_run_chains(const hb_transition *transition, const hb_models *models,
                        const hb_sampling *sampling, hb_posterior *posterior, hb_error *err);
