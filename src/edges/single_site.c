#include "edges/single_site.h"

#include "base/norm.h"

/* A count's mean is taken as at least `tiny`, and below 0 its log density falls by `wall` a unit.
 */
static const float tiny = 1e-12F, wall = 1e4F;

hb_sweeper hb_sweeper_new(const hb_graph *graph)
{
    return (hb_sweeper){.weights = g_new0(double, graph->edges + 1),
                        .t = hb_rows_new(graph->model->data.count),
                        .levels = g_new(double, graph->unknowns),
                        .places = g_new(double, graph->unknowns)};
}

void hb_sweeper_clear(hb_sweeper *s)
{
    g_free(s->weights);
    g_aligned_free(s->t);
    g_free(s->levels);
    g_free(s->places);
    g_aligned_free(s->gathered);
    *s = (hb_sweeper){0};
}

void hb_sweeper_start(hb_sweeper *s, const hb_local *local, double *x)
{
    const size_t rows = local->G->rows;
    g_autofree double *t = g_new(double, rows);
    hb_local_predict(local, x, t);
    const double size = hb_norm1(rows, t, 1) / rows;
    s->local = local;
    s->x = x;
    s->unit = local->graph->counts ? 1 : size > 0 ? size : 1 / sqrt(s->sigma);
    for (size_t i = 0; i < rows; i++)
        s->t[i] = (float)(t[i] / s->unit);
    if (local->graph->counts && s->room < local->columns->longest + HB_BLOCK) {
        g_aligned_free(s->gathered);
        s->room = local->columns->longest + HB_BLOCK;
        s->gathered = hb_rows_new(2 * s->room);
    }
}

HB_INLINE float at_least(float value, float least)
{
    return value > least ? value : least;
}

HB_VECTORISED static double log_likelihood(size_t rows, const float *counts, double precision,
                                           const float *t)
{
    double sum = 0;
    if (!counts) {
#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < rows; i++)
            sum += (double)t[i] * t[i];
        return -precision * sum / 2;
    }
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < rows; i++)
        sum += counts[i] * log((double)at_least(t[i], tiny)) - t[i] - wall * at_least(-t[i], 0);
    return sum;
}

double hb_sweeper_log_likelihood(const hb_sweeper *s, const float *t)
{
    return log_likelihood(s->local->G->rows, s->local->graph->counts, s->sigma * s->unit * s->unit,
                          t);
}

HB_VECTORISED static void add_columns(const hb_by_columns *columns, double factor,
                                      const double *change, float *t)
{
    for (size_t j = 0; j < columns->count; j++)
        if (change[j] != 0)
            hb_column_add(&columns->of[j], columns->width,
                          (float)(factor * change[j] * columns->of[j].scale), t);
}

void hb_sweeper_add(const hb_sweeper *s, const double *change, float *t)
{
    add_columns(s->local->columns, 1 / s->unit, change, t);
}

/* A log density, linear z - precision z^2 / 2, in the distance z from some value of an unknown. */
typedef struct {
    double linear, precision;
} parabola;

HB_INLINE double height(parabola p, double z)
{
    return z * (p.linear - p.precision * z / 2);
}

HB_INLINE parabola moved(parabola p, double z)
{
    return (parabola){p.linear - p.precision * z, p.precision};
}

HB_INLINE parabola sum_of(parabola a, parabola b)
{
    return (parabola){a.linear + b.linear, a.precision + b.precision};
}

/* The next two are about the present x_j, and about max(x_j, floor). */

HB_INLINE parabola prior_at(const hb_sweeper *s, size_t j)
{
    const hb_graph *g = s->local->graph;
    parabola p = {0, 0};
    for (const hb_link_to *l = g->links + j * g->degree; l < g->links + (j + 1) * g->degree; l++) {
        p.linear += s->weights[l->edge] * (s->x[l->other] - s->x[j]);
        p.precision += s->weights[l->edge];
    }
    return p;
}

/* Under counts it is the expansion about a point so far `away`, with each mean at least what
 * `margin` of the unknown would give; and it gathers for `gain`. */
HB_INLINE parabola data_at(const hb_sweeper *s, const hb_column_of *c, double away, double margin)
{
    const size_t width = s->local->columns->width;
    if (!s->local->graph->counts) {
        const double factor = s->sigma * c->scale;
        return (parabola){-factor * s->unit * hb_column_dot(c, width, s->t),
                          factor * c->scale * c->squares};
    }
    float *t = s->gathered, *y = t + s->room, linear = 0, precision = 0;
    hb_column_gather(c, width, s->t, t);
    hb_column_gather(c, width, s->local->graph->counts, y);
    const float *k = c->values, shift = (float)(away * c->scale),
                least = (float)(margin * c->scale);
#pragma omp simd reduction(+ : linear, precision)
    for (size_t i = 0; i < c->count * width; i++) {
        const float ratio = k[i] / at_least(t[i] + shift * k[i], least * fabsf(k[i]) + tiny);
        linear += y[i] * ratio - k[i];
        precision += y[i] * ratio * ratio;
    }
    return moved((parabola){linear * c->scale, precision * c->scale * c->scale}, -away);
}

