#include <math.h>
#include <string.h>

#include "io/image.h"
#include "page/focus.h"

/* Whether the data can be drawn on the field's axes. */
static bool share_axes(const hb_focus *run, const hb_places *field, const hb_places *data)
{
    bool same = run->data_in_domain && field->count == data->count;
    for (size_t i = 0; same && i < field->count; i++)
        same =
            field->coordinates[i] - run->field.columns == data->coordinates[i] - run->data.columns;
    return same;
}

/* Whether the fit has much the range of the mean, as it does if the data measure u directly. */
static bool fit_follows_mean(const hb_focus *run)
{
    const hb_axis mean = hb_axis_over_column(&run->field, "mean");
    const hb_axis fit = hb_axis_over_column(&run->fit, "fitted");
    const double apart = fmax(fabs(fit.lower - mean.lower), fabs(fit.upper - mean.upper));
    return apart <= (mean.upper - mean.lower) / (run->picture ? 2 : 5); /* A blur dims peaks. */
}

/* Whether one scale shows both the data and the field well. */
static bool share_scale(const hb_focus *run)
{
    const hb_frame *frame = &run->field;
    hb_axis field = hb_axis_over(NULL, frame->rows, hb_frame_find(frame, "lower"));
    hb_axis_cover(&field, frame->rows, hb_frame_find(frame, "upper"));
    const hb_axis data = hb_axis_over(NULL, run->data.rows, hb_frame_find(&run->data, "value"));
    const double both = fmax(field.upper, data.upper) - fmin(field.lower, data.lower);
    return 3 * fmin(field.upper - field.lower, data.upper - data.lower) >= both &&
           fit_follows_mean(run);
}

static const double *truth_of(const hb_frame *field)
{
    return hb_column_after(field, "upper", "truth");
}

/* `x` may be NULL, for an axis of the data's own. */
static void draw_data_curve(hb_figure *figure, const hb_focus *run, const hb_places *data,
                            const hb_axis *x)
{
    hb_curve_panel panel =
        hb_places_data(data, &run->fit, run->data_label, hb_frame_find(&run->data, "value"));
    panel.x = x ? *x : panel.x;
    panel.mean = panel.data;
    panel.mean.y = hb_frame_find(&run->fit, "fitted");
    panel.mean_title = "fit";
    panel.separate = run->data.rows == 1;
    panel.mind_gaps = data->count == 1;
    hb_figure_layout(figure, (hb_layout){.columns = 1, .aspect = 0.3});
    hb_panel_curve(figure, &panel);
}

static void add_curve(const hb_focus *run, const hb_places *field, const hb_places *data,
                      hb_figures *figures)
{
    const bool same_axis = data->count == 1 && share_axes(run, field, data);
    const bool together = same_axis && share_scale(run);
    hb_figure *figure = hb_figure_add(
        figures, "field", "The field",
        "The posterior mean of the %s, and the band that holds it at each point with probability "
        "%g%%.%s%s",
        run->subject, 100 * run->credibility, hb_focus_caveat(run),
        together ? "" : " Below are the data, and what the posterior mean predicts for them.");
    g_autofree char *title = g_strdup_printf("%g%% band", 100 * run->credibility);
    hb_curve_panel panel = hb_places_posterior(field, title);
    panel.y_label = run->label;
    panel.mean_title = run->approximate ? "approximate mean" : panel.mean_title;
    panel.truth = hb_places_series(field, truth_of(&run->field), NULL);
    panel.separate = run->field.rows <= (panel.x.whole ? HB_MOST_BARS : 1);
    if (same_axis) {
        hb_axis_cover(&panel.x, run->field.rows, field->coordinates[0]->values);
        hb_axis_cover(&panel.x, run->data.rows, data->coordinates[0]->values);
    }
    if (together)
        panel.data = hb_places_series(data, hb_frame_find(data->frame, "value"), NULL);
    hb_figure_layout(figure, (hb_layout){.columns = 1, .aspect = together ? 0.5 : 0.4});
    hb_panel_curve(figure, &panel);
    if (!together)
        draw_data_curve(figure, run, data, same_axis ? &panel.x : NULL);
}

