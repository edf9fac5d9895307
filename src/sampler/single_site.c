/* The single-site sampler, for a prior of differences. Given the weights, it sweeps over the
 * unknowns, mostly by overrelaxation; nothing is solved. The field pins tau down, so they also move
 * together: x is stretched about a reference, its mean above the floor late in the burn-in. */
#include <cblas.h>
#include <math.h>

#include "edges/single_site.h"
#include "sampler/chains.h"
#include "sampler/update.h"

/* An iteration has ROUNDS of weights, SWEEPS and hyperparameters. The burn-in's first few are
 * COOLING: overrelaxation would turn the start's misfit into ripples, so they go uphill instead. */
enum { ROUNDS = 6, SWEEPS = 2, COOLING = 4 };

/* In the checkpoint. */
typedef struct {
    hb_rng rng;
    double sigma, delta;
    double first_sigma; /* At which all the data would be noise. */
    double z[HB_MAX_LEARNED], steps[HB_MAX_LEARNED];
    double proposed, invalid; /* Since the burn-in. */
    hb_error obstacle;        /* Of the latest that was invalid. */
    double values[];          /* x, the reference, and nu. */
} state;

typedef struct {
    state *state;
    double *x, *reference, *nu;
    hb_local *own; /* At its parameters, if any are learned. */
} chain;

/* A thread's. */
typedef struct {
    hb_sweeper sweeper;
    double *edges, *nodes; /* Three values for each edge, and one for each unknown. */
    float *direction, *moved;
} workspace;

typedef struct {
    const hb_models *models;
    const hb_sampling *sampling;
    const hb_graph *graph;
    chain *chains;
    workspace *workspaces;
} run;

static const hb_local *local_of(const run *r, const chain *c)
{
    return c->own ? c->own : r->graph->typical;
}

static hb_status pose(const run *r, const double *z, hb_local **local, hb_error *err)
{
    double values[HB_MAX_LEARNED];
    for (size_t d = 0; d < r->models->count; d++)
        values[d] = hb_learned_value(&r->models->learned[d], z[d]);
    return hb_local_new(r->graph, values, local, err);
}

/* A chain starts from the level that fits best, with all that is left as noise. */
static void start(const run *r, chain *c)
{
    const hb_local *local = local_of(r, c);
    const hb_problem *problem = local->problem;
    const size_t rows = local->G->rows, nodes = r->graph->model->law->size;
    g_autofree double *image = g_new(double, 2 * rows);
    double *misfit = image + rows;
    for (size_t j = 0; j < nodes; j++)
        c->x[j] = 1;
    hb_operator_apply(local->G, false, 1, c->x, image);
    for (size_t i = 0; i < rows; i++)
        misfit[i] = (r->graph->counts ? r->graph->counts[i] : 0) - local->origin[i];
    const double squares = cblas_ddot(rows, image, 1, image, 1),
                 level = squares > 0 ? cblas_ddot(rows, image, 1, misfit, 1) / squares : 0;
    cblas_daxpy(rows, -level, image, 1, misfit, 1);
    const double variance = cblas_ddot(rows, misfit, 1, misfit, 1) / rows,
                 centre = hb_precision_prior_extent(&problem->delta).centre;
    state *s = c->state;
    const double *given = r->sampling->start;
    s->first_sigma = variance > 0 ? 1 / variance : 1;
    s->sigma =
        hb_starting_precision(&problem->sigma, given[HB_SIGMA], 2 + log(s->first_sigma), &s->rng);
    s->delta = hb_starting_precision(&problem->delta, given[HB_DELTA], centre, &s->rng);
    for (size_t j = 0; j < nodes; j++) {
        c->reference[j] = MAX(level, local->floors[j]);
        c->x[j] = c->reference[j] + hb_rng_uniform(&s->rng) / sqrt(s->delta);
    }
    for (size_t e = 0; e < r->graph->edges; e++)
        c->nu[e] = 0.5;
}

