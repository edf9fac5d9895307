/* Blurring by a point-spread function, as model/convolution.h defines it, in one of three forms. */
#pragma once

#include "base/error.h"
#include "model/operator.h"

typedef enum {
    HB_PSF_FILTER, /* Only if the grid's transform diagonalises it. Suits the spectral back end. */
    HB_PSF_MATRIX, /* 12 bytes a node for each value that is not 0. Suits the sparse one. */
    HB_PSF_CONVOLUTION /* Matrix-free. */
} hb_psf_form;

size_t hb_psf_nonzeros(const hb_psf *psf);
/* Rejects at `place` a function that is all zeros, is not finite, or has more axes than the grid.
 */
hb_status hb_psf_check(const hb_psf *psf, const hb_grid *grid, hb_place place, hb_error *err);
/* Whether it is even along each axis and, along a Dirichlet one, reaches one node at most. */
bool hb_psf_is_diagonal(const hb_psf *psf, const hb_grid *grid);
/* The form that lets the quickest back end run. `everywhere` says that data cover the grid. */
hb_psf_form hb_psf_best_form(const hb_psf *psf, const hb_grid *grid, bool everywhere);
/* Blurs, then multiplies by `sampling`, which is sparse or NULL and which it takes over. */
hb_operator *hb_psf_operator(const hb_psf *psf, const hb_grid *grid, hb_psf_form form,
                             hb_matrix *sampling);
