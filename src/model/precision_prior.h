/* The hyperprior of sigma or delta. It sits on the precision or on the scale, precision^(-1/2);
 * samplers work in x = log precision either way. */
#pragma once

#include "model/learned.h"

/* A precision that is e^offset times this one, and so adds its own hyperprior. */
typedef struct {
    const hb_learned *parameter;
    double offset;
} hb_tie;

typedef struct {
    const char *name; /* Of the value that carries the prior: sigma, noise_sd, delta or tau. */
    hb_hyperprior law;
    double power; /* That value is precision^power: 1 or -1/2. */

    const char *key; /* The setting that gives the law. */
    size_t tie_count;
    hb_tie ties[HB_MAX_LEARNED];
    double tied_constant, tied_lower, tied_upper;
} hb_precision_prior;

void hb_precision_prior_tie(hb_precision_prior *prior, const hb_learned *parameter, double offset);

bool hb_precision_prior_known(const hb_precision_prior *prior);
/* The log density of x, within its extent, is their sum. A known value has only its ties'. */
double hb_precision_prior_log_shape(const hb_precision_prior *prior, double x);
double hb_precision_prior_log_constant(const hb_precision_prior *prior);
hb_extent hb_precision_prior_extent(const hb_precision_prior *prior);
