/* Heavy-tailed laws as scale mixtures of normals: phi(a) = E N(a; 0, 1 / omega). Given the weights
 * omega, a problem is Gaussian. The law of omega may have a latent rate nu, which starts at 1/2.
 * `share` is as in prior/differences.h. */
#pragma once

#include "base/random.h"

typedef struct {
    const char *name;
    /* Draws each omega given a and nu, and then nu given omega. `room` holds as many values. */
    void (*draw_weights)(size_t count, const double *a, double share, double *nu, hb_rng *rng,
                         double *room, double *omega);
    /* Replaces the a by the terms that the next two need. */
    void (*reduce)(size_t count, double *a, const double *nu);
    /* sum log phi(a sqrt(delta) | nu), up to a constant. */
    double (*log_density)(size_t count, const double *terms, double share, double delta);
    /* Where that plus (rank / 2) log delta is greatest, as log delta; NULL if log phi is not
     * concave. */
    double (*mode)(const double *terms, double rank);
    /* The slope of -log phi at a > 0. */
    double (*slope)(double a, double share);
} hb_scale_mixture;

const hb_scale_mixture *hb_scale_mixture_named(const char *name); /* Or NULL. */
