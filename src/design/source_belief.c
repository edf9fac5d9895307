/* Beliefs whose source is another belief. */
#include <cblas.h>
#include <string.h>

#include "design/belief.h"

static void table_columns(const hb_belief *belief, size_t count, const size_t *chosen, size_t rows,
                          double *out)
{
    const double *table = belief->source;
    for (size_t j = 0; j < count; j++)
        memcpy(out + j * rows, table + chosen[j] * belief->size, rows * sizeof *out);
}

static void table_product(const hb_belief *belief, size_t count, const double *in, double *out)
{
    const double *F = (const double *)belief->source + belief->first_node;
    for (size_t j = 0; j < count; j++)
        cblas_dgemv(CblasColMajor, CblasTrans, belief->nodes, belief->candidates, 1, F,
                    belief->size, in + j * belief->nodes, 1, 0, out + j * belief->candidates, 1);
}

hb_belief *hb_belief_tabulated(const hb_belief *belief)
{
    static const hb_source_type table = {table_columns, table_product, NULL, g_free};
    hb_belief *copy = g_memdup2(belief, sizeof *belief);
    copy->measured = 0;
    copy->loadings = NULL;
    copy->noise = g_memdup2(belief->noise, belief->candidates * sizeof(double));
    copy->spread = hb_spread_leading(&belief->spread, belief->size);
    copy->type = &table;
    copy->source = g_new(double, belief->size * belief->candidates);
    hb_belief_column_range(belief, 0, belief->candidates, belief->size, copy->source);
    return copy;
}

typedef struct {
    const hb_belief *whole;
    const size_t *kept;
} restriction;

static void restricted_columns(const hb_belief *belief, size_t count, const size_t *chosen,
                               size_t rows, double *out)
{
    const restriction *r = belief->source;
    g_autofree double *column = g_new(double, r->whole->candidates);
    for (size_t j = 0; j < count; j++) {
        hb_belief_columns(r->whole, 1, r->kept + chosen[j], r->whole->candidates, column);
        for (size_t i = 0; i < rows; i++)
            *out++ = column[r->kept[i]];
    }
}

hb_belief *hb_belief_restricted(const hb_belief *belief, size_t count, const size_t *kept)
{
    static const hb_source_type type = {restricted_columns, NULL, NULL, g_free};
    hb_belief *part = g_new(hb_belief, 1);
    *part = (hb_belief){.candidates = count,
                        .first_node = count,
                        .size = count,
                        .noise = g_new(double, count),
                        .spread = hb_spread_at(&belief->spread, count, kept),
                        .largest = belief->largest,
                        .type = &type,
                        .source = g_memdup2(&(restriction){belief, kept}, sizeof(restriction))};
    for (size_t i = 0; i < count; i++)
        part->noise[i] = belief->noise[kept[i]];
    return part;
}
