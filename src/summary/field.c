#include "summary/field.h"

#include <gsl/gsl_cdf.h>
#include <string.h>

#include "base/simd.h"

enum { BLOCK = 256, MOST_STEPS = 60 };

const char *const hb_statistic_names[HB_STATISTICS] = {"mean", "sd", "lower", "upper"};

/* Single precision is ample for means measured from the first component's, in units of its sd. */
typedef struct {
    hb_component component;
    size_t group;
    float numbers[]; /* The means, then the sds at the component's first scale. */
} term;

struct hb_field_mixture {
    size_t targets, count, group;
    term **terms;
    double *origin, *unit;
    double mass;
    hb_checkpoint *checkpoint; /* If set, it owns the terms. */
    char name[32];
};

hb_field_mixture *hb_field_mixture_new(size_t targets)
{
    hb_field_mixture *m = g_new(hb_field_mixture, 1);
    *m = (hb_field_mixture){targets, .origin = g_new(double, targets),
                            .unit = g_new(double, targets)};
    return m;
}

void hb_field_mixture_free(hb_field_mixture *mixture)
{
    if (!mixture)
        return;
    for (size_t j = 0; j < mixture->count && !mixture->checkpoint; j++)
        g_free(mixture->terms[j]);
    g_free(mixture->terms);
    g_free(mixture->origin);
    g_free(mixture->unit);
    g_free(mixture);
}

static void *room(const hb_field_mixture *m, const char *part, size_t size)
{
    g_autofree char *name = g_strdup_printf("%s %s %zu", m->name, part, m->count);
    return m->checkpoint ? hb_checkpoint_entry(m->checkpoint, name, size) : g_malloc(size);
}

static term *next_term(const hb_field_mixture *m)
{
    return room(m, "term", sizeof(term) + 2 * m->targets * sizeof(float));
}

static void append(hb_field_mixture *m, term *added)
{
    for (size_t k = 0; k < added->component.count; k++)
        m->mass += added->component.weights[k];
    m->group = added->group;
    m->terms = g_renew(term *, m->terms, m->count + 1);
    m->terms[m->count++] = added;
}

void hb_field_mixture_keep(hb_field_mixture *mixture, hb_checkpoint *checkpoint, const char *name,
                           size_t count)
{
    const size_t size = mixture->targets * sizeof(double);
    mixture->checkpoint = checkpoint;
    g_strlcpy(mixture->name, name, sizeof mixture->name);
    if (count > 0) {
        memcpy(mixture->origin, room(mixture, "origin", size), size);
        memcpy(mixture->unit, room(mixture, "unit", size), size);
    }
    while (mixture->count < count)
        append(mixture, next_term(mixture));
}

size_t hb_field_mixture_count(const hb_field_mixture *mixture)
{
    return mixture ? mixture->count : 0;
}

void hb_field_mixture_add(hb_field_mixture *mixture, const hb_component *component,
                          const double *means, const double *variances)
{
    const size_t n = mixture->targets;
    term *added = next_term(mixture);
    *added = (term){*component, mixture->group};
    for (size_t i = 0; i < n; i++) {
        const double sd = component->scales[0] * sqrt(variances[i]);
        if (mixture->count == 0) {
            mixture->origin[i] = means[i];
            mixture->unit[i] = sd > 0 ? sd : 1;
        }
        added->numbers[i] = (float)((means[i] - mixture->origin[i]) / mixture->unit[i]);
        added->numbers[n + i] = (float)(sd / mixture->unit[i]);
    }
    if (mixture->checkpoint && mixture->count == 0) {
        memcpy(room(mixture, "origin", n * sizeof(double)), mixture->origin, n * sizeof(double));
        memcpy(room(mixture, "unit", n * sizeof(double)), mixture->unit, n * sizeof(double));
    }
    append(mixture, added);
}

void hb_field_mixture_next_group(hb_field_mixture *mixture)
{
    mixture->group++;
}

