/* Heavy-tailed laws as scale mixtures of normals: phi(a) = E N(a; 0, 1 / omega). Given the weights
 * omega, a problem is Gaussian. The law of omega may have a latent rate nu, which starts at 1/2. */
#pragma once

#include "base/random.h"

typedef struct {
    const char *name;
    /* Draws omega given |a| and nu, and then nu given omega. */
    double (*draw_weight)(double a, double *nu, hb_rng *rng);
    /* Replaces the a by the terms that the next two need. */
    void (*reduce)(size_t count, double *a, const double *nu);
    /* sum log phi(a sqrt(delta) | nu), up to a constant. */
    double (*log_density)(size_t count, const double *terms, double delta);
    /* Where that plus (rank / 2) log delta is greatest, as log delta; NULL without a closed form.
     */
    double (*mode)(const double *terms, double rank);
} hb_scale_mixture;

const hb_scale_mixture *hb_scale_mixture_named(const char *name); /* Or NULL. */
