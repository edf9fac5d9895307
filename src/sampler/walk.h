/* Markov chains that carry the field, for problems that have no f and g. An iteration moves w given
 * (sigma, tau), draws sigma given w, and updates tau. Only the first and last depend on the prior.
 */
#pragma once

#include "solver/whitened.h"

/* How tau is updated: given w, given w / tau, or in turn both ways (Yu and Meng, 2011). */
typedef enum { HB_INTERWOVEN, HB_CENTRED, HB_NONCENTRED } hb_walk_update;

typedef struct {
    hb_walk_update update; /* HB_NONCENTRED is only for a Gaussian prior. */
    /* "dense", "sparse" or "iterative", or NULL for the best; one that does not apply to the kind
     * or the problem is rejected at `place`. */
    const char *backend;
    hb_place place;
    bool rehearsal; /* Only its cost is wanted, and it will take no step. */
} hb_walk_options;

/* The whole state of one chain, as plain bytes: hb_walk_state_size of them. */
typedef struct {
    hb_rng rng;
    double sigma, tau; /* delta = tau^-2; tau is negative only under HB_NONCENTRED. */
    double reach;      /* The length of a move, where that is tuned during the burn-in. */
    double effort;     /* Steps of conjugate gradients, leaps or bounces so far. */
    double w[];        /* Followed by the walk's latent variables. */
} hb_walker;

typedef struct hb_walk hb_walk;

/* What a kind of prior supplies. Only `create` changes the walk. */
typedef struct {
    hb_status (*create)(hb_walk *walk, hb_error *err);
    void (*destroy)(void *self);
    void (*start)(const hb_walk *walk, hb_walker *walker); /* NULL if zeros will do. */
    hb_status (*move)(const hb_walk *walk, hb_walker *walker, bool tuning, hb_error *err);
    void (*update_tau)(const hb_walk *walk, hb_walker *walker); /* Given w; may then move both. */
} hb_walk_methods;

extern const hb_walk_methods hb_walk_gaussian, hb_walk_edges, hb_walk_bouncing, hb_walk_leaping;

struct hb_walk {
    const hb_problem *problem;
    hb_walk_options options; /* `backend` is the one in use. */
    hb_whitened data;
    const hb_walk_methods *methods;
    double centre[HB_PRECISIONS]; /* Of dispersed starts: log sigma and log delta. */

    /* Set by `create`. */
    void *self;
    size_t latent_count;
    bool latent_scales; /* Whether the latent variables are proportional to w. */
    double cost;        /* Roughly that of an iteration, as an operator's cost counts. */
    double bytes;       /* Roughly what its matrices and factors take, for each thread. */
};

/* The problem must outlive the walk, and its X must have full rank. */
hb_status hb_walk_new(const hb_problem *problem, const hb_walk_options *options, hb_walk **walk,
                      hb_error *err);
void hb_walk_free(hb_walk *walk); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_walk, hb_walk_free)

size_t hb_walk_state_size(const hb_walk *walk);
/* A new state, to be freed by g_free. `start` holds log sigma and log delta; NaN is dispersed. */
hb_walker *hb_walker_new(const hb_walk *walk, hb_rng rng, const double start[HB_PRECISIONS]);
/* One iteration. Any number of walkers may step at once. */
hb_status hb_walk_step(const hb_walk *walk, hb_walker *walker, bool tuning, hb_error *err);

/* For the methods. */

static inline double *hb_walker_latent(const hb_walk *walk, hb_walker *walker)
{
    return walker->w + walk->problem->prior->size;
}

static inline double hb_walker_delta(const hb_walker *walker)
{
    return 1 / (walker->tau * walker->tau);
}

/* Draws tau given `count` variables that are N(0, tau^2), and the sum of their squares. */
void hb_walker_update_tau(const hb_walk *walk, hb_walker *walker, double count, double squares);
/* Records the back end in use, and rejects a wish for any other. */
hb_status hb_walk_claim_backend(hb_walk *walk, const char *backend, hb_error *err);
