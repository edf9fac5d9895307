/* How good a design is, however it was made. A design is an array of candidates (size_t, from 0) in
 * any order; it may be empty, and a repeated candidate is measured again with fresh noise. To score
 * points that lie anywhere in the domain, make a law whose candidates they are. */
#pragma once

#include "design/conditional.h"

enum { HB_MOST_TABULATED = 1 << 25 }; /* Covariances that are kept for many designs to share. */

typedef struct {
    /* The posterior variance, averaged over the nodes. Infinite if a flat direction stays open. */
    double mean_variance;
    /* The mutual information of u and the new observations, given the data, in nats. With p open
     * directions (orthonormal at the nodes) of prior variance tau it grows as (p / 2) log tau, and
     * this is the limit of the remainder: it may be negative, and only differences between designs
     * have a meaning. Minus infinity if a direction stays open. */
    double information_gain;
} hb_design_score;

/* Scores one design, and unless `map` is NULL fills it with the posterior variance at each node,
 * infinite where an open direction reaches. A NULL design is empty, and gives the map before.
 * Thread-safe. Refuses at `place` an indefinite covariance, and too large a design. */
hb_status hb_score_design(const hb_conditional *law, const GArray *design, hb_place place,
                          hb_design_score *score, double *map, hb_error *err);

/* Fills scores[0..count-1]. Where the designs overlap much, each column is computed only once. */
hb_status hb_score_designs(const hb_conditional *law, size_t count, GArray *const *designs,
                           int threads, hb_place place, hb_design_score *scores, hb_error *err);
