#include "base/hyperprior.h"

#include <glib.h>
#include <math.h>

const hb_family_words hb_families[HB_FAMILY_COUNT] = {
    [HB_GAMMA] = {"gamma", "shape", "rate"},
    [HB_NORMAL] = {"normal", "mean", "sd"},
    [HB_EXPONENTIAL] = {"exponential", "mean", "lower"},
    [HB_LOGNORMAL] = {"lognormal", "meanlog", "sdlog"},
    [HB_UNIFORM] = {"uniform", "lower", "upper"},
};

static double log_normal(double x, double mean, double sd)
{
    const double z = (x - mean) / sd;
    return -z * z / 2 - log(sd * sqrt(2 * G_PI));
}

/* Each case is log p(x) + log x at x = e^l. */
double hb_hyperprior_log_density(const hb_hyperprior *prior, double l)
{
    const double a = prior->a, b = prior->b, x = exp(l);
    int sign;
    switch (prior->family) {
    case HB_GAMMA:
        return a * (l + log(b)) - b * x - lgamma_r(a, &sign);
    case HB_NORMAL:
        return l + log_normal(x, fabs(a), b) + log1p(exp(-2 * fabs(a) / b * x / b));
    case HB_EXPONENTIAL:
        return l - (x - b) / a - log(a);
    case HB_LOGNORMAL:
        return log_normal(l, a, b);
    default:
        return l - log(b - a);
    }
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
