/* Blurring by a point-spread function, through Fourier transforms. */
#pragma once

#include "linalg/operator.h"
#include "map/psf.h"

hb_operator *hb_convolution(const hb_psf *psf, const hb_grid *grid);
/* The same as a filter, or NULL if the grid's transform does not make it diagonal. */
hb_operator *hb_convolution_filter(const hb_psf *psf, const hb_grid *grid);

/* A convolution that the Fourier transform of its own periodic grid makes diagonal. Waves are the
 * unscaled half of that transform, as FFTW lays it out, in pairs of a real and an imaginary part.
 */
typedef struct {
    const hb_grid *grid;
    size_t frequencies;
    const double *gains; /* As waves. */
} hb_circulant;

const hb_circulant *hb_circulant_of(const hb_operator *op); /* NULL if it is none. */
/* Both arrays are aligned to 64 bytes. The way back spoils the waves. */
void hb_circulant_to_waves(const hb_circulant *circulant, const double *field, double *waves);
void hb_circulant_to_field(const hb_circulant *circulant, double *waves, double *field);