/* What the log likelihood truly gains by a change, after data_at. */
HB_INLINE double gain(const hb_sweeper *s, const hb_column_of *c, parabola data, double change)
{
    if (!s->local->graph->counts)
        return height(data, change);
    const float *t = s->gathered, *y = t + s->room, *k = c->values,
                shift = (float)(change * c->scale);
    const size_t count = c->count * s->local->columns->width;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        const float step = shift * k[i], mean = at_least(t[i], tiny);
        sum += y[i] * log1pf(at_least(step / mean, -0.9999999F)) - step -
               wall * (at_least(-t[i] - step, 0) - at_least(-t[i], 0));
    }
    return sum;
}

/* Whether the field may do without node j. The latest other node found above its floor mostly still
 * is. */
HB_INLINE bool is_seen_without(hb_sweeper *s, size_t j)
{
    const hb_gaussian *law = s->local->graph->model->law;
    for (size_t k = 0; law->flat_count && k < law->size;
         k++, s->witness = (s->witness + 1) % law->size)
        if (s->witness != j && s->x[s->witness] > s->local->floors[s->witness])
            return true;
    return !law->flat_count;
}

HB_INLINE void move(hb_sweeper *s, size_t j, double to, double change)
{
    const hb_column_of *c = &s->local->columns->of[j];
    const double floor = s->local->floors[j];
    if (to <= floor && change != 0 && !is_seen_without(s, j))
        return;
    s->x[j] = to;
    if (change != 0)
        hb_column_add(c, s->local->columns->width, (float)(change * c->scale / s->unit), s->t);
}

/* The slice {z: height > level} is middle -+ reach; a negative reach means that it is empty. */
typedef struct {
    double middle, reach;
} slice;

HB_INLINE slice slice_of(parabola p, double level)
{
    const double variance = 1 / p.precision, middle = p.linear * variance,
                 square = middle * middle - 2 * level * variance;
    return (slice){middle, square > 0 ? sqrt(square) : -1};
}

/* A slice-sampling step for a density that is one parabola below z = 0 and another above. The slice
 * lies `depth` under the density at z. The result is at the share `place` of it; or if that is
 * negative, it is the mirror image of z in its own part: Neal (2003), Ann. Statist. 31(3). */
HB_INLINE double slice_step(parabola below, parabola above, double z, double depth, double place)
{
    const parabola own = z > 0 ? above : below;
    const double level = height(own, z) - depth;
    if (place < 0 && level > 0)
        return 2 * own.linear / own.precision - z;
    const slice a = slice_of(below, level), b = slice_of(above, level);
    const double lowest = a.middle - a.reach, highest = b.middle + b.reach;
    if (level <= 0)
        return place < 0 ? lowest + highest - z : lowest + place * (highest - lowest);
    const double first = a.middle < 0 && a.reach > 0 ? 2 * a.reach : 0,
                 second = b.middle > 0 && b.reach > 0 ? 2 * b.reach : 0,
                 along = place * (first + second);
    return along < first ? lowest + along : second > 0 ? highest - (along - first) : z;
}

/* Counts are expanded at the reference, but off the floor, where their slope may have no bound.
 * The step under that parabola is then a proposal. It would stick in their heavier tail, so a
 * random walk takes the place of the step that is not overrelaxed. */
HB_INLINE void update(hb_sweeper *s, size_t j, double place, const double *reference, hb_rng *rng)
{
    const hb_column_of *c = &s->local->columns->of[j];
    const double x = s->x[j], floor = s->local->floors[j], z = x - floor, depth = s->levels[j];
    const bool counts = s->local->graph->counts;
    const parabola prior = prior_at(s, j), below = moved(prior, -z);
    if (place < 0 && z < 0 && height(below, z) > depth) {
        s->x[j] += 2 * prior.linear / prior.precision;
        return;
    }
    const double cut = MAX(x, floor);
    const double margin = counts ? 1 / MAX(2 * c->scale * c->sum, sqrt(prior.precision)) : 0;
    const parabola data = data_at(s, c, MAX(reference[j], floor + margin) - cut, margin);
    if (counts && place >= 0) {
        const double step = (8 * place - 4) / sqrt(prior.precision + data.precision),
                     change = MAX(x + step, floor) - cut;
        if (height(prior, step) + (change != 0 ? gain(s, c, data, change) : 0) > -depth)
            move(s, j, x + step, change);
        return;
    }
    double to;
    if (floor == -INFINITY) {
        const parabola both = sum_of(prior, data);
        const slice part =
            place < 0 ? (slice){both.linear / both.precision} : slice_of(both, -depth);
        to = x + (place < 0 ? 2 * part.middle : part.middle + (2 * place - 1) * part.reach);
    } else {
        to = floor + slice_step(below, sum_of(below, moved(data, floor - cut)), z, depth, place);
    }
    const double change = MAX(to, floor) - cut;
    if (!isfinite(to))
        return;
    if (counts && change != 0) {
        const double excess = gain(s, c, data, change) - height(data, change);
        const double u = hb_rng_uniform(rng);
        if (!(u < 1 + excess || u < exp(excess)))
            return;
    }
    move(s, j, to, change);
}

