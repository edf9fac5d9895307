/* A sparse precision matrix Q, perhaps singular, as a covariance Q^+ = R R^T. */
#pragma once

#include "base/error.h"
#include "base/matrix.h"

typedef struct hb_precision hb_precision;

/* Copies Q, which is square and symmetric, and finds its null space. A Q that is not positive
 * semidefinite is rejected at `place`. */
hb_status hb_precision_new(const hb_matrix *Q, hb_place place, hb_precision **precision,
                           hb_error *err);
void hb_precision_free(hb_precision *precision); /* Accepts NULL. */

const hb_matrix *hb_precision_matrix(const hb_precision *precision); /* Stored sparse. */
/* A block of *count orthonormal vectors that span the null space. */
const double *hb_precision_null_space(const hb_precision *precision, size_t *count);
/* out = R in, or R^T in, R being square. Thread-safe. */
void hb_precision_root(const hb_precision *precision, bool transposed, size_t count,
                       const double *in, double *out);
/* The cost of that for one vector, in the units of hb_operator_cost. */
double hb_precision_root_cost(const hb_precision *precision);

/* Q made definite by hb_pinned. */
const hb_matrix *hb_precision_pinned(const hb_precision *precision);
double hb_precision_pinned_log_determinant(const hb_precision *precision);
/* Roughly the sum of Q_jj (Q^-1)_jj for the pinned Q: a relative error e in its entries moves its
 * log determinant by about e times this. */
double hb_precision_sensitivity(const hb_precision *precision);

/* Makes a sparse Q definite by adding to its diagonal at one node for each of the `count`
 * orthonormal vectors F that span its null space. Under the result, w - F F^T w has covariance Q^+.
 * Sets *log_gain to its log determinant, less the logs of Q's positive eigenvalues. */
hb_matrix *hb_pinned(const hb_matrix *Q, size_t count, const double *F, double *log_gain);
/* x -= F F^T x for each of the `count` vectors of a block. */
void hb_project_out(size_t size, size_t flat_count, const double *F, size_t count, double *block);
