/* Conditional Gaussians whose source is another law. */
#include <cblas.h>
#include <string.h>

#include "design/conditional.h"

static void table_columns(const hb_conditional *law, size_t count, const size_t *chosen,
                          size_t rows, double *out)
{
    const double *table = law->source;
    for (size_t j = 0; j < count; j++)
        memcpy(out + j * rows, table + chosen[j] * law->size, rows * sizeof *out);
}

static void table_product(const hb_conditional *law, size_t count, const double *in, double *out)
{
    const double *F = (const double *)law->source + law->first_node;
    for (size_t j = 0; j < count; j++)
        cblas_dgemv(CblasColMajor, CblasTrans, law->nodes, law->candidates, 1, F, law->size,
                    in + j * law->nodes, 1, 0, out + j * law->candidates, 1);
}

hb_conditional *hb_conditional_tabulated(const hb_conditional *law)
{
    static const hb_source_type table = {table_columns, table_product, NULL, g_free};
    hb_conditional *copy = g_memdup2(law, sizeof *law);
    copy->measured = 0;
    copy->loadings = NULL;
    copy->noise = g_memdup2(law->noise, law->candidates * sizeof(double));
    copy->spread = hb_spread_leading(&law->spread, law->size);
    copy->type = &table;
    copy->source = g_new(double, law->size * law->candidates);
    hb_conditional_column_range(law, 0, law->candidates, law->size, copy->source);
    return copy;
}

typedef struct {
    const hb_conditional *whole;
    const size_t *kept;
} restriction;

static void restricted_columns(const hb_conditional *law, size_t count, const size_t *chosen,
                               size_t rows, double *out)
{
    const restriction *r = law->source;
    g_autofree double *column = g_new(double, r->whole->candidates);
    for (size_t j = 0; j < count; j++) {
        hb_conditional_columns(r->whole, 1, r->kept + chosen[j], r->whole->candidates, column);
        for (size_t i = 0; i < rows; i++)
            *out++ = column[r->kept[i]];
    }
}

hb_conditional *hb_conditional_restricted(const hb_conditional *law, size_t count,
                                          const size_t *kept)
{
    static const hb_source_type type = {restricted_columns, NULL, NULL, g_free};
    hb_conditional *part = g_new(hb_conditional, 1);
    *part = (hb_conditional){.candidates = count,
                             .first_node = count,
                             .size = count,
                             .noise = g_new(double, count),
                             .spread = hb_spread_at(&law->spread, count, kept),
                             .largest = law->largest,
                             .type = &type,
                             .source = g_memdup2(&(restriction){law, kept}, sizeof(restriction))};
    for (size_t i = 0; i < count; i++)
        part->noise[i] = law->noise[kept[i]];
    return part;
}
