/* CHOLMOD's reader is not used: it passes NaN, reads 1,5 as 1, shifts the whole matrix for one
 * index of 0, and gives no line numbers. */
#include "io/matrix_market.h"

#include <math.h>
#include <string.h>

#include "io/number.h"
#include "io/records.h"
#include "io/text.h"

#define BANNER "MatrixMarket"
#define NUMBERS "real, double, integer, unsigned-integer"
#define BEFORE_BANNER " \t\n%"

enum { LONGEST_SIDE = 1 << 24 };

typedef struct {
    bool array, pattern;
    int mirror; /* Entry (j, i) is this times entry (i, j); 0 for a general matrix. */
    size_t rows, columns, entries;
    long size_line;
} preamble;

bool hb_market_has_banner(const char *text)
{
    return g_ascii_strncasecmp(text + strspn(text, BEFORE_BANNER), BANNER, strlen(BANNER)) == 0;
}

static hb_status reject_field(const hb_records *r, size_t field, const char *fault, hb_error *err)
{
    g_autofree char *shown = hb_text_excerpt(r->fields[field]);
    return hb_reject(err, r->place, "\"%s\" %s", shown, fault);
}

static hb_status hint_at_count(hb_error *err)
{
    return hb_hint(err, "copy the file again if it was cut short, or correct the line of sizes");
}

/* Finds a word of the banner among `known`, whose words are separated by ", ". */
static hb_status choose(const hb_records *r, size_t field, const char *known, int *choice,
                        hb_error *err)
{
    g_auto(GStrv) words = g_strsplit(known, ", ", 0);
    for (*choice = 0; words[*choice]; ++*choice)
        if (g_ascii_strcasecmp(r->fields[field], words[*choice]) == 0)
            return HB_OK;
    reject_field(r, field, "in the Matrix Market banner is not supported", err);
    return hb_hint(err, "write a real matrix, with one of these in that place: %s", known);
}

static hb_status read_banner(hb_records *r, preamble *p, hb_error *err)
{
    for (; *r->next && strchr(BEFORE_BANNER, *r->next); r->next++)
        r->ahead.line += *r->next == '\n';
    HB_TRY(hb_records_next(r, err));
    if (r->count != 5) {
        hb_reject(err, r->place, "a Matrix Market banner has 5 words, but this has %zu", r->count);
        return hb_hint(err, "write, for instance, %%%%MatrixMarket matrix coordinate real general");
    }
    int object, format, field, symmetry;
    HB_TRY(choose(r, 1, "matrix", &object, err));
    HB_TRY(choose(r, 2, "coordinate, array", &format, err));
    p->array = format == 1;
    HB_TRY(choose(r, 3, p->array ? NUMBERS : NUMBERS ", pattern", &field, err));
    p->pattern = field == 4;
    HB_TRY(choose(r, 4, "general, symmetric, skew-symmetric", &symmetry, err));
    p->mirror = symmetry == 2 ? -1 : symmetry;
    return HB_OK;
}

/* Moves to the next line that holds anything; at the end of the text, that has no fields. */
static hb_status skip_to_fields(hb_records *r, hb_error *err)
{
    for (r->count = 0; r->count == 0 && *r->next;)
        HB_TRY(hb_records_next(r, err));
    return HB_OK;
}

static hb_status expect_fields(const hb_records *r, size_t count, const char *what, hb_error *err)
{
    if (r->count == count)
        return HB_OK;
    hb_reject(err, r->place, "this line should give %s, but it has %zu field%s", what, r->count,
              r->count == 1 ? "" : "s");
    return hb_hint(
        err, "separate the fields by blanks, and check that the banner names the right format");
}

static hb_status read_whole(const hb_records *r, size_t field, const char *what, size_t least,
                            size_t most, size_t *whole, hb_error *err)
{
    double value;
    if (hb_number_read(r->fields[field], '.', &value) && value >= least && value <= most) {
        *whole = value;
        if (*whole == value)
            return HB_OK;
    }
    g_autofree char *fault =
        g_strdup_printf("is not %s, a whole number from %zu to %zu", what, least, most);
    reject_field(r, field, fault, err);
    return hb_hint(err, "correct it or the line of sizes; rows and columns count from 1");
}

static hb_status read_sizes(hb_records *r, preamble *p, hb_error *err)
{
    HB_TRY(skip_to_fields(r, err));
    p->size_line = r->place.line;
    HB_TRY(p->array ? expect_fields(r, 2, "the numbers of rows and columns", err)
                    : expect_fields(r, 3, "the numbers of rows, columns and entries", err));
    HB_TRY(read_whole(r, 0, "a number of rows", 1, LONGEST_SIDE, &p->rows, err));
    HB_TRY(read_whole(r, 1, "a number of columns", 1, LONGEST_SIDE, &p->columns, err));
    if (p->mirror && p->rows != p->columns) {
        hb_reject(err, r->place, "a matrix with a symmetry is square, but this is %zu x %zu",
                  p->rows, p->columns);
        return hb_hint(err, "correct the sizes, or write \"general\" in the banner");
    }
    if (!p->array)
        HB_TRY(read_whole(r, 2, "a number of entries", 0, G_MAXINT, &p->entries, err));
    else
        p->entries = p->mirror ? p->rows * (p->rows + p->mirror) / 2 : p->rows * p->columns;
    /* An entry takes two bytes at least, which ties the memory used to the size of the file. */
    if (p->entries > (strlen(r->next) + 1) / 2) {
        hb_reject(err, r->place, "the file is too short for the %zu entries declared here",
                  p->entries);
        return hint_at_count(err);
    }
    return HB_OK;
}

