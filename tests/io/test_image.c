#include <png.h>

#include "io/image.h"
#include "support/test.h"

static const char *saved(const void *bytes, size_t size)
{
    const char *path = scratch_path("image.png");
    ck_assert(g_file_set_contents(path, bytes, (gssize)size, NULL));
    return path;
}

/* Written by libpng's simplified calls, which the code under test does not use. */
static const char *written(png_uint_32 format, const void *pixels, const void *palette)
{
    const char *path = scratch_path("image.png");
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = 2,
                       .height = 2,
                       .format = format,
                       .colormap_entries = palette ? 4 : 0};
    ck_assert(png_image_write_to_file(&image, path, 0, pixels, 0, palette));
    return path;
}

static GBytes *ramp(int depth)
{
    hb_error err = {0};
    double values[35];
    for (int i = 0; i < 35; i++)
        values[i] = (depth == 8 ? 8 : 2000) * (i - 1) + 0.3;
    GBytes *png = NULL;
    assert_ok(hb_image_encode(&(hb_image){7, 5, depth, values}, &png, &err));
    return png;
}

START_TEST(images_come_back_rounded_and_clamped)
{
    hb_error err = {0};
    const int depth = _i ? 16 : 8;
    g_autoptr(GBytes) png = ramp(depth);
    g_auto(hb_image) image = {0};
    const char *path = saved(g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    ck_assert(hb_is_png(path));
    assert_ok(hb_image_read(path, &image, &err));
    ck_assert(image.width == 7 && image.height == 5 && image.depth == depth);
    for (int i = 0; i < 35; i++)
        ck_assert_double_eq(image.values[i], CLAMP((_i ? 2000 : 8) * (i - 1), 0, (1 << depth) - 1));
}
END_TEST

START_TEST(colours_become_luminance_with_y_rising)
{
    hb_error err = {0};
    const png_byte colours[] = {255, 0, 0, 255, 0, 255, 0, 128, 77, 77, 77, 255, 9, 9, 9, 0};
    g_auto(hb_image) image = {0};
    assert_ok(
        hb_image_read(_i ? written(PNG_FORMAT_RGBA_COLORMAP, (png_byte[]){0, 1, 2, 3}, colours)
                         : written(PNG_FORMAT_RGBA, colours, NULL),
                      &image, &err));
    ck_assert_double_eq(image.values[0], 77);
    ck_assert(isnan(image.values[1]));
    assert_relative(image.values[2], 0.2126 * 255, 1e-12);
    assert_relative(image.values[3], 0.7152 * 255, 1e-12);
}
END_TEST

START_TEST(a_stated_gamma_changes_no_value)
{
    hb_error err = {0};
    g_auto(hb_image) image = {0};
    assert_ok(hb_image_read(
        written(PNG_FORMAT_LINEAR_Y, (png_uint_16[]){1, 258, 30000, 65535}, NULL), &image, &err));
    const double *got = image.values;
    ck_assert(got[0] == 30000 && got[1] == 65535 && got[2] == 1 && got[3] == 258);
}
END_TEST

START_TEST(every_truncation_and_changed_byte_is_refused)
{
    hb_error err = {0};
    size_t size;
    g_autofree guint8 *bytes = g_bytes_unref_to_data(ramp(8), &size);
    for (size_t at = 0; at < size; at++) {
        g_auto(hb_image) image = {0};
        ck_assert_int_eq(hb_image_read(saved(bytes, at), &image, &err), HB_BAD_INPUT);
        assert_contains(err.cause, at < 8 ? "not a PNG" : "cut short");
        if (at >= size - 4)
            continue; /* Newer libpng overlooks the checksum of the empty last chunk. */
        bytes[at] ^= 0x10;
        ck_assert_int_eq(hb_image_read(saved(bytes, size), &image, &err), HB_BAD_INPUT);
        bytes[at] ^= 0x10;
    }
}
END_TEST

START_TEST(a_false_size_is_refused)
{
    hb_error err = {0};
    size_t size = 0;
    g_autofree guint8 *bytes = g_bytes_unref_to_data(ramp(8), &size);
    png_save_uint_32(bytes + 16, _i ? 2000000 : 5000);
    png_save_uint_32(bytes + 20, 5000);
    guint32 crc = ~0U;
    for (int bit = 0; bit < 8 * 17; bit++)
        crc = crc >> 1 ^ ((crc ^ bytes[12 + bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
    png_save_uint_32(bytes + 29, ~crc);
    g_auto(hb_image) image = {0};
    ck_assert_int_eq(hb_image_read(saved(bytes, size), &image, &err), HB_BAD_INPUT);
    assert_contains(err.cause, _i ? "2000000 x 5000 pixels" : "too short");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, images_come_back_rounded_and_clamped, 0, 2);
    tcase_add_loop_test(tests, colours_become_luminance_with_y_rising, 0, 2);
    tcase_add_test(tests, a_stated_gamma_changes_no_value);
    tcase_add_test(tests, every_truncation_and_changed_byte_is_refused);
    tcase_add_loop_test(tests, a_false_size_is_refused, 0, 2);
}
