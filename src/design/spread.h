/* How uncertain some sites are, when `flat_count` coefficients beta have a flat prior.
 *
 * The sites are w + R beta. The proper part w is updated as if beta were known, and observations
 * give beta the precision J, so that the covariance is Cov w + R J^-1 R^T. Directions in the null
 * space of J are "open": nothing has measured them yet, and their variance is infinite. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    size_t size, flat_count;
    double *variances; /* Of w. */
    double *flat;      /* R, a block. */
    double *precision; /* J. */
    double typical;    /* What one observation adds to J; far less than that is rounding. */

    /* Set by hb_spread_resolve. */
    size_t open;
    double *basis;          /* W: J's eigenvectors, the open first, the rest over sqrt(lambda). */
    double *directions;     /* R W, a block. */
    double log_determinant; /* Of J, over the directions that are not open. */
} hb_spread;

hb_spread hb_spread_new(size_t size, size_t flat_count);            /* All zero. */
hb_spread hb_spread_leading(const hb_spread *spread, size_t sites); /* A resolved copy. */
hb_spread hb_spread_at(const hb_spread *spread, size_t count, const size_t *sites); /* Likewise. */
void hb_spread_clear(hb_spread *spread);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_spread, hb_spread_clear)

/* Call after any change to `flat` or `precision`. */
void hb_spread_resolve(hb_spread *spread);

/* Takes in `count` observations. The first `size` rows of `columns` hold their covariances with w;
 * the next `count` rows their covariance Y with each other, noise included; `seen` is their rows
 * of R, a block. On return these hold G = Cov L^-T, the lower Cholesky factor L of Y, and L^-1 R,
 * and w has lost the covariance G G^T. Returns false if Y is not positive definite. */
bool hb_spread_observe(hb_spread *spread, size_t count, double *columns, double *seen);

static inline double hb_spread_squares(const hb_spread *spread, size_t site, size_t from, size_t to)
{
    double sum = 0;
    for (const double *x = spread->directions + site; from < to; from++)
        sum += x[from * spread->size] * x[from * spread->size];
    return sum;
}

/* With the prior variance tau for beta, a site's variance tends to finite + tau openness. */
static inline double hb_spread_finite(const hb_spread *spread, size_t site)
{
    return MAX(spread->variances[site], 0) +
           hb_spread_squares(spread, site, spread->open, spread->flat_count);
}

static inline double hb_spread_openness(const hb_spread *spread, size_t site)
{
    return hb_spread_squares(spread, site, 0, spread->open);
}
