/* What `hibis kernel` finds out about the prior's covariance; docs/kernels.md describes it. */
#pragma once

#include <stdbool.h>

#include "base/frame.h"

/* A complex column NAME is followed by NAME_im. A table that does not apply has no columns. */
typedef enum {
    HB_EXAM_COVARIANCE, /* sd, and covariance with the central point. */
    HB_EXAM_MODES,      /* mode_1, mode_2, ... */
    HB_EXAM_PATHS,      /* path_1, path_2, ... */
    HB_EXAM_WITNESS,    /* c */
    HB_EXAM_SIGNAL,     /* signal, truncated. This and those above have a row for each point. */
    HB_EXAM_SPECTRUM,   /* mode, eigenvalue, explained. */
    HB_EXAM_TRANSFORM,  /* mode, xi, explained; up to the rank. */
    HB_EXAM_POSITIVE,   /* These three are matrices: a column for each point. */
    HB_EXAM_NEGATIVE,
    HB_EXAM_REPAIRED,
    HB_EXAM_TABLES
} hb_exam_table;

/* G is the Gram matrix, made symmetric. Points and modes count from 1. */
typedef struct {
    char *name, *config; /* As in hb_result. */
    char *subject;       /* The setting that was examined. */
    char *repair;        /* That which the paths were drawn with; NULL if none was needed. */
    GPtrArray *notes;    /* Of strings. */

    bool is_complex, symmetric, semidefinite;
    double asymmetry; /* The largest gap between mirror entries, and where that is. */
    size_t asymmetry_row, asymmetry_column;
    double least, greatest, tolerance;   /* Of G's eigenvalues. */
    size_t positive, negative;           /* How many of them lie beyond the tolerance. */
    double positive_norm, negative_norm; /* Frobenius norms of G's Krein parts. */
    double witness_value;                /* c* G c; NaN without a witness. */

    double weight;             /* The measure that each point stands for. */
    size_t modes_90, modes_99; /* How many modes explain that percentage of the variance. */
    size_t centre;
    double sd, correlation_length; /* The root mean square; NaN if it never falls to 1/e. */

    hb_frame points, tables[HB_EXAM_TABLES];
} hb_examination;

hb_examination *hb_examination_new(void);
void hb_examination_free(hb_examination *exam); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_examination, hb_examination_free)