static hb_status begin(void *context, size_t index, G_GNUC_UNUSED int thread, bool fresh,
                       hb_error *err)
{
    const run *r = context;
    const size_t n = r->graph->unknowns + 1;
    g_autofree char *name = g_strdup_printf("single-site chain %zu", index);
    state *s = hb_checkpoint_entry(r->sampling->checkpoint, name,
                                   sizeof *s + (2 * n + r->graph->edges) * sizeof(double));
    chain *c = &r->chains[index];
    *c = (chain){s, s->values, s->values + n, s->values + 2 * n};
    if (fresh)
        s->rng = hb_rng_stream(r->sampling->seed, HB_STREAM_CHAIN, index);
    for (size_t d = 0; fresh && d < r->models->count; d++) {
        const hb_extent extent = hb_learned_extent(&r->models->learned[d]);
        s->z[d] = extent.centre;
        s->steps[d] = fmin(extent.width, 1) / 4;
    }
    if (r->models->count) {
        HB_TRY(pose(r, s->z, &c->own, err));
        HB_TRY(hb_local_find_columns(c->own, (hb_stage){0}, err));
    }
    if (fresh)
        start(r, c);
    return HB_OK;
}

/* With tau' = c tau and x' = reference + c (x - reference), t moves along one direction, but for
 * the few unknowns that cross their floors. */
typedef struct {
    const chain *chain;
    workspace *workspace;
    size_t size; /* The coefficients stay. */
} stretch;

HB_VECTORISED static void mix(size_t count, const double *from, const double *to, double c,
                              double *out)
{
#pragma omp simd
    for (size_t k = 0; k < count; k++)
        out[k] = from[k] + c * (to[k] - from[k]);
}

HB_VECTORISED static void find_crossings(size_t count, const double *x, const double *reference,
                                         const double *floors, double c, double *out)
{
#pragma omp simd
    for (size_t j = 0; j < count; j++) {
        const double past = reference[j] + c * (x[j] - reference[j]) - floors[j], back = -past;
        const double over = x[j] > floors[j] ? back : past;
        out[j] = over > 0 ? over : 0;
    }
}

static double stretch_likelihood(const void *context, double log_delta)
{
    const stretch *s = context;
    const chain *ch = s->chain;
    workspace *b = s->workspace;
    const hb_local *local = b->sweeper.local;
    const size_t rows = local->G->rows, edges = local->graph->edges;
    const double log_c = (log(ch->state->delta) - log_delta) / 2, c = exp(log_c);
    cblas_scopy(rows, b->sweeper.t, 1, b->moved, 1);
    cblas_saxpy(rows, (float)(c - 1), b->direction, 1, b->moved, 1);
    if (local->graph->model->prior.nonnegative) {
        const hb_gaussian *law = local->graph->model->law;
        size_t j = 0;
        while (j < law->size &&
               ch->reference[j] + c * (ch->x[j] - ch->reference[j]) <= local->floors[j])
            j++;
        if (j == law->size && law->flat_count)
            return -INFINITY;
        find_crossings(s->size, ch->x, ch->reference, local->floors, c, b->nodes);
        hb_sweeper_add(&b->sweeper, b->nodes, b->moved);
    }
    mix(edges, b->edges + edges, b->edges + 2 * edges, c, b->edges);
    const hb_differences d = hb_differences_reduce(local->problem->prior, b->edges, ch->nu);
    return hb_sweeper_log_likelihood(&b->sweeper, b->moved) +
           hb_differences_log_density(&d, log_delta) + s->size * log_c;
}

/* While x still drifts from the reference, the data would have tau grow only to hasten that. */
static void update_by_stretch(chain *c, workspace *b, bool may_grow, bool overrelaxed)
{
    const hb_local *local = b->sweeper.local;
    const hb_graph *g = local->graph;
    const size_t rows = local->G->rows;
    const stretch s = {c, b, local->problem->prior->size};
    for (size_t j = 0; j < s.size; j++)
        b->nodes[j] = c->x[j] > local->floors[j] ? c->x[j] - c->reference[j] : 0;
    memset(b->direction, 0, rows * sizeof *b->direction);
    hb_sweeper_add(&b->sweeper, b->nodes, b->direction);
    hb_graph_differences(g, 1, c->reference, b->edges + g->edges);
    hb_graph_differences(g, 1, c->x, b->edges + 2 * g->edges);
    const double delta = (overrelaxed ? hb_update_by_overrelaxation : hb_update_by_slice)(
        &local->problem->delta, c->state->delta, stretch_likelihood, &s, 4 / sqrt(s.size),
        &c->state->rng);
    if (delta == c->state->delta || (!may_grow && delta < c->state->delta))
        return;
    stretch_likelihood(&s, log(delta));
    cblas_scopy(rows, b->moved, 1, b->sweeper.t, 1);
    mix(s.size, c->reference, c->x, sqrt(c->state->delta / delta), c->x);
    c->state->delta = delta;
}

