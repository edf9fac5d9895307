/* Edge-preserving priors. D takes the plain difference along each edge between neighbouring nodes,
 * and to the zero beyond each end of a Dirichlet axis. With w = u - mean,
 *
 *     p(w | tau) = tau^-(rank D) prod_e phi((D w)_e / tau) / Z,
 *
 * phi being the standard Laplace or Cauchy density, or that of a standard normal times a standard
 * half-Cauchy: the horseshoe. Since tau only scales w, Z does not depend on it. Without a Dirichlet
 * axis the level is flat.
 *
 * A grid in d dimensions has d edges for each degree of freedom. Were each to have a whole heavy
 * tail, a jump would cost tau^2 for each edge along it, which drives tau up until no jump is left.
 * So each has the `share` 1 / d of one: phi(a) = (1 + a^2)^-share for Cauchy's, and the like for
 * the horseshoe, which then has no pole. Z is finite, as any cut into k + 1 pieces crosses more
 * than d k / 2 edges. */
#pragma once

#include "prior/gaussian.h"

/* The Gaussian that stands in for it has C0 = 2 (D^T D)^+: it has the same rank and flat direction,
 * and sets the default hyperprior. */
hb_gaussian *hb_differences_prior(const hb_grid *grid, const hb_scale_mixture *law);

/* The rest take that prior, or its extension by group effects, which are normal. */

/* Draws the weights given a = D w / tau. All arrays have an entry for each row of D. */
void hb_differences_weights(const hb_gaussian *prior, const double *a, double *nu, hb_rng *rng,
                            double *room, double *omega);

/* What the density needs of D w, which it replaces and borrows. */
typedef struct {
    const hb_gaussian *prior;
    const double *terms;
    double squares; /* Of the group effects. */
} hb_differences;

hb_differences hb_differences_reduce(const hb_gaussian *prior, double *differences,
                                     const double *nu);
/* log p(w | delta, nu), with the weights integrated out, up to a constant. */
double hb_differences_log_density(const hb_differences *d, double log_delta);
