#include "design/score.h"

#include <math.h>

#include "base/parallel.h"

/* r measurements of a candidate are worth one with 1 / r of the noise. Returns how many differ. */
static size_t merge_repeats(const hb_conditional *law, const GArray *design, size_t *sites,
                            double *noise)
{
    g_autofree guint *repeats = g_new0(guint, law->candidates);
    size_t count = 0;
    for (size_t j = 0; design && j < design->len; j++)
        if (repeats[g_array_index(design, size_t, j)]++ == 0)
            sites[count++] = g_array_index(design, size_t, j);
    for (size_t j = 0; j < count; j++)
        noise[j] = law->noise[sites[j]] / repeats[sites[j]];
    return count;
}

/* The information is (log det Y - sum log s + log det J - log det J_before) / 2. */
static hb_status observe(const hb_conditional *law, size_t k, const size_t *sites,
                         const double *noise, hb_spread *spread, double *information,
                         hb_place place, hb_error *err)
{
    const size_t size = law->size, stride = size + k, p = spread->flat_count;
    HB_TRY(hb_design_afford((double)stride * k, "scoring this design", place, err));
    g_autofree double *columns = g_new(double, (stride * k + 1)), *seen = g_new(double, (k * p));
    HB_TRY(hb_conditional_observe(law, k, sites, noise, spread, columns, seen, place, err));
    *information = (spread->log_determinant - law->spread.log_determinant) / 2;
    for (size_t j = 0; j < k; j++)
        *information += log(columns[j * stride + size + j] / sqrt(noise[j]));
    return HB_OK;
}

hb_status hb_score_design(const hb_conditional *law, const GArray *design, hb_place place,
                          hb_design_score *score, double *map, hb_error *err)
{
    const size_t room = design ? design->len : 0, nodes = law->nodes;
    g_autofree size_t *sites = g_new(size_t, room + 1);
    g_autofree double *noise = g_new(double, room + 1);
    g_auto(hb_spread) spread = hb_spread_leading(&law->spread, law->size);
    *score = (hb_design_score){0};
    HB_TRY(observe(law, merge_repeats(law, design, sites, noise), sites, noise, &spread,
                   &score->information_gain, place, err));
    for (size_t i = 0, site = law->first_node; i < nodes; i++, site++) {
        const bool open = hb_spread_openness(&spread, site) > 1e-12 / nodes;
        const double variance = open ? INFINITY : hb_spread_finite(&spread, site);
        score->mean_variance += variance / nodes;
        if (map)
            map[i] = variance;
    }
    if (spread.open)
        score->information_gain = -INFINITY;
    return HB_OK;
}

typedef struct {
    const hb_conditional *law;
    GArray *const *designs;
    hb_place place;
    hb_design_score *scores;
} scoring;

static hb_status score_one(void *context, size_t d, G_GNUC_UNUSED int thread, hb_error *err)
{
    const scoring *s = context;
    return hb_score_design(s->law, s->designs[d], s->place, s->scores + d, NULL, err);
}

hb_status hb_score_designs(const hb_conditional *law, size_t count, GArray *const *designs,
                           int threads, hb_place place, hb_design_score *scores, hb_error *err)
{
    size_t points = 0;
    for (size_t d = 0; d < count; d++)
        points += designs[d]->len;
    g_autoptr(hb_conditional) table = NULL;
    if (points > law->candidates && law->size * law->candidates <= HB_MOST_TABULATED)
        law = table = hb_conditional_tabulated(law);
    return hb_in_parallel(count, threads, score_one, &(scoring){law, designs, place, scores}, err);
}
