#include "likelihood/link.h"

#include <math.h>

static double same(double x)
{
    return x;
}

static double one(double x)
{
    return x - x + 1;
}

/* A mean of exactly 0, which a nonnegative field gives, stays finite on the log scale. */
static double positive(double x)
{
    return x == 0 ? 1e-150 : x;
}

static double logarithm(double mean)
{
    return log(positive(mean));
}

static double logit(double mean)
{
    return logarithm(mean) - logarithm(1 - mean);
}

static double logistic(double predictor)
{
    return 1 / (1 + exp(-predictor));
}

static double logistic_slope(double mean)
{
    return positive(mean) * positive(1 - mean);
}

const hb_link hb_link_identity = {"identity", same, same, one},
              hb_link_log = {"log", logarithm, exp, positive},
              hb_link_logit = {"logit", logit, logistic, logistic_slope};
