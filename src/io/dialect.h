/* A table's dialect: its delimiter, header and the like, judged from its first rows. docs/tables.md
 * gives the rules. */
#pragma once

#include "io/table.h"

typedef struct {
    char delimiter;
    size_t start;    /* The offset in the text at which the data begin, */
    long line;       /* and their line. */
    size_t width;    /* Fields in a row; */
    size_t least;    /* a row may leave out those after this many, which a last delimiter makes. */
    long width_line; /* A line that shows the width. */
    bool labels;     /* Whether the first column holds words. */
    size_t values;   /* In a typical row. */
    size_t skipped;  /* Titles and rows of units, */
    long skipped_line; /* and the line of the first. */
    char **names;      /* `width` of them, as written and perhaps empty; NULL without a header. */
    char **aliases;    /* `width` for each row of words below the header, which may be a title. */
} hb_dialect;

/* `text` is the content of the file `path`, as hb_text_read gives it. */
hb_status hb_dialect_find(const char *path, const char *text, hb_decimal decimal,
                          hb_dialect *dialect, hb_error *err);
void hb_dialect_clear(hb_dialect *dialect);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_dialect, hb_dialect_clear)
