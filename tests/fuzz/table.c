/* A table, each column as numbers and as dates. */
#include "io/table.h"

#include <math.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hb_error err;
    g_autoptr(hb_table) table = NULL;
    if (!accepted(hb_table_read(put("input.csv", data, size), size % 3, &table, &err), &err))
        return 0;
    const size_t rows = hb_table_rows(table);
    g_assert_true(rows > 0 && hb_table_columns(table) > 0);
    g_autofree double *values = g_new(double, rows);
    for (size_t j = 0, found; j < MIN(hb_table_columns(table), 8); j++) {
        const char *name = hb_table_names(table)[j];
        g_assert_true(g_utf8_validate(name, -1, NULL));
        if (accepted(hb_table_find(table, name, HB_NOWHERE, &found, &err), &err))
            g_assert_cmpuint(found, ==, j);
        const char *format = hb_table_holds_dates(table, j) ? NULL : j % 2 ? name : "%d/%m/%Y";
        accepted(hb_table_dates(table, j, format, values, &err), &err);
        if (accepted(hb_table_numbers(table, j, values, &err), &err))
            for (size_t i = 0; i < rows; i++)
                g_assert_false(isinf(values[i]));
    }
    return 0;
}
