/* Grey images, to and from PNG. Values are the stored numbers: no gamma is applied. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

enum { HB_MAX_PIXELS = 1 << 26 };

typedef struct {
    size_t width, height;
    int depth;      /* 8 or 16: white is 255 or 65535. */
    double *values; /* As on a grid: x varies fastest, and the bottom row comes first. */
} hb_image;

void hb_image_clear(hb_image *image);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_image, hb_image_clear)

/* The node under a pixel, when the image lies in the middle of a grid of nx x ny. */
static inline size_t hb_image_node(const hb_image *image, size_t nx, size_t ny, size_t pixel)
{
    return (pixel / image->width + (ny - image->height) / 2) * nx + pixel % image->width +
           (nx - image->width) / 2;
}

/* Whether a regular file begins as a PNG does, whatever its name. */
bool hb_is_png(const char *path);
/* Colour becomes luminance (Rec. 709), and fewer than 8 bits are stretched to 8. A pixel that is
 * wholly transparent becomes NaN; other opacities are ignored. */
hb_status hb_image_read(const char *path, hb_image *image, hb_error *err);
/* The bytes of a PNG file. Values are rounded and held within the depth's range; NaN is black. */
hb_status hb_image_encode(const hb_image *image, GBytes **png, hb_error *err);
