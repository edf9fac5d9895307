/* The numbers that a sweep reports. sweep.csv, the terminal, the page and the figures all read one
 * table of them: a new number is a new row in sweep_columns.c. */
#pragma once

#include "sweep/results.h"

typedef enum {
    HB_TO_SD,
    HB_THREE_DIGITS,
    HB_FIVE_DIGITS,
    HB_NO_DECIMALS,
    HB_ONE_DECIMAL,
    HB_THREE_DECIMALS
} hb_rounding_rule;

typedef struct {
    const char *name; /* In sweep.csv. */
    size_t offset;    /* Of a double in hb_parameter or hb_result, unless there is a function. */
    double (*derive)(const hb_sweep_row *row);
    const char *heading; /* In tables for people; NULL to leave it out of them. */
    hb_rounding_rule rounding;
    bool of_parameter; /* Or else of the case. */
} hb_sweep_column;

/* Those of runs, or of designs. They end with {0}. */
const hb_sweep_column *hb_sweep_columns(const hb_sweep_results *results);

/* NaN where the row has none. */
double hb_sweep_value(const hb_sweep_column *column, const hb_sweep_row *row);
/* The columns that have a heading and some value. The caller unrefs the array. */
GPtrArray *hb_sweep_shown_columns(const hb_sweep_results *results);
/* Rounded and typeset; a case's own numbers are only in its first row. The caller frees it. */
char *hb_sweep_cell(const hb_sweep_column *column, const hb_sweep_row *row);