/* The mean and the truth are drawn on one scale. */
static hb_axis field_scale(const hb_frame *field, const double *truth)
{
    hb_axis scale = hb_axis_over_column(field, "mean");
    hb_axis_cover(&scale, field->rows, truth);
    return scale;
}

static void add_maps(const hb_focus *run, const hb_places *field, const hb_places *data,
                     hb_figures *figures)
{
    const hb_frame *frame = &run->field;
    const double *truth = truth_of(frame), *value = hb_frame_find(&run->data, "value");
    const double *mode = hb_column_after(frame, "upper", "mode");
    const bool same_axes = share_axes(run, field, data);
    hb_figure *figure = hb_figure_add(
        figures, "field", "The field",
        "The posterior mean%s of the %s, its standard deviation, and the data.%s%s%s",
        mode ? " and mode" : "", run->subject,
        truth ? " The truth is drawn on the mean's colour scale." : "", hb_focus_caveat(run),
        run->omits_covariates ? " Each datum has its own: to map their effect too, give "
                                "output.predict a table of sites that has them."
                              : "");
    const hb_map_panel plane = hb_places_plane(field);
    hb_map_panel with_sites = plane, of_data = data->count == 2 ? hb_places_plane(data) : plane;
    hb_axis scale = field_scale(frame, truth),
            data_scale =
                run->has_gross_errors
                    ? hb_axis_over_column(&run->fit, "fitted") /* Or they would bleach it. */
                    : hb_axis_over_column(&run->data, "value");
    if (same_axes) {
        with_sites.sites = (hb_series){run->data.rows, of_data.values.x, of_data.values.y, NULL};
        of_data.x = plane.x;
        of_data.y = plane.y;
        hb_axis both = scale;
        hb_axis_cover(&both, run->data.rows, value);
        if (share_scale(run) && both.upper - both.lower < 1.5 * (scale.upper - scale.lower))
            scale = data_scale = both;
    }
    /* Of three globes, the mean has a row to itself. */
    const bool leads = plane.on_globe && !truth;
    hb_plane_rows(figure, &plane, leads ? 1 : 2);
    g_autofree char *label = g_strconcat(run->approximate ? "approximate " : "",
                                         run->linked                        ? run->label
                                         : run->centred || run->approximate ? "mean"
                                                                            : "posterior mean",
                                         run->centred ? ", at average covariates" : "", NULL);
    hb_plane_draw(figure, plane, hb_frame_find(frame, "mean"), scale, label, "value");
    if (leads)
        hb_plane_rows(figure, &plane, 2);
    if (mode)
        hb_plane_draw(figure, plane, mode, scale, "posterior mode", "value");
    hb_plane_draw(figure, with_sites, hb_frame_find(frame, "sd"), hb_axis_over_column(frame, "sd"),
                  "posterior sd", "spread");
    if (truth)
        hb_plane_draw(figure, plane, truth, scale, "truth", "value");
    if (data->count == 2)
        hb_plane_draw(figure, of_data, value, data_scale, run->data_label, "value");
    else
        draw_data_curve(figure, run, data, NULL);
    if (data->count == 2 && run->omits_covariates && !truth)
        hb_plane_draw(figure, of_data, hb_frame_find(&run->fit, "fitted"), data_scale,
                      "fit, at each site's covariates", "value");
}

/* In its colours, if the frame has them. */
static void draw_picture(hb_figure *figure, const hb_focus *run, const hb_places *at,
                         const char *column, hb_axis scale, const char *label)
{
    g_autofree double *room = NULL;
    hb_map_panel plane = hb_focus_plane(run, at, &room);
    size_t found = 0;
    for (size_t c = 0; c < HB_COLOURS; c++) {
        g_autofree char *name = g_strconcat(hb_channel_names[c], "_", column, NULL);
        plane.rgb[c] = hb_frame_find(at->frame, name);
        found += plane.rgb[c] != NULL;
    }
    plane.rgb[0] = found == HB_COLOURS ? plane.rgb[0] : NULL;
    hb_plane_draw(figure, plane, hb_frame_find(at->frame, column), scale, label, "grey");
}

