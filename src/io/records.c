#include "io/records.h"

#include <string.h>

hb_records hb_records_start(char *text, hb_place place, char delimiter)
{
    return (hb_records){.delimiter = delimiter,
                        .stops = {delimiter, '\n', delimiter == HB_BLANKS ? '\t' : '\0'},
                        .next = text,
                        .ahead = place};
}

void hb_records_clear(hb_records *records)
{
    g_clear_pointer(&records->fields, g_free);
}

size_t hb_records_filled(char *const *fields, size_t count)
{
    while (count > 0 && !*fields[count - 1])
        count--;
    return count;
}

/* A spreadsheet's error values are capitals after a #, such as #N/A, #NV or #VALUE!. */
static bool starts_with_error_value(const char *text)
{
    const size_t length = 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?");
    if (length < 3 || !strchr(",;|\t\n ", text[length]))
        return false;
    return strchr("!?", text[length - 1]) || g_str_has_prefix(text, "#N/") ||
           g_str_has_prefix(text, "#NV");
}

bool hb_records_is_comment(const char *line)
{
    while (*line == ' ')
        line++;
    return *line == '%' || (*line == '#' && !starts_with_error_value(line));
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static char *skip_padding(char *c, char delimiter)
{
    while (*c == ' ' || (*c == '\t' && delimiter != '\t'))
        c++;
    return c;
}

/* The quote that closes the one at `open`, or NULL; two in a row stand for one. */
static char *closing_quote(char *open)
{
    char *quote = strchr(open + 1, '"');
    while (quote && quote[1] == '"')
        quote = strchr(quote + 2, '"');
    return quote;
}

/* Moves what lies between two quotes to the first of them, and returns its new end. */
static char *unquote(char *open, const char *close, long *line)
{
    char *to = open;
    for (const char *from = skip_padding(open + 1, HB_BLANKS); from < close; from++) {
        *line += *from == '\n';
        *to++ = *from;
        from += *from == '"';
    }
    return to;
}

/* Reads the field in quotes at `start`: its text ends at *end, and its delimiter is at *stop. */
static hb_status take_quoted(hb_records *r, char *start, char **end, char **stop, hb_error *err)
{
    char *close = closing_quote(start);
    const bool one_line = close && !memchr(start, '\n', close - start);
    *end = *stop = start + strcspn(start, r->stops);
    if (!one_line && skip_padding(start + 1, r->delimiter) >= *stop)
        return HB_OK; /* A ditto mark. */
    if (close) {
        *end = *stop = close + strcspn(close, r->stops);
        if (skip_padding(close + 1, r->delimiter) >= *stop) {
            *end = unquote(start, close, &r->ahead.line);
            return HB_OK;
        }
        if (one_line)
            return HB_OK; /* Text that merely begins with a quotation. */
    }
    hb_reject(err, r->ahead, "a quote (\") opens on this line and is not closed");
    return hb_hint(err, "close it, or remove it");
}

static void add_field(hb_records *r, char *start, char *end)
{
    while (end > start && is_blank(end[-1]))
        end--;
    *end = '\0';
    if (r->count == r->room) {
        r->room = 2 * r->room + 8;
        r->fields = g_renew(char *, r->fields, r->room);
    }
    r->fields[r->count++] = start;
}

static hb_status end_record(hb_records *r, char *line_end, bool more)
{
    r->next = line_end + more;
    r->ahead.line++;
    return HB_OK;
}

hb_status hb_records_next(hb_records *r, hb_error *err)
{
    char *start = skip_padding(r->next, r->delimiter);
    r->place = r->ahead;
    r->count = 0;
    r->quoted = *start == '"';
    r->comment = !r->literal && hb_records_is_comment(start);
    for (;;) {
        /* Between blanks, no field is empty, and a comment may follow the last. */
        const bool blanks = r->delimiter == HB_BLANKS;
        if (r->comment || ((blanks || r->count == 0) && (*start == '\n' || !*start)) ||
            (blanks && *start == '#' && is_blank(start[1]))) {
            char *line_end = strchrnul(start, '\n');
            return end_record(r, line_end, *line_end);
        }
        char *end = start, *stop = start;
        if (*start == '"')
            HB_TRY(take_quoted(r, start, &end, &stop, err));
        else
            end = stop = start + strcspn(start, r->stops);
        const char found = *stop;
        add_field(r, start, end);
        if (found == '\n' || !found)
            return end_record(r, stop, found);
        start = skip_padding(stop + 1, r->delimiter);
    }
}
