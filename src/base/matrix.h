/* A real matrix, stored dense or sparse, and its products with blocks of vectors.
 * Throughout hibis a "block" is `count` vectors laid end to end. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef struct {
    size_t rows, columns;
    /* Sparse: row i holds value[k] in column index[k] for start[i] <= k < start[i + 1], columns
     * ascending. Dense: start and index are NULL, and entry (i, j) is value[i * columns + j]. */
    size_t *start;
    int *index;
    double *value;
} hb_matrix;

typedef struct {
    int row, column;
    double value;
} hb_entry;

/* A dense matrix of zeros. */
hb_matrix *hb_matrix_dense(size_t rows, size_t columns);
/* A sparse matrix from entries in any order; repeated positions add up, and zeros are kept. */
hb_matrix *hb_matrix_sparse(size_t rows, size_t columns, size_t count, const hb_entry *entries);

void hb_matrix_free(hb_matrix *a); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_matrix, hb_matrix_free)

/* Row i as its stored values; hb_row_column gives the column of each. */
typedef struct {
    size_t count;
    const int *index;
    const double *value;
} hb_row;

static inline hb_row hb_matrix_row(const hb_matrix *a, size_t i)
{
    if (!a->start)
        return (hb_row){a->columns, NULL, a->value + i * a->columns};
    return (hb_row){a->start[i + 1] - a->start[i], a->index + a->start[i], a->value + a->start[i]};
}

static inline size_t hb_row_column(hb_row row, size_t k)
{
    return row.index ? (size_t)row.index[k] : k;
}

double hb_matrix_entry(const hb_matrix *a, size_t i, size_t j);
size_t hb_matrix_stored(const hb_matrix *a);
bool hb_matrix_suits_blocks(const hb_matrix *a);
/* Whether a block is quicker than its vectors. */ /* How many values are stored. */
hb_matrix *hb_matrix_to_dense(const hb_matrix *a);
hb_matrix *hb_matrix_to_sparse(const hb_matrix *a); /* Drops zeros. */
hb_matrix *hb_matrix_transposed(const hb_matrix *a);
/* The rows chosen[0..count-1] of a, in that order. */
hb_matrix *hb_matrix_select_rows(const hb_matrix *a, size_t count, const size_t *chosen);

/* out = A in, or A^T in, for blocks that do not overlap. */
void hb_matrix_apply(const hb_matrix *a, bool transposed, size_t count, const double *in,
                     double *out);

/* A new block: `count` columns of the size x size identity, from column `first`. */
double *hb_unit_vectors(size_t size, size_t first, size_t count);

/* Makes a block orthonormal in place, so that before = after R, and fills the count x count upper
 * triangle R by columns. A vector that the earlier ones span to within `tolerance` of its length
 * becomes zero, as does its diagonal entry. */
void hb_orthonormalise(size_t size, size_t count, double *block, double tolerance, double *R);

/* A dense R with as few columns as give R R^T = C to rounding. C is positive semidefinite, with its
 * lower triangle stored by columns, and is overwritten. */
hb_matrix *hb_matrix_pivoted_root(size_t size, double *C);

/* Replaces a symmetric matrix, whose lower triangle is stored by columns, by its eigenvectors, and
 * fills `values`, the least first. Rejects one that is not finite, or too large for LAPACK. */
hb_status hb_diagonalise(size_t size, double *matrix, double *values, hb_place place,
                         hb_error *err);
