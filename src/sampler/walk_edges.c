/* A prior of differences. The latent variables are the nu. Each move draws the omegas afresh, so
 * tau can be drawn with them integrated out. */
#include <math.h>

#include "sampler/plateaus.h"
#include "sampler/update.h"
#include "sampler/walk.h"
#include "solver/weighted.h"

typedef struct {
    hb_matrix *D;
    hb_weighted *weighted;
} edges;

static hb_status create(hb_walk *walk, hb_error *err)
{
    edges *self = walk->self = g_new0(edges, 1);
    self->D = walk->problem->prior->D;
    if (self->D->rows == 0) {
        hb_reject(err, walk->options.place, "a grid of one node has no differences");
        return hb_hint(err, "raise domain.points");
    }
    walk->latent_count = self->D->rows;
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
    g_free(self);
}

static void start(const hb_walk *walk, hb_walker *walker)
{
    for (size_t e = 0; e < walk->latent_count; e++)
        hb_walker_latent(walk, walker)[e] = 0.5;
}

static hb_status move(const hb_walk *walk, hb_walker *walker, bool tuning G_GNUC_UNUSED,
                      hb_error *err)
{
    const edges *self = walk->self;
    double *nu = hb_walker_latent(walk, walker);
    g_autofree double *weights = g_new(double, self->D->rows);
    hb_matrix_apply(self->D, false, 1, walker->w, weights);
    for (size_t e = 0; e < self->D->rows; e++) {
        const double a = fabs(weights[e] / walker->tau);
        weights[e] = hb_walker_delta(walker) *
                     walk->problem->prior->law->draw_weight(a, nu + e, &walker->rng);
    }
    HB_TRY(hb_weighted_draw(self->weighted, walker->sigma, weights, &walker->rng, walker->w,
                            &walker->effort, err));
    if (walk->options.update == HB_INTERWOVEN && !hb_precision_prior_known(&walk->problem->delta))
        hb_rescale_plateaus(walk, self->D, weights, walker);
    return HB_OK;
}

typedef struct {
    const hb_gaussian *prior;
    const double *terms;
} tau_conditional;

static double tau_likelihood(const void *context, double log_delta)
{
    const tau_conditional *c = context;
    return c->prior->rank * log_delta / 2 +
           c->prior->law->log_density(c->prior->D->rows, c->terms, exp(log_delta));
}

static void update_tau(const hb_walk *walk, hb_walker *walker)
{
    const hb_gaussian *g = walk->problem->prior;
    g_autofree double *terms = g_new(double, g->D->rows);
    hb_matrix_apply(g->D, false, 1, walker->w, terms);
    g->law->reduce(g->D->rows, terms, hb_walker_latent(walk, walker));
    const tau_conditional c = {g, terms};
    const hb_precision_prior *prior = &walk->problem->delta;
    const double delta = hb_walker_delta(walker), width = 3 / sqrt(g->rank);
    /* tau and the differences drag each other along, so tau leaps across its mode. */
    const double next =
        g->law->mode && walk->options.update == HB_INTERWOVEN
            ? hb_update_by_reflection(prior, delta, tau_likelihood, &c, width,
                                      g->law->mode(terms, g->rank), &walker->rng)
            : hb_update_by_slice(prior, delta, tau_likelihood, &c, width, &walker->rng);
    walker->tau = 1 / sqrt(next);
}

const hb_walk_methods hb_walk_edges = {create, destroy, start, move, update_tau};
