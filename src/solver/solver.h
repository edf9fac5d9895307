/* A problem on a back end: all that samplers and summaries know of it. With lambda = delta / sigma
 * and m = M - p, w and the flat coefficients integrate out to
 *
 *     log p(y | sigma, lambda) = (m/2) log sigma - g(lambda)/2 - sigma f(lambda)/2 + constant.
 *
 * Calls with a `thread` may run at once under different numbers below `threads`. */
#pragma once

#include "solver/type.h"

typedef struct {
    const hb_problem *problem;
    int threads;
    size_t observations; /* M */
    size_t freedom;      /* m */
    size_t residuals; /* M after a pass, which draws the flat coefficients, and m after a move. */
    size_t targets;   /* The rows of all predictors, then the p coefficients. */
    size_t carried;   /* The values in hb_state.w. */
    double log_constant;
    double f_limit; /* f as lambda grows; g falls to 0. */
    hb_traits traits;
    hb_problem *owned; /* If the caller sets it, it is freed with the solver. */

    const hb_solver_type *type;
    hb_whitened data;

    /* Private. */
    void *state;
    hb_system system;
    bool borrows;
} hb_solver;

/* The problem must outlive the solver, and its X must have full rank. Of a type without
 * `integrate`, any use short of HB_EVERYTHING gives only solver->data. */
hb_status hb_solver_new(const hb_problem *problem, const hb_solver_type *type, hb_use use,
                        int threads, hb_solver **created, hb_error *err);
/* The same solver under another prior, of a type that can `borrow`. The lender must outlive it. */
hb_status hb_solver_under(const hb_solver *lender, hb_gaussian *prior, int threads,
                          hb_solver **created, hb_error *err);
void hb_solver_free(hb_solver *solver); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_solver, hb_solver_free)

hb_status hb_solver_integrate(const hb_solver *solver, int thread, double lambda, double *f,
                              double *g, hb_error *err);
/* log p(y | sigma, delta, weights), up to a function of the weights. */
hb_status hb_solver_log_likelihood(const hb_solver *solver, int thread, double sigma, double delta,
                                   const double *weights, double *value, hb_error *err);
/* Blocks with a vector a lambda: the targets' posterior means, and their variances at sigma = 1.
 * A predictor of the data has their whitened residuals instead, and 1 - their leverages, which is 0
 * where rounding hides it. */
hb_status hb_solver_moments(const hb_solver *solver, size_t count, const double *lambdas,
                            double *means, double *variances, hb_error *err);
/* Draws the field given sigma and delta. */
hb_status hb_solver_draw(const hb_solver *solver, int thread, double sigma, double delta,
                         hb_rng *rng, double *field, hb_error *err);

/* For Gibbs chains, by `pass` or by `move`. */

/* The log precisions at which signal and noise would each explain about half of the data. */
hb_status hb_solver_centre(const hb_solver *solver, int thread, double centre[HB_PRECISIONS],
                           hb_error *err);
/* Updates the field given the rest, and sets state->sums. The residual has solver->residuals
 * degrees of freedom. */
hb_status hb_solver_update(const hb_solver *solver, int thread, hb_state *state,
                           const double *weights, hb_error *err);
/* The sums of a field w, but for `prior`; and a draw of the targets given state->w. Both need
 * `move`. */
void hb_solver_data_sums(const hb_solver *solver, const double *w, hb_sums *sums);
void hb_solver_draw_targets(const hb_solver *solver, hb_state *state, double *targets);
