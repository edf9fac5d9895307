/* Cuts text into records and fields, in place. libcsv does not serve here: it counts no lines,
 * knows neither comments nor runs of blanks, drops empty lines, and alone takes 31 ns a field. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

#define HB_BLANKS ' ' /* As a delimiter: any run of spaces and tabs. */

typedef struct {
    char delimiter;
    char stops[4];  /* What ends a field. */
    char *next;     /* The text still to read, which is at its end when *next is 0. */
    hb_place ahead; /* Where that text starts. */
    bool literal;   /* Whether to read the next line as a record, even if it starts with # or %. */

    /* The record read last. Its fields lie in the text, without quotes or blanks around them. */
    hb_place place;
    char **fields;
    size_t count, room; /* An empty line has no fields. */
    bool quoted;        /* Whether its first field was in quotes. */
    bool comment;       /* If so, it has no fields. */
} hb_records;

/* Starts to read `text`, which lies at `place` and has "\n" for line ends. */
hb_records hb_records_start(char *text, hb_place place, char delimiter);
void hb_records_clear(hb_records *records);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_records, hb_records_clear)

/* Reads one line, or several if a field in quotes spans them. Refuses a quote left open. */
hb_status hb_records_next(hb_records *records, hb_error *err);

/* How many fields remain once the empty ones at the end are dropped. */
size_t hb_records_filled(char *const *fields, size_t count);

/* Whether a line starts with # or %, other than as a spreadsheet's error value does. */
bool hb_records_is_comment(const char *line);
