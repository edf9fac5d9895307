/* A histogram whose bins are finest within the band and widen away from it. Whenever the number of
 * draws has doubled, it is laid out again around the band as then known. */
#include "summary/sketch.h"

#include <gsl/gsl_sort_float.h>
#include <gsl/gsl_statistics_float.h>
#include <math.h>
#include <string.h>

enum { BINS = HB_SKETCH_BINS, MIDDLE = BINS / 2, BINS_A_UNIT = 14 };

static size_t bin_of(const hb_sketch *s, double x)
{
    const double a = (x - s->centre) / s->scale;
    const double place = MIDDLE + BINS_A_UNIT * copysign(log(fabs(a) + sqrt(a * a + 1)), a);
    return (size_t)fmin(fmax(place, 0), BINS - 1);
}

/* Where bin k begins; no bin reaches past the draws. */
static double edge(const hb_sketch *s, size_t k)
{
    const double x = s->centre + s->scale * sinh(((double)k - MIDDLE) / BINS_A_UNIT);
    return k == 0 ? s->least : k == BINS ? s->most : fmin(fmax(x, s->least), s->most);
}

static double quantile(const hb_sketch *s, size_t count, double level)
{
    if (s->ties > 1 && level * count <= s->ties)
        return s->least;
    if (count <= BINS) {
        float sorted[BINS];
        memcpy(sorted, s->bins, sizeof sorted);
        gsl_sort_float(sorted, 1, count);
        const double x = gsl_stats_float_quantile_from_sorted_data(sorted, 1, count, level);
        return fmin(fmax(s->centre + s->scale * x, s->least), s->most);
    }
    double wanted = level * count;
    size_t k = 0;
    while (k < BINS - 1 && wanted > s->bins[k])
        wanted -= s->bins[k++];
    return edge(s, k) + (edge(s, k + 1) - edge(s, k)) * fmin(wanted / s->bins[k], 1);
}

/* Spreads `mass` evenly over [from, to]. */
static void spread(hb_sketch *s, double from, double to, double mass)
{
    const size_t last = bin_of(s, to);
    for (size_t k = bin_of(s, from); k < last; k++) {
        const double end = fmin(fmax(edge(s, k + 1), from), to);
        const double part = end < to ? mass * (end - from) / (to - from) : mass;
        s->bins[k] += part;
        mass -= part;
        from = end;
    }
    s->bins[last] += mass;
}

static void lay_out(hb_sketch *s, size_t count, double credibility)
{
    const hb_sketch old = *s;
    const double tail = fmin((1 - credibility) / 2, 0.25);
    const double lower = quantile(s, count, tail), upper = quantile(s, count, 1 - tail);
    s->centre = (lower + upper) / 2;
    s->scale = fmax(fmax((upper - lower) / 2, s->ties > 1 ? sqrt(s->squares / count) : 0), 1e-300);
    memset(s->bins, 0, sizeof s->bins);
    for (size_t k = 0; k < BINS; k++) {
        if (count == BINS)
            s->bins[bin_of(s, old.centre + old.scale * old.bins[k])]++;
        else if (old.bins[k] > 0)
            spread(s, edge(&old, k), edge(&old, k + 1), old.bins[k]);
    }
}

/* Single precision holds the first draws in a unit that is set by the first difference. */
static void keep(hb_sketch *s, size_t count, double x)
{
    if (s->scale == 0)
        s->scale = fabs(x - s->centre);
    s->bins[count] = s->scale > 0 ? (x - s->centre) / s->scale : 0;
}

void hb_sketch_add(hb_sketch *sketch, size_t count, double credibility, double x)
{
    hb_sketch *s = sketch;
    if (count == 0)
        s->centre = s->least = s->most = x;
    if (count >= BINS && (count & (count - 1)) == 0)
        lay_out(s, count, credibility);
    s->ties = x < s->least ? 1 : s->ties + (x == s->least);
    s->least = MIN(s->least, x);
    s->most = MAX(s->most, x);
    const double surprise = x - s->mean;
    s->mean += surprise / (count + 1);
    s->squares += surprise * (x - s->mean);
    if (count < BINS)
        keep(s, count, x);
    else
        s->bins[bin_of(s, x)]++;
}

void hb_sketch_read(const hb_sketch *sketch, size_t count, double credibility,
                    double statistics[HB_STATISTICS])
{
    statistics[HB_MEAN] = sketch->mean;
    statistics[HB_SD] = count > 1 ? sqrt(sketch->squares / (count - 1)) : 0;
    statistics[HB_LOWER] = quantile(sketch, count, (1 - credibility) / 2);
    statistics[HB_UPPER] = quantile(sketch, count, (1 + credibility) / 2);
}
