/* All the roots of a polynomial of high degree, and all the eigenvalues of a Hessenberg pencil as
 * the roots of its determinant. Both suit random problems whose natural scale is known. */
#pragma once

#include <complex.h>
#include <stdbool.h>

#include "base/error.h"

/* sum_(m <= degree) coefficient[m] e_m(z), where e_0 = 1 and e_m = ratio[m] z e_(m-1). The ratios
 * are positive and do not rise. They should make the coefficients alike in size: the e_m
 * themselves, which may overflow, are never formed. */
typedef struct {
    size_t degree;
    const double *ratio; /* ratio[0] is not read. */
    const double complex *coefficient;
} hb_scaled_polynomial;

/* H - z T, stored by columns: H is upper Hessenberg, and T upper triangular or NULL for I. */
typedef struct {
    size_t size;
    double complex *H, *T;
} hb_pencil;

/* A pencil of zeros. Pages that stay zero take no memory. */
hb_pencil hb_pencil_new(size_t size, bool with_T);
void hb_pencil_clear(hb_pencil *pencil);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_pencil, hb_pencil_clear)

/* Aberth's iteration, in O(degree^2), from distinct guesses z[0..degree-1] that are spread like
 * the roots. True if every root converged and together they have the right sum. */
bool hb_aberth(const hb_scaled_polynomial *p, double complex *z);
/* A new array of size + 1 coefficients, those of a multiple of det(H - z T) in the basis of
 * `ratio`. It takes size^3 / 6 products for each of H and T. No H_(k+1,k) may be zero. */
double complex *hb_pencil_determinant(const hb_pencil *pencil, const double *ratio);
/* The eigenvalues by LAPACK's QR or QZ iteration, which overwrites the pencil. */
hb_status hb_pencil_solve_dense(hb_pencil *pencil, double complex *z, hb_error *err);

/* These try hb_aberth from the guesses in z. If it fails they solve the same problem densely,
 * since to draw another random problem instead would bias the law of the roots. */
hb_status hb_polynomial_roots(const hb_scaled_polynomial *p, double complex *z, hb_error *err);
hb_status hb_pencil_roots(hb_pencil *pencil, const double *ratio, double complex *z, hb_error *err);
