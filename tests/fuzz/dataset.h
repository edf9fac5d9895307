/* What every reader of another program's files promises. */
#pragma once

#include "fuzz.h"
#include "io/dataset.h"

/* Reads the file, and takes what is in it as a table, a matrix and a picture. */
static inline void try_dataset(const char *path)
{
    hb_error err;
    g_autoptr(hb_dataset) dataset = NULL;
    if (!accepted(hb_dataset_read(path, NULL, &dataset, &err), &err) || !dataset)
        return;
    g_autoptr(hb_table) table = NULL;
    if (accepted(hb_dataset_table(dataset, HB_DECIMAL_AUTO, &table, &err), &err))
        g_assert_true(hb_table_rows(table) > 0 && hb_table_columns(table) > 0);
    g_autoptr(hb_matrix) matrix = NULL;
    if (accepted(hb_dataset_matrix(dataset, HB_DECIMAL_AUTO, &matrix, &err), &err))
        g_assert_true(matrix->rows > 0 && matrix->columns > 0);
    size_t band;
    g_auto(hb_image) image = {0};
    if (dataset->plane.width && accepted(hb_dataset_band(dataset, NULL, &band, &err), &err) &&
        accepted(hb_dataset_image(dataset, band, &image, &err), &err))
        g_assert_cmpuint(image.width * image.height, ==, dataset->content.table.rows);
}
