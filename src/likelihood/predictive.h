/* A datum against its predictive law: the likelihood, averaged over a normal law of its eta. */
#pragma once

#include "likelihood/likelihood.h"

typedef struct {
    double log_density; /* Of a count or a censored datum, its log probability. */
    /* Phi^-1 of its place in that law. A count or a censored datum spans a range of places, and
     * `chance` picks one: if that is uniform, the score is standard normal (Dunn and Smyth, 1996).
     */
    double score;
} hb_surprise;

/* The sd may be 0. Both members are NaN if no eta of that law gives a mean that the datum can have.
 */
hb_surprise hb_observed_surprise(const hb_observed *observed, size_t i, double eta, double sd,
                                 double chance);
