#include <string.h>

#include "design/sources.h"

static void columns(const hb_conditional *law, size_t count, const size_t *chosen, size_t rows,
                    double *out)
{
    const hb_column_sites *sites = law->source;
    for (size_t j = 0; j < count; j++)
        sites->column(sites->context, chosen[j], 0, rows, out + j * rows);
}

static void product(const hb_conditional *law, size_t count, const double *in, double *out)
{
    const hb_column_sites *sites = law->source;
    sites->multiply(sites->context, false, count, memcpy(out, in, count * law->nodes * sizeof *in));
}

static void squared_lengths(const hb_conditional *law, double *out)
{
    const hb_column_sites *sites = law->source;
    for (size_t i = 0; i < law->nodes; i++)
        out[i] = 1;
    sites->multiply(sites->context, true, 1, out);
}

static void destroy(void *source)
{
    hb_column_sites *sites = source;
    if (sites->release)
        sites->release((void *)sites->context);
    g_free(sites);
}

hb_status hb_conditional_from_columns(const hb_column_sites *sites, const hb_sensors *sensors,
                                      hb_place place, hb_conditional **result, hb_error *err)
{
    static const hb_source_type plain = {columns, NULL, NULL, destroy};
    static const hb_source_type fast = {columns, product, squared_lengths, destroy};
    const size_t n = sites->candidates, size = n + sites->nodes;
    hb_conditional *law = g_new(hb_conditional, 1);
    *law = (hb_conditional){n,
                            sites->nodes ? sites->nodes : n,
                            sites->measured,
                            sites->nodes ? n : 0,
                            size,
                            .type = sites->multiply ? &fast : &plain,
                            .source = g_memdup2(sites, sizeof *sites)};
    g_autofree double *variances = g_new(double, size);
    for (size_t i = 0; i < size; i++)
        sites->column(sites->context, i, i, 1, variances + i);
    g_autofree double *flat =
        g_memdup2(sites->trend, sites->trend_count * (size + sites->measured) * sizeof(double));
    return hb_conditional_complete(law, variances, sites->trend_count, flat, sensors, place, result,
                                   err);
}
