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
