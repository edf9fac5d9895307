#include "sampler/update.h"

#include <math.h>

enum { MOST_STEPS = 1000 };

/* From far out in one tail, a slice reaches as far into the other: past what a double holds. So a
 * step spans at most this much of x, and a chain left to itself starts only so far down the log of
 * its hyperprior. */
static const double longest_step = 200, deepest_start = 20;

/* A conditional density of x = log precision. */
typedef struct {
    const hb_precision_prior *prior;
    hb_log_likelihood *log_likelihood;
    const void *context;
    double width;         /* Roughly its sd in x. */
    const double *mirror; /* The x to reflect in, or NULL. */
} conditional;

static double log_density(const conditional *c, const hb_extent *extent, double x)
{
    if (x < extent->lower || x > extent->upper)
        return -INFINITY;
    return c->log_likelihood(c->context, x) + hb_precision_prior_log_shape(c->prior, x);
}

static bool reflects(const conditional *c, const hb_extent *extent, double level, double x)
{
    return c->mirror && log_density(c, extent, 2 * *c->mirror - x) > level;
}

static bool in_slice(const conditional *c, const hb_extent *extent, double level, double x)
{
    return log_density(c, extent, x) > level && !reflects(c, extent, level, x);
}

/* Stepping out and shrinking: Neal (2003), Ann. Statist. 31(3), 705-767. A point whose mirror image
 * is also above the level swaps with it, and the other points form the slice: either move keeps its
 * part uniform. */
static double slice_step(const conditional *c, double x, hb_rng *rng)
{
    const hb_extent extent = hb_precision_prior_extent(c->prior);
    x = fmin(fmax(x, extent.lower), extent.upper);
    const double level = log_density(c, &extent, x) + log(hb_rng_uniform(rng));
    if (reflects(c, &extent, level, x))
        return 2 * *c->mirror - x;
    const double step = 4 * fmin(c->width, extent.width);
    double left = x - step * hb_rng_uniform(rng), right = left + step;
    const int steps = (int)fmin(MOST_STEPS, ceil(longest_step / step));
    int left_steps = (int)(steps * hb_rng_uniform(rng)), right_steps = steps - 1 - left_steps;
    while (left_steps-- > 0 && in_slice(c, &extent, level, left))
        left -= step;
    while (right_steps-- > 0 && in_slice(c, &extent, level, right))
        right += step;
    while (right - left > 1e-14 * (1 + fabs(x))) {
        const double proposal = left + (right - left) * hb_rng_uniform(rng);
        if (in_slice(c, &extent, level, proposal))
            return proposal;
        *(proposal < x ? &left : &right) = proposal;
    }
    return x;
}

double hb_update_by_slice(const hb_precision_prior *prior, double precision,
                          hb_log_likelihood *log_likelihood, const void *context, double width,
                          hb_rng *rng)
{
    if (hb_precision_prior_known(prior))
        return precision;
    const conditional c = {prior, log_likelihood, context, width, NULL};
    return exp(slice_step(&c, log(precision), rng));
}

double hb_update_by_reflection(const hb_precision_prior *prior, double precision,
                               hb_log_likelihood *log_likelihood, const void *context, double width,
                               double mirror, hb_rng *rng)
{
    const conditional c = {prior, log_likelihood, context, width, &mirror};
    return exp(slice_step(&c, log(precision), rng));
}

/* The normal law that matches the log density at x and `width` to either side. */
typedef struct {
    double log_density, mean, variance;
} osculating;

static osculating osculate(const conditional *c, const hb_extent *extent, double x)
{
    const double below = log_density(c, extent, x - c->width),
                 above = log_density(c, extent, x + c->width), own = log_density(c, extent, x),
                 bend = 2 * own - below - above;
    return (osculating){own, x + c->width * (above - below) / (2 * bend),
                        c->width * c->width / bend};
}

/* Adler's step, x' ~ N(mean + alpha (x - mean), (1 - alpha^2) variance), as a proposal. */
static const double alpha = -0.9;

static double log_proposal(osculating law, double from, double to)
{
    const double miss = to - law.mean - alpha * (from - law.mean);
    return -(log(law.variance) + miss * miss / ((1 - alpha * alpha) * law.variance)) / 2;
}

