/* Metropolis-Hastings on the learned parameters and t = log lambda, with u and sigma integrated
 * out. A search, and climbs from a spread of starts, find the modes. The burn-in then goes in
 * rounds, after each of which one proposal is fitted to the recent past of all chains. Most steps
 * are independent draws from it, which cross between modes and, as importance samples, give the
 * evidence. */
#include <gsl/gsl_qrng.h>
#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "sampler/proposal.h"
#include "sampler/sampler.h"
#include "sampler/target.h"

enum { MOST = HB_MOST_COORDINATES, STARTS = 8, ROUNDS = 10, MOST_THINNING = 8 };

typedef struct {
    double x[MOST]; /* The parameters' coordinates, then t. */
    double log_density, log_sigma;
    double log_proposal; /* Of drawing x; NaN until it is needed. */
} state;

/* Of the proposals in one round. */
typedef struct {
    double all, invalid, independent, accepted; /* The last is of the independent ones. */
    double weights, squares; /* Sums over their importance weights, in units of e^peak. */
} tally;

typedef struct {
    hb_rng rng;
    state now;
    tally tally;
    hb_error obstacle; /* Why the last proposal that was not valid was not. */
} chain;

typedef struct {
    const hb_models *models;
    const hb_sampling *sampling;
    hb_target target;
    hb_search search;
    hb_proposal proposal;
    double peak; /* The log density at the highest mode. */
    chain *chains;
    size_t thinning, done;
} ensemble;

/* Draws sigma at s->x, and fills in the density. */
static hb_status evaluate(const ensemble *e, chain *c, state *s, hb_error *err)
{
    s->log_density = -INFINITY;
    s->log_proposal = NAN;
    const hb_status status =
        hb_target_solve(e->models, s->x, &c->rng, &s->log_density, &s->log_sigma, err);
    if (status != HB_BAD_INPUT)
        return status;
    c->tally.invalid++;
    c->obstacle = *err;
    return HB_OK;
}

typedef struct {
    const hb_target *target;
    double u[STARTS][MOST];
    hb_mode modes[STARTS];
    hb_error obstacles[STARTS];
} starts;

/* Starts at a point of the unit cube, laid over the prior and drawn nearer its centre until valid.
 */
static hb_status find_mode(void *context, size_t k, G_GNUC_UNUSED int thread, hb_error *err)
{
    starts *s = context;
    const hb_target *target = s->target;
    hb_mode *mode = &s->modes[k];
    mode->log_density = -INFINITY;
    for (int spread = 3; spread >= 0 && mode->log_density == -INFINITY; spread--) {
        for (size_t d = 0; d < target->count; d++) {
            const hb_extent prior = hb_learned_extent(&target->learned[d]);
            mode->scales[d] = fmin(prior.width, 2);
            mode->x[d] = prior.centre + spread * (s->u[k][d] - 0.5) * mode->scales[d];
        }
        mode->x[target->count] = NAN;
        mode->scales[target->count] = 1;
        if (hb_mode_evaluate(target, mode, &s->obstacles[k]) != HB_OK)
            return (*err = s->obstacles[k]).status;
    }
    return hb_mode_climb(target, mode, err);
}

