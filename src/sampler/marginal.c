/* Metropolis-Hastings on the learned parameters and t = log lambda, with u and sigma integrated
 * out. Climbs from a spread of starts find the modes. The burn-in then goes in rounds, after each
 * of which one proposal is fitted to the recent past of all chains. Most steps are independent
 * draws from it, which cross between modes and, as importance samples, give the evidence. */
#include <gsl/gsl_multimin.h>
#include <gsl/gsl_qrng.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#include "sampler/exact.h"
#include "sampler/proposal.h"

enum { MOST = HB_MOST_COORDINATES, ROUNDS = 10, MOST_THINNING = 8 };

typedef struct {
    double x[MOST]; /* The parameters' coordinates, then t. */
    double log_density, log_sigma;
} state;

/* Of the proposals in one round. */
typedef struct {
    double all, invalid, independent, accepted; /* The last is of the independent ones. */
    double weights, squares; /* Sums over their importance weights, in units of e^peak. */
} tally;

typedef struct {
    const hb_models *models;
    const hb_proposal *proposal; /* Its size leaves out t if sigma and delta are known. */
    hb_rng rng;
    state now;
    double scales[MOST], peak; /* Around the mode that it climbed to, and the best log density. */
    tally tally;
    hb_error obstacle; /* Why the last proposal that was not valid was not. */
} chain;

/* Fills in the density of s->x, and a draw of sigma there. A t of NaN becomes a typical one. */
static hb_status solve(chain *c, state *s, hb_error *err)
{
    const hb_models *models = c->models;
    g_autoptr(hb_solver) built = NULL;
    if (!models->fixed)
        HB_TRY(hb_models_solver(models, s->x, HB_ONE_LAMBDA, 1, &built, err));
    const hb_solver *solver = built ? built : models->fixed;
    double lower, upper, f, g, *t = &s->x[models->count];
    HB_TRY(hb_exact_range(solver, &lower, &upper, err));
    if (isnan(*t))
        *t = CLAMP(log(solver->traits.typical) - 2, (3 * lower + upper) / 4,
                   (lower + 3 * upper) / 4);
    if (*t < lower || *t > upper)
        return HB_OK;
    HB_TRY(hb_solver_marginal(solver, built ? 0 : omp_get_thread_num(), exp(*t), &f, &g, err));

    g_auto(hb_surrogate) surrogate = hb_surrogate_new(solver->freedom, solver->f_limit);
    hb_surrogate_add(&surrogate, *t, f, g);
    g_auto(hb_joint) joint = hb_joint_tabulate(solver->problem, &surrogate, *t, *t, HB_JOINT_BEST);
    double x[HB_PRECISIONS];
    hb_joint_draw(&joint, 0.5, hb_rng_uniform(&c->rng), x);
    s->log_sigma = x[HB_SIGMA];
    s->log_density = hb_exact_log_mass(solver, &joint);
    for (size_t d = 0; d < models->count; d++)
        s->log_density += hb_learned_log_density(&models->learned[d], s->x[d]);
    return HB_OK;
}

static state evaluate(chain *c, const double *x)
{
    state s = c->now;
    memcpy(s.x, x, c->proposal->size * sizeof *x);
    s.log_density = -INFINITY;
    hb_error err;
    if (solve(c, &s, &err) != HB_OK) {
        c->tally.invalid++;
        c->obstacle = err;
    }
    return s;
}

static double depth(const gsl_vector *x, void *context)
{
    chain *c = context;
    const state s = evaluate(c, x->data);
    if (s.log_density > c->now.log_density)
        c->now = s;
    return fmin(-s.log_density, 1e100);
}

static double prior_width(const chain *c, size_t d)
{
    return d < c->models->count ? fmin(hb_learned_extent(&c->models->learned[d]).width, 2) : 1;
}

/* Nelder and Mead's simplex. */
static void climb(chain *c)
{
    const size_t size = c->proposal->size;
    state start = c->now;
    gsl_vector_view from = gsl_vector_view_array(start.x, size),
                    steps = gsl_vector_view_array(c->scales, size);
    gsl_multimin_fminimizer *simplex =
        gsl_multimin_fminimizer_alloc(gsl_multimin_fminimizer_nmsimplex2, size);
    gsl_multimin_function function = {depth, size, c};
    gsl_multimin_fminimizer_set(simplex, &function, &from.vector, &steps.vector);
    for (size_t i = 0; i < 60 * size && simplex->size > 0.01; i++)
        gsl_multimin_fminimizer_iterate(simplex);
    gsl_multimin_fminimizer_free(simplex);
}

/* Starts at the point `u` of the unit cube, laid over the prior and drawn nearer its centre until
 * valid. Each scale at the mode is a step along which the density falls by no more than 2. */
