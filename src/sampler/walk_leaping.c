/* A Gaussian prior given u >= 0, matrix-free: Hamiltonian Monte Carlo whose leapfrog steps reflect
 * at the walls, made exact by a Metropolis test. Neal (2011), Handbook of MCMC, section 5.5.1. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/sparse_algebra.h"
#include "domain/filter.h"
#include "sampler/walk.h"

/* A path lasts for about DURATION conditional standard deviations, if MOST_LEAPS allow. */
enum { DURATION = 6, MOST_LEAPS = 200, MOST_TRIES = 20 };

/* Of J^T J and of the prior's precision, roughly: the masses are made of these. */
typedef struct {
    double *data, *prior;
    double *pull;   /* J^T d */
    hb_operator *Q; /* The prior's precision. */
} diagonals;

static double *precision_diagonal(const hb_operator *Q)
{
    if (hb_operator_matrix(Q))
        return hb_sparse_diagonal_of(hb_operator_matrix(Q));
    double *diagonal = g_new(double, Q->rows);
    const double mean = cblas_dasum(Q->rows, hb_filter_of(Q)->gains, 1) / Q->rows;
    for (size_t i = 0; i < Q->rows; i++)
        diagonal[i] = mean;
    return diagonal;
}

static hb_status create(hb_walk *walk, hb_error *err)
{
    const hb_gaussian *prior = walk->problem->prior;
    HB_TRY(hb_walk_claim_backend(walk, "iterative", err));
    diagonals *self = walk->self = g_new(diagonals, 1);
    hb_operator *Q = prior->precision(prior).Q;
    *self = (diagonals){hb_whitened_diagonal(&walk->data, walk->data.G), precision_diagonal(Q),
                        g_new(double, prior->size), Q};
    hb_whitened_apply(&walk->data, walk->data.G, true, walk->data.d, self->pull);
    walk->cost = 2 * MOST_LEAPS * (walk->problem->data.map->cost + hb_transform_cost(prior->size));
    return HB_OK;
}

static void destroy(void *state)
{
    diagonals *self = state;
    g_free(self->data);
    g_free(self->prior);
    g_free(self->pull);
    hb_operator_release(self->Q);
    g_free(self);
}

static void start(const hb_walk *walk, hb_walker *walker)
{
    g_autofree double *z = g_new(double, walk->problem->prior->root->columns);
    hb_rng_normals(&walker->rng, walk->problem->prior->root->columns, z);
    hb_operator_apply(walk->problem->prior->root, false, 1, z, walker->w);
    for (size_t i = 0; i < walk->problem->prior->size; i++)
        walker->w[i] = walker->tau * fabs(walker->w[i]);
    walker->reach = 0.1;
}

/* The gradient A u - sigma J^T d of the potential, which is returned. */
static double find_gradient(const hb_walk *walk, const hb_walker *walker, const double *u,
                            double *gradient)
{
    const diagonals *self = walk->self;
    const size_t n = walk->problem->prior->size;
    g_autofree double *of_prior = g_new(double, n);
    hb_whitened_normal(&walk->data, walk->data.G, walker->sigma, u, gradient);
    hb_operator_apply(self->Q, false, 1, u, of_prior);
    cblas_daxpy(n, hb_walker_delta(walker), of_prior, 1, gradient, 1);
    cblas_daxpy(n, -walker->sigma, self->pull, 1, gradient, 1);
    return (cblas_ddot(n, u, 1, gradient, 1) - walker->sigma * cblas_ddot(n, u, 1, self->pull, 1)) /
           2;
}

/* `sd` holds the inverse roots of the masses. Returns whether the path was accepted. */
static bool try_path(const hb_walk *walk, hb_walker *walker, const double *sd, bool tuning)
{
    const size_t n = walk->problem->prior->size;
    g_autofree double *u = g_memdup2(walker->w, n * sizeof *u);
    g_autofree double *p = g_new(double, n), *gradient = g_new(double, n);
    const double step = walker->reach * (0.5 + hb_rng_uniform(&walker->rng));
    const int leaps = (int)ceil(fmin(DURATION / walker->reach, MOST_LEAPS));
    hb_rng_normals(&walker->rng, n, p);
    double potential = find_gradient(walk, walker, u, gradient);
    const double before = potential + cblas_ddot(n, p, 1, p, 1) / 2;
    for (int leap = 0; leap < leaps; leap++) {
        for (size_t i = 0; i < n; i++) {
            p[i] -= (leap ? step : step / 2) * sd[i] * gradient[i];
            u[i] += step * sd[i] * p[i];
            p[i] *= copysign(1, u[i]);
            u[i] = fabs(u[i]);
        }
        potential = find_gradient(walk, walker, u, gradient);
    }
    for (size_t i = 0; i < n; i++)
        p[i] -= step / 2 * sd[i] * gradient[i];
    const double gain = before - potential - cblas_ddot(n, p, 1, p, 1) / 2;
    const double chance = isnan(gain) ? 0 : exp(fmin(gain, 0));
    walker->effort += leaps;
    if (tuning)
        walker->reach = fmin(1, walker->reach * exp(0.2 * (chance - 0.7)));
    const bool accepted = hb_rng_uniform(&walker->rng) < chance;
    if (accepted)
        memcpy(walker->w, u, n * sizeof *u);
    return accepted;
}

static hb_status move(const hb_walk *walk, hb_walker *walker, bool tuning,
                      hb_error *err G_GNUC_UNUSED)
{
    const diagonals *self = walk->self;
    g_autofree double *sd = g_new(double, walk->problem->prior->size);
    for (size_t i = 0; i < walk->problem->prior->size; i++)
        sd[i] = 1 / sqrt(walker->sigma * self->data[i] + hb_walker_delta(walker) * self->prior[i]);
    for (int tries = tuning ? MOST_TRIES : 1; tries > 0; tries--)
        if (try_path(walk, walker, sd, tuning))
            break;
    return HB_OK;
}

static void update_tau(const hb_walk *walk, hb_walker *walker)
{
    const hb_gaussian *prior = walk->problem->prior;
    g_autofree double *image = g_new(double, prior->size);
    hb_operator_apply(((diagonals *)walk->self)->Q, false, 1, walker->w, image);
    hb_walker_update_tau(walk, walker, prior->rank,
                         cblas_ddot(prior->size, walker->w, 1, image, 1));
}

const hb_walk_methods hb_walk_leaping = {create, destroy, start, move, update_tau};