/* Moves to the line of the entry that follows `done` others, and reads its value. */
static hb_status read_value(hb_records *r, const preamble *p, size_t done, double *value,
                            hb_error *err)
{
    HB_TRY(skip_to_fields(r, err));
    if (r->count == 0) {
        hb_reject(err, r->place,
                  "the file ends after %zu of the %zu entries that line %ld declares", done,
                  p->entries, p->size_line);
        return hint_at_count(err);
    }
    *value = 1;
    if (p->pattern)
        return expect_fields(r, 2, "a row and a column", err);
    HB_TRY(p->array ? expect_fields(r, 1, "one value", err)
                    : expect_fields(r, 3, "a row, a column and a value", err));
    if (hb_number_read(r->fields[r->count - 1], '.', value) && isfinite(*value))
        return HB_OK;
    reject_field(r, r->count - 1, "is not a finite number", err);
    return hb_hint(err, "give every entry as a number, with a point before its decimals");
}

/* Column by column; with a symmetry, only the lower triangle. */
static hb_status read_array(hb_records *r, const preamble *p, hb_matrix **matrix, hb_error *err)
{
    hb_matrix *a = *matrix = hb_matrix_dense(p->rows, p->columns);
    for (size_t j = 0, done = 0; j < p->columns; j++) {
        for (size_t i = p->mirror ? j + (p->mirror < 0) : 0; i < p->rows; i++) {
            double *entry = &a->value[i * p->columns + j];
            HB_TRY(read_value(r, p, done++, entry, err));
            if (p->mirror)
                a->value[j * p->columns + i] = p->mirror * *entry;
        }
    }
    return HB_OK;
}

/* Either triangle may be given, but entries in both would be counted twice. *side is the sign
 * of row - column so far. */
static hb_status check_triangle(const hb_records *r, const preamble *p, hb_entry e, int *side,
                                hb_error *err)
{
    const int here = (e.row > e.column) - (e.row < e.column);
    if (here == 0 && p->mirror < 0 && e.value != 0) {
        hb_reject(err, r->place, "a skew-symmetric matrix has only zeros on its diagonal");
        return hb_hint(err, "remove this entry, or list every entry under a \"general\" banner");
    }
    if (here * *side < 0) {
        hb_reject(err, r->place,
                  "entry (%d, %d) is across the diagonal from those before it, but a "
                  "file with a symmetry holds one triangle",
                  e.row + 1, e.column + 1);
        return hb_hint(err, "if the file lists every entry, write \"general\" in its banner");
    }
    *side = here ? here : *side;
    return HB_OK;
}

static hb_status read_coordinates(hb_records *r, const preamble *p, hb_matrix **matrix,
                                  hb_error *err)
{
    g_autofree hb_entry *entries = g_new(hb_entry, (p->mirror ? 2 : 1) * p->entries);
    size_t count = 0;
    int side = 0;
    for (size_t done = 0; done < p->entries; done++) {
        size_t row = 0, column = 0;
        double value = 0;
        HB_TRY(read_value(r, p, done, &value, err));
        HB_TRY(read_whole(r, 0, "a row", 1, p->rows, &row, err));
        HB_TRY(read_whole(r, 1, "a column", 1, p->columns, &column, err));
        const hb_entry e = entries[count++] = (hb_entry){row - 1, column - 1, value};
        if (p->mirror)
            HB_TRY(check_triangle(r, p, e, &side, err));
        if (p->mirror && row != column)
            entries[count++] = (hb_entry){e.column, e.row, p->mirror * value};
    }
    *matrix = hb_matrix_sparse(p->rows, p->columns, count, entries);
    return HB_OK;
}

hb_status hb_market_parse(const char *path, char *text, hb_matrix **matrix, hb_error *err)
{
    g_auto(hb_records) r = hb_records_start(text, (hb_place){path, 1}, HB_BLANKS);
    g_autoptr(hb_matrix) a = NULL;
    preamble p = {0};
    HB_TRY(read_banner(&r, &p, err));
    HB_TRY(read_sizes(&r, &p, err));
    HB_TRY(p.array ? read_array(&r, &p, &a, err) : read_coordinates(&r, &p, &a, err));
    HB_TRY(skip_to_fields(&r, err));
    if (r.count > 0) {
        hb_reject(err, r.place, "this line comes after the %zu entries that line %ld declares",
                  p.entries, p.size_line);
        return hint_at_count(err);
    }
    *matrix = g_steal_pointer(&a);
    return HB_OK;
}
