/* Images, to and from PNG. Values are the stored numbers: no gamma is applied. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

enum { HB_MAX_PIXELS = 1 << 26, HB_ANY_DEPTH = 64, HB_COLOURS = 3 };

extern const char *const hb_channel_names[HB_COLOURS];

typedef struct {
    size_t width, height;
    int depth;       /* 8 or 16: white is 255 or 65535. Else HB_ANY_DEPTH, or 0 for a table. */
    double *values;  /* As on a grid: x varies fastest, and the bottom row comes first. */
    bool from_below; /* Whether its format counts rows from the bottom. */
    bool placed;     /* Whether its file says where its outer edges lie: */
    double lower[2], upper[2];
    double *channels[HB_COLOURS]; /* Laid out as the values are; NULL if it is grey. */
} hb_image;

void hb_image_clear(hb_image *image);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_image, hb_image_clear)

/* The node under a pixel, when the image lies in the middle of a grid of nx x ny. */
static inline size_t hb_image_node(const hb_image *image, size_t nx, size_t ny, size_t pixel)
{
    return (pixel / image->width + (ny - image->height) / 2) * nx + pixel % image->width +
           (nx - image->width) / 2;
}

/* By Rec. 709, written so that a grey stored as colour keeps its exact value. */
static inline double hb_luminance(double red, double green, double blue)
{
    return green + 0.2126 * (red - green) + 0.0722 * (blue - green);
}

/* Whether a regular file begins as a PNG does, whatever its name. */
bool hb_is_png(const char *path);
/* The values are the luminance, and fewer than 8 bits are stretched to 8. A pixel that is
 * wholly transparent becomes NaN; other opacities are ignored. */
hb_status hb_image_read(const char *path, hb_image *image, hb_error *err);
/* The bytes of a PNG file, of the channels if there are any. Values are rounded and held within the
 * depth's range; NaN is black. */
hb_status hb_image_encode(const hb_image *image, GBytes **png, hb_error *err);
