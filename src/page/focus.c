#include "page/focus.h"

#include <math.h>

/* Of the sites' extent, so that none lies on the picture's edge. */
static const double KEPT = 0.03;

/* What to show of an axis, if its nodes end within a step of where the margin would put them. */
static bool padded_along(const hb_focus *run, size_t d, hb_axis *shown)
{
    const hb_axis nodes = hb_axis_over(NULL, run->field.rows, run->field.columns[d].values);
    hb_axis sites = hb_axis_over(NULL, run->data.rows, run->data.columns[d].values);
    if (run->predictions.rows)
        hb_axis_cover(&sites, run->predictions.rows, run->predictions.columns[d].values);
    const double extent = sites.upper - sites.lower, margin = HB_MARGIN * extent;
    const double step = 1.001 * (nodes.upper - nodes.lower) / (run->points[d] - 1);
    const double kept = fmax(KEPT * extent, step);
    *shown = (hb_axis){.lower = sites.lower - kept, .upper = sites.upper + kept};
    return step < margin && fabs(sites.lower - margin - nodes.lower) <= step &&
           fabs(sites.upper + margin - nodes.upper) <= step;
}

static bool is_shown(const hb_focus *run, const hb_axis *shown, size_t d, size_t row)
{
    const double x = run->field.columns[d].values[row];
    return x >= shown[d].lower && x <= shown[d].upper;
}

static hb_frame cropped_field(const hb_focus *run, const hb_axis *shown)
{
    const hb_frame *field = &run->field;
    g_autofree size_t *rows = g_new0(size_t, field->rows);
    hb_frame part = {0};
    for (size_t i = 0; i < field->rows; i++) {
        size_t d = 0;
        while (d < run->dimension && is_shown(run, shown, d, i))
            d++;
        if (d == run->dimension)
            rows[part.rows++] = i;
    }
    hb_frame_gather(&part, field, 0, field->count, 0, rows);
    return part;
}

static void *own(hb_focus *run, void *memory)
{
    g_ptr_array_add(run->owned, memory);
    return memory;
}

static void replace(hb_focus *run, hb_frame *frame, const char *name, const double *values)
{
    const double *old = hb_frame_find(frame, name);
    frame->columns = own(run, g_memdup2(frame->columns, frame->count * sizeof *frame->columns));
    for (size_t j = 0; old && values && j < frame->count; j++)
        if (frame->columns[j].values == old)
            frame->columns[j].values = (double *)values;
}

/* Shows the columns PREFIXmean and so on as mean and so on, if there are any. */
static bool show(hb_focus *run, hb_frame *frame, const char *prefix)
{
    static const char *const names[] = {"mean", "sd", "lower", "upper", "truth"};
    for (size_t s = 0; s < G_N_ELEMENTS(names); s++) {
        g_autofree char *name = g_strconcat(prefix, names[s], NULL);
        const double *values = hb_column_after(frame, "upper", name);
        if (!values)
            return s > 0;
        replace(run, frame, names[s], values);
    }
    return true;
}

/* Divides the data and the fit by a column of the data's, if they have it. */
static bool divide(hb_focus *run, const char *name)
{
    const double *by = hb_column_after(&run->data, "value", name);
    hb_frame *frames[] = {&run->data, &run->fit};
    for (size_t k = 0; by && k < G_N_ELEMENTS(frames); k++) {
        const char *column = k ? "fitted" : "value";
        const double *values = hb_frame_find(frames[k], column);
        double *rates = own(run, g_new(double, run->data.rows));
        for (size_t i = 0; values && i < MIN(run->data.rows, frames[k]->rows); i++)
            rates[i] = values[i] / by[i];
        replace(run, frames[k], column, rates);
    }
    return by;
}