/* The mean's range in any channel, within what a PNG can hold; and the truth's. */
static hb_axis picture_scale(const hb_focus *run)
{
    hb_axis scale = hb_axis_over(NULL, 0, NULL);
    for (const hb_column *c = run->field.columns + 2; c < run->field.columns + run->field.count;
         c++)
        if (g_str_has_suffix(c->name, "mean"))
            hb_axis_cover(&scale, run->field.rows, c->values);
    const double white = (1 << run->depth) - 1;
    if (scale.lower > -white / 3 && scale.upper < 4 * white / 3)
        scale.lower = CLAMP(scale.lower, 0, white), scale.upper = CLAMP(scale.upper, 0, white);
    hb_axis_cover(&scale, run->field.rows, truth_of(&run->field));
    return scale;
}

/* Two stand side by side only if each pixel then has two dots or more. */
static void add_pictures(const hb_focus *run, const hb_places *field, const hb_places *data,
                         hb_figures *figures)
{
    const bool shown = share_axes(run, field, data), alike = shown && fit_follows_mean(run);
    const bool has_mode = hb_column_after(&run->field, "upper", "mode");
    hb_figure *figure =
        hb_figure_add(figures, "field", "The picture",
                      "The posterior mean%s of the unknown picture u, the data%s, and the standard "
                      "deviation of u.",
                      has_mode ? " and mode" : "", alike ? " on the same scale" : "");
    g_autofree double *room = NULL;
    const hb_map_panel plane = hb_focus_plane(run, field, &room);
    hb_layout layout = hb_plane_layout(&plane);
    layout.columns = run->points[0] > 160 ? 1 : layout.columns;
    layout.large = true;
    hb_figure_layout(figure, layout);
    const hb_axis scale = picture_scale(run);
    draw_picture(figure, run, field, "mean", scale, "posterior mean");
    if (has_mode)
        draw_picture(figure, run, field, "mode", scale, "posterior mode");
    if (shown)
        draw_picture(figure, run, data, "value",
                     alike ? scale : hb_axis_over_column(&run->data, "value"), "data");
    if (truth_of(&run->field))
        draw_picture(figure, run, field, "truth", scale, "truth");
    layout.large = false;
    if (layout.columns == 1)
        hb_figure_layout(figure, layout);
    hb_plane_draw(figure, plane, hb_frame_find(&run->field, "sd"),
                  hb_axis_over_column(&run->field, "sd"), "posterior sd", "spread");
    if (!shown && data->count == 2)
        hb_plane_draw(figure, hb_places_plane(data), hb_frame_find(&run->data, "value"),
                      hb_axis_over_column(&run->data, "value"), "data", "value");
    else if (!shown)
        draw_data_curve(figure, run, data, NULL);
}

/* The nodes of a three-dimensional field that lie midway along one axis, without that column. */
static hb_frame slice_of(const hb_focus *run, size_t axis, double *level)
{
    const size_t *points = run->points, middle = points[axis] / 2;
    const size_t stride = (const size_t[]){1, points[0], points[0] * points[1]}[axis];
    hb_frame slice = {.rows = run->field.rows / points[axis]};
    g_autofree size_t *rows = g_new(size_t, slice.rows);
    for (size_t i = 0; i < slice.rows; i++)
        rows[i] = (i / stride * points[axis] + middle) * stride + i % stride;
    hb_frame_gather(&slice, &run->field, 0, axis, 0, rows);
    hb_frame_gather(&slice, &run->field, axis + 1, run->field.count, 0, rows);
    *level = run->field.columns[axis].values[middle * stride];
    return slice;
}

