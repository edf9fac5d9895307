/* Line integrals of a field that is constant on the cell centred at each node, and zero outside.
 * The cells tile [lower, upper] on a Neumann axis; on the others they lie half a step off. */
#pragma once

#include "base/error.h"
#include "domain/grid.h"

/* A sparse matrix with a row a ray: the length of ray i within each cell. The ray runs between the
 * finite points from[axis][i] and to[axis][i]. One that misses the grid has an empty row, and
 * *missed counts those. Rejects at `place` rays that all miss, or that cross too many cells. */
hb_status hb_rays_matrix(const hb_grid *grid, size_t count, const double *const *from,
                         const double *const *to, hb_place place, hb_matrix **matrix,
                         size_t *missed, hb_error *err);

enum {
    HB_BEAM_X0,
    HB_BEAM_Y0,
    HB_BEAM_X1,
    HB_BEAM_Y1,
    HB_BEAM_ANGLE,
    HB_BEAM_OFFSET,
    HB_BEAM_PARTS
};

/* Parallel beams through a plane grid: a new block of HB_BEAM_PARTS vectors with an entry a ray,
 * the detector varying fastest. Detectors divide the domain's diagonal evenly. The ray at angle a,
 * in degrees, and offset s is the line (x, y) . (cos a, sin a) = s, measured from the centre. */
double *hb_parallel_beams(const hb_grid *grid, size_t angles, const double *degrees,
                          size_t detectors);
