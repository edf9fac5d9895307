#include "page/focus.h"

#include <math.h>

#include "plot/axis.h"

/* Of the sites' extent, so that none lies on the picture's edge. */
static const double KEPT = 0.03;

/* What to show of an axis, if its nodes end within a step of where the margin would put them. */
static bool padded_along(const hb_result *result, size_t d, hb_axis *shown)
{
    const hb_axis nodes = hb_axis_over(NULL, result->field.rows, result->field.columns[d].values);
    hb_axis sites = hb_axis_over(NULL, result->data.rows, result->data.columns[d].values);
    if (result->predictions.rows)
        hb_axis_cover(&sites, result->predictions.rows, result->predictions.columns[d].values);
    const double extent = sites.upper - sites.lower, margin = HB_MARGIN * extent;
    const double step = 1.001 * (nodes.upper - nodes.lower) / (result->points[d] - 1);
    const double kept = fmax(KEPT * extent, step);
    *shown = (hb_axis){.lower = sites.lower - kept, .upper = sites.upper + kept};
    return step < margin && fabs(sites.lower - margin - nodes.lower) <= step &&
           fabs(sites.upper + margin - nodes.upper) <= step;
}

static bool is_shown(const hb_result *result, const hb_axis *shown, size_t d, size_t row)
{
    const double x = result->field.columns[d].values[row];
    return x >= shown[d].lower && x <= shown[d].upper;
}

static hb_frame cropped_field(const hb_result *result, const hb_axis *shown)
{
    const hb_frame *field = &result->field;
    g_autofree size_t *rows = g_new0(size_t, field->rows);
    hb_frame part = {0};
    for (size_t i = 0; i < field->rows; i++) {
        size_t d = 0;
        while (d < result->dimension && is_shown(result, shown, d, i))
            d++;
        if (d == result->dimension)
            rows[part.rows++] = i;
    }
    hb_frame_gather(&part, field, 0, field->count, 0, rows);
    return part;
}

hb_focus hb_focus_of(const hb_result *whole)
{
    hb_focus focus = {*whole, whole->data_in_domain && !whole->on_sphere};
    hb_axis shown[G_N_ELEMENTS(whole->points)];
    for (size_t d = 0; focus.cropped && d < whole->dimension; d++)
        focus.cropped = padded_along(whole, d, &shown[d]);
    if (!focus.cropped)
        return focus;
    focus.result.field = cropped_field(whole, shown);
    for (size_t d = 0, stride = 1; d < whole->dimension; stride *= whole->points[d++])
        for (size_t i = 0; i < whole->points[d]; i++)
            focus.result.points[d] -= !is_shown(whole, shown, d, i * stride);
    return focus;
}

void hb_focus_clear(hb_focus *focus)
{
    if (focus->cropped)
        hb_frame_clear(&focus->result.field);
}
