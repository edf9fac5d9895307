/* Settings that name a table's columns, or give formulas in them. */
#pragma once

#include "config/config.h"
#include "io/table.h"

extern const char *const hb_coordinate_names[]; /* x, y, z, NULL. */

typedef struct {
    hb_config *config;
    const hb_table *table;
    double **loaded; /* Each column, once a term has used it. */
    double **sides;  /* Likewise, as hb_table_limits gives them; NULL if it holds no limit. */
    bool found_dates;
} hb_columns;

/* The table that a setting names, under data.decimal and data.missing. */
hb_status hb_read_table(hb_config *config, const char *key, hb_table **table, hb_error *err);

hb_columns hb_columns_new(hb_config *config, const hb_table *table);
void hb_columns_clear(hb_columns *columns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_columns, hb_columns_clear)

/* Fills columns->loaded[j] for that setting, refusing a likely code for a missing value. */
hb_status hb_columns_load(hb_columns *columns, size_t j, const char *key, hb_error *err);
/* Evaluates `term`, which is the value of `key` or an item of it, into a new array with an entry a
 * row, NaN where a column that it uses is missing. Columns first used as coordinates may hold
 * dates. The caller frees *values, even after a failure. */
hb_status hb_columns_evaluate(hb_columns *columns, const char *key, const hb_value *term,
                              double **values, hb_error *err);
/* The same, for a term that may not use a learned parameter. */
hb_status hb_columns_fixed(hb_columns *columns, const char *key, const hb_value *term,
                           double **values, hb_error *err);
hb_status hb_refuse_learned(hb_config *config, const char *key, const hb_formula *formula,
                            hb_error *err);
/* Once data.value is evaluated: on which side of it the truth lies in each row, as hb_table_limits
 * has it. *sides stays NULL if its columns hold no limit. */
hb_status hb_columns_sides(hb_columns *columns, const hb_value *term, double **sides,
                           hb_error *err);
/* Gives an empty frame the table's names; and the values of those that a formula in them uses. */
void hb_columns_name(const hb_columns *columns, hb_frame *frame);
hb_status hb_columns_keep(hb_columns *columns, const hb_formula *formula, hb_frame *frame,
                          hb_error *err);
/* The term's formula, which the caller releases, if it uses a learned parameter; else NULL. */
hb_formula *hb_columns_learned(hb_columns *columns, const char *key, const hb_value *term);
/* Whether the table has every column that the term needs. */
bool hb_columns_offer(hb_columns *columns, const char *key, const hb_value *term);

/* Whether the name stands in the term, and not just as part of a longer one. */
bool hb_term_mentions(const char *term, const char *name);

/* The names of a table's longitude and latitude, in one of their usual spellings; or NULL. */
const char *const *hb_lon_and_lat(const hb_table *table);

/* Whether a table is laid out like the plane grid of `points`: a row for each y, a column for each
 * x. */
bool hb_table_is_plane(const hb_table *table, const hb_value *points);
/* A new array of all its cells, row by row. The caller frees *values, even after a failure. */
hb_status hb_table_cells(const hb_table *table, double **values, hb_error *err);
