#include "io/cells.h"

#include <math.h>
#include <string.h>

#include "io/dates.h"
#include "io/dialect.h"
#include "io/number.h"
#include "io/records.h"
#include "io/sample.h"
#include "io/text.h"

static hb_status reject_ragged(const hb_records *r, const hb_dialect *dialect, hb_error *err)
{
    g_autofree char *shown = hb_text_excerpt(r->fields[0]);
    hb_reject(err, r->place,
              "this row, which starts with \"%s\", has %zu field%s, but line %ld has %zu", shown,
              r->count, r->count == 1 ? "" : "s", dialect->width_line, dialect->width);
    if (r->count > dialect->width)
        return hb_hint(err, "put quotes around a field that holds the delimiter");
    return hb_hint(err, "write NA for a missing value, and start a line of notes with #");
}

/* A quote that is never closed on purpose may meet another, and hide the rows between them. */
static hb_status check_quotes(const hb_records *r, size_t width, hb_error *err)
{
    for (size_t j = 0; r->ahead.line > r->place.line + 1 && j < r->count; j++) {
        size_t breaks = 0, delimiters = 0;
        for (const char *c = r->fields[j]; *c; c++) {
            breaks += *c == '\n';
            delimiters += *c == r->delimiter;
        }
        if (breaks > 0 && (r->delimiter == HB_BLANKS || delimiters == breaks * (width - 1))) {
            hb_reject(err, r->place,
                      "a quote (\") on this line makes one field of the rows down to "
                      "line %ld",
                      r->ahead.line - 1);
            return hb_hint(err, "close it on this line, or remove it");
        }
    }
    return HB_OK;
}

typedef enum { ORDINARY, LABELLED, STRUCK_OUT, LINE_KINDS } line_kind;

/* A comment with the fields of a row is one that was struck out, unless its mark begins a label,
 * as in "#12". */
static line_kind judge_line(const char *line, const hb_dialect *dialect)
{
    if (!hb_records_is_comment(line))
        return ORDINARY;
    line += strspn(line, " ") + 1;
    g_autofree char *rest = g_strndup(line, strcspn(line, "\n"));
    g_auto(hb_records) r = hb_records_start(rest, HB_NOWHERE, dialect->delimiter);
    hb_error no_row;
    if (hb_records_next(&r, &no_row) != HB_OK || r.count < dialect->least ||
        hb_records_filled(r.fields, r.count) > dialect->width)
        return ORDINARY;
    size_t values = 0, words = 0;
    for (size_t j = dialect->labels; j < r.count; j++) {
        values += hb_cell_kind_of(r.fields[j]) == HB_CELL_VALUE;
        words += hb_cell_kind_of(r.fields[j]) == HB_CELL_WORD;
    }
    if (values == 0)
        return ORDINARY;
    const bool fits = dialect->labels && r.count - 1 - words >= dialect->values;
    return fits && !g_ascii_isspace(*line) ? LABELLED : STRUCK_OUT;
}

typedef struct {
    size_t count;
    long first;
} lines;

static void remark(hb_table *t, const char *what, lines seen)
{
    if (seen.count)
        g_ptr_array_add(t->remarks, g_strdup_printf("%s: %zu, the first on line %ld", what,
                                                    seen.count, seen.first));
}

/* Fills the index, and counts the rows and columns up to the last that hold anything. */
static hb_status index_rows(hb_table *t, const hb_dialect *dialect, hb_error *err)
{
    g_auto(hb_records) r = hb_records_start(t->text + dialect->start,
                                            (hb_place){t->path, dialect->line}, dialect->delimiter);
    const size_t width = dialect->width;
    const uint32_t empty = dialect->start + strlen(r.next);
    t->stride = width + 1;
    t->columns = dialect->least;
    lines seen[LINE_KINDS] = {0};
    for (size_t rows = 0, room = 0; *r.next;) {
        const line_kind kind = judge_line(r.next, dialect);
        if (seen[kind].count++ == 0)
            seen[kind].first = r.ahead.line;
        r.literal = kind == LABELLED;
        HB_TRY(hb_records_next(&r, err));
        HB_TRY(check_quotes(&r, width, err));
        const size_t filled = hb_records_filled(r.fields, r.count);
        /* In a single column, an empty line is how a spreadsheet saves an empty cell. */
        if (r.comment || (filled == 0 && r.count < dialect->least && dialect->least > 1))
            continue;
        if (filled > width || (filled > 0 && r.count < dialect->least))
            return reject_ragged(&r, dialect, err);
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
    remark(t, "lines skipped as a title or units",
           (lines){dialect->skipped, dialect->skipped_line});
    remark(t, "rows left out as comments", seen[STRUCK_OUT]);
    remark(t, "rows read as data, since no blank follows their # or %", seen[LABELLED]);
    return HB_OK;
}

void hb_cells_name(hb_table *t, char *const *written)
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
            const char *text = hb_number_past_sign(hb_cells_text(t, i, j), &(int){0});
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
    return hb_hint(err, "delete this row, or start it with # and a blank");
}

