#include <math.h>

#include "setup/setup.h"

static hb_status read_matrix(hb_config *config, const char *key, const hb_matrix **matrix,
                             hb_error *err)
{
    return hb_config_matrix(config, hb_config_get(config, key), matrix, err);
}

hb_place hb_file_of(hb_config *config, const char *key)
{
    return (hb_place){hb_config_text(config, key), 0};
}

hb_status hb_read_symmetric(hb_config *config, const char *key, const hb_matrix **matrix,
                            hb_error *err)
{
    HB_TRY(read_matrix(config, key, matrix, err));
    const hb_matrix *a = *matrix;
    if (a->rows != a->columns) {
        hb_reject(err, hb_file_of(config, key), "%s has %zu rows and %zu columns", key, a->rows,
                  a->columns);
        return hb_hint(err, "give a square matrix");
    }
    for (size_t i = 0; i < a->rows; i++) {
        const hb_row row = hb_matrix_row(a, i);
        for (size_t k = 0; k < row.count; k++) {
            const size_t j = hb_row_column(row, k);
            const double mirror = hb_matrix_entry(a, j, i), gap = fabs(row.value[k] - mirror);
            if (gap == 0 ||
                gap <= 1e-5 * sqrt(fabs(hb_matrix_entry(a, i, i) * hb_matrix_entry(a, j, j))))
                continue;
            hb_reject(
                err, hb_file_of(config, key),
                "%s is not symmetric: row %zu, column %zu is %.9g, but row %zu, column %zu is %.9g",
                key, i + 1, j + 1, row.value[k], j + 1, i + 1, mirror);
            return hb_hint(err,
                           "save both triangles, or mark a Matrix Market file of one as symmetric");
        }
    }
    return HB_OK;
}

hb_status hb_read_picture(hb_config *config, const char *key, hb_image *image, hb_error *err)
{
    if (hb_is_png(hb_config_text(config, key)))
        return hb_image_read(hb_config_text(config, key), image, err);
    const hb_matrix *a;
    HB_TRY(read_matrix(config, key, &a, err));
    if ((double)a->rows * a->columns > HB_MAX_PIXELS) {
        hb_reject(err, hb_file_of(config, key), "%s has %zu x %zu values, and the most is %d", key,
                  a->columns, a->rows, HB_MAX_PIXELS);
        return hb_hint(err, "crop it");
    }
    g_autoptr(hb_matrix) dense = hb_matrix_to_dense(a);
    *image = (hb_image){a->columns, a->rows, .values = g_steal_pointer(&dense->value)};
    return HB_OK;
}

const char *hb_prior_matrix_key(const hb_config *config)
{
    return hb_first_given(
        config, (const char *[]){"prior.covariance_matrix", "prior.precision_matrix", NULL});
}

hb_status hb_setup_matrices(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    if (hb_config_has(config, "forward.matrix")) {
        HB_TRY(read_matrix(config, "forward.matrix", &setup->forward_matrix, err));
        setup->unknowns = setup->forward_matrix->columns;
    }
    const char *key = hb_prior_matrix_key(config);
    if (!key)
        return HB_OK;
    HB_TRY(hb_read_symmetric(config, key, &setup->prior_matrix, err));
    if (setup->unknowns && setup->unknowns != setup->prior_matrix->rows) {
        hb_reject(err, hb_config_place(config, key),
                  "%s has %zu rows, but forward.matrix has %zu columns", key,
                  setup->prior_matrix->rows, setup->unknowns);
        return hb_hint(
            err, "give forward.matrix a row a datum and a column an unknown; it may be transposed");
    }
    setup->unknowns = setup->prior_matrix->rows;
    return HB_OK;
}

hb_matrix *hb_rows_of_sites(const hb_matrix *a, const hb_sites *sites)
{
    g_autofree size_t *rows = g_new(size_t, sites->count);
    for (size_t i = 0; i < sites->count; i++)
        rows[i] = hb_sites_row(sites, i);
    return hb_matrix_select_rows(a, sites->count, rows);
}
