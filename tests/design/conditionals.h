/* Conditional Gaussians for the tests of designs on candidates. */
#pragma once

#include "design/sources.h"
#include "support/test.h"

static const double six_points[] = {0, 0.1, 0.25, 0.45, 0.7, 1};

/* weight exp(-r^2 / 2 length^2), or weight exp(-r / length) if rough, plus `offset`. */
typedef struct {
    const double *x, *y; /* y may be NULL. */
    double length, weight, offset;
    bool rough;
} bump;

static inline void bump_column(const void *context, size_t site, size_t first, size_t count,
                               double *out)
{
    const bump *b = context;
    for (size_t i = first; i < first + count; i++) {
        const double dx = b->x[i] - b->x[site], dy = b->y ? b->y[i] - b->y[site] : 0;
        const double square = (dx * dx + dy * dy) / (b->length * b->length);
        *out++ = b->weight * exp(b->rough ? -sqrt(square) : -square / 2) + b->offset;
    }
}

static inline hb_conditional *law_of(hb_column_sites sites, double noise)
{
    g_autofree double *variances = g_new(double, sites.candidates);
    for (size_t i = 0; i < sites.candidates; i++)
        variances[i] = noise;
    hb_error err;
    hb_conditional *law = NULL;
    assert_ok(hb_conditional_from_columns(&sites, &(hb_sensors){.variances = variances}, HB_NOWHERE,
                                          &law, &err));
    return law;
}

static inline hb_conditional *bump_law(size_t count, const bump *b, double noise)
{
    return law_of((hb_column_sites){count, .column = bump_column, .context = b}, noise);
}

static inline size_t point(const GArray *design, size_t j)
{
    return g_array_index(design, size_t, j);
}
