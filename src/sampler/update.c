#include "sampler/update.h"

#include <math.h>

enum { MOST_STEPS = 1000 };

/* A conditional density of x = log precision. */
typedef struct conditional {
    const hb_precision_prior *prior;
    double (*log_likelihood)(const struct conditional *self, double x);
    double first, second; /* The likelihood's two numbers. */
    double width;         /* Roughly its sd in x. */
} conditional;

static double log_density(const conditional *c, const hb_extent *extent, double x)
{
    if (x < extent->lower || x > extent->upper)
        return -INFINITY;
    return c->log_likelihood(c, x) + hb_precision_prior_log_shape(c->prior, x);
}

/* Stepping out and shrinking: Neal (2003), Ann. Statist. 31(3), 705-767. */
static double slice_step(const conditional *c, double x, hb_rng *rng)
{
    const hb_extent extent = hb_precision_prior_extent(c->prior);
    x = fmin(fmax(x, extent.lower), extent.upper);
    const double level = log_density(c, &extent, x) + log(hb_rng_uniform(rng));
    const double step = 4 * fmin(c->width, extent.width);
    double left = x - step * hb_rng_uniform(rng), right = left + step;
    int left_steps = (int)(MOST_STEPS * hb_rng_uniform(rng)),
        right_steps = MOST_STEPS - 1 - left_steps;
    while (left_steps-- > 0 && log_density(c, &extent, left) > level)
        left -= step;
    while (right_steps-- > 0 && log_density(c, &extent, right) > level)
        right += step;
    while (right - left > 1e-14 * (1 + fabs(x))) {
        const double proposal = left + (right - left) * hb_rng_uniform(rng);
        if (log_density(c, &extent, proposal) > level)
            return proposal;
        *(proposal < x ? &left : &right) = proposal;
    }
    return x;
}

static double precision_likelihood(const conditional *c, double x)
{
    return (c->first * x - c->second * exp(x)) / 2;
}

double hb_update_precision(const hb_precision_prior *prior, double precision, double count,
                           double squares, hb_rng *rng)
{
    const hb_hyperprior *law = &prior->law;
    if (law->family == HB_KNOWN)
        return precision;
    /* precision ~ Gamma(shape + count/2, rate + squares/2) */
    if (law->family == HB_GAMMA && prior->power == 1)
        return hb_rng_gamma(rng, law->a + count / 2, law->b + squares / 2);
    const conditional c = {prior, precision_likelihood, count, squares, sqrt(2 / count)};
    return exp(slice_step(&c, log(precision), rng));
}

static double scale_likelihood(const conditional *c, double x)
{
    const double tau = exp(-x / 2);
    return tau * (c->first - c->second * tau / 2);
}

double hb_update_scale(const hb_precision_prior *prior, double tau, double pull, double stiffness,
                       hb_rng *rng)
{
    const hb_hyperprior *law = &prior->law;
    if (law->family == HB_KNOWN)
        return tau;
    /* tau ~ N(r, q^2) on the whole line: 1/q^2 = 1/sd^2 + stiffness, r/q^2 = mean/sd^2 + pull */
    if (law->family == HB_NORMAL && prior->power != 1) {
        const double precision = 1 / (law->b * law->b) + stiffness;
        return (law->a / (law->b * law->b) + pull) / precision +
               hb_rng_normal(rng) / sqrt(precision);
    }
    const conditional c = {prior, scale_likelihood, pull, stiffness,
                           2 / fmax(1, pull / sqrt(stiffness))};
    return exp(-slice_step(&c, -2 * log(tau), rng) / 2);
}
