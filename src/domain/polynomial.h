/* Functions of a grid's negative Laplacian A that are polynomials, and so sparse matrices. */
#pragma once

#include "domain/grid.h"

enum { HB_MAX_DEGREE = 4 };

/* In Newton's form: c0 + (A - a0) (c1 + (A - a1) (c2 + ...)). */
typedef struct {
    int degree;
    double coefficients[HB_MAX_DEGREE + 1], centres[HB_MAX_DEGREE + 1];
} hb_polynomial;

/* Finds the polynomial of least degree that gives each mode k the eigenvalue f[k], to within
 * rounding relative to f[k]. Returns false if there is none. */
bool hb_polynomial_fit(const hb_grid *grid, const double *f, hb_polynomial *polynomial);
/* Its sparse matrix, which links nodes up to `degree` steps apart. */
hb_matrix *hb_polynomial_matrix(const hb_grid *grid, const hb_polynomial *polynomial);