/* Two halves take turns, so that an update seldom waits for the one before it. */
HB_VECTORISED static void sweep(hb_sweeper *s, bool overrelaxed, const double *reference,
                                hb_rng *rng)
{
    const size_t n = s->local->graph->unknowns, half = (n + 1) / 2;
    for (size_t k = 0; k < n; k++) {
        const size_t j = k / 2 + k % 2 * half;
        update(s, j, overrelaxed ? -1 : s->places[j], reference, rng);
    }
}

void hb_sweep(hb_sweeper *s, bool overrelaxed, const double *reference, hb_rng *rng)
{
    const hb_graph *g = s->local->graph;
    if (!overrelaxed || g->model->prior.nonnegative)
        hb_rng_gammas(rng, 1, g->unknowns, s->levels);
    if (!overrelaxed)
        hb_rng_uniforms(rng, g->unknowns, s->places);
    sweep(s, overrelaxed, reference, rng);
}

/* A Metropolis step by the difference between two neighbours, which is as likely as its opposite.
 * Given nu, an edge's density is (2 nu + delta d^2)^-share. */
HB_VECTORISED static void sweep_jumps(hb_sweeper *s, double delta, const double *nu)
{
    const hb_graph *g = s->local->graph;
    const hb_gaussian *prior = g->model->law;
    const double *x = s->x;
    for (size_t j = 0; j < prior->size; j++) {
        const hb_link_to *links = g->links + j * g->degree;
        const unsigned degree = g->degree, pair = (unsigned)(s->places[j] * degree * (degree - 1)),
                       a = pair % degree, b = (a + 1 + pair / degree) % degree;
        const double step = x[links[a].other] - x[links[b].other], to = x[j] + step;
        if (delta * step * step < 100 || MAX(links[a].edge, links[b].edge) == (int)g->edges)
            continue;
        double ratio = 1;
        for (const hb_link_to *l = links; l < links + degree && l->edge < (int)g->edges; l++) {
            const double before = x[j] - x[l->other], after = before + step, rate = 2 * nu[l->edge];
            ratio *= (rate + delta * before * before) / (rate + delta * after * after);
        }
        const hb_column_of *c = &s->local->columns->of[j];
        const double floor = s->local->floors[j], change = MAX(to, floor) - MAX(x[j], floor);
        const double data = change != 0 ? gain(s, c, data_at(s, c, 0, 0), change) : 0;
        if (prior->share * log(ratio) + data > -s->levels[j])
            move(s, j, to, change);
    }
}

void hb_sweep_jumps(hb_sweeper *s, double delta, const double *nu, hb_rng *rng)
{
    const hb_graph *g = s->local->graph;
    hb_rng_gammas(rng, 1, g->unknowns, s->levels);
    hb_rng_uniforms(rng, g->unknowns, s->places);
    sweep_jumps(s, delta, nu);
}

/* Newton's steps, which under counts may overshoot downwards. */
HB_VECTORISED static double sweep_uphill(hb_sweeper *s, const double *pull)
{
    const hb_graph *g = s->local->graph;
    double squares = 0;
    for (size_t k = 0; k < 2 * g->unknowns; k++) {
        const size_t j = MIN(k, 2 * g->unknowns - 1 - k);
        const hb_column_of *c = &s->local->columns->of[j];
        const parabola prior = sum_of(prior_at(s, j), (parabola){pull ? pull[j] : 0, 0}),
                       data = data_at(s, c, 0, 0), both = sum_of(prior, data);
        if (!(both.precision > 0) || s->x[j] < s->local->floors[j])
            continue;
        double step = MAX(both.linear / both.precision, s->local->floors[j] - s->x[j]);
        for (int tries = 0;
             g->counts && step < 0 && gain(s, c, data, step) + height(prior, step) < 0; tries++)
            step = tries < 8 ? step / 2 : 0;
        squares += step * step * both.precision;
        move(s, j, MAX(s->x[j] + step, s->local->floors[j]), step);
    }
    return squares;
}

double hb_sweep_uphill(hb_sweeper *s, const double *pull)
{
    return sweep_uphill(s, pull);
}