static void draw_slice(hb_figure *figure, const hb_focus *run, size_t axis, const char *name,
                       bool starts_row)
{
    double level = 0;
    g_auto(hb_frame) slice = slice_of(run, axis, &level);
    const hb_places at = hb_places_of(&slice, "mean", false);
    const hb_map_panel plane = hb_places_plane(&at);
    if (starts_row)
        hb_figure_layout(figure, (hb_layout){2, hb_plane_layout(&plane).aspect, true});
    g_autofree char *label = g_strdup_printf("%s at %s = %.*g", name, run->field.columns[axis].name,
                                             fabs(level) < 1000 ? 3 : 8, level);
    const bool spread = g_str_equal(name, "sd");
    hb_plane_draw(figure, plane, hb_frame_find(&slice, name),
                  spread ? hb_axis_over_column(&run->field, "sd")
                         : field_scale(&run->field, truth_of(&run->field)),
                  label, spread ? "spread" : "value");
}

static void draw_slices(hb_figure *figure, const hb_focus *run, const char *beside_mean)
{
    for (size_t axis = 3; axis-- > 0;) {
        draw_slice(figure, run, axis, "mean", true);
        draw_slice(figure, run, axis, beside_mean, false);
    }
}

/* Three slices to a row would be too small to read, so the truth has a figure of its own. */
static void add_slices(const hb_focus *run, const hb_places *data, hb_figures *figures)
{
    hb_figure *figure =
        hb_figure_add(figures, "field", "The field",
                      "Slices through the middle of the %s, one across each axis.%s Below are the "
                      "data, and what the posterior mean predicts for them.",
                      run->subject, hb_focus_caveat(run));
    draw_slices(figure, run, "sd");
    draw_data_curve(figure, run, data, NULL);
    if (truth_of(&run->field))
        draw_slices(
            hb_figure_add(figures, "truth", "The truth",
                          "The same slices of the mean, beside the truth on one colour scale."),
            run, "truth");
}

static void draw_exceedance(hb_figure *figure, const hb_focus *run, const char *name, bool first)
{
    double level;
    g_auto(hb_frame) slice = run->dimension == 3 ? slice_of(run, 2, &level) : (hb_frame){0};
    const hb_places at = hb_places_of(slice.count ? &slice : &run->field, "mean", run->on_sphere);
    const double *values = hb_frame_find(at.frame, name);
    g_autofree char *label = g_strconcat("probability above ", name + strlen("above_"), NULL);
    if (at.count != 2) {
        hb_figure_layout(figure, (hb_layout){.columns = 1, .aspect = 0.25});
        hb_panel_curve(figure, &(hb_curve_panel){hb_places_axis(&at), label,
                                                 .mean = hb_places_series(&at, values, NULL)});
        return;
    }
    g_autofree double *room = NULL;
    const hb_map_panel plane = hb_focus_plane(run, &at, &room);
    if (first)
        hb_plane_rows(figure, &plane, 2);
    hb_plane_draw(figure, plane, values, (hb_axis){.upper = 1}, label, "spread");
}

static void add_exceedances(const hb_focus *run, hb_figures *figures)
{
    hb_figure *figure = NULL;
    for (size_t j = run->dimension; j < run->field.count; j++) {
        const hb_column *column = &run->field.columns[j];
        const bool first = !figure;
        if (!g_str_has_prefix(column->name, "above_") || !column->values)
            continue;
        if (first)
            figure = hb_figure_add(
                figures, "thresholds", "Thresholds",
                "The probability that the mapped quantity exceeds each of output.thresholds%s.%s",
                run->dimension == 3 ? ", midway along the third axis" : "", hb_focus_caveat(run));
        draw_exceedance(figure, run, column->name, first);
    }
}

void hb_figures_field(const hb_focus *run, hb_figures *figures)
{
    const hb_places field = hb_places_of(&run->field, "mean", run->on_sphere);
    const hb_places data = hb_places_of(&run->data, "value", run->on_sphere);
    if (field.count == 3)
        add_slices(run, &data, figures);
    else if (field.count == 2)
        (run->picture ? add_pictures : add_maps)(run, &field, &data, figures);
    else
        add_curve(run, &field, &data, figures);
    add_exceedances(run, figures);
}
