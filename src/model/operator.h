/* A linear map that filters by a function of A or convolves, then multiplies by a matrix. With none
 * of them it is the identity. Forward operators, observation at sites and noise whitening all take
 * this form. */
#pragma once

#include "domain/synthesis.h"
#include "model/convolution.h"

typedef struct {
    size_t rows, columns;
    hb_grid *grid;               /* Set with `filter`. */
    double *filter;              /* The eigenvalue of each mode, or NULL. */
    hb_matrix *matrix;           /* rows x columns, or NULL. */
    hb_convolution *convolution; /* Or NULL; never set with `filter`. */
    hb_synthesis *synthesis;     /* On the sphere, the whole map; or NULL. */
} hb_operator;

/* Takes ownership of `filter` and `matrix`; either may be NULL. */
hb_operator *hb_operator_new(size_t columns, const hb_grid *grid, double *filter,
                             hb_matrix *matrix);
void hb_operator_free(hb_operator *op); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_operator, hb_operator_free)

bool hb_operator_is_identity(const hb_operator *op);

/* out = H in, or H^T in, for blocks that do not overlap. Thread-safe. */
void hb_operator_apply(const hb_operator *op, bool transposed, size_t count, const double *in,
                       double *out);
/* The same for H Phi^T diag(scale), Phi being the grid's transform: one transform, not three. */
void hb_operator_apply_modes(const hb_operator *op, const hb_grid *grid, const double *scale,
                             bool transposed, size_t count, const double *in, double *out);
/* out_i = sum_k H_ik^2 weights_k, for an operator that is only a matrix or a synthesis. */
void hb_operator_row_squares(const hb_operator *op, const double *weights, double *out);
/* Roughly the arithmetic operations that one vector takes, at the speed of a dense product. */
double hb_operator_cost(const hb_operator *op);
double hb_transform_cost(size_t size);
