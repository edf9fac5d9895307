#include "io/csv_reader.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "io/number.h"
#include "io/text.h"

/* Underscores count for nothing, as they only keep names apart; nor do carriage returns, which a
 * copy from one system to another may add. */
static bool read_header(FILE *file, const char *header, hb_place *place)
{
    for (int c; *header; header++) {
        if (*header == '\r' || *header == '_')
            continue;
        while ((c = getc(file)) == '\r' || c == '_')
            continue;
        if (c != (unsigned char)*header)
            return false;
        place->line += c == '\n';
    }
    return true;
}

static bool read_number(const char *cell, double *value)
{
    if (hb_number_read(cell, '.', value))
        return true;
    *value = strtod(cell, NULL);
    return g_str_equal(cell, "NaN") || hb_number_is_infinity(cell);
}

static hb_status read_row(char *line, hb_place place, hb_frame *frame, size_t row, hb_error *err)
{
    for (size_t j = 0; j < frame->count; j++) {
        char *end = line + strcspn(line, ",\r\n");
        const bool last = *end != ',';
        *end = '\0';
        if (!read_number(line, &frame->columns[j].values[row]))
            return hb_reject(err, place, "\"%.40s\" is not a number", line);
        if (last != (j + 1 == frame->count))
            return hb_reject(err, place, "the row should hold %zu numbers", frame->count);
        line = end + 1;
    }
    return HB_OK;
}

hb_status hb_csv_read(const char *path, const char *header, hb_frame *frame, hb_error *err)
{
    hb_place place = {path, 0};
    g_autoptr(FILE) file = fopen(path, "re");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0)
        return hb_reject_unreadable(place, err);
    /* A cell takes two bytes at least, which bounds the memory that a wrong count can claim. */
    if (frame->rows > (size_t)status.st_size / 2 / frame->count)
        return hb_reject(err, place, "the file is too short for its %zu rows", frame->rows);
    for (size_t j = 0; j < frame->count; j++)
        frame->columns[j].values = g_new(double, frame->rows);

    place.line = 1;
    if (!read_header(file, header, &place))
        return hb_reject(err, place, "the header should be %.*s", (int)strlen(header) - 1, header);
    g_autofree char *line = NULL;
    size_t room = 0;
    for (size_t row = 0; row < frame->rows; row++, place.line++) {
        const ssize_t length = getline(&line, &room, file);
        if (length <= 0 || line[length - 1] != '\n')
            return hb_reject(err, place, "the file breaks off after %zu of its %zu rows", row,
                             frame->rows);
        HB_TRY(read_row(line, place, frame, row, err));
    }
    if (getc(file) != EOF)
        return hb_reject(err, place, "the file goes on after its %zu rows", frame->rows);
    return HB_OK;
}
