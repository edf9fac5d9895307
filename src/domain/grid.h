/* A regular grid in one to three dimensions, and the eigenbasis of its finite-difference negative
 * Laplacian A. Nodes and modes are both numbered with the first axis varying fastest.
 *
 *   boundary    node j = 0..n-1     mode k = 0..n-1 has eigenvalue     transform
 *   dirichlet   a + (j + 1) h       (2/h)^2 sin^2((k+1) pi / 2(n+1))   DST-I
 *   neumann     a + (j + 1/2) h     (2/h)^2 sin^2(k pi / 2n)           DCT-II
 *   periodic    a + j h             (2/h)^2 sin^2(k pi / n)            Hartley
 *
 * with h = (b - a) / n on an axis [a, b]. All calls are thread-safe. */
#pragma once

#include "base/matrix.h"

enum { HB_MAX_DIMENSION = 3 };
enum { HB_MAX_EMBEDDED = HB_MAX_DIMENSION + 1 }; /* Coordinates, where distances are measured. */

typedef enum { HB_DIRICHLET, HB_NEUMANN, HB_PERIODIC, HB_BOUNDARY_COUNT } hb_boundary;

extern const char *const hb_boundary_names[HB_BOUNDARY_COUNT];

typedef struct {
    hb_boundary boundary;
    size_t points;
    double lower, upper;
} hb_grid_axis;

typedef struct {
    size_t dimension, size;
    hb_grid_axis axes[HB_MAX_DIMENSION]; /* Those past `dimension` have one point. */
    double volume;                       /* Of a cell. */
    int threads;                         /* That share a large transform; 1 at first. */
    struct hb_plans *plans;
} hb_grid;

/* Grids are reference-counted, so that whatever needs one can keep it. */
hb_grid *hb_grid_new(size_t dimension, const hb_grid_axis *axes);
hb_grid *hb_grid_keep(const hb_grid *grid); /* Accepts NULL. */
void hb_grid_release(hb_grid *grid);        /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_grid, hb_grid_release)

double hb_grid_step(const hb_grid_axis *axis);
double hb_grid_node(const hb_grid_axis *axis, size_t j);

/* The node whose value stands at position j of an axis, however far outside; -1 for a zero. */
long hb_grid_continued_node(const hb_grid_axis *axis, long j);

/* Whether the length of its transform has only small factors. */
bool hb_grid_axis_is_quick(const hb_grid_axis *axis);

/* Splits a node's number into its position along each of the three axes. */
void hb_grid_position(const hb_grid *grid, size_t node, size_t position[HB_MAX_DIMENSION]);
/* New arrays with an entry a node: its coordinate on one axis; the eigenvalue of that mode. */
double *hb_grid_coordinates(const hb_grid *grid, size_t axis);
double *hb_grid_spectrum(const hb_grid *grid);

/* Orthonormal transforms of a block, in place: nodal values to coefficients, and back. */
void hb_grid_to_modes(const hb_grid *grid, size_t count, double *block);
void hb_grid_to_nodes(const hb_grid *grid, size_t count, double *block);

/* Fills a block with fixed random signs, each node's in just one vector, so that the sum of
 * z^T F z estimates the trace of F. Neighbours, whose entries of F are largest, never share one. */
void hb_grid_probes(const hb_grid *grid, size_t count, double *block);

/* Multilinear interpolation, a row a site; sites[axis][i] must lie in [lower, upper]. Past the
 * outer nodes the field falls to zero, stays level or wraps, as the boundary says. */
hb_matrix *hb_grid_interpolation(const hb_grid *grid, size_t count, const double *const *sites);

/* Single entries of the matrix f(A), at the price of one transform for all of them. */
typedef struct {
    const hb_grid *grid;
    size_t stride[HB_MAX_DIMENSION];
    double *by_lag;
} hb_grid_entries;

/* f[k] is the eigenvalue of mode k. The grid must outlive the result. */
hb_grid_entries hb_grid_entries_of(const hb_grid *grid, const double *f);
double hb_grid_entry(const hb_grid_entries *entries, size_t i, size_t j);
void hb_grid_entries_clear(hb_grid_entries *entries);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_grid_entries, hb_grid_entries_clear)
