/* A problem on a back end: all that samplers and summaries know of it. With lambda = delta / sigma
 * and m = M - p, w and the flat coefficients integrate out to
 *
 *     log p(y | sigma, lambda) = (m/2) log sigma - g(lambda)/2 - sigma f(lambda)/2 + constant.
 *
 * Calls with a `thread` may run at once under different numbers below `threads`. */
#pragma once

#include "solver/backend.h"
#include "solver/whitened.h"

typedef struct {
    const hb_problem *problem;
    int threads;
    size_t observations; /* M */
    size_t freedom;      /* m */
    size_t targets;      /* The rows of all views, then the p coefficients. */
    double log_constant;
    double f_limit; /* f as lambda grows; g falls to 0. */
    hb_traits traits;
    hb_problem *owned; /* If the caller sets it, it is freed with the solver. */

    /* Private. */
    const hb_backend *backend;
    void *state;
    hb_system system;
    hb_whitened data;
} hb_solver;

/* The problem must outlive the solver, and its X must have full rank. */
hb_status hb_solver_new(const hb_problem *problem, const hb_backend *backend, hb_use use,
                        int threads, hb_solver **created, hb_error *err);
void hb_solver_free(hb_solver *solver); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_solver, hb_solver_free)

hb_status hb_solver_marginal(const hb_solver *solver, int thread, double lambda, double *f,
                             double *g, hb_error *err);
/* Blocks with a vector a lambda: the targets' posterior means, and their variances at sigma = 1.
 * A view of the data has their whitened residuals instead, and 1 - their leverages, which is 0
 * where rounding hides it. */
hb_status hb_solver_moments(const hb_solver *solver, size_t count, const double *lambdas,
                            double *means, double *variances, hb_error *err);
/* Draws the unknowns given sigma and delta, and returns the sums that a Gibbs step needs. */
hb_status hb_solver_sweep(const hb_solver *solver, int thread, double sigma, double delta,
                          hb_rng *rng, hb_sums *sums, hb_error *err);
/* Draws them likewise, and returns the field. */
hb_status hb_solver_draw(const hb_solver *solver, int thread, double sigma, double delta,
                         hb_rng *rng, double *field, hb_error *err);
