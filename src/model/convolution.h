/* Convolution on a grid with a point-spread function k, whose centre c is at index floor(n/2):
 *
 *     (K u)_i = sum_j k_j u_(i + c - j).
 *
 * Outside the grid u is zero, mirrored or wrapped, as the boundary says. */
#pragma once

#include "domain/grid.h"

typedef struct {
    size_t points[HB_MAX_DIMENSION]; /* 1 on the axes that it lacks. */
    const double *values;            /* x varies fastest; y and z rise. */
} hb_psf;

size_t hb_psf_size(const hb_psf *psf);
/* The node whose value stands at position j of an axis, however far outside; -1 for a zero. */
long hb_continued_node(const hb_grid_axis *axis, long j);

/* K by Fourier transforms of the continued field. */
typedef struct hb_convolution hb_convolution;

hb_convolution *hb_convolution_new(const hb_psf *psf, const hb_grid *grid);
void hb_convolution_free(hb_convolution *convolution); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_convolution, hb_convolution_free)

/* x = K x or K^T x for each vector of a block. Thread-safe. */
void hb_convolution_apply(const hb_convolution *convolution, bool transposed, size_t count,
                          double *block);
size_t hb_convolution_size(const hb_convolution *convolution); /* Of its transforms. */
const hb_psf *hb_convolution_psf(const hb_convolution *convolution);
const hb_grid *hb_convolution_grid(const hb_convolution *convolution);
