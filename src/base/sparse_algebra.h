/* Sums and products of matrices stored sparse, by CHOLMOD. A result's pattern depends only on its
 * arguments' patterns: entries that come to zero are kept. */
#pragma once

#include "base/matrix.h"

/* The diagonal matrix of values[0..size-1]; NULL means the identity. */
hb_matrix *hb_sparse_diagonal(size_t size, const double *values);
/* A new array holding the diagonal of a square matrix. */
double *hb_sparse_diagonal_of(const hb_matrix *a);
/* alpha A + beta B */
hb_matrix *hb_sparse_sum(double alpha, const hb_matrix *a, double beta, const hb_matrix *b);
/* A B */
hb_matrix *hb_sparse_product(const hb_matrix *a, const hb_matrix *b);
/* A^T A */
hb_matrix *hb_sparse_gram(const hb_matrix *a);
/* out = A in, summed in extended precision: for products that nearly cancel. */
void hb_sparse_apply_precisely(const hb_matrix *a, size_t count, const double *in, double *out);
