#include "base/order.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { DIGIT_BITS = 11, RADIX = 1 << DIGIT_BITS, DIGITS = 6 };

/* A digit of an integer that is ordered as the doubles are. */
static size_t digit(double value, int position)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits ^= -(bits >> 63) | UINT64_C(1) << 63;
    return bits >> position * DIGIT_BITS & (RADIX - 1);
}

static void sort_by_digit(size_t count, const hb_ranked *from, int position, hb_ranked *to)
{
    size_t start[RADIX + 1] = {0};
    for (size_t i = 0; i < count; i++)
        start[digit(from[i].value, position) + 1]++;
    for (size_t d = 0; d < RADIX; d++)
        start[d + 1] += start[d];
    for (size_t i = 0; i < count; i++)
        to[start[digit(from[i].value, position)]++] = from[i];
}

/* A radix sort, since qsort alone would take longer than all the diagnostics do. */
hb_ranked *hb_ranked_sort(size_t count, const double *values)
{
    hb_ranked *sorted = g_new(hb_ranked, count);
    g_autofree hb_ranked *spare = g_new(hb_ranked, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (hb_ranked){values[i], i};
    for (int position = 0; position < DIGITS; position += 2) {
        sort_by_digit(count, sorted, position, spare);
        sort_by_digit(count, spare, position + 1, sorted);
    }
    return sorted;
}

double hb_ranked_quantile(size_t count, const hb_ranked *sorted, double level)
{
    const double position = level * (count - 1);
    const size_t i = position;
    const double below = sorted[i].value, above = sorted[MIN(i + 1, count - 1)].value;
    return below + (position - i) * (above - below);
}

/* The distances from the median, in ascending order: two sorted runs, merged from the far ends. */
static hb_ranked *folded_at_median(size_t count, const hb_ranked *sorted)
{
    const double median = (sorted[count / 2 - 1].value + sorted[count / 2].value) / 2;
    hb_ranked *folded = g_new(hb_ranked, count);
    for (size_t low = 0, left = count; left > 0; left--) {
        const size_t high = low + left - 1;
        const size_t take_low = median - sorted[low].value > sorted[high].value - median;
        const hb_ranked next = sorted[high - take_low * (left - 1)];
        folded[left - 1] = (hb_ranked){fabs(next.value - median), next.place};
        low += take_low;
    }
    return folded;
}

/* Blom's score, for a position counted from 0. */
static double score(size_t count, double position)
{
    return gsl_cdf_ugaussian_Pinv((position + 0.625) / (count + 0.25));
}

static void assign_scores(size_t count, const hb_ranked *sorted, const double *untied, double *out)
{
    for (size_t first = 0; first < count;) {
        size_t last = first;
        while (last + 1 < count && sorted[last + 1].value == sorted[first].value)
            last++;
        const double shared = last == first ? untied[first] : score(count, (first + last) / 2.0);
        while (first <= last)
            out[sorted[first++].place] = shared;
    }
}

void hb_normal_scores(size_t count, const hb_ranked *sorted, double *bulk, double *folded)
{
    g_autofree double *untied = g_new0(double, count);
    for (size_t i = 0; i < count / 2; i++) {
        untied[i] = score(count, i);
        untied[count - 1 - i] = -untied[i];
    }
    assign_scores(count, sorted, untied, bulk);
    g_autofree hb_ranked *distances = folded_at_median(count, sorted);
    assign_scores(count, distances, untied, folded);
}