double hb_update_by_overrelaxation(const hb_precision_prior *prior, double precision,
                                   hb_log_likelihood *log_likelihood, const void *context,
                                   double width, hb_rng *rng)
{
    const hb_extent extent = hb_precision_prior_extent(prior);
    const conditional c = {prior, log_likelihood, context, width, NULL};
    const double x = log(precision);
    const osculating here = osculate(&c, &extent, x);
    const double y = here.mean + alpha * (x - here.mean) +
                     sqrt((1 - alpha * alpha) * here.variance) * hb_rng_normal(rng);
    if (!(fabs(y - x) < longest_step))
        return precision;
    const osculating there = osculate(&c, &extent, y);
    const double ratio =
        there.log_density + log_proposal(there, y, x) - here.log_density - log_proposal(here, x, y);
    return log(hb_rng_uniform(rng)) < ratio ? exp(y) : precision;
}

static double precision_likelihood(const void *context, double x)
{
    const double *count_and_squares = context;
    return (count_and_squares[0] * x - count_and_squares[1] * exp(x)) / 2;
}

double hb_update_precision(const hb_precision_prior *prior, double precision, double count,
                           double squares, hb_rng *rng)
{
    const hb_hyperprior *law = &prior->law;
    /* precision ~ Gamma(shape + count/2, rate + squares/2) */
    if (law->family == HB_GAMMA && prior->power == 1 && prior->tie_count == 0)
        return hb_rng_gamma(rng, law->a + count / 2, law->b + squares / 2);
    return hb_update_by_slice(prior, precision, precision_likelihood, (double[]){count, squares},
                              sqrt(2 / count), rng);
}

static double scale_likelihood(const void *context, double x)
{
    const double tau = exp(-x / 2), *terms = context;
    return tau * (terms[0] - terms[1] * tau / 2);
}

double hb_update_positive_scale(const hb_precision_prior *prior, double tau, double linear_term,
                                double precision, hb_rng *rng)
{
    if (hb_precision_prior_known(prior))
        return tau;
    const conditional c = {prior, scale_likelihood, (double[]){linear_term, precision},
                           2 / fmax(1, linear_term / sqrt(precision)), NULL};
    return exp(-slice_step(&c, -2 * log(tau), rng) / 2);
}

double hb_update_scale(const hb_precision_prior *prior, double tau, double linear_term,
                       double precision, hb_rng *rng)
{
    const hb_hyperprior *law = &prior->law;
    /* tau ~ N(r, q^2) on the whole line: 1/q^2 = 1/sd^2 + precision, r/q^2 = mean/sd^2 +
     * linear_term */
    if (law->family == HB_NORMAL && prior->power != 1 && prior->tie_count == 0) {
        const double total = 1 / (law->b * law->b) + precision;
        return (law->a / (law->b * law->b) + linear_term) / total +
               hb_rng_normal(rng) / sqrt(total);
    }
    return hb_update_positive_scale(prior, tau, linear_term, precision, rng);
}

static double differences_likelihood(const void *context, double log_delta)
{
    return hb_differences_log_density(context, log_delta);
}

double hb_update_given_differences(const hb_precision_prior *prior, double delta,
                                   const hb_differences *d, bool overrelaxed, hb_rng *rng)
{
    const hb_scale_mixture *law = d->prior->law;
    const double width = 3 / sqrt(d->prior->rank);
    if (!overrelaxed || !law->mode)
        return hb_update_by_slice(prior, delta, differences_likelihood, d, width, rng);
    return hb_update_by_reflection(prior, delta, differences_likelihood, d, width,
                                   law->mode(d->terms, hb_gaussian_leading(d->prior)->rank), rng);
}

double hb_starting_precision(const hb_precision_prior *prior, double given, double centre,
                             hb_rng *rng)
{
    const hb_extent extent = hb_precision_prior_extent(prior);
    const double dispersed = centre + 4 * hb_rng_uniform(rng) - 2;
    double x = fmin(fmax(isnan(given) ? dispersed : given, extent.lower), extent.upper);
    while (isnan(given) && !hb_precision_prior_known(prior) &&
           hb_precision_prior_log_shape(prior, x) <
               hb_precision_prior_log_shape(prior, extent.centre) - deepest_start)
        x += (extent.centre - x) / 8;
    return exp(x);
}

hb_status hb_check_precisions(double sigma, double delta, size_t iteration, hb_error *err)
{
    if (isnormal(sigma) && isnormal(delta))
        return HB_OK;
    hb_fail(err, HB_NOWHERE, "a chain reached sigma = %g and delta = %g at iteration %zu", sigma,
            delta, iteration + 1);
    return hb_hint(
        err,
        "set sampler.start nearer the answer, narrow the hyperpriors, or leave sampler.method out");
}
