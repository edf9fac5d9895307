/* The first rows of a table under one delimiter, with what kind of thing each field is. */
#pragma once

#include "io/records.h"

typedef enum {
    HB_CELL_EMPTY,
    HB_CELL_VALUE,   /* A number with either decimal mark, a date, or a mark such as NA. */
    HB_CELL_GARBLED, /* Nearly a number, such as "1.5x". */
    HB_CELL_WORD,
    HB_CELL_KINDS
} hb_cell_kind;

hb_cell_kind hb_cell_kind_of(const char *text);

/* A record that is neither a comment nor an empty line. */
typedef struct {
    size_t start, end; /* Offsets in the text of this record and of the line after it. */
    long line, next_line;
    bool quoted;          /* Whether its first field was in quotes. */
    size_t count, filled; /* Fields, with and without the empty ones at the end. */
    char **fields;
    hb_cell_kind *kinds;
    size_t tally[HB_CELL_KINDS];
} hb_sample_row;

typedef struct {
    char delimiter;
    char *text; /* A copy, which the fields lie in. */
    size_t count;
    hb_sample_row *rows;
    const hb_sample_row *typical; /* The first of the length that holds most values, or NULL. */
    size_t values;                /* How many values the rows of that length hold. */
    hb_error fault;               /* What cut the sample short, if its status is not HB_OK. */
} hb_table_sample;

hb_table_sample *hb_table_sample_new(const char *path, const char *text, char delimiter);
/* The sample under the delimiter that yields most values. */
hb_table_sample *hb_table_sample_best(const char *path, const char *text);
void hb_table_sample_free(hb_table_sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_table_sample, hb_table_sample_free)
