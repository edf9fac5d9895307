/* Polynomials on the sphere S^d, through functions of the cosine t = x . y. P_l is the Gegenbauer
 * polynomial with P_l(1) = 1, and Z_l the number of harmonics of degree l. A set of points is a
 * dense matrix with a row of d + 1 coordinates for each unit vector. */
#pragma once

#include "base/matrix.h"

/* The d of S^d. */
static inline int hb_sphere_dimension(const hb_matrix *points)
{
    return (int)points->columns - 1;
}

/* Z_0 + ... + Z_degree, the dimension of the polynomials up to that degree; 0 at degree -1.
 * It is a double because a request may make it huge. */
double hb_polynomial_count(int d, int degree);
double hb_harmonics_of_degree(int d, int l); /* Z_l. */

/* out[k] = K(t[k]), or its derivative of order 1 or 2, where K = sum_(l <= degree) Z_l P_l is the
 * reproducing kernel of those polynomials. `out` may be `t`. */
void hb_zonal_kernel(int d, int degree, int order, size_t count, const double *t, double *out);
/* out[i * stride + j] = K(x_i . y_j), for `rows` vectors x and `columns` vectors y. */
void hb_zonal_matrix(int d, int degree, size_t rows, const double *x, size_t columns,
                     const double *y, double *out, size_t stride);

/* The squared Weyl sums a[l] = Z_l mean_(i,j) P_l(x_i . x_j), l = 0..degree. Those from l = 1
 * vanish exactly when the points average degree l without error. For N points the cost is
 * N degree^2 on S^2 and N^2 degree elsewhere, where rounding can leave a sum just under zero.
 * The degree is at most HB_MAX_HARMONIC_DEGREE. */
void hb_weyl_sums(const hb_matrix *points, int degree, int threads, double *a);
