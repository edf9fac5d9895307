#include <string.h>

#include "base/parallel.h"
#include "survey/survey.h"

typedef struct {
    const hb_design *design;
    int64_t seed;
    const hb_progress *progress;
    GPtrArray *sets; /* Of each sample: an array of candidates, or else a matrix of points. */
} drawing;

static hb_status draw(void *context, size_t d, G_GNUC_UNUSED int thread, hb_error *err)
{
    const drawing *w = context;
    const hb_design *design = w->design;
    const hb_design_method *method = &design->method;
    hb_rng rng = hb_rng_stream(w->seed, HB_STREAM_DESIGN, d);
    hb_progress_report(w->progress, "drawing points", (double)d / w->sets->len);
    GArray *picks = NULL;
    hb_matrix *points = NULL;
    switch (method->kind) {
    case HB_GIVEN:
        picks = g_array_new(FALSE, FALSE, sizeof(size_t));
        for (size_t i = 0; i < design->count; i++)
            g_array_append_val(picks, i);
        break;
    case HB_OPTIMISED:
        HB_TRY(hb_optimal_design(design->held.law, method->criterion, design->count,
                                 design->exchange, w->progress,
                                 hb_config_place(design->config, "design.count"), &picks, err));
        break;
    case HB_DRAWN:
        picks = hb_process_draw(design->process, &rng);
        break;
    case HB_IN_BOX:
        HB_TRY(hb_box_draw(method->box, &design->box, &rng, &points, err));
        break;
    case HB_ON_SPHERE:
        HB_TRY(hb_sphere_draw(method->sphere, &design->sphere, &rng, &points, err));
    }
    if (picks || points)
        w->sets->pdata[d] = picks ? (void *)picks : points;
    return HB_OK;
}

static void join_picks(hb_design *design, size_t samples, GArray *const *sets)
{
    for (size_t d = 0; d < samples; d++)
        design->first[d + 1] = design->first[d] + sets[d]->len;
    design->points.rows = design->first[samples];
    design->chosen = g_new0(size_t, design->points.rows + 1);
    for (size_t d = 0; d < samples; d++)
        for (guint j = 0; j < sets[d]->len; j++)
            design->chosen[design->first[d] + j] = g_array_index(sets[d], size_t, j);
    hb_frame_gather(&design->points, &design->candidates, 0, design->candidates.count, 0,
                    design->chosen);
}

static void join_points(hb_design *design, size_t samples, hb_matrix *const *sets)
{
    for (size_t d = 0; d < samples; d++)
        design->first[d + 1] = design->first[d] + sets[d]->rows;
    const size_t width = sets[0]->columns;
    g_autoptr(hb_matrix) all = hb_matrix_dense(design->first[samples], width);
    for (size_t d = 0; d < samples; d++)
        memcpy(all->value + design->first[d] * width, sets[d]->value,
               sets[d]->rows * width * sizeof(double));
    design->points = hb_design_places(design, all);
}

static void free_picks(void *picks)
{
    if (picks)
        g_array_unref(picks);
}

hb_status hb_design_choose(hb_design *design, size_t samples, int threads,
                           const hb_progress *progress, hb_error *err)
{
    hb_config *config = design->config;
    const bool among = hb_design_has_candidates(design);
    g_autoptr(GPtrArray) sets =
        g_ptr_array_new_with_free_func(among ? free_picks : (GDestroyNotify)hb_matrix_free);
    g_ptr_array_set_size(sets, (int)samples);
    drawing w = {design, hb_config_integer(config, "seed"), progress, sets};
    HB_TRY(hb_in_parallel(samples, threads, draw, &w, err));
    design->first = g_new0(size_t, samples + 1);
    if (among)
        join_picks(design, samples, (GArray **)sets->pdata);
    else
        join_points(design, samples, (hb_matrix **)sets->pdata);
    return HB_OK;
}
