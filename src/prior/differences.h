/* Edge-preserving priors. D takes the plain difference along each edge between neighbouring nodes,
 * and to the zero beyond each end of a Dirichlet axis. With w = u - mean,
 *
 *     p(w | tau) = tau^-(rank D) prod_e phi((D w)_e / tau) / Z,
 *
 * phi being the standard Laplace or Cauchy density, or that of a standard normal times a standard
 * half-Cauchy: the horseshoe. Since tau only scales w, Z does not depend on it. On a grid with
 * loops there are more edges than rank D, and the differences are not independent draws from phi; Z
 * is still finite, as the edges of a spanning tree are, and the others' factors are bounded or, for
 * the horseshoe, have only logarithmic poles. Without a Dirichlet axis the level is flat. */
#pragma once

#include "prior/gaussian.h"

/* The Gaussian that stands in for it has C0 = 2 (D^T D)^+: it has the same rank and flat direction,
 * and sets the default hyperprior. */
hb_gaussian *hb_differences_prior(const hb_grid *grid, const hb_scale_mixture *law);
