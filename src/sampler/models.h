/* The problem as a function of its learned parameters. */
#pragma once

#include "model/model.h"
#include "solver/solver.h"

typedef struct hb_models {
    const hb_problem *problem; /* At the priors' medians; all share its hyperpriors. */
    const hb_solver *fixed;    /* Its solver, if nothing is learned; else NULL. */
    size_t count;
    const hb_learned *learned;
    int threads;
    double seconds; /* Roughly what one solver costs. */

    /* A solver that owns the problem at these values. Thread-safe. */
    hb_status (*build)(const struct hb_models *models, const double *values, hb_use use,
                       int threads, hb_solver **solver, hb_error *err);
    void *context;
    /* That problem alone, without the predictors that are wanted of it. */
    hb_status (*pose)(const struct hb_models *models, const double *values, hb_problem **problem,
                      hb_error *err);
    bool prior_varies; /* Whether the prior depends on them; set only for Gibbs samplers. */

    /* Where solvers approximate, by Vecchia's conditionals; else `tune` is NULL.
     *
     * They all share one ordering and one set of neighbours, at first found at the priors' medians.
     * `tune` finds these again at some values, and settles how many neighbours are needed there at
     * lambda. It costs about five full integrals, and changes the likelihood a little for solvers
     * built afterwards. Nothing else may be building one meanwhile. */
    hb_status (*tune)(const struct hb_models *models, const double *values, double lambda,
                      hb_error *err);
    /* Set it in a copy of the models: under 1, solvers for integrals alone estimate them from that
     * share of the conditionals, a fixed and weighted sample. 0 stands for 1. Solvers of two
     * shares must not exist at once. */
    double share;
    double integral_seconds; /* What a solver for one lambda costs at a share of 1. */

    /* For a sampler that works through a stand-in, which it fits. */
    hb_model *model;
    const struct hb_root_type *root;

    const struct hb_graph *graph; /* For a sampler that sweeps. */
} hb_models;

const hb_precision_prior *hb_hyperprior_of(const hb_problem *problem, int which);
/* The log prior of the learned parameters' coordinates, then log sigma and log delta; the problem
 * is that at those parameters. */
double hb_models_log_prior(const hb_models *models, const hb_problem *problem, const double *x);

/* Whether the prior depends on the parameters, of which there are some. */
bool hb_models_prior_varies(const hb_models *models);
/* Whether a solver costs so much that each one spared counts. */
bool hb_models_are_costly(const hb_models *models);
/* `pose` and `build` at the parameters' coordinates z. HB_BAD_INPUT means that the model is not
 * valid there. */
hb_status hb_models_problem(const hb_models *models, const double *z, hb_problem **problem,
                            hb_error *err);
hb_status hb_models_solver(const hb_models *models, const double *z, hb_use use, int threads,
                           hb_solver **solver, hb_error *err);
/* `tune` at those coordinates followed by log lambda. */
hb_status hb_models_tune(const hb_models *models, const double *x, hb_error *err);
