#include <string.h>

#include "base/parallel.h"
#include "survey/survey.h"

typedef struct {
    const hb_survey *survey;
    int64_t seed;
    const hb_progress *progress;
    GPtrArray *sets; /* Of each sample: an array of candidates, or else a matrix of points. */
} drawing;

static hb_status draw(void *context, size_t d, G_GNUC_UNUSED int thread, hb_error *err)
{
    const drawing *w = context;
    const hb_survey *survey = w->survey;
    const hb_design_method *method = &survey->method;
    hb_rng rng = hb_rng_stream(w->seed, HB_STREAM_DESIGN, d);
    HB_TRY(hb_progress_check(w->progress, "drawing points", (double)d / w->sets->len, err));
    GArray *picks = NULL;
    hb_matrix *points = NULL;
    switch (method->kind) {
    case HB_GIVEN:
        picks = g_array_new(FALSE, FALSE, sizeof(size_t));
        for (size_t i = 0; i < survey->count; i++)
            g_array_append_val(picks, i);
        break;
    case HB_OPTIMISED:
        HB_TRY(hb_optimal_design(survey->law, method->criterion, survey->count, survey->exchange,
                                 w->progress, hb_config_place(survey->config, "design.count"),
                                 &picks, err));
        break;
    case HB_DRAWN:
        picks = hb_process_draw(survey->process, &rng);
        break;
    case HB_IN_BOX:
        HB_TRY(hb_box_draw(method->box, &survey->box, &rng, &points, err));
        break;
    case HB_ON_SPHERE:
        HB_TRY(hb_sphere_draw(method->sphere, &survey->sphere, &rng, &points, err));
    }
    if (picks || points)
        w->sets->pdata[d] = picks ? (void *)picks : points;
    return HB_OK;
}

static void join_picks(hb_survey *survey, size_t samples, GArray *const *sets)
{
    for (size_t d = 0; d < samples; d++)
        survey->first[d + 1] = survey->first[d] + sets[d]->len;
    survey->points.rows = survey->first[samples];
    survey->chosen = g_new0(size_t, survey->points.rows + 1);
    for (size_t d = 0; d < samples; d++)
        for (guint j = 0; j < sets[d]->len; j++)
            survey->chosen[survey->first[d] + j] = g_array_index(sets[d], size_t, j);
    hb_frame_gather(&survey->points, &survey->candidates, 0, survey->candidates.count, 0,
                    survey->chosen);
}

static void join_points(hb_survey *survey, size_t samples, hb_matrix *const *sets)
{
    for (size_t d = 0; d < samples; d++)
        survey->first[d + 1] = survey->first[d] + sets[d]->rows;
    const size_t width = sets[0]->columns;
    g_autoptr(hb_matrix) all = hb_matrix_dense(survey->first[samples], width);
    for (size_t d = 0; d < samples; d++)
        memcpy(all->value + survey->first[d] * width, sets[d]->value,
               sets[d]->rows * width * sizeof(double));
    survey->points = hb_survey_places(survey, all);
}

static void free_picks(void *picks)
{
    if (picks)
        g_array_unref(picks);
}

hb_status hb_survey_choose(hb_survey *survey, size_t samples, int threads,
                           const hb_progress *progress, hb_error *err)
{
    hb_config *config = survey->config;
    const bool among = hb_survey_has_candidates(survey);
    g_autoptr(GPtrArray) sets =
        g_ptr_array_new_with_free_func(among ? free_picks : (GDestroyNotify)hb_matrix_free);
    g_ptr_array_set_size(sets, (int)samples);
    drawing w = {survey, hb_config_integer(config, "seed"), progress, sets};
    HB_TRY(hb_in_parallel(samples, threads, draw, &w, err));
    survey->first = g_new0(size_t, samples + 1);
    if (among)
        join_picks(survey, samples, (GArray **)sets->pdata);
    else
        join_points(survey, samples, (hb_matrix **)sets->pdata);
    return HB_OK;
}
