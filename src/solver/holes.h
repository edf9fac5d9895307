/* Where a picture on a periodic plane has holes, long waves within them cost so little that
 * conjugate gradients would take thousands of steps. Their cost is close to a polynomial in A, so
 * the sparse factor of that preconditions them. */
#pragma once

#include "base/error.h"
#include "domain/grid.h"

typedef struct hb_holes hb_holes;

/* The unknowns are some nodes, of which the first `outer` lie past the frame; those with t = 1 have
 * no datum. signal[k] is the variance that the data see of wave k along x. *holes is NULL if the
 * frame has none that matters. */
hb_status hb_holes_new(const hb_grid *grid, size_t count, size_t outer, const size_t *nodes,
                       const double *t, const double *signal, hb_holes **holes, hb_error *err);
void hb_holes_free(hb_holes *holes); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_holes, hb_holes_free)

/* out += about (lambda / signal)^-1 in, within the holes. */
void hb_holes_add(const hb_holes *holes, double lambda, const double *in, double *out);
