/* A table read from a text file as people save one; docs/tables.md gives the rules. A field is
 * interpreted only when its column is asked for, so the other columns may hold anything. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef struct hb_table hb_table;

typedef enum { HB_DECIMAL_AUTO, HB_DECIMAL_POINT, HB_DECIMAL_COMMA } hb_decimal;

/* Reads a regular file or a pipe. The table has at least one row and one column. */
hb_status hb_table_read(const char *path, hb_decimal decimal, hb_table **table, hb_error *err);
void hb_table_free(hb_table *table); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_table, hb_table_free)

/* From now on, this number is a missing value in every column. */
void hb_table_add_code(hb_table *table, double code);
/* Adds to an array of strings what the user should know of how the file's lines were taken. */
void hb_table_remark(const hb_table *table, GPtrArray *notes);
/* Whether it is one column without a name, whose only "0" is at the top, as pandas heads one. */
bool hb_table_may_be_series(const hb_table *table);

size_t hb_table_rows(const hb_table *table);
size_t hb_table_columns(const hb_table *table);
bool hb_table_has_header(const hb_table *table);
/* NULL-terminated and valid UTF-8. Columns without a name are "column1", "column2", ... */
const char *const *hb_table_names(const hb_table *table);

/* The one column called `name`: exactly, in the header or else a row of words below it; failing
 * that, in the header ignoring case. */
hb_status hb_table_find(const hb_table *table, const char *name, hb_place asked_at, size_t *column,
                        hb_error *err);
/* The file and line of a row. The file's name lasts as long as the table. */
hb_place hb_table_place(const hb_table *table, size_t row);

/* Fills one value for each row, NaN where it is missing. Refuses words and infinities. */
hb_status hb_table_numbers(const hb_table *table, size_t column, double *values, hb_error *err);
/* The same, but an entry may be a limit, such as <0.5. If any is, *sides, which was NULL, becomes a
 * new array of each row's side, as hb_number_past_sign gives it. */
hb_status hb_table_limits(const hb_table *table, size_t column, double *values, double **sides,
                          hb_error *err);
/* The same as numbers, but < alone is -1, > is 1, and = or an empty cell is 0. */
hb_status hb_table_sides(const hb_table *table, size_t column, double *values, hb_error *err);

/* Whether no entry of the column is a number, or starts with a digit as a date does. */
bool hb_table_holds_labels(const hb_table *table, size_t column);
/* An entry as it is written, or NULL if it is missing. */
const char *hb_table_label(const hb_table *table, size_t row, size_t column);
/* Whether the column's entries look like ISO 8601 dates. 19580329 looks like a number. */
bool hb_table_holds_dates(const hb_table *table, size_t column);
/* Fills one decimal year for each row, NaN where it is missing. `format` is for strptime, or
 * NULL for ISO 8601. Refuses dates that do not exist. */
hb_status hb_table_dates(const hb_table *table, size_t column, const char *format, double *years,
                         hb_error *err);
