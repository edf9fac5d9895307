#include "run/setup.h"

hb_status hb_read_picture(hb_config *config, const char *key, hb_image *image, hb_error *err)
{
    if (hb_is_png(hb_config_text(config, key)))
        return hb_image_read(hb_config_text(config, key), image, err);
    const hb_matrix *a;
    HB_TRY(hb_config_matrix(config, hb_config_get(config, key), &a, err));
    if ((double)a->rows * a->columns > HB_MAX_PIXELS) {
        hb_reject(err, hb_file_of(config, key), "%s has %zu x %zu values, and the most is %d", key,
                  a->columns, a->rows, HB_MAX_PIXELS);
        return hb_hint(err, "crop it");
    }
    *image = (hb_image){a->columns, a->rows, .values = g_new0(double, a->rows * a->columns)};
    for (size_t i = 0; i < a->rows; i++) {
        const hb_row row = hb_matrix_row(a, i);
        for (size_t k = 0; k < row.count; k++)
            image->values[i * a->columns + hb_row_column(row, k)] = row.value[k];
    }
    return HB_OK;
}