static void find_mode(chain *c, const double *u)
{
    const size_t size = c->proposal->size, count = c->models->count;
    double x[MOST];
    c->now.log_density = -INFINITY;
    for (int spread = 3; spread >= 0 && c->now.log_density == -INFINITY; spread--) {
        for (size_t d = 0; d < count; d++)
            x[d] = hb_learned_extent(&c->models->learned[d]).centre +
                   spread * (u[d] - 0.5) * prior_width(c, d);
        x[count] = c->now.x[count] = NAN;
        c->now = evaluate(c, x);
    }
    if (size == 0 || c->now.log_density == -INFINITY)
        return;
    for (size_t d = 0; d < size; d++)
        c->scales[d] = prior_width(c, d);
    climb(c);
    for (size_t d = 0; d < size; d++) {
        double step = 2 * c->scales[d];
        memcpy(x, c->now.x, sizeof x);
        do
            x[d] = c->now.x[d] + (step /= -2);
        while (fabs(step) > 1e-8 && evaluate(c, x).log_density < c->now.log_density - 2);
        c->scales[d] = fabs(step);
    }
}

static int higher_first(const void *a, const void *b)
{
    const double first = ((const chain *)a)->now.log_density,
                 second = ((const chain *)b)->now.log_density;
    return (first < second) - (first > second);
}

typedef struct {
    const hb_models *models;
    const hb_sampling *sampling;
    hb_proposal proposal;
    chain *chains;
    size_t thinning, done;
} ensemble;

/* Anchors the proposal at the modes that may hold mass, and deals the chains out among them. */
static hb_status start_chains(ensemble *e, hb_error *err)
{
    const size_t count = hb_models_are_costly(e->models) ? HB_MOST_ANCHORS / 2 : HB_MOST_ANCHORS;
    g_autofree chain *climbers = g_new(chain, count);
    double starts[HB_MOST_ANCHORS][MOST];
    gsl_qrng *sobol = gsl_qrng_alloc(gsl_qrng_sobol, MOST);
    for (size_t k = 0; k < count; k++)
        gsl_qrng_get(sobol, starts[k]);
    gsl_qrng_free(sobol);
#pragma omp parallel for schedule(dynamic) num_threads(e->models->threads)
    for (size_t k = 0; k < count; k++) {
        climbers[k] = (chain){
            e->models, &e->proposal,
            .rng = hb_rng_stream(e->sampling->seed, HB_STREAM_CHAIN, e->sampling->chains + k)};
        find_mode(&climbers[k], starts[k]);
    }
    qsort(climbers, count, sizeof *climbers, higher_first);
    const double peak = climbers[0].now.log_density;
    if (peak == -INFINITY)
        return climbers[0].tally.invalid > 0
                   ? (*err = climbers[0].obstacle).status
                   : hb_fail(err, HB_NOWHERE, "no chain found a start that the hyperpriors allow");
    for (size_t k = 0; k < count && climbers[k].now.log_density > peak - 12; k++)
        hb_proposal_anchor(&e->proposal, climbers[k].now.x, climbers[k].scales);
    for (size_t k = 0; k < e->sampling->chains; k++) {
        e->chains[k] = climbers[k * e->proposal.anchors / e->sampling->chains];
        e->chains[k].rng = hb_rng_stream(e->sampling->seed, HB_STREAM_CHAIN, k);
        e->chains[k].peak = peak;
    }
    return HB_OK;
}

static void step(chain *c, bool independent, double power)
{
    double x[MOST];
    memcpy(x, c->now.x, sizeof x);
    (independent ? hb_proposal_draw : hb_proposal_walk)(c->proposal, &c->rng, x);
    const state next = evaluate(c, x);
    const double to = independent ? hb_proposal_log_density(c->proposal, x) : 0,
                 from = independent ? hb_proposal_log_density(c->proposal, c->now.x) : 0;
    const bool accepted = log(hb_rng_uniform(&c->rng)) <
                          power * (next.log_density - c->now.log_density) - (to - from);
    if (accepted)
        c->now = next;
    c->tally.all++;
    if (independent) {
        const double weight = exp(next.log_density - to - c->peak);
        c->tally.independent++;
        c->tally.accepted += accepted;
        c->tally.weights += weight;
        c->tally.squares += weight * weight;
    }
}

/* Takes every chain `length` states on, and gives those one chain after another. One step in
 * `cycle` is a random walk, and the density is raised to `power`. */
