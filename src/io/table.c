#include "io/table.h"

#include <math.h>
#include <string.h>

#include "io/cells.h"
#include "io/dates.h"
#include "io/number.h"
#include "io/text.h"

enum { LONGEST_LIST = 600 }; /* Bytes of column names in a message. */

hb_status hb_table_read(const char *path, hb_decimal decimal, hb_table **table, hb_error *err)
{
    char *text;
    g_autoptr(hb_table) t = NULL;
    HB_TRY(hb_text_read(path, HB_LARGEST_TABLE, &text, err));
    HB_TRY(hb_cells_parse(path, text, decimal, &t, err));
    if (hb_cells_start_with_numbering(t)) {
        hb_reject(err, hb_table_place(t, 0),
                  "this row, 0, 1, ..., may be data or the column numbers that pandas writes");
        return hb_hint(err, "put a row of names above it if it is data, or in its place if not");
    }
    *table = g_steal_pointer(&t);
    return HB_OK;
}

void hb_table_add_code(hb_table *table, double code)
{
    g_array_append_val(table->codes, code);
}

void hb_table_remark(const hb_table *table, GPtrArray *notes)
{
    g_autofree char *name = g_filename_display_basename(table->path);
    for (guint k = 0; k < table->remarks->len; k++)
        g_ptr_array_add(notes, g_strdup_printf("%s: %s", name, (char *)table->remarks->pdata[k]));
}

bool hb_table_may_be_series(const hb_table *table)
{
    for (size_t i = 0; i < table->rows; i++)
        if (g_str_equal(hb_cells_text(table, i, 0), "0") != (i == 0))
            return false;
    return !table->has_header && table->columns == 1;
}

size_t hb_table_rows(const hb_table *table)
{
    return table->rows;
}

size_t hb_table_columns(const hb_table *table)
{
    return table->columns;
}

bool hb_table_has_header(const hb_table *table)
{
    return table->has_header;
}

const char *const *hb_table_names(const hb_table *table)
{
    return (const char *const *)table->names;
}

/* Counts the columns whose names equal `name` once `fold` has copied both. */
static size_t count_matches(const hb_table *table, const char *name,
                            char *(*fold)(const char *, gssize), size_t *column)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1), *wanted = fold(valid, -1);
    size_t count = 0;
    for (size_t j = 0; j < table->columns; j++) {
        g_autofree char *have = fold(table->names[j], -1);
        if (strcmp(have, wanted) == 0 && count++ == 0)
            *column = j;
    }
    return count;
}

static size_t count_aliases(const hb_table *table, const char *name, size_t *column)
{
    size_t count = 0;
    for (size_t k = 0; *name && table->aliases && table->aliases[k]; k++) {
        const size_t j = k % (table->stride - 1);
        if (j < table->columns && g_str_equal(table->aliases[k], name) && count++ == 0)
            *column = j;
    }
    return count;
}

static char *list_columns(const hb_table *table)
{
    GString *list = g_string_new(NULL);
    size_t j = 0;
    for (; j < table->columns && list->len < LONGEST_LIST; j++) {
        g_autofree char *name = hb_text_excerpt(table->names[j]);
        g_string_append_printf(list, "%s\"%s\"", j > 0 ? ", " : "", name);
    }
    if (j < table->columns)
        g_string_append_printf(list, " and %zu more", table->columns - j);
    return g_string_free(list, FALSE);
}

hb_status hb_table_find(const hb_table *table, const char *name, hb_place asked_at, size_t *column,
                        hb_error *err)
{
    size_t count = count_matches(table, name, g_utf8_make_valid, column);
    if (count == 0)
        count = count_aliases(table, name, column);
    if (count == 0)
        count = count_matches(table, name, g_utf8_casefold, column);
    if (count == 1)
        return HB_OK;
    g_autofree char *shown = hb_text_excerpt(name), *list = list_columns(table);
    hb_reject(err, asked_at, "%s has %s column called \"%s\"; its columns are %s", table->path,
              count ? "more than one" : "no", shown, list);
    if (count > 0)
        return hb_hint(err, "give each column a name of its own");
    if (table->has_header)
        return hb_hint(err,
                       "use one of those names; if they come from a title, start its line with #");
    return hb_hint(err, "use one of those names, or add a header with one name for each column");
}

hb_status hb_table_numbers(const hb_table *table, size_t column, double *values, hb_error *err)
{
    for (size_t i = 0; i < table->rows; i++)
        HB_TRY(hb_cells_number(table, i, column, &values[i], NULL, err));
    return HB_OK;
}

hb_status hb_table_limits(const hb_table *table, size_t column, double *values, double **sides,
                          hb_error *err)
{
    for (size_t i = 0; i < table->rows; i++) {
        int side = 0;
        HB_TRY(hb_cells_number(table, i, column, &values[i], &side, err));
        if (side && !*sides)
            *sides = g_new0(double, table->rows);
        if (side)
            (*sides)[i] = side;
    }
    return HB_OK;
}

hb_status hb_table_sides(const hb_table *table, size_t column, double *values, hb_error *err)
{
    for (size_t i = 0; i < table->rows; i++) {
        int side;
        const char *text = hb_cells_text(table, i, column);
        if (!*hb_number_past_sign(text, &side) || g_str_equal(text, "="))
            values[i] = CLAMP(side, -1, 1);
        else
            HB_TRY(hb_cells_number(table, i, column, &values[i], NULL, err));
    }
    return HB_OK;
}

bool hb_table_holds_labels(const hb_table *table, size_t column)
{
    for (size_t i = 0; i < table->rows; i++) {
        const char *text = hb_cells_text(table, i, column);
        double number;
        hb_error word;
        if (g_ascii_isdigit(*text) ||
            (hb_cells_number(table, i, column, &number, NULL, &word) == HB_OK && !isnan(number)))
            return false;
    }
    return true;
}

static bool is_missing(const hb_table *table, size_t row, size_t column)
{
    double number;
    hb_error word;
    return hb_cells_number(table, row, column, &number, NULL, &word) == HB_OK && isnan(number);
}

const char *hb_table_label(const hb_table *table, size_t row, size_t column)
{
    return is_missing(table, row, column) ? NULL : hb_cells_text(table, row, column);
}

bool hb_table_holds_dates(const hb_table *table, size_t column)
{
    for (size_t i = 0; i < table->rows; i++)
        if (!is_missing(table, i, column))
            return hb_date_looks_iso(hb_cells_text(table, i, column));
    return false;
}

hb_status hb_table_dates(const hb_table *table, size_t column, const char *format, double *years,
                         hb_error *err)
{
    for (size_t i = 0; i < table->rows; i++) {
        const char *text = hb_cells_text(table, i, column);
        if (hb_date_read(text, format, &years[i]))
            continue;
        years[i] = NAN;
        if (is_missing(table, i, column))
            continue;
        g_autofree char *shown = hb_text_excerpt(format ? format : "%Y-%m-%d");
        g_autofree char *fault = g_strdup_printf("is not a real date of the form \"%s\"", shown);
        hb_cells_reject(table, i, column, fault, err);
        return hb_hint(err, "correct it, or give the format, such as data.dates = \"%%d/%%m/%%Y\"");
    }
    return HB_OK;
}
