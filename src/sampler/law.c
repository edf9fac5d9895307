#include "sampler/law.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <stdbool.h>

/* Both are far above what a smooth density needs; they stop one that is rounding noise. */
enum { MOST_KNOTS = 20000, MOST_ROUNDS = 64 };

/* A segment whose log density departs further than `sharpest` from a line is not resolved, and may
 * hold the share `unresolved` of the mass; the others may err by `tolerance`. */
typedef struct {
    double tolerance, sharpest, unresolved;
} accuracy;

typedef struct {
    hb_integrand *integrand;
    void *context;
    unsigned calls;
    accuracy wanted;
    double least[HB_CHANNELS]; /* Lower bounds on the log masses. */
} tabulation;

static hb_knot evaluate(tabulation *work, double x)
{
    hb_knot knot = {.x = x, .call = work->calls++};
    work->integrand(work->context, x, knot.logs);
    for (int c = 0; c < HB_CHANNELS; c++)
        knot.logs[c] = knot.logs[c] > -1e300 ? knot.logs[c] : -1e300;
    return knot;
}

/* Appends a middle and the knot `end`. Unless the density dips, half the segment lies above the
 * lesser of the middle and the higher end, which bounds the mass from below. */
static void append_segment(tabulation *work, hb_law *law, hb_knot end)
{
    hb_knot *k = law->knots + law->count - 1;
    k[1] = evaluate(work, (k[0].x + end.x) / 2);
    k[2] = end;
    law->count += 2;
    const double log_half = log(k[1].x - k[0].x);
    for (int c = 0; c < HB_CHANNELS; c++) {
        const double height = MIN(k[1].logs[c], MAX(k[0].logs[c], k[2].logs[c]));
        work->least[c] = MAX(work->least[c], height + log_half);
    }
}

static bool is_peak(const hb_law *law, size_t i, int c)
{
    const double here = law->knots[i].logs[c];
    return (i == 0 || here >= law->knots[i - 1].logs[c]) &&
           (i + 1 == law->count || here >= law->knots[i + 1].logs[c]);
}

/* Simpson's rule errs by about the segment's mass times the square of the density's departure from
 * a straight line. Beside a peak, the mass may hide between knots, as high as concavity allows. */
static bool is_rough(const tabulation *work, const hb_law *law, size_t i, int c)
{
    const hb_knot *k = law->knots + i;
    const double left = k[0].logs[c], middle = k[1].logs[c], right = k[2].logs[c];
    double top = MAX(middle, MAX(left, right));
    const double bend = fabs(middle - (left + right) / 2), rise = fabs(right - left);
    if (bend + rise < 1e-12 * fabs(top))
        return false;
    const double hidden = 2 * middle - MIN(left, right);
    if (MAX(top, hidden) - work->least[c] < -50)
        return false;
    if (hidden > top && (is_peak(law, i, c) || is_peak(law, i + 1, c) || is_peak(law, i + 2, c)))
        top = hidden;
    const double departure = bend + rise * rise / 16;
    const double share = (k[2].x - k[0].x) * exp(top - work->least[c]);
    return departure > work->wanted.sharpest
               ? share > work->wanted.unresolved
               : share * departure * departure > work->wanted.tolerance;
}

static bool needs_splitting(const tabulation *work, const hb_law *law, size_t i)
{
    const hb_knot *k = law->knots + i;
    if (k[1].final || k[2].x - k[0].x < 1e-12 * (1 + fabs(k[1].x)))
        return false;
    for (int c = 0; c < HB_CHANNELS; c++)
        if (is_rough(work, law, i, c))
            return true;
    return false;
}

/* Splits every rough segment once; returns whether there was any. */
static bool refine(tabulation *work, hb_law *law)
{
    hb_law next = {.count = 1, .knots = g_new(hb_knot, 2 * law->count)};
    next.knots[0] = law->knots[0];
    for (size_t i = 0; i + 2 < law->count; i += 2) {
        if (needs_splitting(work, law, i)) {
            append_segment(work, &next, law->knots[i + 1]);
            append_segment(work, &next, law->knots[i + 2]);
        } else {
            law->knots[i + 1].final = TRUE;
            next.knots[next.count++] = law->knots[i + 1];
            next.knots[next.count++] = law->knots[i + 2];
        }
    }
    const bool grew = next.count > law->count;
    hb_law_clear(law);
    *law = next;
    return grew;
}

/* Within a cell the log density is taken as linear, with this rise. */
static double cell_rise(const hb_law *law, size_t cell)
{
    const double rise = law->knots[cell + 1].logs[0] - law->knots[cell].logs[0];
    return fabs(rise) < 1e-9 ? 1e-9 : CLAMP(rise, -700, 700);
}

