#include <math.h>

#include "page/sections.h"
#include "plot/globe.h"
#include "plot/places.h"

enum { MOST_SHOWN = 4, MOST_MARKS = 20000 };

/* What is drawn, borrowed from the result. */
typedef struct {
    hb_frame points, inclusion, variance, measured;
    size_t samples, axes, width; /* On S^d, x1 ... x(d+1) follow the axes and add to the width. */
    bool on_globe;
} drawn;

/* A frame's rows at their first two coordinates, or along the only one. */
static hb_series located(const hb_frame *frame, size_t first, size_t axes)
{
    if (frame->count == 0)
        return (hb_series){0};
    return (hb_series){frame->rows, frame->columns[first].values,
                       axes > 1 ? frame->columns[first + 1].values : NULL, NULL};
}

/* The points of a sample, from 1. */
static hb_series sample_of(const drawn *design, size_t sample)
{
    const double *number = design->points.columns[0].values;
    hb_series points = located(&design->points, 2, design->width);
    size_t from = 0, to;
    while (from < points.count && number[from] < sample)
        from++;
    for (to = from; to < points.count && number[to] == sample;)
        to++;
    return (hb_series){to - from, points.x + from, points.y ? points.y + from : NULL, NULL};
}

/* Marks that the next panel draws on top: the design's points, and under them the data's sites. */
static void add_marks(hb_figure *figure, const drawn *design, const char *name, hb_series places)
{
    places.count = MIN(places.count, MOST_MARKS);
    places.y = places.y ? places.y : places.x;
    hb_figure_block(figure, name,
                    design->on_globe ? hb_globe_points(places) : hb_thin_none(places));
}

/* The plane of a frame's first two coordinates, widened to hold every point. */
static hb_map_panel plane_of(const drawn *design, const hb_frame *frame, size_t first)
{
    const hb_column *x = frame->columns + first;
    const hb_places at = {frame, 2, {x, x + 1}, design->on_globe};
    hb_map_panel plane = hb_places_plane(&at);
    const hb_series points = located(&design->points, 2, design->width);
    hb_axis_cover(&plane.x, points.y ? points.count : 0, points.x);
    hb_axis_cover(&plane.y, points.count, points.y);
    return plane;
}

static void lay_out(hb_figure *figure, const drawn *design, const hb_map_panel *plane,
                    size_t panels, bool colour_bar)
{
    if (design->on_globe) {
        hb_globe_layout(figure, panels > 2 ? 2 : 1, colour_bar);
        return;
    }
    hb_layout layout = hb_plane_layout(plane);
    layout.colour_bar = colour_bar;
    if (panels == 1 && layout.aspect <= 1.2)
        layout.columns = 1;
    hb_figure_layout(figure, layout);
}

static bool is_bounded(size_t count, const double *values)
{
    const hb_axis range = hb_axis_over(NULL, count, values);
    return range.lower <= range.upper;
}

static void draw_variance(const drawn *design, hb_figures *figures)
{
    const hb_frame *map = &design->variance;
    const double *before = hb_frame_find(map, "before"), *after = hb_frame_find(map, "after");
    size_t axes = 0;
    while (map->columns[axes].values != before)
        axes++;
    const hb_axis range = hb_axis_over(NULL, map->rows, before);
    const bool bounded = is_bounded(map->rows, before);
    const bool both = bounded && (axes == 1 || range.lower < (1 - 1e-6) * range.upper);
    /* One scale shows the gain best, unless it leaves the second map dark. */
    const bool alike = axes == 1 || hb_axis_over(NULL, map->rows, after).upper > range.upper / 4;
    const bool placed =
        design->on_globe || g_str_equal(map->columns[0].name, design->points.columns[2].name);
    const hb_series points = placed ? sample_of(design, 1) : (hb_series){0};
    const hb_series data = placed ? located(&design->measured, 0, design->axes) : (hb_series){0};
    hb_figure *figure =
        hb_figure_add(figures, "variance", "Where to measure",
                      "The variance of the unknown u %s measuring at %s.%s%s%s",
                      both ? "before and after" : "after",
                      design->samples > 1 ? "the first sample's points" : "the design's points",
                      data.count ? " Crosses mark what is measured already." : "",
                      both      ? (alike ? "" : " Each map has its own scale.")
                      : bounded ? " Before, it is the same everywhere."
                                : " Before, a trend or flat direction leaves it infinite.",
                      axes > 2 ? " Only two coordinates are shown." : "");
    if (axes == 1) {
        const hb_series lines[] = {{map->rows, map->columns[0].values, after, NULL},
                                   {map->rows, map->columns[0].values, before, NULL}};
        add_marks(figure, design, "chosen", points);
        add_marks(figure, design, "measured", data);
        hb_axis y = hb_axis_over("variance", map->rows, after);
        y.log = bounded && y.lower > 0 && range.upper > 10 * y.upper;
        y.lower = y.log ? y.lower : 0;
        hb_panel_lines(figure, &(hb_lines_panel){hb_axis_over(map->columns[0].name, 0, NULL), y,
                                                 1 + bounded, lines,
                                                 (const char *[]){"after", "before"}, false});
        return;
    }
    const hb_map_panel plane = plane_of(design, map, 0);
    lay_out(figure, design, &plane, 1 + both, true);
    for (int late = !both; late < 2; late++) {
        add_marks(figure, design, "measured", data);
        if (late)
            add_marks(figure, design, "chosen", points);
        const double *values = late ? after : before;
        hb_axis scale =
            hb_axis_over(late ? "variance after" : "variance before", map->rows, values);
        scale.lower = 0;
        scale.upper = both && alike ? range.upper : scale.upper;
        hb_plane_draw(figure, plane, values, scale, scale.label, "spread");
    }
}