/* A stretch about the mean of x above its floor leaves the mean of max(x, floor) as it is, so the
 * data resist it least. Until x has `settled`, the reference follows it down to the floor too. */
static void update_reference(chain *c, const hb_local *local, bool settled, double gain)
{
    for (size_t j = 0; j < local->graph->unknowns; j++)
        if (!settled || c->x[j] > local->floors[j])
            c->reference[j] += gain * (MAX(c->x[j], local->floors[j]) - c->reference[j]);
}

static void update_field(chain *c, workspace *b, bool fresh, bool cooling)
{
    hb_sweeper *sweeper = &b->sweeper;
    const hb_graph *g = sweeper->local->graph;
    const hb_problem *problem = sweeper->local->problem;
    state *s = c->state;
    if (!problem->prior->law->mode)
        hb_sweep_jumps(sweeper, s->delta, c->nu, &s->rng);
    hb_graph_differences(g, sqrt(s->delta), c->x, b->edges);
    hb_differences_weights(problem->prior, b->edges, c->nu, &s->rng, b->edges + g->edges,
                           sweeper->weights);
    cblas_dscal(g->edges, s->delta, sweeper->weights, 1);
    if (cooling)
        hb_sweep_uphill(sweeper, NULL);
    for (int k = 0; k < (cooling ? 1 : SWEEPS); k++)
        hb_sweep(sweeper, k > 0 || !(fresh || cooling), c->reference, &s->rng);
    if (!g->counts)
        s->sigma = hb_update_precision(
            &problem->sigma, s->sigma, sweeper->local->G->rows,
            -2 * hb_sweeper_log_likelihood(sweeper, sweeper->t) / sweeper->sigma, &s->rng);
    if (hb_precision_prior_known(&problem->delta))
        return;
    hb_graph_differences(g, 1, c->x, b->edges);
    const hb_differences d = hb_differences_reduce(problem->prior, b->edges, c->nu);
    s->delta = hb_update_given_differences(&problem->delta, s->delta, &d, true, &s->rng);
}

/* log p(z | x, sigma, delta), up to a constant. */
static double parameters_density(const run *r, const chain *c, const hb_local *local,
                                 const double *z)
{
    const size_t count = r->models->count;
    double point[HB_MAX_HYPERPARAMETERS];
    memcpy(point, z, count * sizeof *z);
    point[count + HB_SIGMA] = log(c->state->sigma);
    point[count + HB_DELTA] = log(c->state->delta);
    g_auto(hb_sweeper) s = hb_sweeper_new(r->graph);
    s.sigma = c->state->sigma;
    hb_sweeper_start(&s, local, c->x);
    return hb_sweeper_log_likelihood(&s, s.t) - local->problem->noise->log_determinant / 2 +
           hb_models_log_prior(r->models, local->problem, point);
}

/* Random-walk Metropolis, whose steps are tuned during the burn-in. */
static hb_status update_parameters(const run *r, chain *c, size_t iteration, hb_error *err)
{
    state *s = c->state;
    const bool tuning = iteration < r->sampling->burn_in;
    double density = parameters_density(r, c, c->own, s->z);
    for (size_t d = 0; d < r->models->count; d++) {
        double z[HB_MAX_LEARNED];
        memcpy(z, s->z, sizeof z);
        z[d] += s->steps[d] * hb_rng_normal(&s->rng);
        g_autoptr(hb_local) local = NULL;
        const hb_status status = pose(r, z, &local, err);
        if (status == HB_FAILED)
            return status;
        s->proposed += !tuning;
        if (status != HB_OK && !tuning) {
            s->invalid++;
            s->obstacle = *err;
        }
        const double value = status == HB_OK ? parameters_density(r, c, local, z) : NAN,
                     chance = isnan(value - density) ? 0 : exp(fmin(value - density, 0));
        s->steps[d] *= tuning ? exp(2 * (chance - 0.44) / sqrt(iteration + 3)) : 1;
        if (hb_rng_uniform(&s->rng) < chance) {
            hb_local_free(c->own);
            c->own = g_steal_pointer(&local);
            s->z[d] = z[d];
            density = value;
        }
    }
    return c->own->columns ? HB_OK : hb_local_find_columns(c->own, (hb_stage){0}, err);
}

