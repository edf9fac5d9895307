#include "summary/tally.h"

#include <math.h>
#include <string.h>

#include "base/golden.h"
#include "sampler/diagnostics.h"
#include "summary/sketch.h"

/* Traces are kept of all nodes if they are FEW, and else of WATCHED. Threads share the work on more
 * than MANY targets. Each chain keeps up to FITS draws of the fit. */
enum { FEW = 100, WATCHED = 16, MANY = 1 << 12, FITS = 250 };

static size_t watched(size_t nodes)
{
    return nodes <= FEW ? nodes : WATCHED;
}

double hb_tally_bytes(const hb_tally *t, const hb_problem *problem)
{
    const double nodes = problem->prior->size, rows = problem->data.map->rows,
                 chains = t->plan.chains;
    const double vectors =
        chains * (5 * nodes + t->targets + t->plan.draws * (watched(t->nodes) + 14.0) +
                  2.0 * FITS * t->data) +
        fmin(t->threads, chains) * (10 * nodes + 4 * rows) + (double)t->nodes * t->field_draws +
        rows * (problem->flat_count + 2) + HB_STATISTICS * t->targets;
    return sizeof(double) * vectors + sizeof(hb_sketch) * t->targets;
}

static size_t watched_node(size_t nodes, size_t j)
{
    return nodes <= FEW ? j : hb_golden_pick(nodes, 0.5, j);
}

static size_t room(const hb_tally *t)
{
    return t->plan.draws / (t->thinning + 1);
}

/* Where a sample of any size puts the next of `seen` items, if that is below its size. */
static size_t reservoir_slot(size_t seen, size_t size)
{
    return seen < size ? seen : hb_golden_pick(seen + 1, 0, seen);
}

/* Where a draw is kept, if that is below field_draws. Chains of a set length give evenly spaced
 * ones, and others a reservoir sample. */
static size_t slot_of(const hb_tally *t, size_t chain, size_t draw)
{
    const size_t chains = t->plan.chains, total = chains * room(t), at = chain * room(t) + draw,
                 seen = draw * chains + chain, slot = at * t->field_draws / total;
    if (t->plan.ess > 0)
        return reservoir_slot(seen, t->field_draws);
    return (at + 1) * t->field_draws / total > slot ? slot : t->field_draws;
}

static bool keeps(const void *self, size_t chain, size_t draw)
{
    const hb_tally *t = self;
    return slot_of(t, chain, draw) < t->field_draws;
}

static double *trace(const hb_tally *t, size_t node, size_t chain)
{
    return t->traces + (node * t->plan.chains + chain) * room(t);
}

/* The number of the draw, and then its values. */
static double *fit(const hb_tally *t, size_t chain, size_t slot)
{
    return t->fits + (chain * FITS + slot) * (1 + t->data);
}

static void record(const hb_tally *t, size_t chain, size_t draw, const double *field)
{
    for (size_t j = 0; j < watched(t->nodes); j++)
        trace(t, j, chain)[draw] = field[watched_node(t->nodes, j)];
    const size_t slot = slot_of(t, chain, draw);
    if (slot < t->field_draws)
        memcpy(t->kept + slot * t->nodes, field, t->nodes * sizeof *field);
    if (t->data && reservoir_slot(draw, FITS) < FITS) {
        double *kept = fit(t, chain, reservoir_slot(draw, FITS));
        kept[0] = draw;
        memcpy(kept + 1, field + t->first_datum, t->data * sizeof *field);
    }
}

/* A node that hardly ever leaves one value, as under prior.nonnegative, cannot be judged. */
static hb_mixing worst_mixing(const void *self)
{
    const hb_tally *t = self;
    const size_t chains = t->plan.chains, length = *t->length;
    g_autofree double *values = g_new(double, chains *length);
    hb_mixing worst = {NAN, NAN};
    for (size_t j = 0; j < watched(t->nodes); j++) {
        size_t zeros = 0;
        for (size_t i = 0; i < chains * length; i++)
            zeros += (values[i] = trace(t, j, i / length)[i % length]) == 0;
        if (zeros > 0.9 * chains * length)
            continue;
        const hb_mixing node = hb_mixing_of(hb_diagnose(chains, length, values));
        worst = (hb_mixing){fmin(worst.ess, node.ess), fmax(worst.rhat, node.rhat)};
    }
    return worst;
}

