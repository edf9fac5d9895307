/* A point-spread function k, whose centre c is at index floor(n/2). It blurs by
 *
 *     (K u)_i = sum_j k_j u_(i + c - j),
 *
 * where outside the grid u is zero, mirrored or wrapped, as the boundary says. */
#pragma once

#include "base/error.h"
#include "domain/grid.h"

typedef struct {
    size_t points[HB_MAX_DIMENSION]; /* 1 on the axes that it lacks. */
    const double *values;            /* x varies fastest; y and z rise. */
} hb_psf;

size_t hb_psf_size(const hb_psf *psf);
size_t hb_psf_nonzeros(const hb_psf *psf);
/* How many steps apart, along an axis, two values that are not 0 can be. It must have one. */
size_t hb_psf_span(const hb_psf *psf, size_t axis);
size_t hb_psf_reach(const hb_psf *psf, size_t axis); /* In steps from the centre. */
bool hb_psf_is_even(const hb_psf *psf);              /* Along each axis. */
/* Rejects at `place` one that is all zeros, is not finite, or has more axes than the grid. */
hb_status hb_psf_check(const hb_psf *psf, const hb_grid *grid, hb_place place, hb_error *err);
/* K. Given `needed`, only the columns whose rows in that are not empty are filled. */
hb_matrix *hb_psf_matrix(const hb_psf *psf, const hb_grid *grid, const hb_matrix *needed);
