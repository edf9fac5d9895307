/* What any command finds, as plain data: facts, named tables, notes and warnings. src/store saves
 * and loads all of it and src/page shows it, so a new fact, column or table needs only the code
 * that produces it. docs/results.md names them. */
#pragma once

#include <stdbool.h>

#include "base/frame.h"
#include "io/json.h"

/* The share of scattered sites' extent that pads the default domain, to keep its boundary away. */
#define HB_MARGIN 0.2

typedef enum { HB_OF_RUN, HB_OF_DESIGN, HB_OF_KERNEL, HB_RESULT_KINDS } hb_result_kind;

/* Coordinates come first, under the user's names. Any later column needs a name of its own. */
typedef struct {
    char *name; /* Of its file, without ".csv": small letters, digits and underscores. */
    hb_frame frame;
} hb_named_table;

/* A fault in the answer's trustworthiness, and what to try. */
typedef struct {
    char *cause, *hint;
} hb_warning;

/* A value for each datum, in each of the draws of one chain after another. */
typedef struct {
    size_t draws; /* Of a chain. */
    float *values;
    bool at_any_size; /* Whether it is to be saved however many the data are. */
} hb_pointwise;

typedef struct {
    hb_result_kind kind;
    char *config; /* The text of config.cfg. */
    /* The summary's keys. An object of objects, as "coefficients" is, is shown as a table. */
    json_t *facts;
    GPtrArray *tables;           /* Of hb_named_table. */
    GArray *warnings;            /* Of hb_warning. */
    GPtrArray *notes;            /* Of strings: what the user should know, such as rows left out. */
    hb_pointwise log_likelihood; /* Of a run, if its chains give it. It is saved, but not loaded. */
} hb_result;

/* An empty result, which owns all that is put into it. */
hb_result *hb_result_new(hb_result_kind kind);
void hb_result_free(hb_result *result); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_result, hb_result_free)
void hb_result_swap(hb_result *a,
                    hb_result *b); /* Their contents, as callers hold the addresses. */

/* Takes over the frame as a new table, and returns where it now stays. */
hb_frame *hb_result_add(hb_result *result, const char *name, hb_frame frame);
void hb_result_remove(hb_result *result, const char *name); /* If there is such a table. */
/* An empty frame, which must be left so, if there is no such table. */
hb_frame *hb_result_table(const hb_result *result, const char *name);
/* NULL if there is no such table, or column of numbers. */
const double *hb_result_column(const hb_result *result, const char *table, const char *column);

void hb_result_warn(hb_result *result, const char *hint, const char *cause, ...)
    G_GNUC_PRINTF(3, 4);

/* Facts by their paths, as in io/json.h. One that is absent reads as NaN, 0, false or "". */
json_t *hb_fact_set(hb_result *result, const char *path, json_t *value);
double hb_fact(const hb_result *result, const char *path);
size_t hb_fact_count(const hb_result *result, const char *path);
bool hb_fact_flag(const hb_result *result, const char *path);
const char *hb_fact_text(const hb_result *result, const char *path);
