/* The matrix of hb_harmonic_matrix at the nodes of a grid in longitude and latitude, never formed:
 * a sum over degrees on each parallel, then one over orders. For degree L and about L^2 nodes it
 * takes L^3 memory and time a vector, not L^4. All calls are thread-safe. */
#pragma once

#include "domain/grid.h"

typedef struct hb_synthesis hb_synthesis;

/* `filter` scales each harmonic, and may be NULL. No pointer is kept. */
hb_synthesis *hb_synthesis_new(int degree, const hb_grid *grid, const double *filter);
/* The same matrix with every entry squared. */
hb_synthesis *hb_synthesis_squared(const hb_synthesis *synthesis);
void hb_synthesis_free(hb_synthesis *synthesis); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_synthesis, hb_synthesis_free)

/* From coefficients to nodal values, or the transpose, for blocks that do not overlap. */
void hb_synthesis_apply(const hb_synthesis *synthesis, bool transposed, size_t count,
                        const double *in, double *out);
double hb_synthesis_operations(const hb_synthesis *synthesis); /* For one vector. */
