#include "plot/places.h"

#include <math.h>

#include "plot/globe.h"

hb_places hb_places_of(const hb_frame *frame, const char *next, bool on_sphere)
{
    if (on_sphere)
        return (hb_places){frame, 2, {frame->columns, frame->columns + 1}, true};
    hb_places at = {.frame = frame};
    const double *end = hb_frame_find(frame, next);
    for (size_t j = 0; j < frame->count && frame->columns[j].values != end; j++) {
        const hb_axis range = hb_axis_over(NULL, frame->rows, frame->columns[j].values);
        const bool alone = j == 0 && frame->count > 1 && frame->columns[1].values == end;
        if (range.lower >= range.upper && !alone)
            continue;
        if (at.count == G_N_ELEMENTS(at.coordinates))
            return (hb_places){.frame = frame};
        at.coordinates[at.count++] = &frame->columns[j];
    }
    return at;
}

const double *hb_column_after(const hb_frame *frame, const char *after, const char *name)
{
    for (size_t j = frame->count; j-- > 0 && !g_str_equal(frame->columns[j].name, after);)
        if (g_str_equal(frame->columns[j].name, name))
            return frame->columns[j].values;
    return NULL;
}

hb_axis hb_places_axis(const hb_places *at)
{
    hb_axis axis = hb_axis_over(at->count == 1 ? at->coordinates[0]->name : "row", 0, NULL);
    axis.whole = at->count != 1 || g_str_equal(axis.label, "index");
    return axis;
}

hb_series hb_places_series(const hb_places *at, const double *y, const double *z)
{
    return (hb_series){at->frame->rows, at->count == 1 ? at->coordinates[0]->values : NULL, y, z};
}

hb_curve_panel hb_places_posterior(const hb_places *at, const char *band_title)
{
    return (hb_curve_panel){.x = hb_places_axis(at),
                            .y_label = "field u",
                            .mean = hb_places_series(at, hb_frame_find(at->frame, "mean"), NULL),
                            .band = hb_places_series(at, hb_frame_find(at->frame, "lower"),
                                                     hb_frame_find(at->frame, "upper")),
                            .mean_title = "mean",
                            .band_title = band_title};
}

hb_curve_panel hb_places_data(const hb_places *data, const hb_frame *fit, const char *label,
                              const double *values)
{
    hb_curve_panel panel = {
        .x = hb_places_axis(data), .y_label = label, .data = hb_places_series(data, values, NULL)};
    const double *fitted = hb_frame_find(fit, "fitted");
    if (data->count != 1 && fitted) {
        panel.x = hb_axis_over("fit", 0, NULL);
        panel.data.x = fitted;
    }
    return panel;
}

hb_map_panel hb_places_plane(const hb_places *at)
{
    const hb_column *x = at->coordinates[0], *y = at->coordinates[1];
    const size_t rows = at->frame->rows;
    return (hb_map_panel){.x = hb_panel_map_axis(x->name, rows, x->values),
                          .y = hb_panel_map_axis(y->name, rows, y->values),
                          .values = {.count = rows, .x = x->values, .y = y->values},
                          .on_globe = at->on_sphere};
}

hb_layout hb_plane_layout(const hb_map_panel *plane)
{
    const double aspect = (plane->y.upper - plane->y.lower) / (plane->x.upper - plane->x.lower);
    if (aspect < 0.1 || aspect > 4)
        return (hb_layout){2, aspect < 1 ? 0.5 : 1.5, true};
    return (hb_layout){aspect < 0.55 ? 1 : 2, aspect, true};
}

bool hb_plane_rows(hb_figure *figure, const hb_map_panel *plane, int maps)
{
    if (plane->on_globe) {
        hb_globe_layout(figure, maps % 2 ? 1 : 2, true);
        return false;
    }
    const hb_layout layout = hb_plane_layout(plane);
    hb_figure_layout(figure, layout);
    return maps % layout.columns != 0;
}

void hb_plane_draw(hb_figure *figure, hb_map_panel plane, const double *values, hb_axis scale,
                   const char *label, const char *palette)
{
    plane.values.z = values;
    plane.z = scale;
    plane.z.label = label;
    plane.palette = palette;
    (plane.on_globe ? hb_panel_globe : hb_panel_map)(figure, &plane);
}

hb_axis hb_axis_over_column(const hb_frame *frame, const char *name)
{
    return hb_axis_over(NULL, frame->rows, hb_frame_find(frame, name));
}
