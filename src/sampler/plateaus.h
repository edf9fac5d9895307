/* An update of tau for fields of plateaus and jumps. There the many small differences stall the
 * centred update, and the few jumps, which the data fix, stall the non-centred one. So cut the
 * weakest edges, and scale with tau only the ripples about the level of each piece. */
#pragma once

#include "sampler/walk.h"

/* `weights` are the present precisions of D w. They are rescaled with tau, and so stay current. */
void hb_rescale_plateaus(const hb_walk *walk, const hb_matrix *D, double *weights,
                         hb_walker *walker);
