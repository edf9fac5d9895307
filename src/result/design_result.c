#include "result/design_result.h"

#include <math.h>

static void clear_score(void *score)
{
    g_free(((hb_score *)score)->name);
}

static void clear_assumption(void *pointer)
{
    hb_assumption *assumption = pointer;
    g_free(assumption->name);
    g_free(assumption->source);
}

hb_design_result *hb_design_result_new(void)
{
    hb_design_result *result = g_new(hb_design_result, 1);
    *result = (hb_design_result){.outline = hb_result_new(),
                                 .variance_before = NAN,
                                 .scores = g_array_new(FALSE, TRUE, sizeof(hb_score)),
                                 .assumptions = g_array_new(FALSE, TRUE, sizeof(hb_assumption))};
    g_array_set_clear_func(result->scores, clear_score);
    g_array_set_clear_func(result->assumptions, clear_assumption);
    return result;
}

void hb_design_result_free(hb_design_result *result)
{
    if (!result)
        return;
    hb_result_free(result->outline);
    g_array_unref(result->scores);
    g_array_unref(result->assumptions);
    hb_frame_clear(&result->points);
    hb_frame_clear(&result->by_sample);
    hb_frame_clear(&result->inclusion);
    hb_frame_clear(&result->variance);
    hb_frame_clear(&result->measured);
    g_free(result);
}

const hb_score *hb_design_score_named(const hb_design_result *result, const char *name)
{
    for (guint i = 0; i < result->scores->len; i++)
        if (g_str_equal(g_array_index(result->scores, hb_score, i).name, name))
            return &g_array_index(result->scores, hb_score, i);
    return NULL;
}