/* The targets from `first` on: the mixture's mean and sd, in the stored units. */
typedef struct {
    size_t first, count;
    float mean[BLOCK], sd[BLOCK];
    double separation, group_separation;
} block;

HB_VECTORISED static void find_moments(const hb_field_mixture *m, block *b)
{
    double sum[BLOCK] = {0}, squares[BLOCK] = {0}, within[BLOCK] = {0};
    double group_mass = 0, before_group[BLOCK] = {0}, group_squares[BLOCK] = {0};
    for (size_t j = 0; j < m->count; j++) {
        const hb_component *c = &m->terms[j]->component;
        const float *mean = m->terms[j]->numbers + b->first, *sd = mean + m->targets;
        double mass = 0, spread = 0;
        for (size_t k = 0; k < c->count; k++) {
            mass += c->weights[k] / m->mass;
            spread += c->weights[k] / m->mass * pow(c->scales[k] / c->scales[0], 2);
        }
#pragma omp simd
        for (size_t i = 0; i < b->count; i++) {
            sum[i] += mass * mean[i];
            squares[i] += mass * mean[i] * mean[i];
            within[i] += spread * sd[i] * sd[i];
        }
        group_mass += mass;
        if (j + 1 < m->count && m->terms[j + 1]->group == m->terms[j]->group)
            continue;
        for (size_t i = 0; i < b->count; i++) {
            group_squares[i] += pow(sum[i] - before_group[i], 2) / group_mass;
            before_group[i] = sum[i];
        }
        group_mass = 0;
    }
    for (size_t i = 0; i < b->count; i++) {
        b->mean[i] = (float)sum[i];
        const double between = MAX(squares[i] - sum[i] * sum[i], 0);
        const double between_groups = CLAMP(group_squares[i] - sum[i] * sum[i], 0, between);
        b->sd[i] = (float)sqrt(between + within[i]);
        if (within[i] > 0) {
            b->separation = MAX(b->separation, between / within[i]);
            b->group_separation =
                MAX(b->group_separation, between_groups / (between - between_groups + within[i]));
        }
    }
}

/* The probability of lying more than x[i] sds from the mean, on the side `sign`, and its density.
 */
HB_VECTORISED static void find_tails(const hb_field_mixture *m, const block *b, float sign,
                                     const float *x, float *tail, float *density)
{
    for (size_t i = 0; i < b->count; i++)
        tail[i] = density[i] = 0;
    for (size_t j = 0; j < m->count; j++) {
        const hb_component *c = &m->terms[j]->component;
        const float *mean = m->terms[j]->numbers + b->first, *sd = mean + m->targets;
        for (size_t k = 0; k < c->count; k++) {
            const float weight = (float)(c->weights[k] / m->mass),
                        width = (float)(M_SQRT2 * c->scales[k] / c->scales[0]);
            float z[BLOCK], slope[BLOCK]; /* Clamped in the loop of calls, AVX2 would go unused. */
#pragma omp simd
            for (size_t i = 0; i < b->count; i++) {
                const float inverse = 1 / (width * sd[i] + 1e-20F);
                const float far = (x[i] * b->sd[i] + sign * (b->mean[i] - mean[i])) * inverse;
                z[i] = CLAMP(far, -8, 8);
                slope[i] = inverse * b->sd[i];
            }
#pragma omp simd
            for (size_t i = 0; i < b->count; i++) {
                tail[i] += weight / 2 * erfcf(z[i]);
                density[i] += weight * (float)(M_2_SQRTPI / 2) * expf(-z[i] * z[i]) * slope[i];
            }
        }
    }
}

/* Newton's method from the normal quantile, kept inside a bracket from Cantelli's inequality. A
 * Newton step leaves an error of about its square, and a bisection one of its own size. */
