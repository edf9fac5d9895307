/* A law of the hyperparameters, reduced to the few points that summaries of the field need.
 * Given lambda the field's mean and its covariance at sigma = 1 are fixed and costly, while
 * sigma only scales the latter; so each lambda carries several sigmas. */
#pragma once

#include "sampler/sampler.h"

enum { HB_MOST_SCALES = 8 };

typedef struct {
    double lambda;
    size_t count;
    double scales[HB_MOST_SCALES];  /* sigma^(-1/2) */
    double weights[HB_MOST_SCALES]; /* They add up to 1 over all components. */
} hb_component;

/* Returns an array of hb_component, the heaviest first. Reorders `points`. */
GArray *hb_mixture_reduce(GArray *points);
