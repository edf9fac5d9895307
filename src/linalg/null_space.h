/* The null space of a large sparse precision matrix, as far as its entries' digits can tell. */
#pragma once

#include "base/error.h"
#include "base/matrix.h"

/* For a symmetric Q that stores no zeros, sets *basis to a new block of *count orthonormal vectors
 * (NULL for none). Rejects at `place` a Q that is not positive semidefinite, that has hundreds of
 * null vectors, or whose small eigenvalues cannot be told from zero. */
hb_status hb_null_space(const hb_matrix *Q, hb_place place, size_t *count, double **basis,
                        hb_error *err);
/* The rejection for the last of those. */
hb_status hb_reject_blurred_rank(hb_place place, hb_error *err);
