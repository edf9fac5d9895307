/* All the roots of a polynomial of high degree, and all the eigenvalues of a Hessenberg pencil as
 * the roots of its determinant. Both suit random problems whose natural scale is known. */
#pragma once

#include "points/pencil.h"

/* sum_(m <= degree) coefficient[m] e_m(z), where e_0 = 1 and e_m = ratio[m] z e_(m-1). The ratios
 * are positive and do not rise. They should make the coefficients alike in size: the e_m
 * themselves, which may overflow, are never formed. */
typedef struct {
    size_t degree;
    const double *ratio; /* ratio[0] is not read. */
    const double complex *coefficient;
} hb_scaled_polynomial;

/* Aberth's iteration, in O(degree^2), from distinct guesses z[0..degree-1] that are spread like
 * the roots. True if every root converged and together they have the right sum. */
bool hb_aberth(const hb_scaled_polynomial *p, double complex *z);

/* These try hb_aberth from the guesses in z. If it fails they solve the same problem densely,
 * since to draw another random problem instead would bias the law of the roots. */
hb_status hb_polynomial_roots(const hb_scaled_polynomial *p, double complex *z, hb_error *err);
hb_status hb_pencil_roots(hb_pencil *pencil, const double *ratio, double complex *z, hb_error *err);
