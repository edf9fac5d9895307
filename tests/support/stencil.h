/* A small grid as explicit matrices, for the oracle. */
#pragma once

#include "support/oracle.h"

typedef struct {
    const char *boundaries; /* An initial an axis: d, n or p. */
    size_t dimension, size, points[3];
    double lower[3], upper[3], volume;
} stencil_grid;

/* The axes differ in their extents. */
stencil_grid stencil_grid_of(const char *boundaries, const size_t points[3]);
void stencil_node(const stencil_grid *grid, size_t node, double x[3]);
/* The negative Laplacian A. */
void stencil_laplacian(const stencil_grid *grid, oracle_matrix A);
/* A node's weight in multilinear interpolation at x. */
double stencil_hat(const stencil_grid *grid, size_t node, const double x[3]);

/* Gauss's rule on [-1/2, 1/2], as places and weights: the mean of a smooth function on a cell. */
static const double stencil_gauss[5][2] = {{0, 64 / 225.0},
                                           {-0.26923465505284155, 0.23931433524968324},
                                           {0.26923465505284155, 0.23931433524968324},
                                           {-0.45308992296933200, 0.11846344252809454},
                                           {0.45308992296933200, 0.11846344252809454}};
