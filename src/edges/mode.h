/* The most probable field under a prior of differences. */
#pragma once

#include "edges/local.h"

/* Replaces u, at the nodes, by the mode at theta. Under Cauchy and horseshoe priors that is the
 * local mode uphill from u, with the flat coefficients `beta`. The search ends when it has
 * settled, or after `most` steps; *settled says which. */
hb_status hb_find_mode(const hb_graph *graph, const double *theta, const double *beta, size_t most,
                       const hb_progress *progress, double *u, bool *settled, hb_error *err);
