#include "io/sample.h"

#include <string.h>

#include "io/dates.h"
#include "io/number.h"

/* A sample ends after MOST_LINES, or sooner if it has both ENOUGH_LINES and ENOUGH_BYTES. */
enum { MOST_LINES = 500, ENOUGH_LINES = 12, ENOUGH_BYTES = 1 << 16, LETTERS_IN_A_WORD = 4 };

/* A digit before any letter, and few letters. */
static bool is_nearly_a_number(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    bool digit = false;
    int letters = 0;
    for (const char *c = valid; *c && letters < LETTERS_IN_A_WORD; c = g_utf8_next_char(c)) {
        digit |= letters == 0 && g_unichar_isdigit(g_utf8_get_char(c));
        letters += g_unichar_isalpha(g_utf8_get_char(c));
    }
    return digit && letters < LETTERS_IN_A_WORD;
}

hb_cell_kind hb_cell_kind_of(const char *text)
{
    double value;
    if (!*text)
        return HB_CELL_EMPTY;
    const char *number = hb_number_past_sign(text, &(int){0});
    if (hb_number_read_grouped(number, '.', &value) ||
        hb_number_read_grouped(number, ',', &value) || hb_number_is_missing(text) ||
        hb_number_is_infinity(text) || hb_date_looks_likely(text))
        return HB_CELL_VALUE;
    const bool error_value = *text == '#' && !hb_records_is_comment(text);
    return error_value || is_nearly_a_number(text) ? HB_CELL_GARBLED : HB_CELL_WORD;
}

static size_t sample_length(const char *text)
{
    const char *line = text;
    for (size_t lines = 0, bytes = 0;
         *line && lines < MOST_LINES && (lines < ENOUGH_LINES || bytes < ENOUGH_BYTES);) {
        const char *end = strchrnul(line, '\n');
        if (end > line && !hb_records_is_comment(line)) {
            lines++;
            bytes += end - line;
        }
        line = end + (*end == '\n');
    }
    return line - text;
}

static hb_sample_row describe(const hb_records *r, size_t start, size_t end)
{
    hb_sample_row row = {.start = start,
                         .end = end,
                         .line = r->place.line,
                         .next_line = r->ahead.line,
                         .quoted = r->quoted,
                         .count = r->count,
                         .filled = hb_records_filled(r->fields, r->count),
                         .fields = g_memdup2(r->fields, r->count * sizeof *r->fields),
                         .kinds = g_new(hb_cell_kind, r->count)};
    for (size_t j = 0; j < row.count; j++)
        row.tally[row.kinds[j] = hb_cell_kind_of(row.fields[j])]++;
    return row;
}

/* Blanks also cut the text in another delimiter's fields, as in "plot 7 east,1.5". */
static bool is_cut_by_chance(const hb_sample_row *row, const char *text)
{
    for (size_t j = 0; j < row->count; j++)
        if (row->kinds[j] > HB_CELL_VALUE && strpbrk(row->fields[j], ",;|"))
            return true;
    return row->tally[HB_CELL_WORD] > 0 && memchr(text + row->start, '\t', row->end - row->start);
}

static void find_typical_row(hb_table_sample *s, const char *text)
{
    size_t values[MOST_LINES] = {0}; /* Credited to the first row of each length. */
    for (size_t i = 0; i < s->count; i++) {
        const hb_sample_row *row = &s->rows[i];
        if (!row->tally[HB_CELL_VALUE] ||
            (s->delimiter == HB_BLANKS && is_cut_by_chance(row, text)))
            continue;
        size_t first = 0;
        while (first < i && (!values[first] || s->rows[first].count != row->count))
            first++;
        values[first] += row->tally[HB_CELL_VALUE];
        if (values[first] > s->values) {
            s->values = values[first];
            s->typical = &s->rows[first];
        }
    }
}

hb_table_sample *hb_table_sample_new(const char *path, const char *text, char delimiter)
{
    hb_table_sample *s = g_new0(hb_table_sample, 1);
    s->delimiter = delimiter;
    s->text = g_strndup(text, sample_length(text));
    s->rows = g_new(hb_sample_row, MOST_LINES);
    g_auto(hb_records) records = hb_records_start(s->text, (hb_place){path, 1}, delimiter);
    while (*records.next && s->count < MOST_LINES) {
        const size_t start = records.next - s->text;
        if (hb_records_next(&records, &s->fault) != HB_OK)
            break;
        const bool note_to_excel = start == 0 && g_str_has_prefix(text, "sep=");
        if (records.count > 0 && !note_to_excel)
            s->rows[s->count++] = describe(&records, start, records.next - s->text);
    }
    find_typical_row(s, text);
    return s;
}

/* Blanks may cut more numbers from "1 234" or "14 Mar 2020" than the true delimiter yields. That
 * shows itself in a name for each field of a row that holds nothing but values. */
static size_t merit(const hb_table_sample *s)
{
    const hb_sample_row *row = s->typical;
    const bool headed = s->delimiter != HB_BLANKS && row && row > s->rows && row->count > 1 &&
                        row->tally[HB_CELL_VALUE] == row->count && row[-1].count == row->count &&
                        row[-1].tally[HB_CELL_WORD] == row->count;
    return headed ? 3 * s->values : s->values;
}

hb_table_sample *hb_table_sample_best(const char *path, const char *text)
{
    /* Tabs come first, so a single column has them for its delimiter. A later one must do better
     * by a quarter, which a year in a title does not. */
    const char later[] = {';', '|', HB_BLANKS, ','};
    hb_table_sample *best = hb_table_sample_new(path, text, '\t');
    for (size_t i = 0; i < sizeof later; i++) {
        hb_table_sample *other = hb_table_sample_new(path, text, later[i]);
        const bool better =
            4 * merit(other) > 5 * merit(best) || (!best->values && other->fault.status != HB_OK);
        hb_table_sample_free(better ? best : other);
        best = better ? other : best;
    }
    return best;
}

void hb_table_sample_free(hb_table_sample *sample)
{
    for (size_t i = 0; i < sample->count; i++) {
        g_free(sample->rows[i].fields);
        g_free(sample->rows[i].kinds);
    }
    g_free(sample->rows);
    g_free(sample->text);
    g_free(sample);
}