static void choose_scale(hb_focus *run, const hb_result *result)
{
    run->centred = show(run, &run->field, "centred_");
    const bool linked = run->linked =
        show(run, &run->field, run->centred ? "centred_response_" : "response_");
    show(run, &run->predictions, "response_");
    const bool exposed = divide(run, "exposure"), tried = divide(run, "trials");
    const bool chance = g_str_equal(hb_fact_text(result, "distribution"), "binomial");
    run->label = !linked ? "field u" : chance ? "probability" : exposed ? "rate" : "expected value";
    run->subject = !linked   ? "unknown u"
                   : exposed ? "rate per unit of exposure"
                   : chance  ? "probability of a success"
                             : "data's expected value";
    run->data_label = exposed ? "data / exposure" : tried ? "data / trials" : "data";
}

hb_focus hb_focus_of(const hb_result *result)
{
    const json_t *points = hb_json_at(result->facts, "points");
    hb_focus run = {*hb_result_table(result, "field"),
                    *hb_result_table(result, "data"),
                    *hb_result_table(result, "fit"),
                    *hb_result_table(result, "predictions"),
                    json_array_size(points),
                    .credibility = hb_fact(result, "credibility"),
                    .on_sphere = hb_fact_flag(result, "on_sphere"),
                    .data_in_domain = hb_fact_flag(result, "data_in_domain"),
                    .omits_covariates = hb_fact_flag(result, "omits_covariates"),
                    .picture = hb_json_at(result->facts, "picture") && json_array_size(points) == 2,
                    .depth = (int)MIN(hb_fact_count(result, "picture.depth"), 16),
                    .from_top = hb_fact_flag(result, "picture.from_top") ||
                                hb_fact_count(result, "picture.depth"),
                    .approximate = hb_fact_flag(result, "approximate"),
                    .has_gross_errors = hb_fact_count(result, "gross_errors.count"),
                    .owned = g_ptr_array_new_with_free_func(g_free)};
    choose_scale(&run, result);
    hb_axis shown[G_N_ELEMENTS(run.points)];
    run.cropped = run.data_in_domain && !run.on_sphere;
    for (size_t d = 0; d < run.dimension; d++) {
        run.points[d] = json_integer_value(json_array_get(points, d));
        run.cropped = run.cropped && padded_along(&run, d, &shown[d]);
    }
    if (!run.cropped)
        return run;
    const hb_focus whole = run;
    run.field = cropped_field(&whole, shown);
    for (size_t d = 0, stride = 1; d < whole.dimension; stride *= whole.points[d++])
        for (size_t i = 0; i < whole.points[d]; i++)
            run.points[d] -= !is_shown(&whole, shown, d, i * stride);
    return run;
}

hb_map_panel hb_focus_plane(const hb_focus *run, const hb_places *at, double **room)
{
    hb_map_panel plane = hb_places_plane(at);
    if (!run->picture || (at->frame != &run->field && !run->data_in_domain) ||
        MIN(run->points[0], run->points[1]) < 2)
        return plane;
    const size_t rows = at->frame->rows;
    *room = g_new(double, 2 * rows);
    for (size_t d = 0; d < 2; d++) {
        const double *nodes = run->field.columns[d].values, last = run->points[d] - 1.0;
        const double step = (nodes[run->field.rows - 1] - nodes[0]) / last;
        for (size_t i = 0; i < rows; i++) {
            const double pixel = (at->coordinates[d]->values[i] - nodes[0]) / step;
            (*room)[d * rows + i] = d && run->from_top ? last - pixel : pixel;
        }
        *(d ? &plane.y : &plane.x) =
            (hb_axis){d ? "row" : "column", -0.5, last + 0.5, .whole = true};
    }
    plane.values = (hb_series){rows, *room, .y = *room + rows};
    plane.downwards = run->from_top;
    return plane;
}

const char *hb_focus_caveat(const hb_focus *run)
{
    char *text = g_strconcat(
        run->centred ? " That is the field with each covariate at its mean over the data."
        : run->omits_covariates ? " That is the field with every covariate and group effect at 0."
                                : "",
        run->approximate ? " It is approximate." : "", NULL);
    g_ptr_array_add(run->owned, text);
    return text;
}

void hb_focus_clear(hb_focus *focus)
{
    if (focus->cropped)
        hb_frame_clear(&focus->field);
    g_ptr_array_unref(focus->owned);
}
