#include <float.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "setup/copies.h"

static int compare_in(const hb_frame *frame, size_t a, size_t b)
{
    for (const hb_column *c = frame->columns; c < frame->columns + frame->count; c++)
        if (c->values[a] != c->values[b])
            return c->values[a] < c->values[b] ? -1 : 1;
    return 0;
}

static int compare_terms(const hb_sites *sites, size_t a, size_t b)
{
    const double *levels = sites->noise_levels;
    int order = compare_in(&sites->covariates, a, b);
    order = order ? order : compare_in(&sites->groups, a, b);
    return order || !levels ? order : (levels[a] > levels[b]) - (levels[a] < levels[b]);
}

static int compare_rows(hb_row a, hb_row b)
{
    if (a.count != b.count)
        return a.count < b.count ? -1 : 1;
    for (size_t k = 0; k < a.count; k++) {
        if (hb_row_column(a, k) != hb_row_column(b, k))
            return hb_row_column(a, k) < hb_row_column(b, k) ? -1 : 1;
        if (a.value[k] != b.value[k])
            return a.value[k] < b.value[k] ? -1 : 1;
    }
    return 0;
}

static const hb_frame *places_of(const hb_sites *sites)
{
    return sites->rays.count ? &sites->rays : &sites->coordinates;
}

/* What a datum measures is set by its row of K, if K is a matrix; else by its ray or its site. */
typedef struct {
    const hb_sites *sites;
    const hb_matrix *K;
} measurements;

static int compare_sites(const void *first, const void *second, void *context)
{
    const hb_sites *sites = ((measurements *)context)->sites;
    const hb_matrix *K = ((measurements *)context)->K;
    const size_t a = *(const size_t *)first, b = *(const size_t *)second;
    const int order = K ? compare_rows(hb_matrix_row(K, hb_sites_row(sites, a)),
                                       hb_matrix_row(K, hb_sites_row(sites, b)))
                        : compare_in(places_of(sites), a, b);
    return order ? order : compare_terms(sites, a, b);
}

static int compare_values(const void *first, const void *second, void *sites)
{
    const double *values = ((hb_sites *)sites)->values;
    const double a = values[*(const size_t *)first], b = values[*(const size_t *)second];
    return (a > b) - (a < b);
}

/* If every repeated site repeats its value too, the likelihood grows without bound as the noise
 * vanishes. One pair that differs shows the repeats to be real measurements. `order` is by site. */
static void mark_exact_copies(measurements *what, const size_t *order, bool *copy)
{
    const hb_sites *sites = what->sites;
    for (size_t i = 1; i < sites->count; i++) {
        copy[order[i]] = compare_sites(&order[i - 1], &order[i], what) == 0;
        if (copy[order[i]] && sites->values[order[i]] != sites->values[order[i - 1]]) {
            memset(copy, 0, sites->count * sizeof *copy);
            return;
        }
    }
}

typedef struct {
    double length;   /* That the sites fill, without the voids between clusters. */
    size_t distinct; /* Coordinates. */
} axis;

static axis measure_axis(size_t count, const double *values)
{
    g_autofree double *x = g_memdup2(values, count * sizeof *x);
    gsl_sort(x, 1, count);
    size_t gaps = 0;
    for (size_t i = 1; i < count; i++)
        if (x[i] > x[i - 1])
            x[gaps++] = x[i] - x[i - 1];
    return (axis){gaps ? gaps * gsl_stats_median(x, 1, gaps) : 0, gaps + 1};
}

/* The place of a number's last digit, up to thousands: 0.01 for 145.32, and 10 for 5120. */
static double last_place(double x)
{
    for (int place = 1000; place > 1 && x == floor(x); place /= 10)
        if (floor(x / place) * place == x)
            return place;
    double scale = 1;
    while (scale < 1e22 && round(x * scale) / scale != x)
        scale *= 10;
    return 1 / scale;
}

