/* Builds the lattice over one or two learned parameters: solves the problem at a spread of their
 * prior, or of the modes that a search finds, then adds lines of nodes wherever the posterior may
 * still be wrong. */
#pragma once

#include "sampler/surface.h"

/* Sets the posterior's error, obstacle and unsearched share, or declines. The caller frees
 * *lattice, even after a failure. */
hb_status hb_explore(const hb_models *models, const hb_sampling *sampling, hb_lattice **lattice,
                     hb_posterior *posterior, hb_error *err);
