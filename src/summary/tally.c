#include "summary/tally.h"

#include <math.h>
#include <string.h>

#include "summary/diagnostics.h"
#include "summary/sketch.h"

/* Traces are kept of WATCHED nodes. Threads share the work on more than MANY targets. */
enum { WATCHED = 16, MANY = 1 << 12 };

double hb_tally_bytes(const hb_tally *t, const hb_problem *problem)
{
    const double nodes = problem->prior->size, rows = problem->data.map->rows,
                 chains = t->sampling->chains;
    const double vectors =
        chains * (5 * nodes + t->targets + t->sampling->draws * (WATCHED + 14.0)) +
        fmin(t->threads, chains) * (10 * nodes + 4 * rows) + (double)t->nodes * t->field_draws +
        rows * (problem->flat_count + 2) + HB_STATISTICS * t->targets;
    return sizeof(double) * vectors + sizeof(hb_sketch) * t->targets;
}

/* Steps of the golden ratio fall in line with no axis of a grid. */
static size_t watched_node(size_t nodes, size_t j)
{
    return nodes <= WATCHED ? j % nodes : (size_t)(nodes * fmod(0.5 + j * 0.618033988749895, 1));
}

/* `at` counts through all the chains' draws. */
static void record(const hb_tally *t, size_t at, const double *field)
{
    const size_t total = t->sampling->chains * t->sampling->draws;
    for (size_t j = 0; j < WATCHED; j++)
        t->traces[j * total + at] = field[watched_node(t->nodes, j)];
    const size_t slot = at * t->field_draws / total;
    if ((at + 1) * t->field_draws / total > slot)
        memcpy(t->kept + slot * t->nodes, field, t->nodes * sizeof *field);
}

/* Each sketch takes its draws in one order, whatever the rounds and whichever thread has it. */
static void add(void *self, size_t first, size_t count, const double *targets)
{
    const hb_tally *t = self;
    const size_t chains = t->sampling->chains;
    for (size_t k = 0; k < chains * count; k++)
        record(t, k / count * t->sampling->draws + first + k % count, targets + k * t->targets);
#pragma omp parallel for num_threads(t->threads) if (t->targets > MANY)
    for (size_t target = 0; target < t->targets; target++)
        for (size_t i = 0; i < count; i++)
            for (size_t chain = 0; chain < chains; chain++)
                hb_sketch_add(&t->sketches[target], (first + i) * chains + chain, t->credibility,
                              targets[(chain * count + i) * t->targets + target]);
}

hb_field_sink hb_tally_begin(hb_tally *t, hb_checkpoint *checkpoint)
{
    const size_t total = t->sampling->chains * t->sampling->draws;
    t->kept =
        hb_checkpoint_entry(checkpoint, "field draws", t->field_draws * t->nodes * sizeof(double));
    t->traces = hb_checkpoint_entry(checkpoint, "field traces", WATCHED * total * sizeof(double));
    t->sketches = hb_checkpoint_entry(checkpoint, "field sketches", t->targets * sizeof(hb_sketch));
    return (hb_field_sink){add, t};
}

hb_field_summary hb_tally_summarise(const hb_tally *t, double *rhat, double *ess)
{
    const size_t total = t->sampling->chains * t->sampling->draws;
    hb_field_summary summary = {0};
    for (int s = 0; s < HB_STATISTICS; s++)
        summary.columns[s] = g_new(double, t->targets);
    for (size_t target = 0; target < t->targets; target++) {
        double statistics[HB_STATISTICS];
        hb_sketch_read(&t->sketches[target], total, t->credibility, statistics);
        for (int s = 0; s < HB_STATISTICS; s++)
            summary.columns[s][target] = statistics[s];
    }
    *rhat = *ess = NAN;
    for (size_t j = 0; j < MIN(WATCHED, t->nodes); j++) {
        const hb_diagnostics node =
            hb_diagnose(t->sampling->chains, t->sampling->draws, t->traces + j * total);
        *rhat = fmax(*rhat, node.rhat);
        *ess = fmin(*ess, fmin(node.ess_bulk, node.ess_tail));
    }
    return summary;
}
