/* Operators that a grid's transform Phi makes diagonal. */
#pragma once

#include "domain/grid.h"
#include "linalg/operator.h"

typedef struct {
    hb_grid *grid;
    double *gains;        /* Of each mode: a function of its eigenvalue. */
    bool from_modes;      /* Whether it is Phi^T diag(gains), and not that times Phi. */
    hb_operator *stencil; /* The same operator in a form with a sparse matrix; or NULL. */
} hb_filter;

/* Takes over the gains, and keeps the grid and the stencil. Filters fuse in a product. One that
 * is a polynomial in A has a sparse matrix. */
hb_operator *hb_filter_new(hb_filter filter);
const hb_filter *hb_filter_of(const hb_operator *op); /* NULL if it is none. */

double hb_transform_cost(size_t size); /* As an operator's. */
