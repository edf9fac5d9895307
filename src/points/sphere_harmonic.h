/* The harmonic ensemble: the projection DPP of the polynomials on S^d up to a degree. K is their
 * reproducing kernel, as in sphere_zonal.h. */
#pragma once

#include "base/matrix.h"
#include "base/random.h"

/* Fills `points`, which has hb_polynomial_count(d, degree) rows and d + 1 columns. Returns a new
 * matrix: the lower Cholesky factor R of K(x_i . x_j). */
hb_matrix *hb_harmonic_ensemble(int degree, hb_rng *rng, hb_matrix *points);

/* The functions R^-1 K(points, .) are orthonormal. This writes the first `known` of them, which
 * need only that many rows of `points` and R, at each of `count` unit vectors x. Each vector has
 * a row of R->columns entries in `out`. */
void hb_anchored_basis(int degree, const hb_matrix *points, const hb_matrix *R, size_t known,
                       size_t count, const double *x, double *out);
