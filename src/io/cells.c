#include "io/cells.h"

#include <math.h>
#include <string.h>

#include "io/dates.h"
#include "io/layout.h"
#include "io/number.h"
#include "io/records.h"
#include "io/text.h"

static hb_status reject_ragged(const hb_records *r, const hb_table_layout *layout, hb_error *err)
{
    g_autofree char *shown = hb_text_excerpt(r->fields[0]);
    hb_reject(err, r->place,
              "this row, which starts with \"%s\", has %zu field%s, but line %ld has %zu", shown,
              r->count, r->count == 1 ? "" : "s", layout->width_line, layout->width);
    if (r->count > layout->width)
        return hb_hint(err, "put quotes around a field that holds the delimiter");
    return hb_hint(err, "write NA for a missing value, and start a line of notes with #");
}

/* Fills the index, and counts the rows and columns up to the last that hold anything. */
static hb_status index_rows(hb_table *t, const hb_table_layout *layout, hb_error *err)
{
    g_auto(hb_records) r = hb_records_start(t->text + layout->start,
                                            (hb_place){t->path, layout->line}, layout->delimiter);
    const size_t width = layout->width;
    const uint32_t empty = layout->start + strlen(r.next);
    t->stride = width + 1;
    t->columns = layout->least;
    for (size_t rows = 0, room = 0; *r.next;) {
        HB_TRY(hb_records_next(&r, err));
        const size_t filled = hb_records_filled(r.fields, r.count);
        /* In a single column, an empty line is how a spreadsheet saves an empty cell. */
        if (r.comment || (filled == 0 && r.count < layout->least && layout->least > 1))
            continue;
        if (filled > width || (filled > 0 && r.count < layout->least))
            return reject_ragged(&r, layout, err);
        if (rows == room) {
            room = 2 * room + 1;
            t->index = g_renew(uint32_t, t->index, room * t->stride);
        }
        uint32_t *row = t->index + rows++ * t->stride;
        row[0] = r.place.line;
        for (size_t j = 0; j < width; j++)
            row[j + 1] = j < filled ? r.fields[j] - t->text : empty;
        t->columns = MIN(MAX(t->columns, filled), width);
        if (filled > 0 || (width == 1 && r.quoted))
            t->rows = rows;
    }
    return HB_OK;
}

static void name_columns(hb_table *t, char *const *written)
{
    t->has_header = written != NULL;
    t->has_row_names = written && !*written[0];
    t->names = g_new0(char *, t->columns + 1);
    for (size_t j = 0; j < t->columns; j++)
        t->names[j] = written && *written[j] ? g_utf8_make_valid(written[j], -1)
                                             : g_strdup_printf("column%zu", j + 1);
}

/* The mark of the first number that can be read in only one way, or `otherwise`. */
static char find_mark(const hb_table *t, char otherwise)
{
    for (size_t i = 0; i < t->rows; i++) {
        for (size_t j = 0; j < t->columns; j++) {
            const char *text = hb_cells_text(t, i, j);
            double value;
            if (!strpbrk(text, ".,"))
                continue;
            const bool point = hb_number_read_grouped(text, '.', &value);
            if (point != hb_number_read_grouped(text, ',', &value))
                return point ? '.' : ',';
        }
    }
    return otherwise;
}

/* A total would pass for one more measurement wherever the labels are not asked for. */
static hb_status check_last_row(const hb_table *t, hb_error *err)
{
    static const char *const labels[] = {"total", "totals",  "grand total", "sum",
                                         "mean",  "average", NULL};
    g_autofree char *label = g_ascii_strdown(hb_cells_text(t, t->rows - 1, 0), -1);
    if (!g_strv_contains(labels, g_strchomp(g_strdelimit(label, ":", ' '))))
        return HB_OK;
    hb_cells_reject(t, t->rows - 1, 0, "marks a summary of the rows above, not a measurement", err);
    return hb_hint(err, "delete this row, or start it with #");
}

