/* The projection DPP, from which every determinantal process is mixed. */
#pragma once

#include <glib.h>

#include "base/random.h"

/* Appends to `points` (size_t) a set X of `count` rows of the matrix Q whose columns are
 * vectors[0..count-1], orthonormal and of length `size`, with probability det(Q_X)^2. */
void hb_draw_projection(size_t size, size_t count, const double *const *vectors, hb_rng *rng,
                        GArray *points);