static void draw_samples(const drawn *design, hb_figures *figures)
{
    const size_t shown = design->samples < MOST_SHOWN ? MIN(design->samples, 2) : MOST_SHOWN;
    hb_figure *figure = hb_figure_add(figures, "points", "The points", "%s%s.",
                                      shown > 1 ? "The first samples" : "The design",
                                      design->on_globe    ? ", on an equal-area map"
                                      : design->width > 2 ? ", by the first two coordinates"
                                                          : "");
    if (design->width == 1) {
        const hb_column *x = &design->points.columns[2];
        hb_series dots = {0, x->values, design->points.columns[0].values, NULL};
        while (dots.count < design->points.rows && dots.y[dots.count] <= 20)
            dots.count++;
        hb_panel_curve(figure,
                       &(hb_curve_panel){hb_axis_over(x->name, 0, NULL), "sample", .data = dots});
        return;
    }
    const bool listed = design->inclusion.count > 0;
    const hb_map_panel plane =
        plane_of(design, listed ? &design->inclusion : &design->points, listed ? 0 : 2);
    lay_out(figure, design, &plane, shown, false);
    for (size_t sample = 1; sample <= shown; sample++) {
        const hb_series points = sample_of(design, sample);
        g_autofree char *heading = g_strdup_printf("sample %zu: %zu points", sample, points.count);
        if (shown > 1)
            hb_figure_text(figure, "heading", heading);
        if (design->on_globe) {
            hb_panel_globe(figure, &(hb_map_panel){.sites = points});
            continue;
        }
        hb_figure_axis(figure, "x", &plane.x);
        hb_figure_axis(figure, "y", &plane.y);
        add_marks(figure, design, "chosen", points);
        hb_figure_panel(figure, "points");
    }
}

static void draw_inclusion(const drawn *design, hb_figures *figures)
{
    const hb_frame *frame = &design->inclusion;
    const size_t width = design->width;
    const double *expected = hb_frame_find(frame, "expected"),
                 *observed = hb_frame_find(frame, "observed");
    const hb_axis scale = hb_axis_over("expected count", frame->rows, expected);
    if (scale.lower == scale.upper ||
        (design->samples == 1 && scale.lower == 0 && scale.upper == 1))
        return;
    const bool many = design->samples > 1;
    hb_figure *figure = hb_figure_add(figures, "inclusion", "Inclusion",
                                      "How often each candidate is chosen, on average: exactly%s.",
                                      many ? ", and over the samples" : "");
    if (width == 1) {
        const double *x = frame->columns[0].values;
        hb_panel_curve(
            figure,
            &(hb_curve_panel){hb_axis_over(frame->columns[0].name, 0, NULL), "mean count",
                              .data = {many ? frame->rows : 0, x, observed, NULL},
                              .mean = {frame->rows, x, expected, NULL}, .mean_title = "expected"});
        return;
    }
    const hb_map_panel plane = plane_of(design, frame, 0);
    lay_out(figure, design, &plane, 1 + many, true);
    hb_plane_draw(figure, plane, expected, scale, scale.label, "value");
    if (many)
        hb_plane_draw(figure, plane, observed, hb_axis_over(NULL, frame->rows, observed),
                      "mean count observed", "value");
}

void hb_figures_design(const hb_result *result, hb_figures *figures)
{
    const size_t axes = hb_fact_count(result, "axes"),
                 d = hb_fact_count(result, "sphere_dimension");
    const drawn design = {*hb_result_table(result, "points"),
                          *hb_result_table(result, "inclusion"),
                          *hb_result_table(result, "variance"),
                          *hb_result_table(result, "measured"),
                          hb_fact_count(result, "samples"),
                          axes,
                          axes + (d ? d + 1 : 0),
                          d == 2};
    const bool mapped = is_bounded(design.variance.rows, hb_frame_find(&design.variance, "after"));
    if (mapped)
        draw_variance(&design, figures);
    if ((!mapped || design.samples > 1) && design.points.rows)
        draw_samples(&design, figures);
    if (design.inclusion.count)
        draw_inclusion(&design, figures);
}
