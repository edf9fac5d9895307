/* Laplace's approximation: a mode of the posterior of target.h, and the normal law that fits there.
 * It spends as few solvers as it can, and on very many data most of them see only a share. */
#pragma once

#include "sampler/target.h"

typedef struct {
    double x[HB_MOST_COORDINATES];
    double log_density, log_sigma;
} hb_hyperstate;

typedef struct {
    hb_models models;
    const hb_progress *progress;
    size_t size;
    /* hb_target_solve, or the like. */
    hb_status (*solve)(const hb_models *models, double *x, hb_rng *rng, double *log_density,
                       double *log_sigma, hb_error *err);
    hb_hyperstate mode;
    /* Directions of one sd each: the covariance is the sum of their squares. */
    double axes[HB_MOST_COORDINATES][HB_MOST_COORDINATES];
    double sigma_slopes[HB_MOST_COORDINATES]; /* Of log sigma, in each coordinate. */
    double seconds;                           /* Roughly what it has cost so far. */
    bool preliminary;                         /* Whether the models are yet to be tuned. */
    bool warm; /* Whether it starts nearer the mode than a small share of the data would lead. */
    hb_error obstacle; /* Why the latest start was not valid. */
} hb_laplace;

/* On a share of the data that makes a solver cheap, if the solver can. It has no mode yet. */
hb_laplace hb_laplace_rough(const hb_models *models, const hb_progress *progress);
/* Moves to x if the density is higher there. A typical value stands in for a t that is NaN, or out
 * of range. */
hb_status hb_laplace_try(hb_laplace *fit, const double *x, hb_error *err);
/* The same at a few points about the priors' centres. */
hb_status hb_laplace_try_usual(hb_laplace *fit, hb_error *err);
/* Climbs to the mode. The normal law is fitted too, unless the log density stays below `floor`. */
hb_status hb_laplace_climb(hb_laplace *fit, double floor, hb_error *err);
/* Carries a fit over to all the data. */
hb_status hb_laplace_finish(hb_laplace *fit, hb_error *err);
double hb_laplace_log_evidence(const hb_laplace *fit);

/* Fills in the states, side by side. Given a seed, state i draws its sigma from stream first + i.
 */
hb_status hb_laplace_evaluate(hb_laplace *fit, size_t count, hb_hyperstate *states,
                              const int64_t *seed, size_t first, hb_error *err);
