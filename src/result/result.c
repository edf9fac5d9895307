#include "result/result.h"

#include <math.h>
#include <stdarg.h>

static void clear_warning(void *item)
{
    hb_warning *warning = item;
    g_free(warning->cause);
    g_free(warning->hint);
}

hb_result *hb_result_new(void)
{
    hb_result *result = g_new0(hb_result, 1);
    result->log_evidence = result->interpolation_error = result->rmse = result->coverage = NAN;
    result->held_out_rmse = result->held_out_coverage = NAN;
    result->field_rhat = result->field_ess = NAN;
    result->predicted_rmse = result->predicted_coverage = NAN;
    result->warnings = g_array_new(FALSE, FALSE, sizeof(hb_warning));
    g_array_set_clear_func(result->warnings, clear_warning);
    result->notes = g_ptr_array_new_with_free_func(g_free);
    return result;
}

void hb_result_free(hb_result *result)
{
    if (!result)
        return;
    g_free(result->name);
    g_free(result->config);
    g_free(result->method);
    g_free(result->backend);
    g_free(result->backend_reason);
    hb_frame_clear(&result->field);
    hb_frame_clear(&result->field_draws);
    hb_frame_clear(&result->data);
    hb_frame_clear(&result->fit);
    hb_frame_clear(&result->predictions);
    for (size_t i = 0; i < result->parameter_count; i++) {
        g_free(result->parameters[i].name);
        g_free(result->parameters[i].draws);
    }
    g_free(result->parameters);
    for (size_t i = 0; i < result->coefficient_count; i++)
        g_free(result->coefficients[i].name);
    g_free(result->coefficients);
    g_array_unref(result->warnings);
    g_ptr_array_unref(result->notes);
    g_free(result);
}

void hb_result_crop(hb_result *result)
{
    const hb_image *picture = &result->picture;
    result->unknowns = picture->width * picture->height;
    hb_frame *frames[] = {&result->field, &result->field_draws};
    for (size_t f = 0; f < G_N_ELEMENTS(frames); f++) {
        for (size_t j = 0; j < frames[f]->count; j++) {
            double *values = frames[f]->columns[j].values;
            frames[f]->rows = result->unknowns;
            for (size_t i = 0; i < result->unknowns; i++)
                values[i] = values[hb_image_node(picture, result->points[0], result->points[1], i)];
        }
    }
    result->points[0] = picture->width;
    result->points[1] = picture->height;
}

void hb_result_warn(hb_result *result, const char *hint, const char *cause, ...)
{
    va_list values;
    va_start(values, cause);
    const hb_warning warning = {g_strdup_vprintf(cause, values), g_strdup(hint)};
    va_end(values);
    g_array_append_val(result->warnings, warning);
}
