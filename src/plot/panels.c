#include "plot/panels.h"

#include <math.h>

#include "plot/labels.h"

enum {
    MOST_DOTS = 2000, /* More would hide each other, so they are binned. */

    CELLS_AN_INCH = 48,      /* For binned dots. */
    MOST_LINE_STRIPS = 1600, /* In all of a panel's lines. */
    DENSITY_POINTS = 200
};
static const double PADDING = 0.04;

static void cover_x(hb_axis *x, const hb_series *series)
{
    if (series->y && series->x)
        hb_axis_cover(x, series->count, series->x);
    else if (series->y)
        hb_axis_cover(x, 2, (double[]){1, series->count});
}

static void cover(hb_axis *x, hb_axis *y, const hb_series *series)
{
    cover_x(x, series);
    hb_axis_cover(y, series->count, series->y);
    hb_axis_cover(y, series->count, series->z);
}

static size_t pixels_across(const hb_figure *figure)
{
    return (size_t)(hb_figure_panel_size(figure).x * HB_PIXELS_AN_INCH);
}

static hb_cells cells_along(const hb_axis *axis, double inches)
{
    return (hb_cells){(size_t)(inches * CELLS_AN_INCH) + 2, axis->lower, axis->upper};
}

static void bin_dots(hb_figure *figure, hb_series dots, const hb_axis *x, const hb_axis *y)
{
    const hb_point size = hb_figure_panel_size(figure);
    hb_figure_raster(figure, dots, cells_along(x, size.x), cells_along(y, size.y));
}

static void add_title(hb_figure *figure, const char *name, const char *title)
{
    hb_figure_text(figure, name, title ? title : "");
}

void hb_panel_curve(hb_figure *figure, const hb_curve_panel *panel)
{
    hb_axis x = panel->x, y = hb_axis_over(panel->y_label, 0, NULL);
    const hb_series *all[] = {&panel->data, &panel->truth, &panel->mean, &panel->band,
                              &panel->outer_band};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        cover(&x, &y, all[i]);
    x = hb_axis_padded(x, panel->separate ? PADDING : PADDING / 4);
    y = hb_axis_padded(y, PADDING);
    hb_figure_axis(figure, "x", &x);
    hb_figure_axis(figure, "y", &y);

    const size_t strips = pixels_across(figure);
    hb_figure_block(figure, "truth", hb_thin_line(panel->truth, &x, strips));
    GArray *mean = hb_thin_line(panel->mean, &x, strips);
    if (panel->mind_gaps)
        hb_thin_mark_gaps(mean, &x);
    hb_figure_block(figure, "mean", mean);
    hb_figure_block(figure, "band", hb_thin_band(panel->band, &x, strips));
    hb_figure_block(figure, "outer_band", hb_thin_band(panel->outer_band, &x, strips));
    if (panel->data.count > MOST_DOTS)
        bin_dots(figure, panel->data, &x, &y);
    else
        hb_figure_block(figure, "data", hb_thin_none(panel->data));
    add_title(figure, "mean_title", panel->mean_title);
    add_title(figure, "band_title", panel->band_title);
    add_title(figure, "outer_band_title", panel->outer_band_title);
    hb_figure_whole(figure, "separate", panel->separate);
    hb_figure_panel(figure, "curve");
}

void hb_panel_lines(hb_figure *figure, const hb_lines_panel *panel)
{
    hb_axis x = panel->x, y = panel->y;
    for (size_t i = 0; i < panel->count; i++)
        cover(&x, &y, &panel->lines[i]);
    x = hb_axis_padded(x, panel->marked ? PADDING : 0);
    y = hb_axis_padded(y, PADDING);
    hb_figure_axis(figure, "x", &x);
    hb_figure_axis(figure, "y", &y);

    const size_t strips = MIN(pixels_across(figure), MOST_LINE_STRIPS / MAX(panel->count, 1) + 32);
    for (size_t i = 0; i < panel->count; i++) {
        const hb_series line = panel->lines[i], envelope = {line.count, line.x, line.y, line.y};
        const bool dense = line.count > 3 * strips;
        g_autofree char *block = g_strdup_printf("%s%zu", dense ? "envelope" : "line", i + 1);
        g_autofree char *title = g_strdup_printf("title%zu", i + 1);
        hb_figure_block(figure, block,
                        dense ? hb_thin_band(envelope, &x, strips) : hb_thin_none(line));
        add_title(figure, title, panel->titles ? panel->titles[i] : NULL);
    }
    hb_figure_whole(figure, "count", panel->count);
    hb_figure_whole(figure, "marked", panel->marked);
    hb_figure_panel(figure, "lines");
}

hb_axis hb_panel_draws_axis(const char *label, size_t count, const double *draws)
{
    hb_axis axis = hb_axis_over(label, count, draws);
    axis.log = axis.lower > 0 && axis.upper > 10 * axis.lower;
    return axis;
}

void hb_panel_traces(hb_figure *figure, const char *label, size_t chains, size_t draws,
                     const double *values, const char *const *titles)
{
    g_autofree hb_series *lines = g_new(hb_series, chains);
    for (size_t c = 0; c < chains; c++)
        lines[c] = (hb_series){.count = draws, .y = values + c * draws};
    hb_panel_lines(figure,
                   &(hb_lines_panel){.x = {.label = "draw", .upper = 1, .whole = true},
                                     .y = hb_panel_draws_axis(label, chains * draws, values),
                                     .count = chains,
                                     .lines = lines,
                                     .titles = titles});
}

hb_axis hb_panel_map_axis(const char *label, size_t count, const double *values)
{
    const hb_cells cells = hb_thin_lattice(count, values);
    if (cells.count)
        return (hb_axis){.label = label, .lower = cells.lower, .upper = cells.upper};
    return hb_axis_padded(hb_axis_over(label, count, values), PADDING);
}