hb_status hb_cells_parse(const char *path, char *text, hb_decimal decimal, hb_table **table,
                         hb_error *err)
{
    g_autoptr(hb_table) t = g_new0(hb_table, 1);
    t->path = g_strdup(path);
    t->text = text;
    t->codes = g_array_new(false, false, sizeof(double));
    t->remarks = g_ptr_array_new_with_free_func(g_free);
    g_auto(hb_table_layout) layout = {0};
    HB_TRY(hb_table_layout_find(path, text, decimal, &layout, err));
    const bool may_hold_commas = strchr(text + layout.start, layout.delimiter == ',' ? '"' : ',');
    HB_TRY(index_rows(t, &layout, err));

    if (t->rows == 0) {
        hb_reject(err, (hb_place){path, 0}, "this table has no rows of data");
        return hb_hint(err, "check that it is the right file, and that it was saved whole");
    }
    name_columns(t, layout.names);
    t->aliases = g_steal_pointer(&layout.aliases);
    HB_TRY(check_last_row(t, err));

    t->mark_is_given = decimal != HB_DECIMAL_AUTO;
    if (t->mark_is_given)
        t->mark = decimal == HB_DECIMAL_POINT ? '.' : ',';
    else if (layout.delimiter == ';') /* Where semicolons are usual, 1.234 may well be 1234. */
        t->mark = find_mark(t, HB_NO_MARK);
    else
        t->mark = may_hold_commas ? find_mark(t, '.') : '.';
    *table = g_steal_pointer(&t);
    return HB_OK;
}

hb_status hb_cells_reject(const hb_table *table, size_t row, size_t column, const char *fault,
                          hb_error *err)
{
    g_autofree char *text = hb_text_excerpt(hb_cells_text(table, row, column));
    g_autofree char *name = hb_text_excerpt(table->names[column]);
    const hb_place place = hb_table_place(table, row);
    if (table->has_header)
        return hb_reject(err, place, "\"%s\" in column \"%s\" %s", text, name, fault);
    return hb_reject(err, place, "\"%s\" in column %zu %s", text, column + 1, fault);
}

/* Reads what is not a plain number with the table's mark. */
static hb_status read_unusual(const hb_table *t, size_t row, size_t column, double *value,
                              hb_error *err)
{
    const char *text = hb_cells_text(t, row, column);
    if (hb_number_is_missing(text) || hb_number_is_infinity(text)) {
        *value = hb_number_is_missing(text) ? NAN : INFINITY;
        return HB_OK;
    }
    *value = g_ascii_strcasecmp(text, "true") == 0;
    if (*value != 0 || g_ascii_strcasecmp(text, "false") == 0)
        return HB_OK;
    double by_point, by_comma;
    const bool point = hb_number_read_grouped(text, '.', &by_point);
    const bool comma = hb_number_read_grouped(text, ',', &by_comma);
    if (point && comma && by_point != by_comma && !t->mark_is_given) {
        g_autofree char *fault = g_strdup_printf("may mean %g or %g", by_point, by_comma);
        hb_cells_reject(t, row, column, fault, err);
        return hb_hint(err,
                       "set data.decimal = \"point\" for the first or \"comma\" for the second");
    }
    if (t->mark == ',' ? comma : point) {
        *value = t->mark == ',' ? by_comma : by_point;
        return HB_OK;
    }
    if (point || comma) {
        g_autofree char *fault = g_strdup_printf(
            "needs a decimal %s, but %s a decimal %s", point ? "point" : "comma",
            t->mark_is_given ? "data.decimal asks for" : "another number in the file has",
            point ? "comma" : "point");
        hb_cells_reject(t, row, column, fault, err);
        return hb_hint(
            err, "use one mark throughout, and name it: data.decimal = \"point\" or \"comma\"");
    }
    hb_cells_reject(t, row, column, "is not a number", err);
    if (hb_date_looks_likely(text))
        return hb_hint(err, "for a coordinate that is a date, give its format, such as "
                            "data.dates = \"%%d/%%m/%%Y\"");
    return hb_hint(err,
                   "write a plain number, or NA if it is missing; start a line of notes with #");
}

hb_status hb_cells_number(const hb_table *table, size_t row, size_t column, double *value,
                          hb_error *err)
{
    if (!hb_number_read(hb_cells_text(table, row, column), table->mark, value))
        HB_TRY(read_unusual(table, row, column, value, err));
    for (guint k = 0; k < table->codes->len; k++)
        if (hb_number_is_code(*value, g_array_index(table->codes, double, k)))
            *value = NAN;
    if (!isinf(*value))
        return HB_OK;
    hb_cells_reject(table, row, column, "is not finite", err);
    return hb_hint(err, "write a number below 1.8e308 in size, or NA if it is missing");
}

bool hb_cells_start_with_numbering(const hb_table *table)
{
    if (table->has_header || table->rows < 2 || table->columns < 3)
        return false;
    for (size_t j = 0; j < table->columns; j++) {
        if (!hb_number_spells(hb_cells_text(table, 0, j), j))
            return false;
        const char *below = hb_cells_text(table, 1, j);
        if (*below && !strpbrk(below, ".,e"))
            return false;
    }
    return true;
}
