/* Distributions of counts. */
#include <glib.h>
#include <gsl/gsl_randist.h>

#include "base/simd.h"
#include "likelihood/distribution.h"
#include "likelihood/special.h"

/* GSL counts in 32 bits. Past this, a count is drawn from its normal limit. */
static const double most_counted = 1e9;

static double next_uniform(void *rng)
{
    return hb_rng_uniform(rng);
}

static const gsl_rng_type stream = {"hibis", .get_double = next_uniform};

static double log_factorial(double n)
{
    int sign;
    return lgamma_r(n + 1, &sign);
}

/* Past 1e12, rounding in the log density would show. */
static const char *unless_count(hb_datum d)
{
    return d.y >= 0 && d.y <= 1e12 && d.y == floor(d.y) ? NULL : "a whole number from 0 to 1e12";
}

static double log_count(hb_datum d)
{
    return log(d.y + 0.5);
}

/* y ~ Poisson(e^t) */

HB_VECTORISED static void poisson_kernel(const hb_data *d, const double *t, double *values,
                                         double *scores)
{
#pragma omp simd
    for (size_t i = 0; i < d->count; i++) {
        const double mean = exp(t[i]);
        scores[i] = d->y[i] - mean;
        values[i] = d->y[i] * t[i] - mean;
    }
}

static double poisson_constant(hb_datum d)
{
    return -log_factorial(d.y);
}

static double poisson_information(G_GNUC_UNUSED hb_datum d, double t)
{
    return exp(t);
}

static double poisson_tail(hb_datum d, double t, bool upper)
{
    return d.y + upper > 0 ? hb_log_gamma_tail(d.y + upper, t, !upper) : -INFINITY;
}

static double poisson_draw(G_GNUC_UNUSED hb_datum d, double t, hb_rng *rng)
{
    const double mean = exp(t);
    return mean < most_counted ? gsl_ran_poisson(&(gsl_rng){&stream, rng}, mean)
                               : round(mean + sqrt(mean) * hb_rng_normal(rng));
}

const hb_distribution hb_poisson = {
    "poisson",           &hb_link_log, false,        true,         poisson_kernel, poisson_constant,
    poisson_information, log_count,    poisson_tail, poisson_draw, unless_count};

/* y ~ Poisson(e^t g), with g ~ Gamma(shape k, mean 1) for the precision k. */

HB_VECTORISED static void negative_kernel(const hb_data *d, const double *t, double *values,
                                          double *scores)
{
#pragma omp simd
    for (size_t i = 0; i < d->count; i++) {
        const double k = d->precisions[i], mean = exp(t[i]);
        scores[i] = k * (d->y[i] - mean) / (k + mean);
        values[i] = d->y[i] * t[i] - (d->y[i] + k) * log1p(mean / k);
    }
}

static double negative_constant(hb_datum d)
{
    return hb_log_rising(d.precision, d.y) - log_factorial(d.y);
}

static double negative_information(hb_datum d, double t)
{
    return 1 / (exp(-t) + 1 / d.precision);
}

static double negative_tail(hb_datum d, double t, bool upper)
{
    const double log_odds = t - log(d.precision);
    return upper     ? hb_log_beta_tail(d.y + 1, d.precision, log_odds)
           : d.y > 0 ? hb_log_beta_tail(d.precision, d.y, -log_odds)
                     : -INFINITY;
}

static double negative_draw(hb_datum d, double t, hb_rng *rng)
{
    return poisson_draw(d, t + log(hb_rng_gamma(rng, d.precision, d.precision)), rng);
}

const hb_distribution hb_negative_binomial = {
    "negative_binomial", &hb_link_log,         true,      true,          negative_kernel,
    negative_constant,   negative_information, log_count, negative_tail, negative_draw,
    unless_count};

/* y ~ Binomial(trials, 1 / (1 + e^-t)) */

HB_VECTORISED static void binomial_kernel(const hb_data *d, const double *t, double *values,
                                          double *scores)
{
#pragma omp simd
    for (size_t i = 0; i < d->count; i++) {
        const double odds = exp(-fabs(t[i])), rarer = t[i] > 0 ? d->trials[i] - d->y[i] : d->y[i];
        scores[i] = copysign(1, t[i] - 1e-300) * (d->trials[i] * odds / (1 + odds) - rarer);
        values[i] = -rarer * fabs(t[i]) - d->trials[i] * log1p(odds);
    }
}

static double binomial_constant(hb_datum d)
{
    return d.y == 0 || d.y == d.trials
               ? 0
               : log_factorial(d.trials) - log_factorial(d.y) - log_factorial(d.trials - d.y);
}

static double binomial_information(hb_datum d, double t)
{
    return d.trials / (2 + 2 * cosh(t));
}

static double empirical_logit(hb_datum d)
{
    return log((d.y + 0.5) / (d.trials - d.y + 0.5));
}

/* More than y successes are fewer than trials - y failures. */
static double binomial_tail(hb_datum d, double t, bool upper)
{
    const double y = upper ? d.trials - d.y : d.y;
    return y > 0 ? hb_log_beta_tail(d.trials - y + 1, y, upper ? t : -t) : -INFINITY;
}

static double binomial_draw(hb_datum d, double t, hb_rng *rng)
{
    const double p = hb_link_logit.inverse(t);
    if (d.trials < most_counted)
        return gsl_ran_binomial(&(gsl_rng){&stream, rng}, p, (unsigned)d.trials);
    const double y = d.trials * p + sqrt(binomial_information(d, t)) * hb_rng_normal(rng);
    return CLAMP(round(y), 0, d.trials);
}

static const char *unless_successes(hb_datum d)
{
    return d.y > d.trials ? "no more than the trials" : unless_count(d);
}

const hb_distribution hb_binomial = {
    "binomial",        &hb_link_logit,       false,           true,          binomial_kernel,
    binomial_constant, binomial_information, empirical_logit, binomial_tail, binomial_draw,
    unless_successes};