/* Each sketch takes its draws in one order, whatever the rounds and whichever thread has it. */
static void add(void *self, size_t first, size_t count, const double *targets)
{
    const hb_tally *t = self;
    const size_t chains = t->plan.chains;
    for (size_t k = 0; k < chains * count; k++)
        record(t, k % chains, first + k / chains,
               targets + (k % chains * count + k / chains) * t->targets);
    *t->length = first + count;
    for (size_t k = 0; k < t->thresholds.count; k++)
        for (size_t i = 0; i < chains * count * t->targets; i++)
            t->exceedances[k * t->targets + i % t->targets] += targets[i] > t->thresholds.levels[k];
#pragma omp parallel for num_threads(t->threads) if (t->targets > MANY)
    for (size_t target = 0; target < t->targets; target++)
        for (size_t i = 0; i < count; i++)
            for (size_t chain = 0; chain < chains; chain++)
                hb_sketch_add(&t->sketches[target], (first + i) * chains + chain, t->credibility,
                              targets[(chain * count + i) * t->targets + target]);
}

hb_field_sink hb_tally_begin(hb_tally *t, hb_checkpoint *checkpoint)
{
    const size_t total = t->plan.chains * room(t);
    t->length = hb_checkpoint_entry(checkpoint, "field length", sizeof *t->length);
    t->kept =
        hb_checkpoint_entry(checkpoint, "field draws", t->field_draws * t->nodes * sizeof(double));
    t->traces =
        hb_checkpoint_entry(checkpoint, "field traces", watched(t->nodes) * total * sizeof(double));
    t->exceedances = hb_checkpoint_entry(checkpoint, "field exceedances",
                                         t->thresholds.count * t->targets * sizeof(double));
    t->fits = hb_checkpoint_entry(checkpoint, "fit draws",
                                  t->plan.chains * FITS * (1 + t->data) * sizeof(double));
    t->sketches = hb_checkpoint_entry(checkpoint, "field sketches", t->targets * sizeof(hb_sketch));
    return (hb_field_sink){add, worst_mixing, t->field_draws ? keeps : NULL,
                           t,   t->targets,   t->thinning + 1};
}

hb_field_summary hb_tally_summarise(const hb_tally *t, double *rhat, double *ess)
{
    const size_t total = t->plan.chains * *t->length;
    hb_field_summary summary = {0};
    for (int s = 0; s < HB_STATISTICS; s++)
        summary.columns[s] = g_new(double, t->targets);
    for (size_t target = 0; target < t->targets; target++) {
        double statistics[HB_STATISTICS];
        hb_sketch_read(&t->sketches[target], total, t->credibility, statistics);
        for (int s = 0; s < HB_STATISTICS; s++)
            summary.columns[s][target] = statistics[s];
    }
    for (size_t k = 0; k < t->thresholds.count; k++) {
        summary.above[k] = g_new(double, t->targets);
        for (size_t target = 0; target < t->targets; target++)
            summary.above[k][target] = t->exceedances[k * t->targets + target] / total;
    }
    const hb_mixing worst = worst_mixing(t);
    *rhat = worst.rhat;
    *ess = worst.ess;
    return summary;
}

size_t hb_tally_fits(const hb_tally *t)
{
    return t->data ? MIN(*t->length, FITS) : 0;
}

const double *hb_tally_fit(const hb_tally *t, size_t chain, size_t slot, size_t *iteration)
{
    const double *kept = fit(t, chain, slot);
    *iteration = ((size_t)kept[0] + 1) * (t->thinning + 1) - 1;
    return kept + 1;
}
