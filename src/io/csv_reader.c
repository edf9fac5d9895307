#include "io/csv_reader.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "io/csv_writer.h"
#include "io/number.h"
#include "io/text.h"

typedef struct {
    FILE *file;
    hb_place place;
    char *line, *at;
    size_t room;
} source;

static void source_clear(source *in)
{
    if (in->file)
        fclose(in->file);
    free(in->line);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(source, source_clear)

/* False unless there is another whole line. */
static bool next_line(source *in)
{
    const ssize_t length = getline(&in->line, &in->room, in->file);
    const bool whole = length > 0 && in->line[length - 1] == '\n';
    in->place.line++;
    in->at = whole ? in->line : "";
    return whole;
}

/* Undoes hb_csv_append_text. */
static char *take_text(source *in)
{
    GString *text = g_string_new(NULL);
    for (bool quoted = false; quoted || !strchr(",\r\n", *in->at);) {
        if (!*in->at && (!next_line(in) || !*in->at))
            break;
        const char c = *in->at++;
        quoted ^= c == '"';
        if (c != '"' || (!quoted && *in->at == '"'))
            g_string_append_c(text, c);
    }
    g_string_erase(text, 0, *text->str == '\'' && hb_csv_is_formula(text->str));
    return g_string_free(text, FALSE);
}

static hb_status take_number(source *in, double *value, hb_error *err)
{
    const char *cell = in->at;
    in->at += strcspn(cell, ",\r\n");
    const char end = *in->at;
    *in->at = '\0';
    if (!hb_number_read(cell, '.', value)) {
        if (!g_str_equal(cell, "NaN") && !hb_number_is_infinity(cell))
            return hb_reject(err, in->place, "\"%.40s\" is not a number", cell);
        *value = strtod(cell, NULL);
    }
    *in->at = end;
    return HB_OK;
}

/* Whether the cell just taken ends as it should. A copy from one system to another may have added
 * carriage returns. */
static bool take_end(source *in, bool last)
{
    return last ? in->at[*in->at == '\r'] == '\n' : *in->at++ == ',';
}

static bool is_heading(const char *cell, const char *name)
{
    cell += strspn(cell, "'");
    name += strspn(name, "'");
    const size_t length = strlen(name);
    return g_str_has_prefix(cell, name) && !cell[length + strspn(cell + length, "_")];
}

static hb_status read_header(source *in, const hb_frame *frame, hb_error *err)
{
    next_line(in);
    for (size_t j = 0; j < frame->count; j++) {
        g_autofree char *cell = take_text(in);
        if (!is_heading(cell, frame->columns[j].name) || !take_end(in, j + 1 == frame->count))
            return hb_reject(err, in->place, "the header should have \"%s\" as column %zu of %zu",
                             frame->columns[j].name, j + 1, frame->count);
    }
    return HB_OK;
}

static hb_status read_row(source *in, hb_frame *frame, size_t row, hb_error *err)
{
    if (!next_line(in))
        return hb_reject(err, in->place, "the file breaks off after %zu of its %zu rows", row,
                         frame->rows);
    for (size_t j = 0; j < frame->count; j++) {
        if (frame->columns[j].texts)
            frame->columns[j].texts[row] = take_text(in);
        else
            HB_TRY(take_number(in, &frame->columns[j].values[row], err));
        if (!take_end(in, j + 1 == frame->count))
            return hb_reject(err, in->place, "the row should hold %zu cells", frame->count);
    }
    return HB_OK;
}

hb_status hb_csv_read(const char *path, hb_frame *frame, hb_error *err)
{
    g_auto(source) in = {fopen(path, "re"), .place = {path, 0}};
    struct stat status;
    if (!in.file || fstat(fileno(in.file), &status) != 0)
        return hb_reject_unreadable(in.place, err);
    /* A cell takes two bytes at least, which bounds the memory that a wrong count can claim. */
    if (frame->rows > (size_t)status.st_size / 2 / frame->count)
        return hb_reject(err, in.place, "the file is too short for its %zu rows", frame->rows);
    for (hb_column *c = frame->columns; c < frame->columns + frame->count; c++) {
        if (c->texts) {
            g_free(c->texts);
            c->texts = g_new0(char *, frame->rows + 1);
        } else {
            c->values = g_new(double, frame->rows + 1);
        }
    }

    HB_TRY(read_header(&in, frame, err));
    for (size_t row = 0; row < frame->rows; row++)
        HB_TRY(read_row(&in, frame, row, err));
    in.place.line++;
    if (getc(in.file) != EOF)
        return hb_reject(err, in.place, "the file goes on after its %zu rows", frame->rows);
    return HB_OK;
}
