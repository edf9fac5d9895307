/* read_table FILE      prints the CPU seconds taken to read every column as numbers */
#include <stdio.h>
#include <time.h>

#include "io/table.h"

static hb_status read_all(const char *path, hb_error *err)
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

int main(int argc, char **argv)
{
    g_assert(argc == 2);
    hb_error err;
    const clock_t start = clock();
    if (read_all(argv[1], &err) != HB_OK)
        g_error("%s: %s", err.where, err.cause);
    printf("%g\n", (double)(clock() - start) / CLOCKS_PER_SEC);
    return 0;
}
