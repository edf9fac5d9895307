#include "base/hyperprior.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

const hb_family_words hb_families[HB_FAMILY_COUNT] = {
    [HB_GAMMA] = {"gamma", "shape", "rate"},
    [HB_NORMAL] = {"normal", "mean", "sd"},
    [HB_EXPONENTIAL] = {"exponential", "mean", "lower"},
    [HB_LOGNORMAL] = {"lognormal", "meanlog", "sdlog"},
    [HB_UNIFORM] = {"uniform", "lower", "upper"},
};

/* Each case is log p(x) + log x at x = e^l, less the constant below. */
double hb_hyperprior_log_shape(const hb_hyperprior *prior, double l)
{
    const double a = prior->a, b = prior->b;
    switch (prior->family) {
    case HB_GAMMA:
        return a * l - b * exp(l);
    case HB_NORMAL: {
        const double x = exp(l) / b, mean = fabs(a) / b;
        return l - (x - mean) * (x - mean) / 2 + log1p(exp(-2 * mean * x));
    }
    case HB_EXPONENTIAL:
        return l - (exp(l) - b) / a;
    case HB_LOGNORMAL:
        return -(l - a) * (l - a) / (2 * b * b);
    default:
        return l;
    }
}

double hb_hyperprior_log_constant(const hb_hyperprior *prior)
{
    const double a = prior->a, b = prior->b;
    int sign;
    switch (prior->family) {
    case HB_GAMMA:
        return a * log(b) - lgamma_r(a, &sign);
    case HB_NORMAL:
    case HB_LOGNORMAL:
        return -log(b * sqrt(2 * G_PI));
    case HB_EXPONENTIAL:
        return -log(a);
    default:
        return -log(b - a);
    }
}

double hb_hyperprior_log_density(const hb_hyperprior *prior, double l)
{
    return hb_hyperprior_log_shape(prior, l) + hb_hyperprior_log_constant(prior);
}

hb_extent hb_hyperprior_extent(const hb_hyperprior *prior)
{
    const double a = prior->a, b = prior->b;
    switch (prior->family) {
    case HB_KNOWN:
        return (hb_extent){log(a), log(a), log(a), 0};
    case HB_GAMMA:
        return (hb_extent){-INFINITY, INFINITY, log(a / b), 1 / sqrt(fmax(a, 1))};
    case HB_NORMAL:
        return (hb_extent){-INFINITY, INFINITY, log(hypot(a, b)), b / hypot(a, b)};
    case HB_EXPONENTIAL:
        return (hb_extent){log(b), INFINITY, log(a + b), a / (a + b)};
    case HB_LOGNORMAL:
        return (hb_extent){-INFINITY, INFINITY, a, b};
    default:
        return (hb_extent){log(a), log(b), log((a + b) / 2), (b - a) / (a + b) / 2};
    }
}

/* By bisection on the logarithm, since GSL's quantile fails at small and large shapes. */
static double gamma_median(double shape)
{
    double low = -700, high = log(shape);
    for (int step = 0; step < 64; step++) {
        const double middle = (low + high) / 2;
        *(gsl_cdf_gamma_P(exp(middle), shape, 1) < 0.5 ? &low : &high) = middle;
    }
    return exp(high);
}

double hb_hyperprior_median(hb_hyperprior prior)
{
    switch (prior.family) {
    case HB_GAMMA:
        return gamma_median(prior.a) / prior.b;
    case HB_EXPONENTIAL:
        return prior.b + prior.a * G_LN2;
    case HB_LOGNORMAL:
        return exp(prior.a);
    case HB_UNIFORM:
        return (prior.a + prior.b) / 2;
    default:
        return prior.a;
    }
}