static hb_status iterate(void *context, size_t index, int thread, size_t iteration, double *theta,
                         double *targets, hb_error *err)
{
    const run *r = context;
    chain *c = &r->chains[index];
    workspace *b = &r->workspaces[thread];
    state *s = c->state;
    if (!b->edges) {
        const size_t rows = r->graph->model->data.count;
        *b = (workspace){hb_sweeper_new(r->graph), g_new(double, 3 * r->graph->edges),
                         g_new0(double, r->graph->unknowns), hb_rows_new(rows), hb_rows_new(rows)};
    }
    if (c->own && iteration > 0)
        HB_TRY(update_parameters(r, c, iteration, err));
    const hb_local *local = local_of(r, c);
    const size_t burn_in = r->sampling->burn_in;
    /* In low noise a sweep moves little, so the burn-in anneals it, while edges can still form. */
    const double most = 4 * iteration < 3 * burn_in
                            ? s->first_sigma * exp(3 + 24.0 * iteration / burn_in)
                            : INFINITY;
    b->sweeper.sigma = fmin(s->sigma, most);
    hb_sweeper_start(&b->sweeper, local, c->x);
    const bool cooling = iteration < MIN(COOLING, burn_in / 2), settled = iteration >= burn_in / 4;
    for (int round = 0; round < ROUNDS; round++) {
        update_field(c, b, round == 0, cooling);
        b->sweeper.sigma = fmin(s->sigma, most);
        if (iteration < burn_in)
            update_reference(c, local, settled, 1 / (2 + ROUNDS * iteration / 2.0));
        if (!cooling && !hb_precision_prior_known(&local->problem->delta))
            update_by_stretch(c, b, settled, settled && round > 0);
    }
    theta[HB_SIGMA] = log(s->sigma);
    theta[HB_DELTA] = log(s->delta);
    for (size_t d = 0; d < r->models->count; d++)
        theta[HB_PRECISIONS + d] = hb_learned_value(&r->models->learned[d], s->z[d]);
    if (targets)
        hb_local_targets(local, c->x, s->sigma, &s->rng, targets);
    return hb_check_precisions(s->sigma, s->delta, iteration, err);
}

static hb_status sample(const hb_models *models, const hb_sampling *sampling,
                        hb_posterior *posterior, hb_error *err)
{
    g_autofree chain *chains = g_new0(chain, sampling->chains);
    g_autofree workspace *workspaces = g_new0(workspace, models->threads);
    run r = {models, sampling, models->graph, chains, workspaces};
    const hb_status status =
        hb_run_chains(&(hb_transition){&r, begin, iterate}, models, sampling, posterior, err);
    for (chain *c = chains; c < chains + sampling->chains; c++) {
        if (c->state && c->state->invalid > c->state->proposed / 10)
            posterior->obstacle = c->state->obstacle;
        hb_local_free(c->own);
    }
    for (workspace *b = workspaces; b < workspaces + models->threads; b++) {
        hb_sweeper_clear(&b->sweeper);
        g_free(b->edges);
        g_free(b->nodes);
        g_aligned_free(b->direction);
        g_aligned_free(b->moved);
    }
    return status;
}

const hb_sampler hb_sampler_single_site =
                     {"single_site", .most_learned = HB_MAX_LEARNED, .learn = sample,
                      .sweeps = ROUNDS * SWEEPS,
                      .advice = "raise sampler.draws, and sampler.burn_in if the traces drift"},
                 hb_sampler_mode = {"approximate", .most_learned = HB_MAX_LEARNED, .learn = sample,
                                    .sweeps = ROUNDS * SWEEPS,
                                    .advice = "leave sampler.method out"};
