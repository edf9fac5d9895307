/* Vectorised sums over whitened modes, in which the model is diagonal:
 *     z_k = s_k w_k + N(0, 1/sigma),    w_k ~ N(0, 1/delta),    lambda = delta / sigma.
 * Arrays hold `count` values, perhaps none, and need no alignment or padding. */
#pragma once

#include "base/random.h"

/* Sums over one draw of w, with the residual r = z - s w. */
typedef struct {
    double prior;    /* sum w^2 */
    double residual; /* sum r^2 */
    double signal;   /* sum (s w)^2 */
    double cross;    /* sum (s w) r */
} hb_sums;

/* Draws w_k ~ N(sigma s_k z_k / q_k, 1/q_k), q_k = sigma s_k^2 + delta, and keeps only the sums.
 * Nothing overflows or cancels for sigma, delta and s between 1e-60 and 1e60; s may also be 0. */
hb_sums hb_gibbs_pass(size_t count, const double *s, const double *z, double sigma, double delta,
                      hb_rng *rng);

/* sum log(1 + s^2 / lambda), to full relative accuracy however small it is. */
double hb_modes_log_determinant(size_t count, const double *s, double lambda);
/* sum a b / (1 + s^2 / lambda) */
double hb_modes_product(size_t count, const double *s, double lambda, const double *a,
                        const double *b);
