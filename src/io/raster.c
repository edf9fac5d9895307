/* Rasters, through GDAL: a column for each band, and a row for each pixel from the top left. */
#include <math.h>

#include "io/gdal.h"
#include "io/number.h"
#include "io/text.h"

enum { BYTE = 1, UINT16 = 2, FLOAT64 = 7 }; /* GDAL's types, */
enum { RED = 3, GREEN, BLUE, ALPHA };       /* and colours. */

/* The centre of the pixel in column i, row j, is at T0 + (i + 1/2) T1 + (j + 1/2) T2 along x, and
 * likewise from T3 along y. */
static void add_places(void *opened, hb_dataset *d)
{
    const size_t width = d->plane.width, height = d->plane.height;
    double T[6];
    d->plane.placed = hb_gdal.GDALGetGeoTransform(opened, T) == 0 &&
                      !(T[0] == 0 && T[1] == 1 && T[3] == 0 && T[5] == 1); /* GDAL's "none". */
    hb_gdal_srs *srs = d->plane.placed ? hb_gdal.GDALGetSpatialRef(opened) : NULL;
    if (!d->plane.placed)
        memcpy(T, (double[]){0, 1, 0, height, 0, -1}, sizeof T);
    d->crs = hb_gdal_crs_name(srs);
    const bool degrees = d->crs && hb_gdal.OSRIsGeographic(srs);
    for (d->axes = 0; d->axes < 2; d->axes++) {
        const double *t = T + 3 * d->axes;
        const char *name = d->axes ? (degrees ? "lat" : "y") : (degrees ? "lon" : "x");
        double *x = hb_dataset_add(d, name, false)->values;
        for (size_t j = 0; j < height; j++)
            for (size_t i = 0; i < width; i++)
                x[j * width + i] = t[0] + (i + 0.5) * t[1] + (j + 0.5) * t[2];
        hb_dataset_place(d, d->axes, x[0], t[1 + d->axes]);
    }
    if (T[2] != 0 || T[4] != 0)
        d->plane.width = d->plane.height = 0;
}

/* A map's palette only colours its numbers, but a picture's gives them. */
static void read_band(void *band, int width, int height, bool placed, double *values)
{
    const size_t count = (size_t)width * height;
    g_autofree unsigned char *seen = g_malloc(count);
    if (hb_gdal.GDALRasterIO(band, 0, 0, 0, width, height, values, width, height, FLOAT64, 0, 0) ||
        hb_gdal.GDALRasterIO(hb_gdal.GDALGetMaskBand(band), 0, 0, 0, width, height, seen, width,
                             height, BYTE, 0, 0))
        memset(seen, 0, count);
    const double scale = hb_gdal.GDALGetRasterScale(band, NULL),
                 offset = hb_gdal.GDALGetRasterOffset(band, NULL);
    void *palette = placed ? NULL : hb_gdal.GDALGetRasterColorTable(band);
    for (size_t i = 0; i < count; i++) {
        const short *c = seen[i] && palette ? hb_gdal.GDALGetColorEntry(palette, values[i]) : NULL;
        values[i] = !seen[i] ? NAN
                    : c      ? hb_luminance(c[0], c[1], c[2])
                             : values[i] * scale + offset;
    }
}

static char *name_of(void *band, int number, int bands)
{
    static const char *const colours[] = {"red", "green", "blue"};
    const char *described = hb_gdal.GDALGetDescription(band);
    const int colour = hb_gdal.GDALGetRasterColorInterpretation(band);
    return *described                        ? g_strdup(described)
           : colour >= RED && colour <= BLUE ? g_strdup(colours[colour - RED])
           : bands > 1                       ? g_strdup_printf("band%d", number)
                                             : g_strdup("value");
}

static void add_luminance(hb_dataset *d)
{
    const hb_frame *frame = &d->content.table;
    const double *red = hb_frame_find(frame, "red"), *green = hb_frame_find(frame, "green"),
                 *blue = hb_frame_find(frame, "blue");
    if (!red || !green || !blue || frame->count != d->axes + 3)
        return;
    double *grey = hb_dataset_add(d, "value", false)->values;
    for (size_t i = 0; i < frame->rows; i++)
        grey[i] = hb_luminance(red[i], green[i], blue[i]);
    d->has_value = true;
    d->value = frame->count - 1;
}

static hb_status read_raster(const hb_source *source, void *opened, hb_dataset *d, hb_error *err)
{
    const int width = hb_gdal.GDALGetRasterXSize(opened),
              height = hb_gdal.GDALGetRasterYSize(opened);
    int bands = hb_gdal.GDALGetRasterCount(opened);
    HB_TRY(hb_source_afford(source, (double)width * height, bands ? bands + 2 : 0, err));
    if (bands > 1 &&
        hb_gdal.GDALGetRasterColorInterpretation(hb_gdal.GDALGetRasterBand(opened, bands)) == ALPHA)
        bands--; /* It is the others' mask. */
    const int type = hb_gdal.GDALGetRasterDataType(hb_gdal.GDALGetRasterBand(opened, 1));
    if (hb_gdal.GDALDataTypeIsComplex(type)) {
        hb_reject(err, source->place, "this raster holds complex numbers");
        return hb_hint(err, "save their size, or their real part");
    }
    d->plane = (hb_image){width, height, .from_below = !source->format->ending};
    d->content.table.rows = (size_t)width * height;
    add_places(opened, d);
    d->plane.depth = d->plane.placed  ? HB_ANY_DEPTH
                     : type == BYTE   ? 8
                     : type == UINT16 ? 16
                                      : HB_ANY_DEPTH;
    for (int b = 1; b <= bands; b++) {
        void *band = hb_gdal.GDALGetRasterBand(opened, b);
        g_autofree char *name = name_of(band, b, bands);
        read_band(band, width, height, d->plane.placed, hb_dataset_add(d, name, false)->values);
    }
    add_luminance(d);
    return hb_dataset_choose(source, "bands", d, err);
}

/* GDAL reads a word as 0, and passes over values beyond the last row. */
hb_status hb_ascii_grid_read(const hb_source *source, hb_dataset *dataset, hb_error *err)
{
    HB_TRY(hb_raster_read(source, dataset, err));
    size_t values = 0;
    hb_place place = {source->place.file, 1};
    for (const char *c = source->bytes; *c;) {
        const size_t length = strcspn(c, " \t\r\n");
        g_autofree char *word = g_strndup(c, length);
        double x;
        const bool number =
            hb_number_read(word, strchr(word, ',') ? ',' : '.', &x) && !strpbrk(word, "dD\xE2");
        if (number || g_ascii_strcasecmp(word, "nan") == 0) {
            values++;
        } else if (length && values == 0 && g_ascii_isalpha(*c)) {
            c += strcspn(c, "\r\n"); /* A line of the header. */
            continue;
        } else if (length) {
            g_autofree char *shown = hb_text_excerpt(word);
            hb_reject(err, place, "\"%s\" is not a number", shown);
            return hb_hint(err, "write the header's NODATA_value where there is none");
        }
        place.line += *c == '\n';
        c += MAX(length, 1);
    }
    return values == dataset->content.table.rows
               ? HB_OK
               : hb_source_damaged(source, "its values are not as many as ncols times nrows", err);
}

hb_status hb_raster_read(const hb_source *source, hb_dataset *dataset, hb_error *err)
{
    return hb_gdal_read(source, read_raster, dataset, err);
}
