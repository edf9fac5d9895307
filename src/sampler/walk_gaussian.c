/* A Gaussian prior, matrix-free. The latent variables are xi ~ N(0, I / delta), with w = R xi, so
 * that the posterior precision is delta I + sigma (J R)^T J R. */
#include <cblas.h>
#include <math.h>

#include "domain/filter.h"
#include "linalg/cg.h"
#include "sampler/update.h"
#include "sampler/walk.h"
#include "solver/fringe.h"

typedef struct {
    /* The diagonal of (J R)^T J R: nearly all of it if xi are a blurred image's modes. */
    double *b;
    hb_fringe *fringe; /* May be NULL. */
} preconditioner;

typedef struct {
    const hb_walk *walk;
    size_t size;
    double sigma, delta;
    const double *b, *xi;
    const hb_fringe *fringe;
    const hb_cholesky *factor; /* The fringe's, or NULL. */
    double *moved, *image;     /* Room for shift_likelihood. */
} conditional;

static hb_status create(hb_walk *walk, hb_error *err)
{
    const hb_gaussian *prior = walk->problem->prior;
    HB_TRY(hb_walk_claim_backend(walk, "iterative", err));
    preconditioner *self = walk->self = g_new0(preconditioner, 1);
    /* In any other basis the diagonal would only spoil the cluster of eigenvalues at delta. */
    self->b = hb_filter_of(prior->root) ? hb_whitened_diagonal(&walk->data, walk->data.B)
                                        : g_new0(double, prior->root->columns);
    walk->latent_count = prior->root->columns;
    walk->latent_scales = true;
    walk->cost = hb_cg_draw_cost(walk->problem, false);
    HB_TRY(hb_fringe_new(walk->problem, &self->fringe, err));
    walk->bytes = self->fringe ? hb_fringe_bytes(self->fringe) : 0;
    return HB_OK;
}

static void destroy(void *state)
{
    preconditioner *self = state;
    g_free(self->b);
    hb_fringe_free(self->fringe);
    g_free(self);
}

static conditional conditional_at(const hb_walk *walk, hb_walker *walker)
{
    const preconditioner *self = walk->self;
    return (conditional){walk,
                         walk->latent_count,
                         walker->sigma,
                         hb_walker_delta(walker),
                         self->b,
                         hb_walker_latent(walk, walker),
                         .fringe = self->fringe};
}

static void multiply(const void *context, const double *in, double *out)
{
    const conditional *c = context;
    hb_whitened_normal(&c->walk->data, c->walk->data.B, c->sigma, in, out);
    cblas_daxpy(c->size, c->delta, in, 1, out, 1);
}

static void precondition(const void *context, double *x)
{
    const conditional *c = context;
    g_autofree double *given = c->factor ? g_memdup2(x, c->size * sizeof *x) : NULL;
#pragma omp simd
    for (size_t k = 0; k < c->size; k++)
        x[k] /= c->delta + c->sigma * c->b[k];
    if (c->factor)
        hb_fringe_add(c->fringe, c->factor, given, x);
}

/* No eigenvalue of the precision is below delta. */
static double bound(const void *context, const double *r)
{
    const conditional *c = context;
    return cblas_ddot(c->size, r, 1, r, 1) / c->delta;
}

static hb_status move(const hb_walk *walk, hb_walker *walker, bool tuning G_GNUC_UNUSED,
                      hb_error *err)
{
    conditional c = conditional_at(walk, walker);
    g_autoptr(hb_cholesky) factor = NULL;
    if (c.fringe)
        HB_TRY(hb_fringe_factor(c.fringe, c.sigma, c.delta, &factor, err));
    c.factor = factor;
    double *xi = hb_walker_latent(walk, walker);
    g_autofree double *residual = g_new(double, c.size), *z = g_new(double, c.size);
    hb_whitened_perturbed(&walk->data, walk->data.B, c.sigma, xi, &walker->rng, residual);
    hb_rng_normals(&walker->rng, c.size, z);
    cblas_daxpy(c.size, sqrt(c.delta), z, 1, residual, 1);
    cblas_daxpy(c.size, -c.delta, xi, 1, residual, 1);
    HB_TRY(hb_cg_solve(&(hb_cg_system){c.size, &c, multiply, precondition, bound}, residual, xi,
                       &walker->effort, err));
    hb_operator_apply(walk->problem->prior->root, false, 1, xi, walker->w);
    return HB_OK;
}

/* Moves to a new delta with xi_k sqrt(delta + sigma b_k) held fixed. Returns the log of the prior
 * density of the moved xi, times the Jacobian. */
static double shift(const conditional *c, double delta, double *moved)
{
    double sum = c->size * log(delta);
    for (size_t k = 0; k < c->size; k++) {
        const double ratio = (c->delta + c->sigma * c->b[k]) / (delta + c->sigma * c->b[k]);
        moved[k] = c->xi[k] * sqrt(ratio);
        sum += log(ratio) - delta * moved[k] * moved[k];
    }
    return sum / 2;
}

static double shift_likelihood(const void *context, double log_delta)
{
    const conditional *c = context;
    const hb_whitened *data = &c->walk->data;
    const double log_prior = shift(c, exp(log_delta), c->moved);
    hb_whitened_apply(data, data->B, false, c->moved, c->image);
    cblas_daxpy(data->rows, -1, data->d, 1, c->image, 1);
    return log_prior - c->sigma * cblas_ddot(data->rows, c->image, 1, c->image, 1) / 2;
}

/* Where many modes are fixed by the data and many more by the prior, the first kind stall the
 * non-centred update and the second the centred. Shifting treats each mode as suits it: partial
 * non-centring, after Papaspiliopoulos, Roberts and Skold (2007). */
static void update_by_shifting(const hb_walk *walk, hb_walker *walker)
{
    conditional c = conditional_at(walk, walker);
    g_autofree double *moved = g_new(double, c.size), *image = g_new(double, walk->data.rows);
    c.moved = moved;
    c.image = image;
    const double delta = hb_update_by_slice(&walk->problem->delta, c.delta, shift_likelihood, &c,
                                            pow(c.size, -0.25) / 2, &walker->rng);
    shift(&c, delta, hb_walker_latent(walk, walker));
    hb_operator_apply(walk->problem->prior->root, false, 1, c.xi, walker->w);
    walker->tau = 1 / sqrt(delta);
}

static void update_tau(const hb_walk *walk, hb_walker *walker)
{
    const double *xi = hb_walker_latent(walk, walker);
    hb_walker_update_tau(walk, walker, walk->latent_count,
                         cblas_ddot(walk->latent_count, xi, 1, xi, 1));
    if (walk->options.update == HB_INTERWOVEN && hb_filter_of(walk->problem->prior->root))
        update_by_shifting(walk, walker);
}

const hb_walk_methods hb_walk_gaussian = {create, destroy, NULL, move, update_tau};
