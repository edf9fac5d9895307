/* Groups' effects gamma ~ N(0, I / lambda), added by Woodbury's identity to a back end that knows
 * only S0, the data's covariance without them. With S0^-1 = sum V^T V over some blocks of rows V,
 *
 *     H = lambda I + sum (V Z)^T (V Z),    gamma | d ~ N(H^-1 sum (V Z)^T V d, H^-1).
 *
 * It takes time q^3 for q levels. */
#pragma once

#include "base/matrix.h"
#include "base/random.h"

typedef struct {
    size_t count, nrhs;
    double lambda;
    double *H, *means; /* The latter is a block of nrhs vectors. */
} hb_effects;

hb_effects hb_effects_new(size_t count, size_t nrhs, double lambda);
void hb_effects_clear(hb_effects *effects);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_effects, hb_effects_clear)

/* Adds one term of the sums, from the sparse V Z and the block V d. */
void hb_effects_observe(hb_effects *effects, const hb_matrix *VZ, const double *Vd);
/* After the last: turns D^T S0^-1 D into D^T S^-1 D, and returns log det S - log det S0, or NaN. */
double hb_effects_integrate(hb_effects *effects, double *gram);

/* After that, either a draw given d = D combination, */
void hb_effects_draw(const hb_effects *effects, double sigma, const double *combination,
                     hb_rng *rng, double *gamma);
/* or `invert` and then any number of these: for quantities that gain sign R gamma, it adds sign
 * times the mean and the variance of R gamma. The vectors of `means` lie `stride` apart. */
void hb_effects_invert(hb_effects *effects);
void hb_effects_add(const hb_effects *effects, const hb_matrix *R, double sign, size_t stride,
                    double *means, double *variances);
