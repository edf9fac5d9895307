#include "summary/chains.h"

#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "summary/diagnostics.h"
#include "summary/sketch.h"

/* Traces are kept of log sigma, log delta and WATCHED nodes. A round of iterations gives each chain
 * about ROUND_VALUES values to summarise. */
enum { WATCHED = 16, TRACES = HB_PRECISIONS + WATCHED, ROUND_VALUES = 1 << 12 };

struct hb_chains {
    const hb_walk *walk;
    hb_chain_plan plan;
    size_t nodes, targets, round;
    double *fresh; /* The targets at each iteration of a round, chain by chain. */

    /* The state: all that is saved. */
    hb_checkpoint *own;
    size_t *iterations; /* Done by each chain. */
    hb_walker **walkers;
    double *traces; /* TRACES x chains x draws. */
    double *kept;
    hb_sketch *sketches;
};

double hb_chains_bytes(const hb_problem *problem, const hb_chain_plan *plan, int threads)
{
    const double nodes = problem->prior->size, rows = problem->data.map->rows;
    const double targets = hb_problem_targets(problem) + problem->flat_count;
    const double vectors =
        plan->sampling.chains * (4 * nodes + targets + plan->sampling.draws * (TRACES + 12.0)) +
        fmin(threads, plan->sampling.chains) * (10 * nodes + 4 * rows) +
        2 * nodes * plan->field_draws + rows * (problem->flat_count + 2) + HB_STATISTICS * targets;
    return sizeof(double) * vectors + sizeof(hb_sketch) * targets;
}

static void *new_part(hb_chains *chains, const char *name, size_t count, size_t size)
{
    hb_checkpoint *given = hb_progress_checkpoint(chains->plan.sampling.progress);
    return hb_checkpoint_entry(given ? given : chains->own, name, count * size);
}

hb_chains *hb_chains_new(const hb_walk *walk, const hb_chain_plan *plan)
{
    const hb_problem *problem = walk->problem;
    hb_chains *c = g_new(hb_chains, 1);
    *c = (hb_chains){walk, *plan, problem->prior->size,
                     hb_problem_targets(problem) + problem->flat_count, .own = hb_checkpoint_new()};
    c->round = 1 + ROUND_VALUES / c->targets;
    c->fresh = g_new(double, plan->sampling.chains * c->round * c->targets);
    c->iterations = new_part(c, "iterations", 1, sizeof(size_t));
    c->walkers = g_new(hb_walker *, plan->sampling.chains);
    for (size_t chain = 0; chain < plan->sampling.chains; chain++) {
        g_autofree char *name = g_strdup_printf("chain %zu", chain);
        g_autofree hb_walker *first = hb_walker_new(
            walk, hb_rng_stream(plan->sampling.seed, HB_STREAM_CHAIN, chain), plan->sampling.start);
        c->walkers[chain] = new_part(c, name, 1, hb_walk_state_size(walk));
        if (*c->iterations == 0)
            memcpy(c->walkers[chain], first, hb_walk_state_size(walk));
    }
    c->traces = new_part(c, "traces", TRACES * plan->sampling.chains * plan->sampling.draws,
                         sizeof(double));
    c->kept = new_part(c, "kept", plan->field_draws * c->nodes, sizeof(double));
    c->sketches = new_part(c, "sketches", c->targets, sizeof(hb_sketch));
    return c;
}

void hb_chains_free(hb_chains *chains)
{
    if (!chains)
        return;
    hb_checkpoint_free(chains->own);
    g_free(chains->walkers);
    g_free(chains->fresh);
    g_free(chains);
}

bool hb_chains_done(const hb_chains *chains)
{
    return *chains->iterations == chains->plan.sampling.burn_in + chains->plan.sampling.draws;
}

double hb_chains_share_done(const hb_chains *chains)
{
    return (double)*chains->iterations /
           (chains->plan.sampling.burn_in + chains->plan.sampling.draws);
}

static void draw_targets(const hb_chains *c, hb_walker *walker, double *targets)
{
    const hb_problem *problem = c->walk->problem;
    double *beta = targets + c->targets - problem->flat_count;
    hb_whitened_draw_flat(&c->walk->data, walker->w, walker->sigma, &walker->rng, beta);
    for (const hb_view *view = problem->views; view < problem->views + problem->view_count;
         view++) {
        hb_view_evaluate(view, walker->w, problem->flat_count, beta, targets);
        for (size_t i = 0; view->noise && i < view->map->rows; i++)
            targets[i] += sqrt(view->noise[i] / walker->sigma) * hb_rng_normal(&walker->rng);
        targets += view->map->rows;
    }
}

/* Steps of the golden ratio fall in line with no axis of a grid. */
static size_t watched_node(size_t nodes, size_t j)
{
    return nodes <= WATCHED ? j % nodes : (size_t)(nodes * fmod(0.5 + j * 0.618033988749895, 1));
}

