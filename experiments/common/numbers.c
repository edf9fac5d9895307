#include "common/numbers.h"

#include "common/study.h"
#include "io/table.h"

hb_frame hb_study_columns(const char *path, const char *const *names)
{
    g_autoptr(hb_table) table = NULL;
    hb_error err;
    hb_study_require(hb_table_read(path, HB_DECIMAL_AUTO, &table, &err), &err);
    hb_frame frame = {.rows = hb_table_rows(table)};
    for (; *names; names++) {
        size_t column;
        double *values = g_new(double, frame.rows);
        hb_study_require(hb_table_find(table, *names, (hb_place){path, 0}, &column, &err), &err);
        hb_study_require(hb_table_numbers(table, column, values, &err), &err);
        hb_frame_add(&frame, *names, values);
    }
    return frame;
}

int64_t hb_study_whole(const char *text, int64_t least, int64_t most)
{
    int64_t number = 0;
    g_autoptr(GError) error = NULL;
    hb_error err;
    if (!g_ascii_string_to_signed(text, 10, least, most, &number, &error))
        hb_study_require(hb_reject(&err, HB_NOWHERE, "%s", error->message), &err);
    return number;
}
