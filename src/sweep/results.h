/* What a sweep's cases found, read back from their folders. */
#pragma once

#include "config/sweep.h"
#include "result/result.h"

/* A case and one of its hyperparameters. A case that has none, or that failed, has one row. */
typedef struct {
    const hb_case *of;
    const hb_result *result;       /* NULL if the case failed. */
    const hb_parameter *parameter; /* Or NULL. */
    bool first;                    /* Of its case. */
} hb_sweep_row;

typedef struct {
    const hb_sweep *sweep; /* Borrowed, as is `dir`. */
    const char *dir, *name;
    hb_result **cases;     /* What summary.json holds, so no draws or frames; NULL if it failed. */
    GPtrArray *parameters; /* The names of all their hyperparameters, once each. */
    bool of_designs; /* Each score then stands as a hyperparameter, its closed form as the truth. */
    size_t row_count;
    hb_sweep_row *rows;
} hb_sweep_results;

hb_status hb_sweep_results_load(const hb_sweep *sweep, const char *dir, hb_sweep_results **results,
                                hb_error *err);
void hb_sweep_results_free(hb_sweep_results *results); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_sweep_results, hb_sweep_results_free)

/* "parameter" or "score". */
const char *hb_sweep_row_heading(const hb_sweep_results *results);
/* The hyperparameter's name, or else why there is none. */
const char *hb_sweep_row_name(const hb_sweep_row *row);

/* A warning or note, and the cases that have it in the same words. */
typedef struct {
    bool warns;
    const char *text;
    const char *hint; /* NULL if there is none, or if an earlier remark has the same. */
    char *cases;      /* "case a", "cases a, b, c and 7 more", "all cases". */
} hb_sweep_remark;

/* Pointers to them, in the cases' order. The caller unrefs the array. */
GPtrArray *hb_sweep_remarks(const hb_sweep_results *results);
