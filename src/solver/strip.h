/* A circulant matrix P on a periodic plane, restricted to a strip of whole lines. A transform along
 * the lines leaves a Toeplitz matrix across them for each frequency, which is factored exactly.
 * Arrays hold the whole plane, and a circulant is given as its first column. */
#pragma once

#include "domain/grid.h"

typedef struct hb_strip hb_strip;

/* The strip is `width` lines from line `first` on, counted round the grid along `axis`. NULL if
 * rounding leaves the matrix indefinite. One thread uses a strip at a time. */
hb_strip *hb_strip_new(const hb_grid *grid, size_t axis, size_t first, size_t width,
                       const double *P);
void hb_strip_free(hb_strip *strip); /* Accepts NULL. */

double hb_strip_log_determinant(const hb_strip *strip);
/* On the strip, out += P^-1 in. */
void hb_strip_solve(hb_strip *strip, const double *in, double *out);
/* A new array: the diagonal of V^T P^-1 V, which has one value on each line of the plane. V is the
 * strip's rows of another circulant. */
double *hb_strip_diagonal(hb_strip *strip, const double *V);
