#include "model/precision_prior.h"

#include <math.h>

bool hb_precision_prior_known(const hb_precision_prior *prior)
{
    return prior->law.family == HB_KNOWN;
}

static hb_extent extent_in_x(const hb_hyperprior *law, double power)
{
    const hb_extent e = hb_hyperprior_extent(law);
    return (hb_extent){fmin(e.lower / power, e.upper / power),
                       fmax(e.lower / power, e.upper / power), e.centre / power,
                       e.width / fabs(power)};
}

void hb_precision_prior_tie(hb_precision_prior *prior, const hb_learned *parameter, double offset)
{
    const hb_extent own = extent_in_x(&parameter->law, parameter->power);
    prior->tied_lower = fmax(prior->tie_count ? prior->tied_lower : -INFINITY, own.lower - offset);
    prior->tied_upper = fmin(prior->tie_count ? prior->tied_upper : INFINITY, own.upper - offset);
    prior->tied_constant += hb_hyperprior_log_constant(&parameter->law) +
                            log(fabs(parameter->power)) - hb_learned_log_density(parameter, offset);
    prior->ties[prior->tie_count++] = (hb_tie){parameter, offset};
}

double hb_precision_prior_log_shape(const hb_precision_prior *prior, double x)
{
    double sum = hb_precision_prior_known(prior)
                     ? 0
                     : hb_hyperprior_log_shape(&prior->law, prior->power * x);
    if (prior->tie_count && (x < prior->tied_lower - 1e-12 || x > prior->tied_upper + 1e-12))
        return -INFINITY;
    for (const hb_tie *tie = prior->ties; tie < prior->ties + prior->tie_count; tie++)
        sum += hb_hyperprior_log_shape(&tie->parameter->law,
                                       tie->parameter->power * (x + tie->offset));
    return sum + prior->tied_constant;
}

double hb_precision_prior_log_constant(const hb_precision_prior *prior)
{
    return hb_precision_prior_known(prior)
               ? 0
               : hb_hyperprior_log_constant(&prior->law) + log(fabs(prior->power));
}

hb_extent hb_precision_prior_extent(const hb_precision_prior *prior)
{
    hb_extent extent = extent_in_x(&prior->law, prior->power);
    if (prior->tie_count && !hb_precision_prior_known(prior)) {
        extent.lower = fmax(extent.lower, prior->tied_lower);
        extent.upper = fmin(extent.upper, prior->tied_upper);
    }
    return extent;
}
