#include "model/learned.h"

#include <math.h>

/* The log of the ratio of two exponential sds is logistic; that of their precisions, twice it. */
static const double ratio_scale = 2;

bool hb_learned_is_relative(const hb_learned *parameter)
{
    return parameter->power != 0;
}

static double log_logistic(double z)
{
    return -fabs(z) - 2 * log1p(exp(-fabs(z)));
}

bool hb_learned_is_logarithmic(const hb_learned *parameter)
{
    return !hb_learned_is_relative(parameter) && parameter->law.family != HB_NORMAL &&
           parameter->law.family != HB_UNIFORM;
}

/* An exponential's z is the logarithm of the excess over its lower limit. */
static hb_hyperprior unshifted(const hb_hyperprior *law)
{
    return (hb_hyperprior){law->family, law->a, law->family == HB_EXPONENTIAL ? 0 : law->b};
}

double hb_learned_value(const hb_learned *parameter, double z)
{
    const hb_hyperprior *law = &parameter->law;
    if (hb_learned_is_relative(parameter))
        return exp(z);
    switch (law->family) {
    case HB_NORMAL:
        return law->a + law->b * z;
    case HB_UNIFORM:
        return law->a + (law->b - law->a) / (1 + exp(-z));
    default:
        return exp(z) + (law->family == HB_EXPONENTIAL ? law->b : 0);
    }
}

double hb_learned_coordinate(const hb_learned *parameter, double value)
{
    const hb_hyperprior *law = &parameter->law;
    if (hb_learned_is_relative(parameter))
        return log(value);
    switch (law->family) {
    case HB_NORMAL:
        return (value - law->a) / law->b;
    case HB_UNIFORM:
        return log((value - law->a) / (law->b - value));
    default:
        return log(value - (law->family == HB_EXPONENTIAL ? law->b : 0));
    }
}

double hb_learned_log_density(const hb_learned *parameter, double z)
{
    const hb_hyperprior law = unshifted(&parameter->law);
    if (hb_learned_is_relative(parameter))
        return log_logistic((z - parameter->centre) / ratio_scale) - log(ratio_scale);
    switch (law.family) {
    case HB_NORMAL:
        return -(z * z + log(2 * M_PI)) / 2;
    case HB_UNIFORM:
        return log_logistic(z);
    default:
        return hb_hyperprior_log_density(&law, z);
    }
}

double hb_learned_density(const hb_learned *parameter, double value)
{
    const hb_hyperprior *law = &parameter->law;
    const double z = hb_learned_coordinate(parameter, value);
    if (!isfinite(z))
        return 0;
    if (law->family == HB_UNIFORM)
        return 1 / (law->b - law->a);
    return exp(hb_learned_log_density(parameter, z)) / (law->family == HB_NORMAL ? law->b : exp(z));
}

hb_extent hb_learned_extent(const hb_learned *parameter)
{
    const hb_hyperprior law = unshifted(&parameter->law);
    if (hb_learned_is_relative(parameter))
        return (hb_extent){.centre = parameter->centre, .width = 1.5 * ratio_scale};
    if (hb_learned_is_logarithmic(parameter))
        return hb_hyperprior_extent(&law);
    return (hb_extent){.width = law.family == HB_UNIFORM ? 1.5 : 1};
}
