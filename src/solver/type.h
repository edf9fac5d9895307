/* A way to condition the field on the data, which users know as a back end. It sees the whitened
 * problem with a proper prior,
 *
 *     d = G w + N(0, I / sigma),    G = whiten H,    w ~ N(0, C0 / delta),
 *
 * at lambda = delta / sigma and for several right-hand sides d at once; solver.c builds the flat
 * directions out of those. So a back end may give the prior's flat directions any finite variance
 * that suits it. */
#pragma once

#include "solver/pass.h"
#include "solver/whitened.h"

/* What will be asked of a back end; the first two call only `integrate`, and the third `draw` too.
 */
typedef enum { HB_ONE_LAMBDA, HB_MANY_LAMBDAS, HB_ONE_DRAW, HB_EVERYTHING } hb_use;

typedef struct {
    const hb_problem *problem;
    size_t nrhs;        /* Right-hand sides: p + 1 */
    const double *data; /* D: a block of `nrhs` whitened vectors. */
    int threads;        /* The most that may be used; `thread` arguments are below it. */
    hb_use use;
    const hb_whitened *whitened; /* For `move`. */
} hb_system;

/* How many times each method will be called on one solver. */
typedef struct {
    double integrals, moments, passes, draws;
    int threads;
    double moves;      /* That could take the place of all those; 0 if none could. */
    int chains;        /* That would move at once. */
    bool learns;       /* Whether there will be a solver for each value of some parameters. */
    bool prior_varies; /* With them. */
    bool rehearsed;    /* Whether the map may be an hb_operator_stand_in. */
    /* The rows to choose among, NULL-terminated, if not the usual ones. */
    const struct hb_solver_type *const *types;
} hb_workload;

typedef struct {
    const char *obstacle; /* Why the back end does not apply ("the prior is not ..."), or NULL. */
    const char *remedy;   /* What to try then; may be NULL. */
    const char *decisive; /* Why no later row could do better, or NULL. */
    double seconds;       /* Rough, for one thread. */
    double bytes;         /* Rough, at the peak. */
    double handicap;      /* How many more times its time counts against it. */
    bool climbs;          /* Whether integrals far from the mode are too dear to be scanned. */
} hb_estimate;

typedef struct {
    size_t rank;         /* The degrees of freedom in hb_sums.prior. */
    double typical;      /* A lambda to start from, such as the mean eigenvalue of G C0 G^T. */
    double lowest;       /* Below this lambda, rounding spoils the answers; may be 0. */
    size_t latent_count; /* Coordinates that `move` keeps after w, and that scale with it. */
    /* If they are the prior's white xi, and the data's precision in them is nearly diagonal: that
     * diagonal, at sigma = 1. Else NULL. */
    const double *diagonal;
} hb_traits;

/* The state of a Gibbs chain, as plain bytes. */
typedef struct {
    hb_rng rng;
    double sigma, delta;
    double tau;    /* delta^(-1/2), which the reparametrized sampler gives either sign. */
    hb_sums sums;  /* Of the latest draw of the field. */
    double effort; /* Steps of conjugate gradients so far. */
    double w[];    /* Only for `move`: the field, and then the latent coordinates. */
} hb_state;

typedef enum { HB_GAUSSIAN, HB_KERNEL, HB_DIFFERENCES } hb_prior_form;

/* A row has either `moments`, `integrate`, `draw` and perhaps `pass`, or else `move` and perhaps
 * `integrate`. `weights` are the omega of a prior that is a scale mixture, given which it is
 * Gaussian; else NULL.
 *
 * Methods may run at once, under different numbers if they take a `thread`. No result depends on
 * which number was given, on earlier calls, or on system->threads. */
typedef struct hb_solver_type {
    const char *name;
    hb_prior_form prior; /* The one that it takes. */
    /* Quick, and allocates little: it runs before the problem is known to fit in memory. */
    hb_estimate (*estimate)(const hb_problem *problem, const hb_workload *workload);
    /* The system outlives *self, which the caller destroys even after a failure. */
    hb_status (*create)(const hb_system *system, void **self, hb_traits *traits, hb_error *err);
    void (*destroy)(void *self);

    /* With S = I + G C0 G^T / lambda: the nrhs x nrhs matrix D^T S^-1 D, and log det S unless
     * its pointer is NULL. That may be off by a function of the weights alone. */
    hb_status (*integrate)(void *self, int thread, double lambda, const double *weights,
                           double *gram, double *log_determinant, hb_error *err);
    /* Let T stack the maps of all predictors. For each lambda in turn, `means` gets the block of
     * T E[w | d] over the right-hand sides d, and `variances` the diagonal of T Cov[w | d] T^T at
     * sigma = 1. The rows of a predictor of the data get the residuals S^-1 d instead, and the
     * diagonal of S^-1, or 0 where rounding hides it: in small noise these cannot be had from the
     * fit by subtraction. */
    hb_status (*moments)(void *self, size_t count, const double *lambdas, double *means,
                         double *variances, hb_error *err);
    /* Draws w given d = D combination, and returns its sums: w^T C0^+ w, |d - G w|^2, |G w|^2 and
     * (G w) . (d - G w). In the last two, the factors G w, but not the residual, leave out w's
     * part along flat directions. */
    hb_status (*pass)(void *self, int thread, double sigma, double delta, const double *combination,
                      hb_rng *rng, hb_sums *sums, hb_error *err);
    /* Draws w given d = D combination, and returns it. */
    hb_status (*draw)(void *self, int thread, double sigma, double delta, const double *combination,
                      hb_rng *rng, double *w, hb_error *err);

    /* Moves state->w so as to keep its law given sigma, delta and the weights, with the flat
     * coefficients integrated out. Sets state->sums.prior, unless there are weights. */
    hb_status (*move)(const void *self, hb_state *state, const double *weights, hb_error *err);

    /* Optional: `create` for a system that differs from the lender's only in its prior. The lender
     * outlives *self. */
    hb_status (*borrow)(const void *lender, const hb_system *system, void **self, hb_traits *traits,
                        hb_error *err);

    const struct hb_root_type *root; /* In place of all those: see latent/coordinates.h. */
} hb_solver_type;

extern const hb_solver_type hb_solver_spectral, hb_solver_circulant, hb_solver_dense,
    hb_solver_sparse, hb_solver_krylov, hb_solver_iterative, hb_solver_dense_kernel,
    hb_solver_vecchia, hb_solver_weighted_dense, hb_solver_weighted_sparse,
    hb_solver_weighted_iterative;
