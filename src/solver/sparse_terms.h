/* A problem as the sparse matrices in its posterior precision G^T G + lambda Q. */
#pragma once

#include "solver/type.h"

/* The error allowed in log det S, and in sigma times D^T S^-1 D. */
#define HB_SPARSE_TOLERANCE 1e-3

typedef struct {
    hb_matrix *G;
    hb_matrix *Q;           /* The prior's precision. */
    hb_matrix *pinned;      /* The same made definite, which is what the back end uses for it. */
    double log_determinant; /* Of `pinned`. */
    /* The map of each predictor whose rows are short enough for selected inversion, or NULL. */
    hb_matrix *predictors[HB_MAX_PREDICTORS];
    /* G^T G and `pinned` on one pattern, which also links the columns in each row of `predictors`.
     */
    hb_matrix *data_term;
    double *prior_term;
} hb_sparse_terms;

/* Why the problem has no such form, or NULL. */
const char *hb_sparse_obstacle(const hb_problem *problem);
/* Whether a predictor will be among `predictors`. */
bool hb_sparse_view_is_short(const hb_problem *problem, size_t predictor);

/* The problem must have no obstacle. */
hb_sparse_terms hb_sparse_terms_of(const hb_problem *problem);
void hb_sparse_terms_clear(hb_sparse_terms *terms);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_sparse_terms, hb_sparse_terms_clear)

hb_estimate hb_sparse_estimate(const hb_problem *problem, const hb_workload *workload);