static void integrate(hb_law *law)
{
    hb_knot *k = law->knots;
    k[0].rule = law->count == 1;
    for (size_t i = 0; i + 2 < law->count; i += 2) {
        k[i + 2].rule = (k[i + 2].x - k[i].x) / 6;
        k[i + 1].rule = 4 * k[i + 2].rule;
        k[i].rule += k[i + 2].rule;
    }
    for (int c = 0; c < HB_CHANNELS; c++) {
        double top = -INFINITY, sum = 0;
        for (size_t i = 0; i < law->count; i++)
            top = MAX(top, k[i].logs[c]);
        for (size_t i = 0; i < law->count; i++) {
            k[i].densities[c] = k[i].logs[c] - top > -100 ? exp(k[i].logs[c] - top) : 0;
            sum += k[i].rule * k[i].densities[c];
        }
        for (size_t i = 0; i < law->count; i++)
            k[i].densities[c] /= sum;
        law->log_masses[c] = top + log(sum);
    }
    /* The parabola through a segment's densities gives its halves (5, 8, -1) / 24 of the width. */
    for (size_t i = 0; i + 2 < law->count; i += 2) {
        double p[3];
        for (int j = 0; j < 3; j++)
            p[j] = k[i + j].densities[0] * (k[i + 2].x - k[i].x);
        const double whole = (p[0] + 4 * p[1] + p[2]) / 6, half = (5 * p[0] + 8 * p[1] - p[2]) / 24;
        k[i + 1].below = k[i].below + CLAMP(half, 0, whole);
        k[i + 2].below = k[i].below + whole;
    }
}

static hb_law tabulate(hb_integrand *integrand, void *context, double lower, double upper,
                       size_t seed_count, double *seeds, accuracy wanted)
{
    tabulation work = {integrand, context, 0, wanted, {-INFINITY, -INFINITY, -INFINITY}};
    hb_law law = {.count = 1, .knots = g_new(hb_knot, 2 * seed_count + 3)};
    law.knots[0] = evaluate(&work, lower);
    gsl_sort(seeds, 1, seed_count);
    for (size_t i = 0; i < seed_count; i++)
        if (seeds[i] > law.knots[law.count - 1].x + 1e-9 && seeds[i] < upper - 1e-9)
            append_segment(&work, &law, evaluate(&work, seeds[i]));
    if (upper > lower)
        append_segment(&work, &law, evaluate(&work, upper));
    for (int round = 0; round < MOST_ROUNDS && law.count < MOST_KNOTS; round++)
        if (!refine(&work, &law))
            break;
    integrate(&law);
    return law;
}

/* Unresolved segments lie in the tails, where their whole mass may be error and counts many times
 * over in a variance. */
hb_law hb_law_tabulate(hb_integrand *integrand, void *context, double lower, double upper,
                       size_t seed_count, double *seeds, double tolerance)
{
    return tabulate(integrand, context, lower, upper, seed_count, seeds,
                    (accuracy){tolerance, 1, tolerance / 50});
}

hb_law hb_law_sketch(hb_integrand *integrand, void *context, double lower, double upper,
                     size_t seed_count, double *seeds, double share)
{
    return tabulate(integrand, context, lower, upper, seed_count, seeds,
                    (accuracy){INFINITY, 3, share});
}

void hb_law_clear(hb_law *law)
{
    g_clear_pointer(&law->knots, g_free);
}

double hb_law_weight(const hb_law *law, size_t i, int channel)
{
    return law->knots[i].rule * law->knots[i].densities[channel];
}

/* The last cell whose first knot has at most `value` in the field at `offset`. */
static size_t find_cell(const hb_law *law, size_t offset, double value)
{
    size_t cell = 0;
    for (size_t span = law->count - 1; span > 1; span -= span / 2)
        cell +=
            G_STRUCT_MEMBER(double, &law->knots[cell + span / 2], offset) <= value ? span / 2 : 0;
    return cell;
}

double hb_law_probability(const hb_law *law, double x)
{
    if (x < law->knots[0].x || x >= law->knots[law->count - 1].x)
        return x >= law->knots[0].x;
    const size_t cell = find_cell(law, offsetof(hb_knot, x), x);
    const hb_knot *k = law->knots + cell;
    if (k[1].below - k[0].below < 1e-9)
        return k[0].below;
    const double rise = cell_rise(law, cell), along = (x - k[0].x) / (k[1].x - k[0].x);
    return k[0].below + (k[1].below - k[0].below) * expm1(rise * along) / expm1(rise);
}

double hb_law_along(const hb_law *law, size_t cell, double part)
{
    const double rise = cell_rise(law, cell), along = log1p(part * expm1(rise)) / rise;
    return CLAMP(along, 0, 1);
}

hb_quantile hb_law_quantile(const hb_law *law, double p)
{
    if (law->count == 1)
        return (hb_quantile){.x = law->knots[0].x};
    const size_t cell = find_cell(law, offsetof(hb_knot, below), p);
    const hb_knot *k = law->knots + cell;
    const double along =
        p < k[1].below ? hb_law_along(law, cell, (p - k[0].below) / (k[1].below - k[0].below)) : 1;
    return (hb_quantile){k[0].x + along * (k[1].x - k[0].x), along, cell};
}