static tally advance(ensemble *e, size_t length, size_t cycle, double power, state *states)
{
#pragma omp parallel for schedule(dynamic) num_threads(e->models->threads)
    for (size_t k = 0; k < e->sampling->chains; k++) {
        chain *c = &e->chains[k];
        c->tally = (tally){0};
        for (size_t i = 0; i < length; i++) {
            for (size_t j = i * e->thinning; j < (i + 1) * e->thinning; j++)
                step(c, j % cycle != 0, power);
            states[k * length + i] = c->now;
            hb_sampling_advance(e->sampling, &e->done, 1);
        }
    }
    tally sum = {0};
    for (const chain *c = e->chains; c < e->chains + e->sampling->chains; c++) {
        const tally t = c->tally;
        sum = (tally){
            sum.all + t.all,           sum.invalid + t.invalid, sum.independent + t.independent,
            sum.accepted + t.accepted, sum.weights + t.weights, sum.squares + t.squares};
    }
    return sum;
}

/* All rounds but the last see a flattened density, so that the proposal covers the tails, where a
 * chain would otherwise stick. Where steps are cheap, a state is kept only as often as an
 * independent one is accepted. */
static void burn_in(ensemble *e)
{
    const size_t chains = e->sampling->chains, total = e->sampling->burn_in,
                 size = e->proposal.size;
    const double affordable = CLAMP(0.005 / e->models->seconds, 1, MOST_THINNING);
    g_autofree state *states = g_new(state, chains * (total / ROUNDS + 1));
    g_autofree double *past = g_new(double, (chains * total * size + 1));
    for (size_t round = 0, count = 0; round < ROUNDS; round++) {
        const size_t length = (round + 1) * total / ROUNDS - round * total / ROUNDS;
        const tally sum = advance(e, length, 2, round + 1 < ROUNDS ? 0.65 : 1, states);
        for (size_t i = 0; i < chains * length; i++)
            memcpy(past + count++ * size, states[i].x, size * sizeof *past);
        hb_proposal_fit(&e->proposal, count - count / 3, past + count / 3 * size);
        if (round >= 2)
            e->thinning =
                (size_t)fmin(0.5 + (sum.independent + 1) / (sum.accepted + 1), affordable);
    }
}

/* The field is summarised over evenly spaced draws. */
static void find_quadrature(const hb_models *models, size_t total, hb_posterior *posterior)
{
    const size_t count = MIN(total, hb_models_are_costly(models) ? 32 : 128);
    for (size_t j = 0; j < count; j++) {
        const size_t i = (size_t)((j + 0.5) * total / count);
        hb_quadrature_node node = {
            1.0 / count, posterior->draws[HB_SIGMA][i], posterior->draws[HB_DELTA][i], {0}};
        for (size_t d = 0; d < models->count; d++)
            node.values[d] = posterior->draws[HB_PRECISIONS + d][i];
        g_array_append_val(posterior->nodes, node);
    }
}

static void keep_draws(ensemble *e, hb_posterior *posterior)
{
    const size_t total = e->sampling->chains * e->sampling->draws, count = e->models->count;
    g_autofree state *states = g_new(state, total);
    const tally sum = advance(e, e->sampling->draws, 4, 1, states);
    for (size_t i = 0; i < total; i++) {
        posterior->draws[HB_SIGMA][i] = states[i].log_sigma;
        posterior->draws[HB_DELTA][i] = states[i].log_sigma + states[i].x[count];
        for (size_t d = 0; d < count; d++)
            posterior->draws[HB_PRECISIONS + d][i] =
                hb_learned_value(&e->models->learned[d], states[i].x[d]);
    }
    /* With this many effective importance samples, its standard error is under 0.1. */
    if (sum.weights * sum.weights > 100 * sum.squares)
        posterior->log_evidence = e->chains[0].peak + log(sum.weights / sum.independent);
    if (sum.invalid > sum.all / 10)
        posterior->obstacle = e->chains[0].obstacle;
}

static hb_status learn(const hb_models *models, const hb_sampling *sampling,
                       hb_posterior *posterior, hb_error *err)
{
    const bool t_known = hb_precision_prior_known(&models->problem->sigma) &&
                         hb_precision_prior_known(&models->problem->delta);
    g_autofree chain *chains = g_new(chain, sampling->chains);
    ensemble e = {models, sampling, {.size = models->count + !t_known}, chains, .thinning = 1};
    hb_progress_report(sampling->progress, "climbing", 0);
    HB_TRY(start_chains(&e, err));
    burn_in(&e);
    keep_draws(&e, posterior);
    if (models->fixed)
        hb_points_from_draws(sampling, posterior);
    else
        find_quadrature(models, sampling->chains * sampling->draws, posterior);
    return HB_OK;
}

const hb_sampler hb_sampler_marginal = {
    .name = "marginal", .most_learned = HB_MAX_LEARNED, .learn = learn};
