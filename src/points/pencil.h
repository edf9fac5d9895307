/* Hessenberg pencils. */
#pragma once

#include <complex.h>
#include <stdbool.h>

#include "base/error.h"

/* H - z T, stored by columns: H is upper Hessenberg, and T upper triangular or NULL for I. */
typedef struct {
    size_t size;
    double complex *H, *T;
} hb_pencil;

/* A pencil of zeros. Pages that stay zero take no memory. */
hb_pencil hb_pencil_new(size_t size, bool with_T);
void hb_pencil_clear(hb_pencil *pencil);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_pencil, hb_pencil_clear)

/* A new array of size + 1 coefficients, those of a multiple of det(H - z T) in the basis of
 * `ratio` (see roots.h). It takes size^3 / 6 products for each of H and T. No H_(k+1,k) may be
 * zero. */
double complex *hb_pencil_determinant(const hb_pencil *pencil, const double *ratio);
/* The eigenvalues by LAPACK's QR or QZ iteration, which overwrites the pencil. */
hb_status hb_pencil_solve_dense(hb_pencil *pencil, double complex *z, hb_error *err);
