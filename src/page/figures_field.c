#include <math.h>

#include "page/figures.h"
#include "page/focus.h"
#include "plot/places.h"

/* Whether the data can be drawn on the field's axes. */
static bool share_axes(const hb_result *result, const hb_places *field, const hb_places *data)
{
    bool same = result->data_in_domain && field->count == data->count;
    for (size_t i = 0; same && i < field->count; i++)
        same = field->coordinates[i] - result->field.columns ==
               data->coordinates[i] - result->data.columns;
    return same;
}

/* Whether the fit has much the range of the mean, as it does if the data measure u directly. */
static bool fit_follows_mean(const hb_result *result)
{
    const hb_axis mean = hb_axis_over_column(&result->field, "mean");
    const hb_axis fit = hb_axis_over_column(&result->fit, "fitted");
    const double apart = fmax(fabs(fit.lower - mean.lower), fabs(fit.upper - mean.upper));
    return apart <= (mean.upper - mean.lower) / 5;
}

/* Whether one scale shows both the data and the field well. */
static bool share_scale(const hb_result *result)
{
    const hb_frame *frame = &result->field;
    hb_axis field = hb_axis_over(NULL, frame->rows, hb_frame_find(frame, "lower"));
    hb_axis_cover(&field, frame->rows, hb_frame_find(frame, "upper"));
    const hb_axis data =
        hb_axis_over(NULL, result->data.rows, hb_frame_find(&result->data, "value"));
    const double both = fmax(field.upper, data.upper) - fmin(field.lower, data.lower);
    return 3 * fmin(field.upper - field.lower, data.upper - data.lower) >= both &&
           fit_follows_mean(result);
}

/* The truth is the last column, where there is one; a coordinate could have its name. */
static const double *truth_of(const hb_frame *field)
{
    const hb_column *last = &field->columns[field->count - 1];
    return g_str_equal(last->name, "truth") ? last->values : NULL;
}

/* `x` may be NULL, for an axis of the data's own. */
static void draw_data_curve(hb_figure *figure, const hb_result *result, const hb_places *data,
                            const hb_axis *x)
{
    hb_curve_panel panel =
        hb_places_data(result, data, "data y", hb_frame_find(&result->data, "value"));
    panel.x = x ? *x : panel.x;
    panel.mean = panel.data;
    panel.mean.y = hb_frame_find(&result->fit, "fitted");
    panel.mean_title = "fit";
    panel.separate = result->data.rows == 1;
    panel.mind_gaps = data->count == 1;
    hb_figure_layout(figure, (hb_layout){.columns = 1, .aspect = 0.3});
    hb_panel_curve(figure, &panel);
}

static void add_curve(const hb_result *result, const hb_places *field, const hb_places *data,
                      hb_figures *figures)
{
    const bool same_axis = data->count == 1 && share_axes(result, field, data);
    const bool together = same_axis && share_scale(result);
    hb_figure *figure = hb_figure_add(
        figures, "field", "The field",
        "The posterior mean of the unknown u, and the band that holds u at each point with "
        "probability %g%%.%s",
        100 * result->credibility,
        together ? "" : " Below are the data, and what the posterior mean predicts for them.");
    g_autofree char *title = g_strdup_printf("%g%% band", 100 * result->credibility);
    hb_curve_panel panel = hb_places_posterior(field, title);
    panel.truth = hb_places_series(field, truth_of(&result->field), NULL);
    panel.separate = result->field.rows <= (panel.x.whole ? HB_MOST_BARS : 1);
    if (same_axis) {
        hb_axis_cover(&panel.x, result->field.rows, field->coordinates[0]->values);
        hb_axis_cover(&panel.x, result->data.rows, data->coordinates[0]->values);
    }
    if (together)
        panel.data = hb_places_series(data, hb_frame_find(data->frame, "value"), NULL);
    hb_figure_layout(figure, (hb_layout){.columns = 1, .aspect = together ? 0.5 : 0.4});
    hb_panel_curve(figure, &panel);
    if (!together)
        draw_data_curve(figure, result, data, same_axis ? &panel.x : NULL);
}

/* The mean and the truth are drawn on one scale. */
static hb_axis field_scale(const hb_frame *field, const double *truth)
{
    hb_axis scale = hb_axis_over_column(field, "mean");
    hb_axis_cover(&scale, field->rows, truth);
    return scale;
}

