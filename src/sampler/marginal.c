/* Metropolis-Hastings on the learned parameters and t = log lambda, with u integrated out and
 * sigma drawn afresh in each proposal from nearly its conditional law. A search, and climbs from a
 * spread of starts, find the modes. The burn-in then goes in rounds, after each of which one
 * proposal is fitted to the recent past of all chains. Most steps are independent draws from it,
 * which cross between modes and, as importance samples, give the evidence. */
#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "sampler/chains.h"
#include "sampler/proposal.h"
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

/* A copy of it, and its trail, are all that a checkpoint needs. */
typedef struct {
    hb_rng rng;
    state now;
    size_t done, round;
    tally tallies[ROUNDS + 1]; /* The last round gives the draws. */
    hb_error obstacle;         /* Why the last proposal that was not valid was not. */
} chain;

typedef struct {
    const hb_models *models;
    const hb_sampling *sampling;
    hb_search search;
    hb_proposal proposal;
    double peak; /* The log density at the highest mode. */
    chain *chains;
    double *trails;                     /* Each chain's states so far: x, then log sigma. */
    size_t round, thinning, done, goal; /* The last is a number of draws. */
    bool fits; /* Whether the last round accepted a third of the independent proposals. */
} ensemble;

static double *trail(const ensemble *e, size_t k, size_t i)
{
    return e->trails +
           (k * (e->sampling->burn_in + e->sampling->draws) + i) * (e->models->count + 2);
}

static hb_memo memo_of(chain *c, const double *number)
{
    return (hb_memo){"marginal chain", 1, number, c, sizeof *c};
}

/* Draws sigma at s->x, and fills in the density. */
static hb_status evaluate(const ensemble *e, chain *c, state *s, hb_error *err)
{
    s->log_density = -INFINITY;
    s->log_proposal = NAN;
    const hb_status status =
        hb_target_solve(e->models, s->x, &c->rng, &s->log_density, &s->log_sigma, err);
    if (status != HB_BAD_INPUT)
        return status;
    c->tallies[c->round].invalid++;
    c->obstacle = *err;
    return HB_OK;
}

