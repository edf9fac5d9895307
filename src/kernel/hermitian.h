/* Square matrices, real or complex, that should be Hermitian. */
#pragma once

#include "kernel/kernel.h"

/* Entry (i, j) is at j * n + i. `im` is NULL if the matrix is real. */
typedef struct {
    size_t n;
    double *re, *im;
} hb_square;

hb_square hb_square_copy(const hb_square *g);
void hb_square_clear(hb_square *g);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_square, hb_square_clear)

/* The entry that is furthest from the conjugate of its mirror image. */
typedef struct {
    bool hermitian; /* The gap is within 1e-12 of the largest entry. */
    size_t row, column;
    double gap;
} hb_asymmetry;

/* Measures the asymmetry of G, and then replaces G by (G + G*) / 2. */
hb_asymmetry hb_symmetrise(hb_square *g);

/* G = U diag(values) U*, largest value first. The first of the largest entries in each column of U
 * is real and positive. */
typedef struct {
    double *values;
    hb_square vectors;
    double tolerance; /* Rounding can move a value this far: 10 n eps max |value|. */
} hb_eigen;

/* The caller clears *eigen, even after a failure. */
hb_status hb_eigen_of(const hb_square *g, hb_eigen *eigen, hb_error *err);
void hb_eigen_clear(hb_eigen *eigen);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_eigen, hb_eigen_clear)

double hb_eigen_least(const hb_eigen *eigen);
bool hb_eigen_semidefinite(const hb_eigen *eigen);

/* With the Krein split G = P - N into the positive and negative eigenvalues' parts, replaces G by
 * P (clip), P + N (flip), or G plus its most negative eigenvalue's size on the diagonal (shift). */
void hb_square_repair(hb_square *g, const hb_eigen *eigen, hb_repair repair);
