/* Line integrals of a field that is constant on the cell centred at each node, and zero outside.
 * The cells tile [lower, upper] on a Neumann axis; on the others they lie half a step off. */
#pragma once

#include "base/error.h"
#include "base/frame.h"
#include "domain/grid.h"

/* Ray i runs between the finite points from[axis][i] and to[axis][i]. */
typedef struct {
    size_t count;
    const double *from[HB_MAX_DIMENSION], *to[HB_MAX_DIMENSION];
} hb_rays;

/* From columns for each ray's start, and then for its end. */
hb_rays hb_rays_between(const hb_frame *ends);
/* Counts the rays that miss the grid. Rejects at `place` rays that all do, or that cross too many
 * cells. */
hb_status hb_rays_check(const hb_grid *grid, const hb_rays *rays, hb_place place, size_t *missed,
                        hb_error *err);
/* The share of ray i's length that lies outside the cells. */
double hb_ray_overhang(const hb_grid *grid, const hb_rays *rays, size_t i);
/* For rays that pass, a sparse matrix with a row a ray: its length within each cell. */
hb_matrix *hb_rays_matrix(const hb_grid *grid, const hb_rays *rays);

typedef struct {
    size_t angles, detectors;
    double *degrees; /* Of each angle; NULL if they divide half a turn evenly. */
} hb_beams;

/* Parallel beams through a plane grid, the detector varying fastest: their ends and, unless `sites`
 * is NULL, their `offset` and `angle`. Detectors divide the domain's diagonal evenly. The ray at
 * angle a and offset s is the line (x, y) . (cos a, sin a) = s, measured from the centre. */
hb_frame hb_parallel_beams(const hb_grid *grid, const hb_beams *beams, hb_frame *sites);
