/* Grids along one coordinate of a target, so fine that its features do not oscillate between
 * neighbouring points. */
#pragma once

#include "sampler/search.h"

/* Bisects the prior's range on the line through x, the most probable intervals first, into at least
 * `parts` of like probability and at most about `most` points. Appends those to `grid`, rising, and
 * gives the prior probability of the intervals that are still too wide. */
hb_status hb_scan_grid(const hb_target *target, const double *x, size_t axis, size_t parts,
                       size_t most, GArray *grid, double *unresolved, hb_error *err);
