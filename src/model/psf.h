/* Blurring by a point-spread function, as model/convolution.h defines it, in one of three forms. */
#pragma once

#include "base/error.h"
#include "model/operator.h"

typedef enum {
    HB_PSF_FILTER, /* Only if the grid's transform diagonalises it. Suits the spectral back end. */
    HB_PSF_MATRIX, /* 12 bytes a node for each value that is not 0. */
    HB_PSF_CONVOLUTION /* Matrix-free; the sparse back end makes its own matrix. */
} hb_psf_form;

size_t hb_psf_nonzeros(const hb_psf *psf);
/* How many steps apart, along an axis, two values that are not 0 can be. It must have one. */
size_t hb_psf_span(const hb_psf *psf, size_t axis);
/* Rejects at `place` a function that is all zeros, is not finite, or has more axes than the grid.
 */
hb_status hb_psf_check(const hb_psf *psf, const hb_grid *grid, hb_place place, hb_error *err);
size_t hb_psf_reach(const hb_psf *psf, size_t axis); /* In steps from the centre. */
bool hb_psf_is_even(const hb_psf *psf);              /* Along each axis. */
/* Whether it is even and, along a Dirichlet axis, reaches one node at most. */
bool hb_psf_is_diagonal(const hb_psf *psf, const hb_grid *grid);
/* The quickest form, given whether the rest of the problem could go to the spectral back end. */
hb_psf_form hb_psf_best_form(const hb_psf *psf, const hb_grid *grid, bool spectral);
/* Given `needed`, only the columns whose rows in that are not empty are filled. */
hb_matrix *hb_psf_matrix(const hb_psf *psf, const hb_grid *grid, const hb_matrix *needed);
/* Blurs, then multiplies by `sampling`, which is sparse or NULL and which it takes over. */
hb_operator *hb_psf_operator(const hb_psf *psf, const hb_grid *grid, hb_psf_form form,
                             hb_matrix *sampling);
