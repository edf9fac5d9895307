/* Samplers of the two hyperparameters. They know the problem only through its solver. */
#pragma once

#include "backend/solver.h"
#include "base/progress.h"

enum { HB_SIGMA, HB_DELTA, HB_PRECISIONS };

typedef struct {
    int64_t seed;
    size_t chains, draws, burn_in;
    double start[HB_PRECISIONS]; /* Log precisions; NaN for a dispersed start. */
    const hb_progress *progress;
} hb_sampling;

/* A point of a discrete law of the hyperparameters. */
typedef struct {
    double log_lambda, log_sigma, weight;
} hb_hyperpoint;

/* Of the value that carries the hyperprior. */
typedef struct {
    double mean, sd, q05, q50, q95;
} hb_marginal;

typedef struct {
    double *draws[HB_PRECISIONS]; /* Log precisions, one chain after another. */
    GArray *points;               /* Of hb_hyperpoint: a quadrature rule, or else the draws. */

    /* Only where the sampler is independent. */
    hb_marginal marginals[HB_PRECISIONS];
    double log_evidence;
    double error;       /* The estimated error of the log density, averaged over the posterior. */
    size_t evaluations; /* Of f and g. */
} hb_posterior;

void hb_posterior_clear(hb_posterior *posterior);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_posterior, hb_posterior_clear)

typedef struct {
    const char *name;
    bool independent; /* Its draws are, so it has no use for a start or a burn-in. */
    hb_status (*fill)(const hb_solver *solver, const hb_sampling *sampling, hb_posterior *posterior,
                      hb_error *err);
} hb_sampler;

extern const hb_sampler hb_sampler_exact, hb_sampler_standard, hb_sampler_reparametrized;
extern const hb_sampler *const hb_samplers[]; /* NULL-terminated. */

/* The caller clears *posterior, even after a failure. */
hb_status hb_sample(const hb_sampler *sampler, const hb_solver *solver, const hb_sampling *sampling,
                    hb_posterior *posterior, hb_error *err);

const hb_precision_prior *hb_hyperprior_of(const hb_problem *problem, int which);
