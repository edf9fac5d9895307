/* libpng's simplified calls convert gamma, so these are its ordinary ones. */
#include "io/image.h"

#include <math.h>
#include <png.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "io/text.h"

enum { SIGNATURE = 8, BEST_COMPRESSION = 1032 /* Of deflate. */ };

const char *const hb_channel_names[HB_COLOURS] = {"red", "green", "blue"};

typedef struct {
    png_structp png;
    png_infop info;
    png_bytep pixels;
    char fault[256];
} codec;

static void on_error(png_structp png, png_const_charp message)
{
    codec *c = png_get_error_ptr(png);
    g_strlcpy(c->fault, message, sizeof c->fault);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png G_GNUC_UNUSED, png_const_charp message G_GNUC_UNUSED)
{
}

void hb_image_clear(hb_image *image)
{
    g_clear_pointer(&image->values, g_free);
    for (int c = 0; c < HB_COLOURS; c++)
        g_clear_pointer(&image->channels[c], g_free);
}

static bool has_signature(FILE *file)
{
    png_byte start[SIGNATURE];
    return fread(start, 1, SIGNATURE, file) == SIGNATURE && png_sig_cmp(start, 0, SIGNATURE) == 0;
}

bool hb_is_png(const char *path)
{
    g_autoptr(FILE) file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    return file && has_signature(file);
}

/* Whether the chunks lead to the closing one. */
static bool is_whole(FILE *file)
{
    png_byte head[12]; /* Length, type, and four bytes that at least a checksum fills. */
    while (fread(head, 1, sizeof head, file) == sizeof head) {
        if (memcmp(head + 4, "IEND", 4) == 0)
            return true;
        if (fseeko(file, png_get_uint_32(head), SEEK_CUR) != 0)
            break;
    }
    return false;
}

static double sample(png_const_bytep pixel, int depth, size_t channel)
{
    return depth == 8 ? pixel[channel] : png_get_uint_16(pixel + 2 * channel);
}

static double luminance(png_const_bytep pixel, int depth, size_t channels)
{
    if (channels % 2 == 0 && sample(pixel, depth, channels - 1) == 0)
        return NAN;
    if (channels < 3)
        return sample(pixel, depth, 0);
    return hb_luminance(sample(pixel, depth, 0), sample(pixel, depth, 1), sample(pixel, depth, 2));
}

static void read_pixels(codec *c, hb_image *image)
{
    png_set_expand(c->png);
    const int passes = png_set_interlace_handling(c->png);
    png_read_update_info(c->png, c->info);
    const size_t stride = png_get_rowbytes(c->png, c->info);
    c->pixels = g_malloc0(stride * image->height);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = image->height; y-- > 0;)
            png_read_row(c->png, c->pixels + y * stride, NULL);
    png_read_end(c->png, NULL);

    const size_t channels = png_get_channels(c->png, c->info), count = image->width * image->height;
    image->depth = png_get_bit_depth(c->png, c->info);
    image->values = g_new(double, count);
    const size_t step = channels * (image->depth / 8);
    bool grey = true;
    for (size_t i = 0; i < count; i++) {
        image->values[i] = luminance(c->pixels + i * step, image->depth, channels);
        for (size_t k = 0; channels >= HB_COLOURS && k < HB_COLOURS; k++)
            grey &= isnan(image->values[i]) ||
                    sample(c->pixels + i * step, image->depth, k) == image->values[i];
    }
    for (size_t k = 0; !grey && k < HB_COLOURS; k++) {
        image->channels[k] = g_new(double, count);
        for (size_t i = 0; i < count; i++)
            image->channels[k][i] =
                isnan(image->values[i]) ? NAN : sample(c->pixels + i * step, image->depth, k);
    }
}

static hb_status reject_damaged(hb_place place, const char *fault, hb_error *err)
{
    hb_reject(err, place, "this PNG is damaged: %s", fault);
    return hb_hint(err, "copy or export the image again");
}

static hb_status decode(codec *c, FILE *file, size_t bytes, hb_place place, hb_image *image,
                        hb_error *err)
{
    if (setjmp(png_jmpbuf(c->png)))
        return reject_damaged(place, c->fault, err);
    png_init_io(c->png, file);
    png_set_user_limits(c->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(c->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(c->png, c->info);
    image->width = png_get_image_width(c->png, c->info);
    image->height = png_get_image_height(c->png, c->info);
    if (image->width * image->height > HB_MAX_PIXELS) {
        hb_reject(err, place, "this image has %zu x %zu pixels, and the most is %d in all",
                  image->width, image->height, HB_MAX_PIXELS);
        return hb_hint(err, "crop it, or scale it down");
    }
    if (png_get_rowbytes(c->png, c->info) * image->height > BEST_COMPRESSION * bytes)
        return reject_damaged(place, "it is too short for the size that it states", err);
    read_pixels(c, image);
    return HB_OK;
}

hb_status hb_image_read(const char *path, hb_image *image, hb_error *err)
{
    const hb_place place = {path, 0};
    *image = (hb_image){0};
    g_autoptr(FILE) file = fopen(path, "rbe");
    struct stat about;
    if (!file || fstat(fileno(file), &about) != 0)
        return hb_reject_unreadable(place, err);
    if (!has_signature(file)) {
        hb_reject(err, place, "this is not a PNG file");
        return hb_hint(err, "export the image as PNG; renaming it is not enough");
    }
    if (!is_whole(file))
        return reject_damaged(place, "it is cut short", err);
    rewind(file);
    codec c = {0};
    c.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &c, on_error, on_warning);
    c.info = png_create_info_struct(c.png);
    const hb_status status = decode(&c, file, about.st_size, place, image, err);
    png_destroy_read_struct(&c.png, &c.info, NULL);
    g_free(c.pixels);
    return status;
}

static void append(png_structp png, png_bytep bytes, size_t count)
{
    g_byte_array_append(png_get_io_ptr(png), bytes, count);
}

static void write_row(codec *c, const hb_image *image, size_t y)
{
    const size_t count = image->channels[0] ? HB_COLOURS : 1;
    for (size_t x = 0; x < count * image->width; x++) {
        const double value =
            (count > 1 ? image->channels[x % count] : image->values)[y * image->width + x / count];
        const unsigned level = lround(fmin(fmax(value, 0), (1 << image->depth) - 1));
        if (image->depth == 8)
            c->pixels[x] = level;
        else
            png_save_uint_16(c->pixels + 2 * x, level);
    }
    png_write_row(c->png, c->pixels);
}

static hb_status encode(codec *c, const hb_image *image, GByteArray *bytes, hb_error *err)
{
    if (setjmp(png_jmpbuf(c->png)))
        return hb_fail(err, HB_NOWHERE, "cannot make a PNG: %s", c->fault);
    png_set_write_fn(c->png, bytes, append, NULL);
    png_set_user_limits(c->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(c->png, c->info, image->width, image->height, image->depth,
                 image->channels[0] ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(c->png, c->info);
    for (size_t y = image->height; y-- > 0;)
        write_row(c, image, y);
    png_write_end(c->png, NULL);
    return HB_OK;
}

hb_status hb_image_encode(const hb_image *image, GBytes **png, hb_error *err)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    codec c = {.pixels = g_malloc(image->width * 2 * HB_COLOURS)};
    c.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &c, on_error, on_warning);
    c.info = png_create_info_struct(c.png);
    const hb_status status = encode(&c, image, bytes, err);
    png_destroy_write_struct(&c.png, &c.info);
    g_free(c.pixels);
    *png = status == HB_OK ? g_byte_array_free_to_bytes(g_steal_pointer(&bytes)) : NULL;
    return status;
}