static void record(const hb_chains *c, size_t chain, size_t draw, const double *field)
{
    const hb_walker *walker = c->walkers[chain];
    const size_t total = c->plan.sampling.chains * c->plan.sampling.draws,
                 at = chain * c->plan.sampling.draws + draw;
    c->traces[at] = log(walker->sigma);
    c->traces[total + at] = log(hb_walker_delta(walker));
    for (size_t j = 0; j < WATCHED; j++)
        c->traces[(HB_PRECISIONS + j) * total + at] = field[watched_node(c->nodes, j)];
    const size_t slot = at * c->plan.field_draws / total;
    if ((at + 1) * c->plan.field_draws / total > slot)
        memcpy(c->kept + slot * c->nodes, field, c->nodes * sizeof *field);
}

/* No round crosses the end of the burn-in. */
static size_t round_length(const hb_chains *c)
{
    const size_t done = *c->iterations, burn_in = c->plan.sampling.burn_in;
    return MIN(c->round, (done < burn_in ? burn_in : burn_in + c->plan.sampling.draws) - done);
}

static hb_status run_round(void *context, size_t chain, G_GNUC_UNUSED int thread, hb_error *err)
{
    const hb_chains *c = context;
    const size_t count = round_length(c);
    const bool burning = *c->iterations < c->plan.sampling.burn_in;
    for (size_t i = 0; i < count; i++) {
        HB_TRY(hb_walk_step(c->walk, c->walkers[chain], burning, err));
        if (burning)
            continue;
        double *targets = c->fresh + (chain * count + i) * c->targets;
        draw_targets(c, c->walkers[chain], targets);
        record(c, chain, *c->iterations - c->plan.sampling.burn_in + i, targets);
    }
    return HB_OK;
}

/* Each sketch takes its draws in one order, whichever thread has it. */
static void summarise_round(const hb_chains *c, size_t count, int threads)
{
    const size_t chains = c->plan.sampling.chains,
                 before = (*c->iterations - c->plan.sampling.burn_in) * chains;
#pragma omp parallel for num_threads(threads) if (c->targets > ROUND_VALUES)
    for (size_t t = 0; t < c->targets; t++)
        for (size_t i = 0; i < count; i++)
            for (size_t chain = 0; chain < chains; chain++)
                hb_sketch_add(&c->sketches[t], before + i * chains + chain, c->plan.credibility,
                              c->fresh[(chain * count + i) * c->targets + t]);
}

hb_status hb_chains_advance(hb_chains *chains, int threads, hb_error *err)
{
    const hb_chain_plan *plan = &chains->plan;
    const size_t count = round_length(chains);
    HB_TRY(hb_in_parallel(plan->sampling.chains, threads, run_round, chains, err));
    if (*chains->iterations >= plan->sampling.burn_in)
        summarise_round(chains, count, threads);
    *chains->iterations += count;
    return hb_progress_check(plan->sampling.progress, "sampling", hb_chains_share_done(chains),
                             err);
}

static hb_field_summary read_sketches(const hb_chains *c)
{
    hb_field_summary summary = {0};
    for (int s = 0; s < HB_STATISTICS; s++)
        summary.columns[s] = g_new(double, c->targets);
    for (size_t t = 0; t < c->targets; t++) {
        double statistics[HB_STATISTICS];
        hb_sketch_read(&c->sketches[t], c->plan.sampling.chains * c->plan.sampling.draws,
                       c->plan.credibility, statistics);
        for (int s = 0; s < HB_STATISTICS; s++)
            summary.columns[s][t] = statistics[s];
    }
    return summary;
}

hb_chain_findings hb_chains_findings(const hb_chains *chains)
{
    const hb_chain_plan *plan = &chains->plan;
    const size_t total = plan->sampling.chains * plan->sampling.draws;
    hb_chain_findings found = {.summary = read_sketches(chains), .rhat = NAN, .ess = NAN};
    for (size_t which = 0; which < HB_PRECISIONS; which++)
        found.draws[which] = g_memdup2(chains->traces + which * total, total * sizeof(double));
    found.field_draws = g_memdup2(chains->kept, plan->field_draws * chains->nodes * sizeof(double));
    for (size_t j = 0; j < MIN(WATCHED, chains->nodes); j++) {
        const hb_diagnostics node = hb_diagnose(plan->sampling.chains, plan->sampling.draws,
                                                chains->traces + (HB_PRECISIONS + j) * total);
        found.rhat = fmax(found.rhat, node.rhat);
        found.ess = fmin(found.ess, fmin(node.ess_bulk, node.ess_tail));
    }
    for (size_t chain = 0; chain < plan->sampling.chains; chain++)
        found.effort +=
            chains->walkers[chain]->effort / plan->sampling.chains / *chains->iterations;
    return found;
}

void hb_chain_findings_clear(hb_chain_findings *findings)
{
    g_free(findings->draws[HB_SIGMA]);
    g_free(findings->draws[HB_DELTA]);
    hb_field_summary_clear(&findings->summary);
    g_free(findings->field_draws);
    *findings = (hb_chain_findings){0};
}
