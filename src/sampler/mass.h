/* A mass matrix: what the burn-in shows of the posterior's shape, where the stand-in has it wrong:
 *
 *     z = centre + S x,    S = I + U (diag(scales) - I) U^T,
 *
 * so that x is nearer to N(0, I) than z is. U spans the directions in which z is kicked most. */
#pragma once

#include "base/checkpoint.h"

/* Plain bytes. Until it has a rank, z is x. */
typedef struct {
    size_t size, rank;
    size_t chains, stride, room; /* Each chain's draws are recorded so far apart, and so many. */
    double values[];             /* The centre, the scales, U by columns, and then those draws. */
} hb_mass;

/* It belongs to the checkpoint, and learns from the first `iterations`. */
hb_mass *hb_mass_in(hb_checkpoint *checkpoint, size_t size, size_t chains, size_t iterations);
/* Chains may call this at once. */
void hb_mass_record(hb_mass *mass, size_t chain, size_t iteration, const double *z,
                    const double *kick);
/* To the later part of the iterations that are done. */
void hb_mass_fit(hb_mass *mass, size_t done);
/* v = S^power v, for a power of 1 or -1. */
void hb_mass_stretch(const hb_mass *mass, int power, double *v);
