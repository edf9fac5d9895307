/* Conditional Gaussians for the tests of designs on candidates. */
#pragma once

#include "design/conditional.h"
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

/* Any covariance between sites, numbered as a conditional Gaussian's are. */
typedef struct {
    size_t candidates, nodes, measured; /* No nodes, if the candidates are they. */
    /* out[i] = Cov(site first + i, site), for i < count. */
    void (*column)(const void *context, size_t site, size_t first, size_t count, double *out);
    const void *context;
    size_t trend_count;
    const double *trend; /* A block of flat directions at all the sites. */
    double data_noise;   /* A variance. */
} column_sites;

typedef struct {
    hb_design_problem problem;
    column_sites sites;
} column_problem;

static inline void given_columns(const hb_conditional *law, size_t count, const size_t *chosen,
                                 size_t rows, double *out)
{
    const column_sites *sites = law->source;
    for (size_t j = 0; j < count; j++)
        sites->column(sites->context, chosen[j], 0, rows, out + j * rows);
}

static inline hb_status source_of_columns(const hb_design_problem *problem, hb_conditional *law,
                                          double *variances, G_GNUC_UNUSED hb_error *err)
{
    static const hb_source_type type = {given_columns, NULL, NULL, g_free};
    const column_sites *sites = &((const column_problem *)problem)->sites;
    law->type = &type;
    law->source = g_memdup2(sites, sizeof *sites);
    for (size_t i = 0; i < law->size; i++)
        sites->column(sites->context, i, i, 1, variances + i);
    return HB_OK;
}

static inline hb_conditional *law_of(column_sites sites, double noise)
{
    g_autofree double *variances = g_new(double, sites.candidates);
    for (size_t i = 0; i < sites.candidates; i++)
        variances[i] = noise;
    const size_t rows[] = {sites.candidates, sites.nodes, sites.measured}, p = sites.trend_count;
    hb_predictor parts[3];
    for (size_t g = 0, first = 0; g < 3; first += rows[g++]) {
        parts[g] =
            (hb_predictor){hb_operator_identity(rows[g]), .flat = g_new(double, p *rows[g] + 1)};
        for (size_t at = 0; at < p * rows[g]; at++)
            parts[g].flat[at] =
                sites.trend[at / rows[g] * (rows[0] + rows[1] + rows[2]) + first + at % rows[g]];
    }
    g_autoptr(hb_noise) white = rows[2] ? hb_noise_independent(rows[2], NULL) : NULL;
    const column_problem given = {{source_of_columns, NULL, 1, parts, rows[1] ? parts + 1 : NULL,
                                   rows[2] ? parts + 2 : NULL, p, .noise = variances, white,
                                   sites.data_noise},
                                  sites};
    hb_error err;
    hb_conditional *law = NULL;
    assert_ok(hb_conditional_new(&given.problem, &law, &err));
    for (size_t g = 0; g < 3; g++)
        hb_predictor_clear(&parts[g]);
    return law;
}

static inline hb_conditional *bump_law(size_t count, const bump *b, double noise)
{
    return law_of((column_sites){count, .column = bump_column, .context = b}, noise);
}

static inline size_t point(const GArray *design, size_t j)
{
    return g_array_index(design, size_t, j);
}
