#include "plot/globe.h"

#include <math.h>

enum { MOST_DOTS = 4000, MOST_SITES = 1000 };
static const double REACH = 1.01; /* Of the panel past the ellipse, whose outline has a width. */

void hb_globe_layout(hb_figure *figure, int columns, bool colour_bar)
{
    hb_figure_layout_bare(figure, (hb_layout){columns, 0.5, colour_bar});
}

/* The same meridian, in [start, start + 360). */
static double wrapped(double lon, double start)
{
    return lon - 360 * floor((lon - start) / 360);
}

/* x = (lon / 90) cos t and y = sin t, where 2 t + sin 2 t = pi sin lat. In e = pi - 2 |t| that is
 * e - sin e = pi (1 - sin |lat|), and Newton's method starts from its cubic term. */
hb_point hb_globe_project(double lon, double lat)
{
    const double cap = 2 * G_PI * pow(sin((90 - fabs(lat)) * G_PI / 360), 2);
    double e = cbrt(6 * cap);
    for (int step = 0; step < 4 && e > 1e-3; step++)
        e -= (e - sin(e) - cap) / (1 - cos(e));
    return (hb_point){.x = wrapped(lon, -180) / 90 * sin(e / 2), .y = copysign(cos(e / 2), lat)};
}

GArray *hb_globe_points(hb_series places)
{
    GArray *points = hb_thin_none(places);
    for (size_t i = 0; i < points->len; i++) {
        hb_point *p = &g_array_index(points, hb_point, i);
        const hb_point on_map = hb_globe_project(p->x, p->y);
        *p = (hb_point){on_map.x, on_map.y, p->z};
    }
    return points;
}

/* Values in cells of longitude and latitude; NaN where there is none. */
typedef struct {
    hb_cells lon, lat;
    double *values;
} chart;

/* Places on a grid keep its cells. Others are averaged in cells that hold a few each, unless they
 * are few enough for dots: the chart then has no values. */
static chart chart_of(hb_series places)
{
    g_autofree double *lon = g_new(double, places.count);
    for (size_t i = 0; i < places.count; i++)
        lon[i] = wrapped(places.x[i], -180);
    places.x = lon;
    chart c = {0};
    if (!hb_thin_grid(&places, &c.lon, &c.lat)) {
        if (places.count <= MOST_DOTS)
            return c;
        const size_t rows = (size_t)fmin(sqrt(places.count / 4.0), 180);
        c = (chart){.lon = {2 * rows, -180, 180}, .lat = {rows, -90, 90}};
    }
    c.values = hb_thin_raster(places, c.lon, c.lat);
    return c;
}

static double cell_value(const chart *c, double lon, double lat)
{
    const double x = (wrapped(lon, c->lon.lower) - c->lon.lower) / (c->lon.upper - c->lon.lower);
    const double y = (lat - c->lat.lower) / (c->lat.upper - c->lat.lower);
    if (!(x >= 0 && x < 1 && y >= 0 && y < 1))
        return NAN;
    return c->values[(size_t)(y * c->lat.count) * c->lon.count + (size_t)(x * c->lon.count)];
}

/* Bilinear between the cells' centres, round the date line too; beside a gap, the cell's own. */
static double chart_value(const chart *c, double lon, double lat)
{
    const double dx = (c->lon.upper - c->lon.lower) / c->lon.count;
    const double dy = (c->lat.upper - c->lat.lower) / c->lat.count;
    const double x = (lon - c->lon.lower) / dx - 0.5, y = (lat - c->lat.lower) / dy - 0.5;
    const double s = x - floor(x), t = y - floor(y), west = lon - s * dx, south = lat - t * dy;
    const double value =
        (1 - t) * ((1 - s) * cell_value(c, west, south) + s * cell_value(c, west + dx, south)) +
        t * ((1 - s) * cell_value(c, west, south + dy) + s * cell_value(c, west + dx, south + dy));
    return isnan(value) ? cell_value(c, lon, lat) : value;
}

/* Each pixel looks up the place that it shows, so the image has neither seams nor holes. */
static void paint(hb_figure *figure, const chart *c)
{
    const size_t rows = (size_t)(hb_figure_panel_size(figure).y * hb_figure_resolution(figure));
    const size_t columns = 2 * rows;
    g_autofree double *pixels = g_new(double, (rows * columns));
    for (size_t j = 0; j < rows; j++) {
        const double t = asin((2 * j + 1.0) / rows - 1), half_width = cos(t);
        const double lat = asin((2 * t + sin(2 * t)) / G_PI) * 180 / G_PI;
        for (size_t i = 0; i < columns; i++) {
            const double lon = 180 * ((2 * i + 1.0) / columns - 1) / half_width;
            pixels[j * columns + i] = fabs(lon) <= 180 ? chart_value(c, lon, lat) : NAN;
        }
    }
    hb_figure_image(figure, pixels, (hb_cells){columns, -2, 2}, (hb_cells){rows, -1, 1});
}

static void draw_values(hb_figure *figure, const hb_map_panel *panel)
{
    const hb_axis z = hb_axis_padded(panel->z, 0);
    hb_figure_axis(figure, "cb", &z);
    const chart c = chart_of(panel->values);
    if (c.values)
        paint(figure, &c);
    else
        hb_figure_block(figure, "dots", hb_globe_points(panel->values));
    g_free(c.values);
}

void hb_panel_globe(hb_figure *figure, const hb_map_panel *panel)
{
    hb_figure_axis(figure, "x", &(hb_axis){.label = "", .lower = -2 * REACH, .upper = 2 * REACH});
    hb_figure_axis(figure, "y", &(hb_axis){.label = "", .lower = -REACH, .upper = REACH});
    const double west[] = {-180, -180, -180, -180, -180}, parallels[] = {-60, -30, 0, 30, 60};
    hb_figure_block(figure, "parallels", hb_globe_points((hb_series){5, west, parallels, NULL}));
    if (panel->values.count)
        draw_values(figure, panel);
    if (!panel->values.count || panel->sites.count <= MOST_SITES)
        hb_figure_block(figure, "sites", hb_globe_points(panel->sites));
    hb_figure_text(figure, "colours", panel->values.count ? panel->palette : "");
    hb_figure_whole(figure, "globe", true);
    hb_figure_panel(figure, "map");
}