/* Merges whole cells, until there are no more than the picture can show along that many inches. */
static hb_cells coarsened(const hb_figure *figure, hb_cells cells, double inches)
{
    const size_t merged = (size_t)ceil(cells.count / (inches * hb_figure_resolution(figure)));
    const size_t count = (cells.count + merged - 1) / merged;
    const double length = (cells.upper - cells.lower) / cells.count * (count * merged);
    return (hb_cells){count, cells.lower, cells.lower + length};
}

/* gnuplot takes a byte for each of red, green and blue, in one number. Gaps are white. */
static void add_colours(hb_figure *figure, const hb_map_panel *panel, const hb_axis *z, hb_cells x,
                        hb_cells y)
{
    g_autofree double *packed = g_new0(double, (x.count * y.count));
    hb_series series = panel->values;
    for (size_t c = 0; c < G_N_ELEMENTS(panel->rgb); c++) {
        series.z = panel->rgb[c];
        g_autofree double *values = hb_thin_raster(series, x, y);
        for (size_t i = 0; i < x.count * y.count; i++)
            packed[i] =
                256 * packed[i] + round(255 * fmax(fmin(hb_axis_position(z, values[i]), 1), 0));
    }
    hb_figure_whole(figure, "packed", true);
    hb_figure_image(figure, packed, x, y);
}

void hb_panel_map(hb_figure *figure, const hb_map_panel *panel)
{
    const hb_axis z = hb_axis_padded(panel->z, 0);
    hb_figure_axis(figure, "x", &panel->x);
    hb_figure_axis(figure, "y", &panel->y);
    hb_figure_axis(figure, "cb", &z);
    const hb_point size = hb_figure_panel_size(figure);
    hb_cells x, y;
    const bool gridded = hb_thin_grid(&panel->values, &x, &y);
    if (panel->downwards) {
        hb_figure_number(figure, "y_top", panel->y.lower);
        hb_figure_number(figure, "y_bottom", panel->y.upper);
    }
    if (gridded && panel->rgb[0])
        add_colours(figure, panel, &z, coarsened(figure, x, size.x), coarsened(figure, y, size.y));
    else if (gridded)
        hb_figure_raster(figure, panel->values, coarsened(figure, x, size.x),
                         coarsened(figure, y, size.y));
    else if (panel->values.count > MOST_DOTS)
        bin_dots(figure, panel->values, &panel->x, &panel->y);
    else
        hb_figure_block(figure, "dots", hb_thin_none(panel->values));
    if (panel->sites.count <= MOST_DOTS / 2 && !hb_thin_grid(&panel->sites, &x, &y))
        hb_figure_block(figure, "sites", hb_thin_none(panel->sites));
    hb_figure_text(figure, "colours", panel->palette);
    hb_figure_panel(figure, "map");
}

static double peak_of(const GArray *points)
{
    double peak = 0;
    for (size_t i = 0; i < points->len; i++)
        peak = fmax(peak, g_array_index(points, hb_point, i).y);
    return peak;
}

/* The panel's density along the axis, in the histogram's measure. */
static GArray *density_along(const hb_histogram_panel *panel, const hb_axis *axis)
{
    double x[DENSITY_POINTS], y[DENSITY_POINTS];
    for (int i = 0; i < DENSITY_POINTS; i++) {
        x[i] = hb_axis_value(axis, i / (DENSITY_POINTS - 1.0));
        y[i] = panel->density(x[i], panel->context) * (axis->log ? x[i] * G_LN10 : 1);
    }
    return hb_thin_none((hb_series){.count = DENSITY_POINTS, .x = x, .y = y});
}

void hb_panel_histogram(hb_figure *figure, const hb_histogram_panel *panel)
{
    hb_axis span = hb_axis_over(NULL, panel->count, panel->values);
    span.log = panel->x.log;
    span = hb_axis_padded(span, 0);
    const size_t bins = (size_t)fmin(ceil(sqrt(panel->count)), 3 * cbrt(panel->count));
    GArray *bars = hb_thin_histogram(panel->count, panel->values, &span, CLAMP(bins, 9, 120));

    hb_axis x = panel->x;
    hb_axis_cover(&x, 3, (double[]){span.lower, span.upper, panel->truth});
    x = hb_axis_padded(x, PADDING);
    GArray *curve = density_along(panel, &x);
    const double peak = peak_of(bars), curve_peak = peak_of(curve);
    const double shortfall = floor(log10(peak / curve_peak / 1.5));
    const int exponent = shortfall >= 1 && shortfall < 300 ? (int)shortfall : 0;
    g_autofree char *power = exponent == 1 ? g_strdup("10") : hb_label_power(exponent);
    g_autofree char *title =
        g_strconcat(panel->density_title, exponent ? " × " : NULL, power, NULL);

    const hb_axis y = hb_axis_padded((hb_axis){.label = x.log ? "density per decade" : "density",
                                               .upper = 1.05 * CLAMP(curve_peak, peak, 2 * peak)},
                                     0);
    hb_figure_axis(figure, "x", &x);
    hb_figure_axis(figure, "y", &y);
    hb_figure_block(figure, "bars", bars);
    hb_figure_block(figure, "density", curve);
    hb_figure_whole(figure, "logarithmic", x.log);
    hb_figure_number(figure, "magnified", pow(10, exponent));
    hb_figure_text(figure, "bars_title", panel->title);
    hb_figure_text(figure, "density_title", title);
    if (isfinite(panel->truth))
        hb_figure_number(figure, "truth", panel->truth);
    hb_figure_panel(figure, "histogram");
}