/* Anchors the proposal at the modes that may hold mass, and deals the chains out among them. */
static hb_status start_chains(ensemble *e, hb_error *err)
{
    const size_t count = hb_models_are_costly(e->models) ? STARTS / 2 : STARTS;
    starts s = {.target = &e->target};
    gsl_qrng *sobol = gsl_qrng_alloc(gsl_qrng_sobol, MOST);
    for (size_t k = 0; k < count; k++)
        gsl_qrng_get(sobol, s.u[k]);
    gsl_qrng_free(sobol);
    HB_TRY(hb_in_parallel(count, e->models->threads, find_mode, &s, err));
    GArray *found = g_array_append_vals(e->search.modes, s.modes, count);
    g_array_sort(found, hb_mode_higher_first);
    const hb_mode *modes = (const hb_mode *)found->data;
    e->peak = modes[0].log_density;
    if (e->peak == -INFINITY)
        return s.obstacles[0].status != HB_OK
                   ? (*err = s.obstacles[0]).status
                   : hb_fail(err, HB_NOWHERE, "no chain found a start that the hyperpriors allow");
    for (size_t k = 0; k < MIN(found->len, HB_MOST_ANCHORS) && modes[k].log_density > e->peak - 12;
         k++)
        hb_proposal_anchor(&e->proposal, modes[k].x, modes[k].scales);
    for (size_t k = 0; k < e->sampling->chains; k++) {
        chain *c = &e->chains[k];
        *c = (chain){.rng = hb_rng_stream(e->sampling->seed, HB_STREAM_CHAIN, k)};
        memcpy(c->now.x, modes[k * e->proposal.anchors / e->sampling->chains].x, sizeof c->now.x);
        HB_TRY(evaluate(e, c, &c->now, err));
    }
    return HB_OK;
}

/* `bias` is log q(next | now) - log q(now | next). */
static bool accept(chain *c, const state *next, double power, double bias)
{
    const bool accepted =
        log(hb_rng_uniform(&c->rng)) < power * (next->log_density - c->now.log_density) - bias;
    if (accepted)
        c->now = *next;
    c->tally.all++;
    return accepted;
}

static hb_status step(const ensemble *e, chain *c, bool independent, double power, hb_error *err)
{
    state next = c->now;
    (independent ? hb_proposal_draw : hb_proposal_walk)(&e->proposal, &c->rng, next.x);
    HB_TRY(evaluate(e, c, &next, err));
    if (!independent) {
        accept(c, &next, power, 0);
        return HB_OK;
    }
    if (isnan(c->now.log_proposal))
        c->now.log_proposal = hb_proposal_log_density(&e->proposal, c->now.x);
    next.log_proposal = hb_proposal_log_density(&e->proposal, next.x);
    const double weight = exp(next.log_density - next.log_proposal - e->peak);
    c->tally.independent++;
    c->tally.accepted += accept(c, &next, power, next.log_proposal - c->now.log_proposal);
    c->tally.weights += weight;
    c->tally.squares += weight * weight;
    return HB_OK;
}

/* Redraws each scanned coordinate from its cells, as there may be more modes than components. */
static hb_status jump(const ensemble *e, chain *c, double power, hb_error *err)
{
    for (size_t d = 0; d < e->models->count; d++) {
        const GArray *cells = e->search.cells[d];
        if (!cells)
            continue;
        state next = c->now;
        next.x[d] = hb_cells_draw(cells, &c->rng);
        HB_TRY(evaluate(e, c, &next, err));
        accept(c, &next, power,
               log(hb_cells_density(cells, next.x[d]) / hb_cells_density(cells, c->now.x[d])));
    }
    return HB_OK;
}

/* Takes every chain `length` states on, and gives those one chain after another. One step in
 * `cycle` is a random walk, and the density is raised to `power`. */
typedef struct {
    ensemble *e;
    size_t length, cycle;
    double power;
    state *states;
} round_plan;

static hb_status advance_chain(void *context, size_t k, G_GNUC_UNUSED int thread, hb_error *err)
{
    const round_plan *r = context;
    ensemble *e = r->e;
    chain *c = &e->chains[k];
    c->tally = (tally){0};
    c->now.log_proposal = NAN;
    for (size_t i = 0; i < r->length; i++) {
        HB_TRY(jump(e, c, r->power, err));
        for (size_t j = i * e->thinning; j < (i + 1) * e->thinning; j++)
            HB_TRY(step(e, c, j % r->cycle != 0, r->power, err));
        r->states[k * r->length + i] = c->now;
        hb_sampling_advance(e->sampling, &e->done, 1);
    }
    return HB_OK;
}

