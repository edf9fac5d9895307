/* One reader or writer, on one thread. Each prints the CPU seconds of its own call.
 *     files table|matrix|image FILE      reads it
 *     files csv|netcdf FOLDER ROWS       writes three columns of normal numbers as FOLDER/file
 *     files png FILE                     reads it, and times encoding it again */
#include <stdio.h>
#include <time.h>

#include "base/random.h"
#include "common/study.h"
#include "io/csv_writer.h"
#include "io/image.h"
#include "io/matrix_file.h"
#include "io/netcdf_writer.h"

static hb_status read_table(const char *path, hb_error *err)
{
    g_autoptr(hb_table) table = NULL;
    HB_TRY(hb_table_read(path, HB_DECIMAL_AUTO, &table, err));
    const size_t rows = hb_table_rows(table), columns = hb_table_columns(table);
    const size_t cells = rows * columns;
    g_autofree double *values = g_new(double, cells);
    for (size_t column = 0; column < columns; column++)
        HB_TRY(hb_table_numbers(table, column, values + column * rows, err));
    return HB_OK;
}

static hb_status read_file(const char *kind, const char *path, clock_t *taken, hb_error *err)
{
    g_autoptr(hb_matrix) matrix = NULL;
    g_auto(hb_image) image = {0};
    g_autoptr(GBytes) png = NULL;
    clock_t start = clock();
    HB_TRY(g_str_equal(kind, "table")    ? read_table(path, err)
           : g_str_equal(kind, "matrix") ? hb_matrix_read(path, HB_DECIMAL_AUTO, &matrix, err)
                                         : hb_image_read(path, &image, err));
    if (g_str_equal(kind, "png")) {
        start = clock();
        HB_TRY(hb_image_encode(&image, &png, err));
    }
    *taken = clock() - start;
    return HB_OK;
}

static hb_status write_file(const char *kind, const char *out, size_t rows, clock_t *taken,
                            hb_error *err)
{
    g_auto(hb_frame) frame = {.rows = rows};
    hb_rng rng = hb_rng_stream(1, HB_STREAM_NOISE, 0);
    for (size_t j = 0; j < 3; j++) {
        hb_frame_add(&frame, (char[]){"abc"[j], 0}, g_new(double, rows));
        hb_rng_normals(&rng, rows, frame.columns[j].values);
    }
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_begin(out, "", true, &folder, err));
    const clock_t start = clock();
    HB_TRY(g_str_equal(kind, "csv")
               ? hb_csv_write(folder, "file", "a,b,c\n", &frame, 1, err)
               : hb_netcdf_write_inference(folder, "file",
                                           &(hb_netcdf_inference){1, rows, frame, frame}, err));
    *taken = clock() - start;
    return hb_folder_commit(folder, err);
}

int main(int argc, char **argv)
{
    g_assert(argc == 3 || argc == 4);
    hb_error err;
    clock_t taken = 0;
    const hb_status status =
        argc == 3 ? read_file(argv[1], argv[2], &taken, &err)
                  : write_file(argv[1], argv[2], g_ascii_strtoull(argv[3], NULL, 10), &taken, &err);
    hb_study_require(status, &err);
    printf("%g\n", (double)taken / CLOCKS_PER_SEC);
    return 0;
}