static void find_edge(const hb_field_mixture *m, const block *b, float sign, double level, float *x)
{
    float low[BLOCK], high[BLOCK], tail[BLOCK], density[BLOCK];
    const float start = (float)gsl_cdf_ugaussian_Qinv(level);
    for (size_t i = 0; i < b->count; i++) {
        x[i] = start;
        low[i] = -1;
        high[i] = (float)sqrt(1 / level);
    }
    float largest = 1;
    for (int step = 0; step < MOST_STEPS && largest > 2e-3F; step++) {
        find_tails(m, b, sign, x, tail, density);
        largest = 0;
        for (size_t i = 0; i < b->count; i++) {
            *(tail[i] > level ? &low[i] : &high[i]) = x[i];
            float next = x[i] + (tail[i] - (float)level) / density[i];
            const bool inside = next >= low[i] && next <= high[i];
            next = inside ? next : (low[i] + high[i]) / 2;
            const float moved = fabsf(next - x[i]);
            largest = MAX(largest, inside ? (1 + start) * moved * moved : moved);
            x[i] = next;
        }
    }
}

static void find_exceedance(const hb_field_mixture *m, const block *b, double level, double *above)
{
    float x[BLOCK] = {0}, tail[BLOCK], density[BLOCK];
    for (size_t i = 0, at = b->first; i < b->count; i++, at++)
        x[i] = (float)fmax(
            fmin(((level - m->origin[at]) / m->unit[at] - b->mean[i]) / b->sd[i], 1e6), -1e6);
    find_tails(m, b, 1, x, tail, density);
    for (size_t i = 0; i < b->count; i++) /* Single precision tells no more. */
        above[i] = b->sd[i] > 0 ? fmin(round(1e6 * tail[i]) / 1e6, 1) : x[i] < 0;
}

/* Overwrites the block's origin and unit with its mean and sd, and returns it. */
static block summarise_block(const hb_field_mixture *m, size_t first, double credibility,
                             const hb_thresholds *thresholds, hb_field_summary *summary)
{
    block b = {.first = first, .count = MIN(BLOCK, m->targets - first)};
    float below[BLOCK], above[BLOCK];
    find_moments(m, &b);
    find_edge(m, &b, -1, (1 - credibility) / 2, below);
    find_edge(m, &b, 1, (1 - credibility) / 2, above);
    for (size_t k = 0; k < thresholds->count; k++)
        find_exceedance(m, &b, thresholds->levels[k], summary->above[k] + first);
    for (size_t i = 0, at = first; i < b.count; i++, at++) {
        const double mean = m->origin[at] + m->unit[at] * b.mean[i], sd = m->unit[at] * b.sd[i];
        summary->columns[HB_MEAN][at] = mean;
        summary->columns[HB_SD][at] = sd;
        summary->columns[HB_LOWER][at] = mean - sd * below[i];
        summary->columns[HB_UPPER][at] = mean + sd * above[i];
    }
    return b;
}

hb_field_summary hb_field_mixture_summarise(hb_field_mixture *mixture, double credibility,
                                            const hb_thresholds *thresholds, int threads)
{
    const size_t targets = mixture->targets;
    hb_field_summary summary = {.columns = {mixture->origin, mixture->unit, g_new(double, targets),
                                            g_new(double, targets)}};
    for (size_t k = 0; k < thresholds->count; k++)
        summary.above[k] = g_new(double, targets);
#pragma omp parallel for schedule(dynamic, 8) num_threads(threads)
    for (size_t first = 0; first < targets; first += BLOCK) {
        const block b = summarise_block(mixture, first, credibility, thresholds, &summary);
#pragma omp critical(separation)
        {
            summary.separation = fmax(summary.separation, b.separation);
            summary.group_separation = fmax(summary.group_separation, b.group_separation);
        }
    }
    mixture->origin = mixture->unit = NULL;
    return summary;
}

void hb_field_summary_clear(hb_field_summary *summary)
{
    for (int s = 0; s < HB_STATISTICS; s++)
        g_clear_pointer(&summary->columns[s], g_free);
    for (int k = 0; k < HB_MOST_THRESHOLDS; k++)
        g_clear_pointer(&summary->above[k], g_free);
}
