#include "model/precision_prior.h"

#include <math.h>

bool hb_precision_prior_known(const hb_precision_prior *prior)
{
    return prior->law.family == HB_KNOWN;
}

double hb_precision_prior_log_density(const hb_precision_prior *prior, double x)
{
    if (hb_precision_prior_known(prior))
        return 0;
    return hb_hyperprior_log_density(&prior->law, prior->power * x) -
           (prior->power == 1 ? 0 : M_LN2);
}

hb_extent hb_precision_prior_extent(const hb_precision_prior *prior)
{
    const hb_extent e = hb_hyperprior_extent(&prior->law);
    const double p = prior->power;
    return (hb_extent){fmin(e.lower / p, e.upper / p), fmax(e.lower / p, e.upper / p), e.centre / p,
                       e.width / fabs(p)};
}