static hb_status advance(round_plan plan, tally *sum, hb_error *err)
{
    const ensemble *e = plan.e;
    HB_TRY(hb_in_parallel(e->sampling->chains, e->models->threads, advance_chain, &plan, err));
    *sum = (tally){0};
    for (const chain *c = e->chains; c < e->chains + e->sampling->chains; c++) {
        const tally t = c->tally;
        *sum = (tally){
            sum->all + t.all,           sum->invalid + t.invalid, sum->independent + t.independent,
            sum->accepted + t.accepted, sum->weights + t.weights, sum->squares + t.squares};
    }
    return HB_OK;
}

/* All rounds but the last see a flattened density, so that the proposal covers the tails, where a
 * chain would otherwise stick. Where steps are cheap, a state is kept only as often as an
 * independent one is accepted. */
static hb_status burn_in(ensemble *e, hb_error *err)
{
    const size_t chains = e->sampling->chains, total = e->sampling->burn_in,
                 size = e->proposal.size;
    const double affordable = CLAMP(0.005 / e->models->seconds, 1, MOST_THINNING);
    g_autofree state *states = g_new(state, chains * (total / ROUNDS + 1));
    g_autofree double *past = g_new(double, (chains * total * size + 1));
    for (size_t round = 0, count = 0; round < ROUNDS; round++) {
        const size_t length = (round + 1) * total / ROUNDS - round * total / ROUNDS;
        tally sum;
        HB_TRY(
            advance((round_plan){e, length, 2, round + 1 < ROUNDS ? 0.65 : 1, states}, &sum, err));
        for (size_t i = 0; i < chains * length; i++)
            memcpy(past + count++ * size, states[i].x, size * sizeof *past);
        hb_proposal_fit(&e->proposal, count - count / 3, past + count / 3 * size);
        if (round >= 2)
            e->thinning =
                (size_t)fmin(0.5 + (sum.independent + 1) / (sum.accepted + 1), affordable);
    }
    return HB_OK;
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

static hb_status keep_draws(ensemble *e, hb_posterior *posterior, hb_error *err)
{
    const size_t total = e->sampling->chains * e->sampling->draws, count = e->models->count;
    g_autofree state *states = g_new(state, total);
    tally sum;
    HB_TRY(advance((round_plan){e, e->sampling->draws, 4, 1, states}, &sum, err));
    for (size_t i = 0; i < total; i++) {
        posterior->draws[HB_SIGMA][i] = states[i].log_sigma;
        posterior->draws[HB_DELTA][i] = states[i].log_sigma + states[i].x[count];
        for (size_t d = 0; d < count; d++)
            posterior->draws[HB_PRECISIONS + d][i] =
                hb_learned_value(&e->models->learned[d], states[i].x[d]);
    }
    /* With this many effective importance samples, its standard error is under 0.1. */
    if (sum.weights * sum.weights > 100 * sum.squares)
        posterior->log_evidence = e->peak + log(sum.weights / sum.independent);
    for (size_t k = 0; k < e->sampling->chains && sum.invalid > sum.all / 10; k++)
        if (e->chains[k].tally.invalid > 0)
            posterior->obstacle = e->chains[k].obstacle;
    return HB_OK;
}

static hb_status learn(const hb_models *models, const hb_sampling *sampling,
                       hb_posterior *posterior, hb_error *err)
{
    const hb_target target = hb_target_of(models);
    g_auto(hb_search) search = {0};
    HB_TRY(hb_search_modes(&target, sampling->progress, &search, err));
    posterior->unsearched = search.unsearched;
    g_autofree chain *chains = g_new(chain, sampling->chains);
    ensemble e = {models,           sampling,     target, search, {.size = target.size},
                  .chains = chains, .thinning = 1};
    hb_progress_report(sampling->progress, "climbing", 0);
    HB_TRY(start_chains(&e, err));
    HB_TRY(burn_in(&e, err));
    HB_TRY(keep_draws(&e, posterior, err));
    if (models->fixed)
        hb_points_from_draws(sampling, posterior);
    else
        find_quadrature(models, sampling->chains * sampling->draws, posterior);
    return HB_OK;
}

const hb_sampler hb_sampler_marginal = {
    .name = "marginal", .most_learned = HB_MAX_LEARNED, .learn = learn};
