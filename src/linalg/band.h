/* A positive semidefinite G = Q T Q^T, with T banded. That costs a third of its eigenvectors or
 * less, and gives D^T S^-1 D and log det S at any lambda in O(size width^2). */
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef struct {
    size_t size, width, nrhs;
    double *band;   /* Of each column of T, the diagonal entry and the `width` below it. */
    double *scales; /* Of the reflectors that make Q. */
    double *data;   /* Q^T D. */
} hb_band;

/* Leaves the reflectors in G. `data` is a block of `nrhs` vectors. A width of 1 makes T
 * tridiagonal; a wide band is quicker to reach, by matrix products alone. */
hb_band hb_band_of(size_t size, size_t width, double *G, size_t nrhs, const double *data);
void hb_band_clear(hb_band *t);

double hb_band_norm(const hb_band *t);                /* At least its largest eigenvalue. */
bool hb_band_exceeds(const hb_band *t, double bound); /* Whether every eigenvalue does. */
/* As hb_solver_type's `integrate`, for S = I + G / lambda. Returns whether S is positive definite.
 */
bool hb_band_integrate(const hb_band *t, double lambda, double *gram, double *log_determinant);
/* G's eigenvalues, rising, and a block of its eigenvectors, from the reflectors left in it. The
 * width must be 1. */
hb_status hb_band_diagonalise(const hb_band *t, const double *reflectors, int threads,
                              double *values, double *vectors, hb_error *err);