hb_table *hb_cells_new(const char *path)
{
    hb_table *t = g_new0(hb_table, 1);
    t->path = g_strdup(path);
    t->codes = g_array_new(false, false, sizeof(double));
    t->remarks = g_ptr_array_new_with_free_func(g_free);
    return t;
}

void hb_table_free(hb_table *table)
{
    if (!table)
        return;
    g_free(table->path);
    g_free(table->text);
    g_free(table->index);
    g_strfreev(table->names);
    g_strfreev(table->aliases);
    g_array_unref(table->codes);
    g_ptr_array_unref(table->remarks);
    g_free(table);
}

hb_place hb_table_place(const hb_table *table, size_t row)
{
    return (hb_place){table->path, table->index[row * table->stride]};
}

hb_status hb_cells_parse(const char *path, char *text, hb_decimal decimal, hb_table **table,
                         hb_error *err)
{
    g_autoptr(hb_table) t = hb_cells_new(path);
    t->text = text;
    g_auto(hb_dialect) dialect = {0};
    HB_TRY(hb_dialect_find(path, text, decimal, &dialect, err));
    const bool may_hold_commas = strchr(text + dialect.start, dialect.delimiter == ',' ? '"' : ',');
    HB_TRY(index_rows(t, &dialect, err));

    if (t->rows == 0) {
        hb_reject(err, (hb_place){path, 0}, "this table has no rows of data");
        return hb_hint(err, "check that it is the right file, and that it was saved whole");
    }
    hb_cells_name(t, dialect.names);
    t->aliases = g_steal_pointer(&dialect.aliases);
    HB_TRY(check_last_row(t, err));

    t->mark_is_given = decimal != HB_DECIMAL_AUTO;
    if (t->mark_is_given)
        t->mark = decimal == HB_DECIMAL_POINT ? '.' : ',';
    else if (dialect.delimiter == ';') /* Where semicolons are usual, 1.234 may well be 1234. */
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
                              int *side, hb_error *err)
{
    int sign;
    const char *text = hb_number_past_sign(hb_cells_text(t, row, column), &sign);
    if (sign && (!side || hb_number_is_missing(text) || g_ascii_isalpha(*text))) {
        hb_cells_reject(t, row, column,
                        side ? "does not say what the limit is" : "is a limit, and not a number",
                        err);
        return hb_hint(
            err, side ? "type the limit, as in <0.5; or give it as the value, with -1 for below or "
                        "1 for above in a column that data.censored names"
                      : "write a plain number; only the column of data.value can hold limits");
    }
    if (side)
        *side = sign;
    if (hb_number_is_missing(text) || hb_number_is_infinity(text)) {
        *value = hb_number_is_missing(text) ? NAN : INFINITY;
        return HB_OK;
    }
    /* Outside the values, yes and no are labels. */
    *value =
        g_ascii_strcasecmp(text, "true") == 0 || (side && g_ascii_strcasecmp(text, "yes") == 0);
    if (*value != 0 || g_ascii_strcasecmp(text, "false") == 0 ||
        (side && g_ascii_strcasecmp(text, "no") == 0))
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
    if (side && g_regex_match_simple("^(n[./]?d\\.?|b?[dq]l|b?l?lo[dq]|no[nt].?detect.*|trace)$",
                                     text, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return hb_hint(err, "type the limit of detection, as in <0.5; or give it as the value, "
                            "with -1 in a column that data.censored names");
    return hb_hint(err,
                   "write a plain number, or NA if it is missing; start a line of notes with #");
}

hb_status hb_cells_number(const hb_table *table, size_t row, size_t column, double *value,
                          int *side, hb_error *err)
{
    if (!hb_number_read(hb_cells_text(table, row, column), table->mark, value))
        HB_TRY(read_unusual(table, row, column, value, side, err));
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
    if (table->has_header || table->rows < 2 || table->columns < 2)
        return false;
    const size_t rows = table->columns > 2 ? 2 : table->rows; /* "0,1" is often meant. */
    for (size_t j = 0; j < table->columns; j++) {
        if (!hb_number_spells(hb_cells_text(table, 0, j), j))
            return false;
        for (size_t i = 1; i < rows; i++)
            if (*hb_cells_text(table, i, j) && !strpbrk(hb_cells_text(table, i, j), ".,e"))
                return false;
    }
    return table->columns > 2 || rows > 5;
}
