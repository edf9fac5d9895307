/* A positive semidefinite G = Q T Q^T, with T tridiagonal. That costs a third of its eigenvectors,
 * and gives the marginal at any lambda in O(size). */
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef struct {
    size_t size, sides;
    double *diagonal, *beside, *scales; /* Of T, and of the reflectors that make Q. */
    double *data;                       /* Q^T D. */
} hb_tridiagonal;

/* Leaves the reflectors in G. `data` is a block of `sides` vectors. */
hb_tridiagonal hb_tridiagonal_of(size_t size, double *G, size_t sides, const double *data);
void hb_tridiagonal_clear(hb_tridiagonal *t);

double hb_tridiagonal_norm(const hb_tridiagonal *t); /* At least its largest eigenvalue. */
bool hb_tridiagonal_exceeds(const hb_tridiagonal *t,
                            double bound); /* Whether every eigenvalue does. */
/* As hb_backend's `marginal`, for S = I + G / lambda. Returns whether S is positive definite. */
bool hb_tridiagonal_marginal(const hb_tridiagonal *t, double lambda, double *gram,
                             double *log_determinant);
/* G's eigenvalues, rising, and a block of its eigenvectors, from the reflectors left in it. */
hb_status hb_tridiagonal_diagonalise(const hb_tridiagonal *t, const double *reflectors,
                                     double *values, double *vectors, hb_error *err);
