/* The priors of model/differences.h as scale mixtures: phi(a) = E N(a; 0, 1 / omega), where
 *
 *     Laplace     1 / omega ~ Exponential(mean 2)            Park and Casella (2008)
 *     Cauchy      omega ~ Gamma(1/2, rate nu),  nu = 1/2
 *     horseshoe   the same,  nu ~ Gamma(1/2, rate 1)         Makalic and Schmidt (2016)
 *
 * The latent variables are the nu. Each move draws the omegas afresh, so tau can be drawn with them
 * integrated out. */
#include <cblas.h>
#include <math.h>

#include "backend/weighted.h"
#include "base/simd.h"
#include "sampler/plateaus.h"
#include "sampler/update.h"
#include "sampler/walk.h"

typedef struct {
    hb_matrix *D;
    hb_weighted *weighted;
} edges;

static hb_status create(hb_walk *walk, hb_error *err)
{
    edges *self = walk->self = g_new0(edges, 1);
    self->D = hb_differences(walk->problem->grid);
    if (self->D->rows == 0) {
        hb_reject(err, walk->options.place, "a grid of one node has no differences");
        return hb_hint(err, "raise domain.points");
    }
    walk->latent_count = walk->options.law == HB_LAPLACE ? 0 : self->D->rows;
    HB_TRY(hb_weighted_new(&walk->data, self->D, walk->options.backend, walk->options.place,
                           &self->weighted, err));
    const hb_weighted_plan plan = hb_weighted_plan_of(self->weighted);
    walk->cost = plan.cost;
    walk->bytes = plan.bytes;
    return hb_walk_claim_backend(walk, plan.backend, err);
}

static void destroy(void *state)
{
    edges *self = state;
    hb_weighted_free(self->weighted);
    hb_matrix_free(self->D);
    g_free(self);
}

static void start(const hb_walk *walk, hb_walker *walker)
{
    for (size_t e = 0; e < walk->latent_count; e++)
        hb_walker_latent(walk, walker)[e] = 0.5;
}

/* omega | a ~ InverseGaussian(mean 1 / |a|, shape 1), by the method of Michael, Schucany and Haas
 * (1976) written for 1 / omega, in which nothing cancels and a may be 0. */
static double laplace_precision(double a, hb_rng *rng)
{
    const double z = hb_rng_normal(rng), y = z * z;
    const double v = a + y / 2 + sqrt(y * (y / 4 + a));
    return hb_rng_uniform(rng) * (v + a) <= v ? 1 / v : v / (a * a);
}

/* omega | a, nu ~ Exponential(rate nu + a^2 / 2),    nu | omega ~ Exponential(rate 1 + omega) */
static double heavy_precision(hb_edge_law law, double a, double *nu, hb_rng *rng)
{
    const double omega = -log(hb_rng_uniform(rng)) / (*nu + a * a / 2);
    if (law == HB_HORSESHOE)
        *nu = -log(hb_rng_uniform(rng)) / (1 + omega);
    return omega;
}

static hb_status move(const hb_walk *walk, hb_walker *walker, bool tuning G_GNUC_UNUSED,
                      hb_error *err)
{
    const edges *self = walk->self;
    const hb_edge_law law = walk->options.law;
    double *nu = hb_walker_latent(walk, walker);
    g_autofree double *weights = g_new(double, self->D->rows);
    hb_matrix_apply(self->D, false, 1, walker->w, weights);
    for (size_t e = 0; e < self->D->rows; e++) {
        const double a = fabs(weights[e] / walker->tau);
        weights[e] = hb_walker_delta(walker) *
                     (law == HB_LAPLACE ? laplace_precision(a, &walker->rng)
                                        : heavy_precision(law, a, nu + e, &walker->rng));
    }
    HB_TRY(hb_weighted_draw(self->weighted, walker->sigma, weights, &walker->rng, walker->w,
                            &walker->effort, err));
    if (walk->options.update == HB_INTERWOVEN && !hb_precision_prior_known(&walk->problem->delta))
        hb_rescale_plateaus(walk, self->D, weights, walker);
    return HB_OK;
}

typedef struct {
    double rank;
    size_t count;
    const double *terms;
} tau_conditional;

/* tau^-rank exp(-sum |D w| / tau); the one term is that sum. */
static double laplace_likelihood(const void *context, double log_delta)
{
    const tau_conditional *c = context;
    return c->rank * log_delta / 2 - c->terms[0] * exp(log_delta / 2);
}

HB_VECTORISED static double sum_of_logs(size_t count, const double *terms, double delta)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t e = 0; e < count; e++)
        sum += log(1 + delta * terms[e]);
    return sum;
}

/* tau^-rank / prod (1 + term / tau^2); the terms are (D w)^2 / (2 nu). */
static double heavy_likelihood(const void *context, double log_delta)
{
    const tau_conditional *c = context;
    return c->rank * log_delta / 2 - sum_of_logs(c->count, c->terms, exp(log_delta));
}

static void update_tau(const hb_walk *walk, hb_walker *walker)
{
    const edges *self = walk->self;
    const bool laplace = walk->options.law == HB_LAPLACE;
    g_autofree double *terms = g_new(double, self->D->rows);
    hb_matrix_apply(self->D, false, 1, walker->w, terms);
    if (laplace)
        terms[0] = cblas_dasum(self->D->rows, terms, 1);
    for (size_t e = 0; e < walk->latent_count; e++)
        terms[e] *= terms[e] / (2 * hb_walker_latent(walk, walker)[e]);
    const tau_conditional c = {walk->problem->prior->rank, self->D->rows, terms};
    const hb_precision_prior *prior = &walk->problem->delta;
    const double delta = hb_walker_delta(walker), width = 3 / sqrt(c.rank);
    /* tau and sum |D w| drag each other along, so tau leaps across its mode, that sum over rank. */
    const double next =
        laplace && walk->options.update == HB_INTERWOVEN
            ? hb_update_by_reflection(prior, delta, laplace_likelihood, &c, width,
                                      2 * log(c.rank / terms[0]), &walker->rng)
            : hb_update_by_slice(prior, delta, laplace ? laplace_likelihood : heavy_likelihood, &c,
                                 width, &walker->rng);
    walker->tau = 1 / sqrt(next);
}

const hb_walk_methods hb_walk_edges = {create, destroy, start, move, update_tau};
