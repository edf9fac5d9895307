/* The posterior of the learned parameters' coordinates and t = log lambda, with u and sigma
 * integrated out. Its points are those coordinates, then t. */
#pragma once

#include "sampler/models.h"
#include "sampler/search.h"

/* Its size leaves out t if sigma and delta are known. The models must outlive it. */
hb_target hb_target_of(const hb_models *models, const hb_progress *progress);
/* Draws log sigma there too, which makes the density a close and unbiased estimate; see
 * hb_joint_weigh. Sets neither where the hyperpriors rule t out. */
hb_status hb_target_solve(const hb_models *models, double *x, hb_rng *rng, double *log_density,
                          double *log_sigma, hb_error *err);
/* Adds roughly the time of the search for narrow modes, if there will be one, and of a lattice over
 * what it finds. It builds no solver. */
hb_status hb_target_add_seconds(const hb_models *models, bool lattice, double *seconds,
                                hb_error *err);
