/* The hyperprior of sigma or delta. It sits on the precision or on the scale, precision^(-1/2);
 * samplers work in x = log precision either way. */
#pragma once

#include "base/hyperprior.h"

enum { HB_SIGMA, HB_DELTA, HB_PRECISIONS };

typedef struct {
    const char *name; /* Of the value that carries the prior: sigma, noise_sd, delta or tau. */
    hb_hyperprior law;
    double power; /* That value is precision^power: 1 or -1/2. */
} hb_precision_prior;

bool hb_precision_prior_known(const hb_precision_prior *prior);
/* The log density of x, within its extent, is their sum. Both are 0 for a known value. */
double hb_precision_prior_log_shape(const hb_precision_prior *prior, double x);
double hb_precision_prior_log_constant(const hb_precision_prior *prior);
hb_extent hb_precision_prior_extent(const hb_precision_prior *prior);
