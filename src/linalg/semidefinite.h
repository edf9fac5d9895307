/* A sparse precision matrix Q, perhaps singular, as a covariance Q^+ = R R^T. */
#pragma once

#include "base/error.h"
#include "linalg/operator.h"

/* What the factorisations of a posterior precision need of the prior's. */
typedef struct {
    hb_operator *Q;
    double log_determinant; /* The sum of the logs of its positive eigenvalues. */
    /* Roughly the sum of Q_jj (Q^-1)_jj, Q being made definite: a relative error e in its entries
     * moves the log determinant by about e times this. */
    double sensitivity;
} hb_precision;

void hb_precision_clear(hb_precision *precision);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_precision, hb_precision_clear)

typedef struct {
    hb_precision precision;
    hb_operator *root; /* R, which is square. */
    size_t nullity;
    double *null_space; /* A block of orthonormal vectors, which belongs to the root. */
} hb_semidefinite;

/* Q is square and symmetric. One that is not positive semidefinite is rejected at `place`. The
 * caller clears the precision and releases the root. */
hb_status hb_semidefinite_factor(const hb_matrix *Q, hb_place place, hb_semidefinite *factored,
                                 hb_error *err);

/* Makes a sparse Q definite by adding to its diagonal at one node for each of the `count`
 * orthonormal vectors F that span its null space. Under the result, w - F F^T w has covariance Q^+.
 * Sets *log_gain to its log determinant, less the logs of Q's positive eigenvalues. */
hb_matrix *hb_pinned(const hb_matrix *Q, size_t count, const double *F, double *log_gain);
/* x -= F F^T x for each of the `count` vectors of a block. */
void hb_project_out(size_t size, size_t flat_count, const double *F, size_t count, double *block);
