/* Makes the input of configs/deblur-image.cfg: `scene DIR` writes DIR/shaken.png and DIR/shake.csv.
 * The scene is a formula, so it goes on past the frame. */
#include <math.h>
#include <stdio.h>

#include "base/random.h"
#include "common/study.h"
#include "io/image.h"

enum { WIDTH = 96, HEIGHT = 64, REACH = 3, SIDE = 2 * REACH + 1 };

/* A fence on a hill, under the sun. Lengths are in pixels. */
static double scene(double x, double y)
{
    const double hill = 16 + 6 * sin(x / 14), post = fmod(x + 70, 7);
    if (y < hill)
        return 60 + 25 * sin(x / 3 + y / 2);
    if (y < hill + 17 && (post < 2 || fabs(y - hill - 11) < 1))
        return 35;
    return hypot(x - 88, y - 55) < 13 ? 235 : 200 - y - 50 * (hypot(x - 24, 3 * (y - 50)) < 17);
}

/* The camera lingers, then slips along a curve. Rows rise in y. */
static void fill_shake(double *shake)
{
    double sum = 0;
    for (int j = 0; j < SIDE * SIDE; j++) {
        const int x = j % SIDE - REACH, y = j / SIDE - REACH;
        shake[j] = 0;
        for (int step = 0; step <= 20; step++) {
            const double t = step / 20.0;
            shake[j] += exp(-t - pow(x + 2 - 5 * t, 2) - pow(y + 1 - 3.5 * t * t, 2));
        }
        sum += shake[j];
    }
    for (int j = 0; j < SIDE * SIDE; j++)
        shake[j] = round(1000 * shake[j] / sum) / 1000;
}

static void write_file(const char *dir, const char *name, const void *bytes, size_t size)
{
    hb_error err;
    g_autofree char *path = g_build_filename(dir, name, NULL);
    if (!g_file_set_contents(path, bytes, (gssize)size, NULL))
        hb_study_require(hb_fail(&err, (hb_place){path, 0}, "this cannot be written"), &err);
}

int main(int argc, char **argv)
{
    const char *dir = argc > 1 ? argv[1] : ".";
    double shake[SIDE * SIDE];
    fill_shake(shake);
    g_autoptr(GString) table = g_string_new("");
    for (int j = 0; j < SIDE * SIDE; j++)
        g_string_append_printf(table, "%.3f%c", shake[j], j % SIDE == SIDE - 1 ? '\n' : ',');
    write_file(dir, "shake.csv", table->str, table->len);

    g_auto(hb_image) image = {WIDTH, HEIGHT, 8, g_new(double, (size_t)WIDTH *HEIGHT)};
    hb_rng rng = hb_rng_stream(1, HB_STREAM_NOISE, 0);
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        image.values[i] = 1.5 * hb_rng_normal(&rng);
        for (int j = 0; j < SIDE * SIDE; j++) {
            const int x = i % WIDTH + REACH - j % SIDE, y = i / WIDTH + REACH - j / SIDE;
            image.values[i] += shake[j] * scene(x, y);
        }
    }
    hb_error err;
    g_autoptr(GBytes) png = NULL;
    hb_study_require(hb_image_encode(&image, &png, &err), &err);
    write_file(dir, "shaken.png", g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    return 0;
}
