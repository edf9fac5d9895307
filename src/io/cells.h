/* The inside of a table, for the readers in this folder. */
#pragma once

#include <stdint.h>

#include "io/table.h"

#define HB_LARGEST_TABLE ((size_t)4000000000) /* In bytes; offsets and lines fit in 32 bits. */

struct hb_table {
    char *path, *text;
    size_t rows, columns;
    size_t stride; /* A row in `index` is its line, then the offsets of its fields in `text`. */
    uint32_t *index;
    char **names;
    char **aliases; /* As in the dialect; may be NULL. */
    GArray *codes;  /* Numbers that stand for no value. */
    GPtrArray *remarks;
    bool has_header;
    bool has_row_names; /* Whether the header leaves the first column without a name. */
    bool mark_is_given; /* By the user, so that the other mark can only set off thousands. */
    char mark;          /* Before decimals: '.', ',', or HB_NO_MARK if the file does not tell. */
};

#define HB_NO_MARK '\r' /* No text holds it, so that only whole numbers are read with it. */

/* A table with no cells yet; and its columns' names, from a header that may be NULL. */
hb_table *hb_cells_new(const char *path);
void hb_cells_name(hb_table *t, char *const *written);
/* Makes a table of the content of `path`, and takes over `text` even if it fails. */
hb_status hb_cells_parse(const char *path, char *text, hb_decimal decimal, hb_table **table,
                         hb_error *err);

static inline const char *hb_cells_text(const hb_table *table, size_t row, size_t column)
{
    return table->text + table->index[row * table->stride + 1 + column];
}

/* A finite number, or NaN if it is missing. Unless `side` is NULL it may be a limit, which sets
 * *side as hb_number_past_sign does. */
hb_status hb_cells_number(const hb_table *table, size_t row, size_t column, double *value,
                          int *side, hb_error *err);

/* Describes a fault as: "TEXT" in column NAME `fault`. */
hb_status hb_cells_reject(const hb_table *table, size_t row, size_t column, const char *fault,
                          hb_error *err);

/* Whether the first row is 0, 1, 2, ... above rows of decimals, as pandas writes an array. */
bool hb_cells_start_with_numbering(const hb_table *table);
