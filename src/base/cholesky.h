/* Sparse Cholesky factors, P A P^T = L L^T with P a permutation, by CHOLMOD. Matrices are sparse
 * and symmetric, with both triangles stored. Calls that take only const factors are thread-safe. */
#pragma once

#include "base/error.h"
#include "base/matrix.h"

/* What all matrices of one pattern share. */
typedef struct hb_analysis hb_analysis;

typedef struct {
    double entries;    /* Of L. */
    double operations; /* Of one factorisation. */
} hb_fill;

hb_status hb_analysis_new(const hb_matrix *pattern, hb_analysis **analysis, hb_error *err);
void hb_analysis_free(hb_analysis *analysis); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_analysis, hb_analysis_free)
hb_fill hb_analysis_fill(const hb_analysis *analysis);

typedef struct hb_cholesky hb_cholesky;

/* Factors a matrix of exactly the analysed pattern into *factor, which is made if it is NULL and
 * does not depend on the analysis afterwards. Fails only for want of memory. Unless *definite is
 * set, the factor is good for nothing but to be factored into again, or freed. */
hb_status hb_cholesky_factor(const hb_analysis *analysis, const hb_matrix *a, hb_cholesky **factor,
                             bool *definite, hb_error *err);
void hb_cholesky_free(hb_cholesky *factor); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_cholesky, hb_cholesky_free)

double hb_cholesky_log_determinant(const hb_cholesky *factor); /* Of A. */
/* In place on a block: x = L^-1 P x; x = P^T L^-T x, which turns white noise into a draw from
 * N(0, A^-1); and one after the other, x = A^-1 x. */
void hb_cholesky_forward(const hb_cholesky *factor, size_t count, double *x);
void hb_cholesky_backward(const hb_cholesky *factor, size_t count, double *x);
void hb_cholesky_solve(const hb_cholesky *factor, size_t count, double *x);
/* A new array: the diagonal of A^-1, to within a factor of about 2, from fixed random probes. */
double *hb_cholesky_rough_diagonal(const hb_cholesky *factor);

/* Adjacent columns of L that share a pattern, as a dense block. */
typedef struct {
    int first, width, height;
    const int *rows; /* Ascending, so they begin with the block's own columns. */
    double *values;  /* By columns. */
} hb_supernode;

size_t hb_cholesky_size(const hb_cholesky *factor);
const int *hb_cholesky_order(const hb_cholesky *factor); /* Row j of L is row order[j] of A. */
size_t hb_cholesky_supernodes(const hb_cholesky *factor);
hb_supernode hb_cholesky_supernode(const hb_cholesky *factor, size_t s);
