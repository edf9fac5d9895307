/* Gauss quadrature for a discrete law: the few points that stand for many. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { HB_MOST_RULE_NODES = 8, HB_RULE_RADIUS = 2 };

typedef struct {
    size_t count;
    double nodes[HB_MOST_RULE_NODES], weights[HB_MOST_RULE_NODES];
} hb_rule;

/* The shortest rule of `least` to `most` nodes for the weights w, which add up to 1, at the points
 * x, or a shorter one if that is exact. Returns whether it errs by under `allowed` on functions
 * that are analytic within HB_RULE_RADIUS of the real line. */
bool hb_gauss_rule(size_t count, const double *x, const double *w, size_t least, size_t most,
                   double allowed, hb_rule *result);
