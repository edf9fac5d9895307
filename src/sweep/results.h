/* What a sweep's cases found, read back from their folders as one long table. sweep.csv, the
 * terminal, the page and the figures all read it: a new number is a new column in results.c. */
#pragma once

#include "config/sweep.h"
#include "page/tables.h"

#define HB_SWEEP_TABLE "sweep.csv" /* The completion marker. */

/* A case and one of its records: a run's hyperparameter, or a design's score. A case that has none,
 * or that failed, has one row. */
typedef struct {
    const hb_case *of;
    const hb_result *result; /* NULL if the case failed. */
    const char *name;        /* Of the record; both may be NULL. */
    const json_t *record;
    bool first; /* Of its case. */
} hb_sweep_row;

typedef struct {
    const char *name;    /* In sweep.csv. */
    const char *heading; /* In tables for people; NULL to leave it out of them. */
    hb_digits digits;
    bool of_record;   /* Or else of the case's facts. */
    const char *path; /* There; NULL if it is the name. */
} hb_sweep_column;

typedef struct {
    const hb_sweep *sweep; /* Borrowed, as is `dir`. */
    const char *dir;
    hb_result **cases; /* Only their summaries; NULL for one that failed. */
    /* The cases' kind and name, and each of their notes and warnings once. */
    hb_result *overall;
    const char *noun;               /* For a record: "parameter", "score", or NULL. */
    GPtrArray *names;               /* Of all records, once each. */
    const hb_sweep_column *columns; /* Ended by one without a name. */
    size_t row_count;
    hb_sweep_row *rows;
} hb_sweep_results;

hb_status hb_sweep_results_load(const hb_sweep *sweep, const char *dir, hb_sweep_results **results,
                                hb_error *err);
void hb_sweep_results_free(hb_sweep_results *results); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_sweep_results, hb_sweep_results_free)

/* NULL where the row has none. */
const json_t *hb_sweep_cell(const hb_sweep_column *column, const hb_sweep_row *row);
