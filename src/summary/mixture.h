/* A law of the hyperparameters, reduced to the few points that summaries of the field need.
 * Given lambda the field's mean and its covariance at sigma = 1 are fixed and costly, while
 * sigma only scales the latter; so each lambda carries several sigmas. */
#pragma once

#include "sampler/sampler.h"

enum { HB_MOST_SCALES = 64 };

typedef struct {
    double lambda;
    size_t count;
    double scales[HB_MOST_SCALES];  /* sigma^(-1/2) */
    double weights[HB_MOST_SCALES]; /* They add up to 1 over all components. */
} hb_component;

/* Returns an array of hb_component; the first adds the most to a typical variance. */
GArray *hb_mixture_reduce(const GArray *points);
/* Likewise for a law that is only this share of the posterior, and so needs fewer. */
GArray *hb_mixture_reduce_part(const GArray *points, double share);
/* Where the data pull hard against the prior, a mean can move by several sds across even a narrow
 * law of lambda, and a few components give lumpy bands. Given the `separation`, the largest
 * ratio at any target of the variance between components to that within them, this returns a finer
 * mixture, or NULL if the first was fine enough. */
GArray *hb_mixture_refine(const GArray *points, double separation);
