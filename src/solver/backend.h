/* What a back end does. It sees the whitened problem with a proper prior,
 *
 *     d = G w + N(0, I / sigma),    G = whiten H,    w ~ N(0, C0 / delta),
 *
 * at lambda = delta / sigma and for several right-hand sides d at once; solver.c builds the flat
 * directions out of those. So a back end may give the prior's flat directions any finite variance
 * that suits it. */
#pragma once

#include "model/problem.h"
#include "solver/pass.h"

/* What will be asked of a back end; the first two call only `marginal`. */
typedef enum { HB_ONE_LAMBDA, HB_MANY_LAMBDAS, HB_EVERYTHING } hb_use;

typedef struct {
    const hb_problem *problem;
    size_t sides;       /* p + 1 */
    const double *data; /* D: a block of `sides` whitened vectors. */
    int threads;        /* The most that may be used; `thread` arguments are below it. */
    hb_use use;
} hb_system;

/* How many times each method will be called. */
typedef struct {
    double marginals, moments, sweeps, draws;
    int threads;
    double iterations; /* Of a walk that could take their place; 0 if none could. */
} hb_workload;

typedef struct {
    const char *obstacle; /* Why the back end does not apply ("the prior is not ..."), or NULL. */
    double seconds;       /* Rough, for one thread. */
    double bytes;         /* Rough, at the peak. */
} hb_estimate;

typedef struct {
    size_t rank;    /* The degrees of freedom in hb_sums.prior. */
    double typical; /* A lambda to start from, such as the mean eigenvalue of G C0 G^T. */
    double lowest;  /* Below this lambda, rounding spoils the answers; may be 0. */
} hb_traits;

/* Methods with a `thread` may run at once under different numbers. No result depends on which
 * number was given, on earlier calls, or on system->threads. */
typedef struct {
    const char *name;
    /* Quick, and allocates little: it runs before the problem is known to fit in memory. */
    hb_estimate (*estimate)(const hb_problem *problem, const hb_workload *workload);
    /* The system outlives *self. */
    hb_status (*create)(const hb_system *system, void **self, hb_traits *traits, hb_error *err);
    void (*destroy)(void *self);

    /* With S = I + G C0 G^T / lambda: the sides x sides matrix D^T S^-1 D, and log det S unless
     * its pointer is NULL. */
    hb_status (*marginal)(void *self, int thread, double lambda, double *gram,
                          double *log_determinant, hb_error *err);
    /* Let T stack the maps of all views. For each lambda in turn, `means` gets the block of
     * T E[w | d] over the sides d, and `variances` the diagonal of T Cov[w | d] T^T at sigma = 1.
     * The rows of a view of the data get the residuals S^-1 d instead, and the diagonal of S^-1, or
     * 0 where rounding hides it: in small noise these cannot be had from the fit by subtraction. */
    hb_status (*moments)(void *self, size_t count, const double *lambdas, double *means,
                         double *variances, hb_error *err);
    /* Draws w given d = D weights, and returns its sums: w^T C0^+ w, |d - G w|^2, |G w|^2 and
     * (G w) . (d - G w). In the last two, the factors G w, but not the residual, leave out w's
     * part along flat directions. */
    hb_status (*sweep)(void *self, int thread, double sigma, double delta, const double *weights,
                       hb_rng *rng, hb_sums *sums, hb_error *err);
    /* Draws w given d = D weights, and returns it. */
    hb_status (*draw)(void *self, int thread, double sigma, double delta, const double *weights,
                      hb_rng *rng, double *w, hb_error *err);
} hb_backend;

extern const hb_backend hb_backend_spectral, hb_backend_dense, hb_backend_dense_kernel,
    hb_backend_sparse;