/* If two numbers may be one that was cut to fewer decimals, or to single precision: how finely
 * they then agree. Else 0. */
static double agreement(double a, double b)
{
    const double apart = fabs(a - b), p = last_place(a), q = last_place(b);
    if (apart < 0.99 * fmax(p, q))
        return fmin(p, q);
    return apart < FLT_EPSILON * fabs(a) ? 2 * apart : 0;
}

/* On how many axes sites a and b differ, if by rounding alone; else 0. */
static size_t count_roundings(const hb_frame *places, size_t a, size_t b)
{
    size_t count = 0;
    for (const hb_column *c = places->columns; c < places->columns + places->count; c++) {
        if (c->values[a] != c->values[b] && agreement(c->values[a], c->values[b]) == 0)
            return 0;
        count += c->values[a] != c->values[b];
    }
    return count;
}

/* The chance that a site drawn at random agrees with a as b does; or 1, unless they lie far closer
 * than neighbours usually do on the `rounded` axes. */
static double chance_of_match(const hb_frame *places, const axis *axes, size_t rounded, size_t a,
                              size_t b)
{
    const double reach = 0.2 / pow(places->rows, 1.0 / rounded);
    double chance = 1;
    for (size_t d = 0; d < places->count; d++) {
        const double *x = places->columns[d].values;
        if (fabs(x[a] - x[b]) > reach * axes[d].length)
            return 1;
        chance *= x[a] == x[b] ? 1.0 / axes[d].distinct : agreement(x[a], x[b]) / axes[d].length;
    }
    return chance;
}

/* Rows of one value, at sites that agree too well for chance, are one station listed again with
 * other digits. `order` is by value and then by site, so they lie within a few places of it. */
static void mark_rounded_copies(const hb_sites *sites, const size_t *order, bool *copy)
{
    enum { FEW = 4 };
    const hb_frame *places = places_of(sites);
    const size_t n = sites->count;
    g_autofree axis *axes = g_new0(axis, places->count);
    for (size_t i = 0, start = 0, end = 0; i < n; i++) {
        start = i == end ? i : start;
        while (end < n && sites->values[order[end]] == sites->values[order[start]])
            end++;
        for (size_t j = i + 1; j < MIN(i + 1 + FEW, end); j++) {
            const size_t a = order[i], b = order[j], rounded = count_roundings(places, a, b);
            if (!rounded || compare_terms(sites, a, b) != 0)
                continue;
            for (size_t d = 0; d < places->count && !axes[d].distinct; d++)
                axes[d] = measure_axis(n, places->columns[d].values);
            copy[MAX(a, b)] |=
                chance_of_match(places, axes, rounded, a, b) * n * (end - start) < 0.01;
        }
    }
}

void hb_drop_copies(hb_setup *setup, const hb_matrix *K)
{
    hb_sites *sites = &setup->model->data;
    measurements what = {sites, K};
    g_autofree size_t *order = g_new(size_t, sites->count);
    g_autofree bool *copy = g_new0(bool, sites->count);
    for (size_t i = 0; i < sites->count; i++)
        order[i] = i;
    g_qsort_with_data(order, (int)sites->count, sizeof *order, compare_sites, &what);
    mark_exact_copies(&what, order, copy);
    if (!K) { /* The sort is stable. */
        g_qsort_with_data(order, (int)sites->count, sizeof *order, compare_values, sites);
        mark_rounded_copies(sites, order, copy);
    }
    size_t count = 0, first = 0;
    for (size_t i = 0; i < sites->count; i++) {
        if (!copy[i])
            order[count++] = i;
        else if (!first)
            first = i;
    }
    if (count == sites->count)
        return;
    hb_note(setup->result->notes,
            "rows left out as copies of an earlier one, in both site and value: %zu, the first on "
            "line %ld",
            sites->count - count, hb_site_place(setup->table, sites, first).line);
    hb_sites_select(sites, count, order);
}