/* Anchors the proposal at the modes that may hold mass, and deals the chains out among them. */
static hb_status start_chains(ensemble *e, hb_error *err)
{
    const GArray *found = e->search.modes;
    const hb_mode *modes = (const hb_mode *)found->data;
    e->peak = modes[0].log_density;
    size_t count = 1;
    while (count < MIN(found->len, HB_MOST_ANCHORS) && modes[count].log_density > e->peak - 12)
        count++;
    for (const hb_mode *mode = modes; mode < modes + count; mode++) {
        hb_student_component anchor = {1.0 / count};
        for (size_t d = 0; d < e->proposal.size; d++) {
            anchor.centre[d] = mode->x[d];
            anchor.root[d][d] = mode->scales[d] * mode->scales[d];
        }
        hb_proposal_add(&e->proposal, &anchor);
    }
    for (size_t k = 0; k < e->sampling->chains; k++) {
        chain *c = &e->chains[k];
        *c = (chain){.rng = hb_rng_stream(e->sampling->seed, HB_STREAM_CHAIN, k)};
        memcpy(c->now.x, modes[k * count / e->sampling->chains].x, sizeof c->now.x);
        if (!hb_progress_recall(e->sampling->progress, memo_of(c, &(double){k})))
            HB_TRY(evaluate(e, c, &c->now, err));
        e->done += c->done;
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
    c->tallies[c->round].all++;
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
    c->tallies[c->round].independent++;
    c->tallies[c->round].accepted +=
        accept(c, &next, power, next.log_proposal - c->now.log_proposal);
    c->tallies[c->round].weights += weight;
    c->tallies[c->round].squares += weight * weight;
    return HB_OK;
}

/* The mixture of uniform laws over a search's cells, by their shares. */
static double draw_from_cells(const GArray *cells, hb_rng *rng)
{
    const hb_cell *cell = (const hb_cell *)cells->data, *last = cell + cells->len - 1;
    for (double left = hb_rng_uniform(rng); left > cell->share && cell < last; cell++)
        left -= cell->share;
    return cell->z + cell->width * (2 * hb_rng_uniform(rng) - 1);
}

static double cells_density(const GArray *cells, double z)
{
    const hb_cell *cell = (const hb_cell *)cells->data;
    double density = 0;
    for (size_t i = 0; i < cells->len; i++)
        density += fabs(z - cell[i].z) <= cell[i].width ? cell[i].share / (2 * cell[i].width) : 0;
    return density;
}

/* Redraws each scanned coordinate from its cells, as there may be more modes than components. */
static hb_status jump(const ensemble *e, chain *c, double power, hb_error *err)
{
    for (size_t d = 0; d < e->models->count; d++) {
        const GArray *cells = e->search.cells[d];
        if (!cells)
            continue;
        state next = c->now;
        next.x[d] = draw_from_cells(cells, &c->rng);
        HB_TRY(evaluate(e, c, &next, err));
        accept(c, &next, power,
               log(cells_density(cells, next.x[d]) / cells_density(cells, c->now.x[d])));
    }
    return HB_OK;
}

/* How many states each chain has at the start of a round. */
static size_t round_start(const ensemble *e, size_t round)
{
    return round > ROUNDS ? e->sampling->burn_in + e->goal : round * e->sampling->burn_in / ROUNDS;
}

/* One step in `cycle` is a random walk. All but the burn-in's last round see a flattened density,
 * so that the proposal covers the tails, where a chain would otherwise stick. */
static hb_status advance_chain(void *context, size_t k, G_GNUC_UNUSED int thread, hb_error *err)
{
    ensemble *e = context;
    const hb_sampling *sampling = e->sampling;
    const size_t count = e->models->count, end = round_start(e, e->round + 1),
                 cycle = e->round < ROUNDS ? 2
                         : e->fits         ? 8
                                           : 4,
                 between_reports = (size_t)CLAMP(0.01 / e->models->seconds, 1, 64);
    const double power = e->round + 1 < ROUNDS ? 0.65 : 1;
    chain *c = &e->chains[k];
    c->round = e->round;
    c->now.log_proposal = NAN;
    while (c->done < end) {
        const size_t more = MIN(between_reports, end - c->done);
        for (const size_t stop = c->done + more; c->done < stop; c->done++) {
            HB_TRY(jump(e, c, power, err));
            for (size_t j = 0; j < e->thinning; j++)
                HB_TRY(step(e, c, (c->done * e->thinning + j) % cycle != 0, power, err));
            *(double *)mempcpy(trail(e, k, c->done), c->now.x, (count + 1) * sizeof(double)) =
                c->now.log_sigma;
        }
        hb_progress_remember(sampling->progress, memo_of(c, &(double){k}));
        size_t done;
#pragma omp atomic capture
        done = e->done += more;
        HB_TRY(hb_progress_check(sampling->progress, "sampling",
                                 (double)done / sampling->chains / round_start(e, ROUNDS + 1),
                                 err));
    }
    return HB_OK;
}

/* Takes every chain to the end of the round, unless it has been there. */
static hb_status advance(ensemble *e, tally *sum, hb_error *err)
{
    HB_TRY(hb_in_parallel(e->sampling->chains, e->models->threads, advance_chain, e, err));
    *sum = (tally){0};
    for (const chain *c = e->chains; c < e->chains + e->sampling->chains; c++) {
        const tally t = c->tallies[e->round];
        *sum = (tally){
            sum->all + t.all,           sum->invalid + t.invalid, sum->independent + t.independent,
            sum->accepted + t.accepted, sum->weights + t.weights, sum->squares + t.squares};
    }
    return HB_OK;
}

/* Where steps are cheap, a state is kept only as often as an independent one is accepted. A
 * proposal that already fits is spared that, and most of its refitting, until the last round. */
static hb_status burn_in(ensemble *e, hb_error *err)
{
    const size_t chains = e->sampling->chains, size = e->proposal.size;
    const double affordable = CLAMP(0.005 / e->models->seconds, 1, MOST_THINNING);
    g_autofree double *past = g_new(double, (chains * e->sampling->burn_in * size + 1));
    for (size_t count = 0; e->round < ROUNDS; e->round++) {
        tally sum;
        HB_TRY(advance(e, &sum, err));
        for (size_t k = 0; k < chains; k++)
            for (size_t i = round_start(e, e->round); i < round_start(e, e->round + 1); i++)
                memcpy(past + count++ * size, trail(e, k, i), size * sizeof *past);
        const bool last = e->round + 1 == ROUNDS;
        const double wait = (sum.independent + 1) / (sum.accepted + 1);
        e->fits = wait < 3;
        hb_proposal_fit(&e->proposal, count - count / 3, past + count / 3 * size,
                        last || (e->round >= 2 && !e->fits) ? 20 : 4);
        if (e->round >= 2)
            e->thinning = last || !e->fits ? (size_t)fmin(0.5 + wait, affordable) : 1;
    }
    return HB_OK;
}

static void gather(const ensemble *e, hb_posterior *posterior)
{
    const size_t draws = posterior->length = e->goal, count = e->models->count;
    for (size_t i = 0; i < e->sampling->chains * draws; i++) {
        const double *x = trail(e, i / draws, e->sampling->burn_in + i % draws);
        posterior->draws[HB_SIGMA][i] = x[count + 1];
        posterior->draws[HB_DELTA][i] = x[count + 1] + x[count];
        for (size_t d = 0; d < count; d++)
            posterior->draws[HB_PRECISIONS + d][i] = hb_learned_value(&e->models->learned[d], x[d]);
    }
}

static hb_status keep_draws(ensemble *e, hb_posterior *posterior, hb_error *err)
{
    tally sum;
    do {
        HB_TRY(advance(e, &sum, err));
        gather(e, posterior);
        e->goal = hb_next_goal(e->models, e->sampling, posterior);
    } while (e->goal > posterior->length);
    /* With this many effective importance samples, its standard error is under 0.1. */
    if (sum.weights * sum.weights > 100 * sum.squares)
        posterior->log_evidence = e->peak + log(sum.weights / sum.independent);
    for (size_t k = 0; k < e->sampling->chains && sum.invalid > sum.all / 10; k++)
        if (e->chains[k].tallies[ROUNDS].invalid > 0)
            posterior->obstacle = e->chains[k].obstacle;
    return HB_OK;
}

static hb_status learn(const hb_models *models, const hb_sampling *sampling,
                       hb_posterior *posterior, hb_error *err)
{
    const hb_target target = hb_target_of(models, sampling->progress);
    g_auto(hb_search) search = {0};
    HB_TRY(hb_search_modes(&target, &search, err));
    HB_TRY(hb_search_from_starts(&target, hb_models_are_costly(models) ? STARTS / 2 : STARTS,
                                 &search, err));
    posterior->unsearched = search.unsearched;
    g_autofree chain *chains = g_new(chain, sampling->chains);
    ensemble e = {models,
                  sampling,
                  search,
                  {.size = target.size},
                  .chains = chains,
                  .thinning = 1,
                  .goal = hb_first_goal(sampling)};
    e.trails = hb_checkpoint_entry(sampling->checkpoint, "marginal trails",
                                   sampling->chains * (sampling->burn_in + sampling->draws) *
                                       (models->count + 2) * sizeof(double));
    HB_TRY(start_chains(&e, err));
    HB_TRY(burn_in(&e, err));
    HB_TRY(keep_draws(&e, posterior, err));
    hb_quadrature_from_draws(models, sampling, posterior);
    return HB_OK;
}

const hb_sampler hb_sampler_marginal = {
    .name = "marginal",
    .most_learned = HB_MAX_LEARNED,
    .learn = learn,
    .advice = "raise sampler.draws and sampler.burn_in; if the traces stay apart, narrow the "
              "hyperpriors to one mode"};
