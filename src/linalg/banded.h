/* Cholesky factors of many matrices that share a sparse pattern and a narrow band. It works in
 * tiles of 4 x 4 on vector lanes, and on small grids is several times quicker than CHOLMOD or
 * LAPACK. One thread factors at a time. */
#pragma once

#include "base/matrix.h"

typedef struct hb_banded hb_banded;

/* `lower` is the sparse lower triangle. */
hb_banded *hb_banded_new(const hb_matrix *lower);
void hb_banded_free(hb_banded *banded); /* Accepts NULL. */

/* The pattern's entry k is values[where[k]]. Returns whether that is positive definite. */
bool hb_banded_factor(hb_banded *banded, const double *values, const int *where);
/* x = A^-1 x, in an array that goes on with `HB_BANDED_ROOM` zeros. */
void hb_banded_solve(const hb_banded *banded, double *x);
enum { HB_BANDED_ROOM = 3 };
