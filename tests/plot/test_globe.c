#include "plot/globe.h"
#include "support/test.h"

/* The map's area, 2 pi, stands for 360 x 2 in longitude and sin(latitude). */
START_TEST(the_projection_keeps_area)
{
    const double h = 1e-4;
    for (int lat = -89; lat < 90; lat++) {
        const double width = hb_globe_project(41, lat).x - hb_globe_project(40, lat).x;
        const double height = hb_globe_project(40, lat + h).y - hb_globe_project(40, lat - h).y;
        const double band = sin((lat + h) * G_PI / 180) - sin((lat - h) * G_PI / 180);
        assert_relative(width * height / band, G_PI / 360, 1e-5);
    }
    const hb_point pole = hb_globe_project(77, -90);
    ck_assert(pole.x == 0 && pole.y == -1);
}
END_TEST

static double wave(double lon, double lat)
{
    return cos(lat * G_PI / 180) * sin((lon + 20) * G_PI / 180) + lat / 90;
}

/* The pixels of a globe of that wave, from a 5 degree grid whose longitudes start anywhere. */
static double *painted(double start, size_t *rows)
{
    enum { WIDTH = 72, NODES = WIDTH * 36 };
    double lon[NODES], lat[NODES], value[NODES];
    for (int i = 0; i < NODES; i++) {
        const int row = i / WIDTH;
        lon[i] = start + 5 * (i % WIDTH);
        lat[i] = 5 * row - 87.5;
        value[i] = wave(lon[i], lat[i]);
    }
    g_auto(hb_figures) figures = {.format = "png"};
    hb_figure *figure = hb_figure_add(&figures, "globe", "Globe", "A wave.");
    hb_globe_layout(figure, 2, true);
    hb_panel_globe(figure, &(hb_map_panel){.z = {.label = "u", .lower = -2, .upper = 2},
                                           .values = {NODES, lon, lat, value},
                                           .palette = "value"});
    g_autoptr(GString) commands = g_string_new(NULL);
    hb_figure_commands(figure, commands);
    *rows = g_ascii_strtoull(strstr(commands->str, "array=(") + strlen("array=("), NULL, 10) / 2;
    return g_memdup2(strstr(commands->str, "\nplot @layers\n") + strlen("\nplot @layers\n"),
                     2 * *rows * *rows * sizeof(double));
}

/* Up to the date line on both sides; a pixel's centre is within 2 degrees of the place. */
START_TEST(every_place_shows_its_own_value)
{
    size_t rows;
    g_autofree double *pixels = painted((double[]){-180, -177.5, 0, 21, -720}[_i], &rows);
    for (int lat = -60; lat <= 60; lat += 15) {
        for (int lon = -178; lon <= 178; lon += 4) {
            const hb_point p = hb_globe_project(lon, lat);
            const size_t i = (size_t)((p.x + 2) / 2 * rows), j = (size_t)((p.y + 1) / 2 * rows);
            ck_assert_double_eq_tol(pixels[2 * rows * j + i], wave(lon, lat), 0.035);
        }
    }
    ck_assert_double_nan(pixels[0]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_projection_keeps_area);
    tcase_add_loop_test(tests, every_place_shows_its_own_value, 0, 5);
}
