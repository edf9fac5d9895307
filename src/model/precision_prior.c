#include "model/precision_prior.h"

#include <math.h>

bool hb_precision_prior_known(const hb_precision_prior *prior)
{
    return prior->law.family == HB_KNOWN;
}

double hb_precision_prior_log_shape(const hb_precision_prior *prior, double x)
{
    return hb_precision_prior_known(prior) ? 0
                                           : hb_hyperprior_log_shape(&prior->law, prior->power * x);
}

double hb_precision_prior_log_constant(const hb_precision_prior *prior)
{
    return hb_precision_prior_known(prior)
               ? 0
               : hb_hyperprior_log_constant(&prior->law) + log(fabs(prior->power));
}

hb_extent hb_precision_prior_extent(const hb_precision_prior *prior)
{
    const hb_extent e = hb_hyperprior_extent(&prior->law);
    const double p = prior->power;
    return (hb_extent){fmin(e.lower / p, e.upper / p), fmax(e.lower / p, e.upper / p), e.centre / p,
                       e.width / fabs(p)};
}