static void add_maps(const hb_result *result, const hb_places *field, const hb_places *data,
                     hb_figures *figures)
{
    const hb_frame *frame = &result->field;
    const double *truth = truth_of(frame), *value = hb_frame_find(&result->data, "value");
    const bool same_axes = share_axes(result, field, data);
    hb_figure *figure = hb_figure_add(
        figures, "field", "The field",
        "The posterior mean of the unknown u, its standard deviation, and the data.%s%s",
        truth ? " The truth is drawn on the mean's colour scale." : "",
        result->omits_covariates
            ? " The data include the covariates' effect and u does not: to map "
              "their sum, give output.predict a table of sites and covariates."
            : "");
    const hb_map_panel plane = hb_places_plane(field);
    hb_map_panel with_sites = plane, of_data = data->count == 2 ? hb_places_plane(data) : plane;
    hb_axis scale = field_scale(frame, truth),
            data_scale = hb_axis_over_column(&result->data, "value");
    if (same_axes) {
        with_sites.sites = (hb_series){result->data.rows, of_data.values.x, of_data.values.y, NULL};
        of_data.x = plane.x;
        of_data.y = plane.y;
        hb_axis both = scale;
        hb_axis_cover(&both, result->data.rows, value);
        if (share_scale(result) && both.upper - both.lower < 1.5 * (scale.upper - scale.lower))
            scale = data_scale = both;
    }
    /* Of three globes, the mean has a row to itself. */
    const bool leads = plane.on_globe && !truth;
    hb_plane_rows(figure, &plane, leads ? 1 : 2);
    hb_plane_draw(figure, plane, hb_frame_find(frame, "mean"), scale, "posterior mean", "value");
    if (leads)
        hb_plane_rows(figure, &plane, 2);
    hb_plane_draw(figure, with_sites, hb_frame_find(frame, "sd"), hb_axis_over_column(frame, "sd"),
                  "posterior sd", "spread");
    if (truth)
        hb_plane_draw(figure, plane, truth, scale, "truth", "value");
    if (data->count == 2)
        hb_plane_draw(figure, of_data, value, data_scale, "data", "value");
    else
        draw_data_curve(figure, result, data, NULL);
}

/* The nodes of a three-dimensional field that lie midway along one axis, without that column. */
static hb_frame slice_of(const hb_result *result, size_t axis, double *level)
{
    const size_t *points = result->points, middle = points[axis] / 2;
    const size_t stride = (const size_t[]){1, points[0], points[0] * points[1]}[axis];
    hb_frame slice = {.rows = result->field.rows / points[axis]};
    g_autofree size_t *rows = g_new(size_t, slice.rows);
    for (size_t i = 0; i < slice.rows; i++)
        rows[i] = (i / stride * points[axis] + middle) * stride + i % stride;
    hb_frame_gather(&slice, &result->field, 0, axis, 0, rows);
    hb_frame_gather(&slice, &result->field, axis + 1, result->field.count, 0, rows);
    *level = result->field.columns[axis].values[middle * stride];
    return slice;
}

static void draw_slice(hb_figure *figure, const hb_result *result, size_t axis, const char *name,
                       bool starts_row)
{
    double level = 0;
    g_auto(hb_frame) slice = slice_of(result, axis, &level);
    const hb_places at = hb_places_of(&slice, "mean");
    const hb_map_panel plane = hb_places_plane(&at);
    if (starts_row)
        hb_figure_layout(figure, (hb_layout){2, hb_plane_layout(&plane).aspect, true});
    g_autofree char *label =
        g_strdup_printf("%s at %s = %.*g", name, result->field.columns[axis].name,
                        fabs(level) < 1000 ? 3 : 8, level);
    const bool spread = g_str_equal(name, "sd");
    hb_plane_draw(figure, plane, hb_frame_find(&slice, name),
                  spread ? hb_axis_over_column(&result->field, "sd")
                         : field_scale(&result->field, truth_of(&result->field)),
                  label, spread ? "spread" : "value");
}

static void draw_slices(hb_figure *figure, const hb_result *result, const char *beside_mean)
{
    for (size_t axis = 3; axis-- > 0;) {
        draw_slice(figure, result, axis, "mean", true);
        draw_slice(figure, result, axis, beside_mean, false);
    }
}

/* Three slices to a row would be too small to read, so the truth has a figure of its own. */
static void add_slices(const hb_result *result, const hb_places *data, hb_figures *figures)
{
    hb_figure *figure = hb_figure_add(
        figures, "field", "The field",
        "Slices through the middle of the unknown u, one across each axis. Below are the data, and "
        "what the posterior mean predicts for them.");
    draw_slices(figure, result, "sd");
    draw_data_curve(figure, result, data, NULL);
    if (truth_of(&result->field))
        draw_slices(
            hb_figure_add(figures, "truth", "The truth",
                          "The same slices of the mean, beside the truth on one colour scale."),
            result, "truth");
}

void hb_figures_field(const hb_result *result, hb_figures *figures)
{
    g_auto(hb_focus) focus = hb_focus_of(result);
    result = &focus.result;
    const hb_places field = hb_places_in(result, &result->field, "mean");
    const hb_places data = hb_places_in(result, &result->data, "value");
    if (field.count == 3)
        add_slices(result, &data, figures);
    else if (field.count == 2)
        add_maps(result, &field, &data, figures);
    else
        add_curve(result, &field, &data, figures);
}
