/* Blurring by a point-spread function, through Fourier transforms. */
#pragma once

#include "linalg/operator.h"
#include "map/psf.h"

hb_operator *hb_convolution(const hb_psf *psf, const hb_grid *grid);
/* The same as a filter, or NULL if the grid's transform does not make it diagonal. */
hb_operator *hb_convolution_filter(const hb_psf *psf, const hb_grid *grid);
