#include "io/dialect.h"

#include <string.h>

#include "io/number.h"
#include "io/sample.h"
#include "io/text.h"

typedef hb_sample_row row;

/* What the rows of a sample that hold values have in common. */
typedef struct {
    const hb_table_sample *sample;
    size_t width, filled; /* Fields, with and without the columns at the end that stay empty. */
    bool *numeric;        /* For each column, whether it holds values rather than words. */
    bool labelled;        /* Whether the first column could be R's row names. */
    const row *data;      /* The first row that is data beyond doubt. */
} shape;

static void shape_clear(shape *s)
{
    g_free(s->numeric);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(shape, shape_clear)

static bool fits(const shape *s, const row *r)
{
    return r->count >= s->filled && r->filled <= s->width;
}

/* The words of a row that stand above values. R's header starts `shift` columns in. */
static size_t misplaced_words(const shape *s, const row *r, size_t shift)
{
    size_t count = 0;
    for (size_t j = 0; j < r->count && j + shift < s->width; j++)
        count += r->kinds[j] > HB_CELL_VALUE && s->numeric[j + shift];
    return count;
}

/* ",0,1,2": how pandas heads an index and columns that have no names. */
static bool is_numbered_heading(const row *r)
{
    for (size_t j = 1; j < r->filled; j++)
        if (!hb_number_spells(r->fields[j], j - 1))
            return false;
    return r->filled > 1 && r->kinds[0] == HB_CELL_EMPTY;
}

/* "about 1.5" at the top of a single column is a faulty datum, not its name. */
static bool ends_in_decimals(const char *text)
{
    const char *blank = strrchr(text, ' ');
    return blank && strpbrk(blank, ".,") && hb_cell_kind_of(blank + 1) == HB_CELL_VALUE;
}

/* A spreadsheet pads a title to the table's width: "Rainfall,,". */
static bool is_padded_title(const shape *s, const row *r)
{
    return s->filled > 1 && s->numeric[0] && r->filled == 1 && r->kinds[0] == HB_CELL_WORD;
}

static bool is_heading(const shape *s, const row *r)
{
    if (!fits(s, r) || (s->filled == 1 && ends_in_decimals(r->fields[0])))
        return false;
    return (r->tally[HB_CELL_WORD] > 0 && misplaced_words(s, r, 0) > r->tally[HB_CELL_VALUE]) ||
           (r == s->sample->rows && is_numbered_heading(r));
}

/* "Station,12" and "A," are not: either may be a note above the header. */
static bool is_surely_data(const shape *s, const row *r)
{
    if (!fits(s, r) || r->filled == 0 || is_heading(s, r))
        return false;
    return r->kinds[0] != HB_CELL_WORD ||
           (r->tally[HB_CELL_VALUE] > 0 && misplaced_words(s, r, 0) == 0);
}

static shape shape_of(const hb_table_sample *sample)
{
    shape s = {sample, .width = sample->typical->count, .labelled = true};
    g_autofree long *lead = g_new0(long, s.width); /* Of values over words. */
    s.numeric = g_new0(bool, s.width);
    size_t seen = 0;
    for (const row *r = sample->typical; r < sample->rows + sample->count; r++) {
        if (r->count != s.width || r->tally[HB_CELL_VALUE] == 0)
            continue;
        s.filled = MAX(s.filled, r->filled);
        s.labelled &=
            hb_number_spells(r->fields[0], ++seen) || r->quoted || r->kinds[0] == HB_CELL_WORD;
        for (size_t j = 0; j < s.width; j++) {
            lead[j] += (r->kinds[j] == HB_CELL_VALUE) - (r->kinds[j] == HB_CELL_WORD);
            s.numeric[j] = lead[j] >= 0 && (s.numeric[j] || r->kinds[j] == HB_CELL_VALUE);
        }
    }
    s.data = sample->rows;
    while (s.data < sample->rows + sample->count && !is_surely_data(&s, s.data))
        s.data++;
    if (s.data == sample->rows + sample->count)
        s.data = sample->typical;
    return s;
}

static bool adjoin(const row *above, const row *below)
{
    return above->next_line == below->line;
}

static size_t named(const row *r)
{
    return r->count - r->tally[HB_CELL_EMPTY];
}

/* Under a lone name, a word is more likely a faulty datum than a unit unless it is in brackets. */
static bool is_units(const shape *s, const row *r)
{
    return is_heading(s, r) && (s->filled > 1 || strpbrk(r->fields[0], "(["));
}

/* Of the last run of headings, the first with most names; a phrase over one column is a title. */
static const row *find_header(const shape *s)
{
    const row *header = NULL;
    for (const row *r = s->sample->rows; r < s->data; r++) {
        if (!is_heading(s, r) || is_padded_title(s, r))
            continue;
        const bool follows = header && adjoin(r - 1, r) && is_heading(s, r - 1);
        const bool under_title =
            follows && s->filled == 1 && strchr(header->fields[0], ' ') && !is_units(s, r);
        if (!header || under_title || named(r) > named(header) ||
            (!follows && named(r) == named(header)))
            header = r;
    }
    return header;
}

static bool is_title(const shape *s, const row *r)
{
    if ((r->filled == 0 && s->filled > 1) || is_padded_title(s, r))
        return true;
    if (fits(s, r))
        return false;
    return r->kinds[0] == HB_CELL_WORD ? s->numeric[0] || r->tally[HB_CELL_VALUE] == 0
                                       : r->tally[HB_CELL_WORD] > r->tally[HB_CELL_VALUE];
}

static void set_names(hb_dialect *dialect, char *const *fields, size_t count, size_t shift)
{
    dialect->names = g_new0(char *, dialect->width + 1);
    for (size_t j = 0; j < dialect->width; j++)
        dialect->names[j] = g_strdup(j >= shift && j - shift < count ? fields[j - shift] : "");
    dialect->least = MAX(dialect->least, count + shift);
}

static void set_header(hb_dialect *dialect, const row *header, const row *last, size_t shift)
{
    set_names(dialect, header->fields, header->filled, shift);
    g_autoptr(GStrvBuilder) below = g_strv_builder_new();
    for (const row *r = header + 1; r <= last; r++)
        for (size_t j = 0; r->filled > 1 && j < dialect->width; j++)
            g_strv_builder_add(below,
                               j < r->count && r->kinds[j] == HB_CELL_WORD ? r->fields[j] : "");
    dialect->aliases = g_strv_builder_end(below);
    dialect->start = last->end;
    dialect->line = last->next_line;
    if (shift == 0 && header->count == dialect->width)
        dialect->width_line = header->line;
}

/* Starts the data at the comments just above them that hold numbers, as they may be rows. NumPy and
 * gnuplot users write the names in the one above those. */
static void take_comments(hb_dialect *dialect, const char *text)
{
    while (dialect->start > 0) {
        const char *end = text + dialect->start - 1, *before = memrchr(text, '\n', end - text);
        const char *start = before ? before + 1 : text, *words = start + strspn(start, "#% ");
        if (!hb_records_is_comment(start))
            return;
        g_autofree char *line = g_strndup(words, end - words);
        g_autoptr(hb_table_sample) comment = hb_table_sample_new(NULL, line, dialect->delimiter);
        const row *r = comment->rows;
        if (comment->count != 1 || r->filled != dialect->least)
            return;
        if (r->tally[HB_CELL_VALUE] == 0) {
            if (r->tally[HB_CELL_WORD] > 0 && (r->filled > 1 || !strchr(r->fields[0], ' ')))
                set_names(dialect, r->fields, r->filled, 0);
            return;
        }
        dialect->start = start - text;
        dialect->line--;
    }
}

/* pandas prints its index at the margin, and indents the names past it. */
static bool is_printed(const row *names, const row *first, const char *text)
{
    return text[names->start] == ' ' && text[first->start] != ' ';
}

/* Whether a row that is too short or too long for a header was meant as one all the same. */
static bool is_broken_header(const shape *s, const row *r)
{
    if (s->sample->delimiter == HB_BLANKS || r->tally[HB_CELL_VALUE] > 0)
        return false;
    return named(r) > 1 || (named(r) == 1 && s->sample->delimiter == ',' && s->width == 2 &&
                            !strchr(r->fields[0], ' '));
}

/* At the very top of a single column, or under a phrase, an empty line may be either. */
static hb_status check_top_of_column(const hb_dialect *dialect, const char *path, const char *text,
                                     hb_error *err)
{
    const bool at_top =
        !dialect->names && dialect->start > 0 && strspn(text, " \n") >= dialect->start;
    const char *first = text + dialect->start;
    const bool under_phrase = dialect->names && dialect->names[0] &&
                              strchr(dialect->names[0], ' ') &&
                              first[strspn(first, " \t,;\"")] == '\n';
    if (dialect->least > 1 || !(at_top || under_phrase))
        return HB_OK;
    hb_reject(
        err, (hb_place){path, at_top ? 1 : dialect->line},
        "this empty line above a single column may be a missing first value, or only spacing");
    return hb_hint(err, "write NA on it, or delete it");
}

static hb_status lay_out(const shape *s, const char *path, const char *text, hb_dialect *dialect,
                         hb_error *err)
{
    const hb_table_sample *sample = s->sample;
    *dialect =
        (hb_dialect){sample->delimiter,        .width = s->width,
                     .least = s->filled,       .width_line = sample->typical->line,
                     .labels = !s->numeric[0], .values = sample->typical->tally[HB_CELL_VALUE]};
    const row *first = sample->rows, *above = NULL, *header = find_header(s);
    while (first < s->data && is_title(s, first))
        above = first++;
    /* pandas prints the name of its index on a line of its own. */
    const row *names =
        above && above > sample->rows && above->count == 1 && s->filled > 2 ? above - 1 : above;
    if (header) {
        const row *last = header;
        while (last + 1 < s->data &&
               (is_units(s, last + 1) || (s->filled > 1 && last[1].filled == 0)))
            last++;
        set_header(dialect, header, last, 0);
    } else if (names && (s->labelled || is_printed(names, first, text)) &&
               names->count + 1 == s->filled &&
               (names->quoted || misplaced_words(s, names, 1) > names->tally[HB_CELL_VALUE])) {
        set_header(dialect, header = names, above, 1);
    } else if (above && adjoin(above, first) && is_broken_header(s, above)) {
        hb_reject(err, (hb_place){path, above->line},
                  "this header has %zu name%s, but line %ld has %zu field%s", above->filled,
                  above->filled == 1 ? "" : "s", sample->typical->line, s->width,
                  s->width == 1 ? "" : "s");
        return hb_hint(err, "name every column, and put numbers that hold commas in quotes; "
                            "if this line is a title, start it with #");
    } else {
        dialect->start = first->start;
        dialect->line = first->line;
        take_comments(dialect, text);
    }
    for (const row *r = sample->rows; r < sample->rows + sample->count && r->start < dialect->start;
         r++)
        if (r != header && r->filled > 0 && dialect->skipped++ == 0)
            dialect->skipped_line = r->line;
    return check_top_of_column(dialect, path, text, err);
}

/* The first row such as "1,5" or "1 500", if the table could be one column of such numbers; else
 * NULL. */
static const row *find_split_number(const shape *s, const char *text, hb_decimal decimal)
{
    const row *found = NULL;
    const bool blanks = s->sample->delimiter == HB_BLANKS;
    if (blanks ? s->width > 3
               : s->sample->delimiter != ',' || s->width != 2 || decimal == HB_DECIMAL_POINT)
        return NULL;
    for (const row *r = s->data; r < s->sample->rows + s->sample->count; r++) {
        if (r->count == 1)
            continue;
        g_autofree char *line = g_strstrip(g_strndup(text + r->start, r->end - r->start));
        const char *number = hb_number_past_sign(line, &(int){0});
        double value;
        if (r->tally[HB_CELL_VALUE] != r->count ||
            !(hb_number_read_grouped(number, ',', &value) ||
              (blanks && hb_number_read_grouped(number, '.', &value))))
            return NULL;
        found = found ? found : r;
    }
    return found;
}

static hb_status reject_split_number(const char *path, const char *text, const row *r, bool blanks,
                                     hb_error *err)
{
    const hb_place place = {path, r->line};
    g_autofree char *line = g_strstrip(g_strndup(text + r->start, r->end - r->start));
    g_autofree char *shown = hb_text_excerpt(line);
    if (blanks) {
        hb_reject(err, place, "\"%s\" may be several columns, or one number in thousands", shown);
        return hb_hint(err, "add a header, with a name of one word for each column");
    }
    hb_reject(err, place, "\"%s\" may be two columns, or one number with a decimal comma", shown);
    return hb_hint(err, "add a header, or set data.decimal = \"point\" for two columns "
                        "or \"comma\" for one");
}

static hb_status reject_barren(const char *path, const hb_table_sample *sample, hb_error *err)
{
    if (sample->fault.status != HB_OK) {
        *err = sample->fault;
        return err->status;
    }
    if (sample->count == 0) {
        hb_reject(err, (hb_place){path, 0}, "this file is empty, or has only comments");
        return hb_hint(err, "check that it is the right file, and that it was saved");
    }
    const row *last = &sample->rows[sample->count - 1];
    g_autofree char *shown = hb_text_excerpt(last->fields[0]);
    hb_reject(err, (hb_place){path, last->line}, "no row of numbers comes up to this line, \"%s\"",
              shown);
    return hb_hint(err, "give plain numbers, separated by commas, semicolons, tabs or blanks");
}

hb_status hb_dialect_find(const char *path, const char *text, hb_decimal decimal,
                          hb_dialect *dialect, hb_error *err)
{
    g_autoptr(hb_table_sample) sample = hb_table_sample_best(path, text);
    if (!sample->typical) { /* Every row may have a label such as "#12". */
        g_autoptr(GRegex) mark =
            g_regex_new("^#(?=\\S.*\\d)", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
        g_autofree char *unmarked = g_regex_replace_literal(mark, text, -1, 0, "N", 0, NULL);
        if (unmarked && !g_str_equal(unmarked, text) &&
            hb_dialect_find(path, unmarked, decimal, dialect, err) == HB_OK)
            return HB_OK;
        return reject_barren(path, sample, err);
    }
    g_auto(shape) s = shape_of(sample);
    const row *split = find_split_number(&s, text, decimal);
    const row *header = find_header(&s);
    if (!split || (header && header->count > 1))
        return lay_out(&s, path, text, dialect, err);

    g_autoptr(hb_table_sample) column = hb_table_sample_new(path, text, '\t');
    if (!column->typical)
        return reject_barren(path, column, err);
    g_auto(shape) single = shape_of(column);
    header = find_header(&single);
    const bool blanks = sample->delimiter == HB_BLANKS;
    if ((decimal == HB_DECIMAL_COMMA && !blanks) || (header && !strchr(header->fields[0], ' ')))
        return lay_out(&single, path, text, dialect, err);
    HB_TRY(lay_out(&s, path, text, dialect, err));
    return dialect->names ? HB_OK : reject_split_number(path, text, split, blanks, err);
}

void hb_dialect_clear(hb_dialect *dialect)
{
    g_clear_pointer(&dialect->names, g_strfreev);
    g_clear_pointer(&dialect->aliases, g_strfreev);
}
