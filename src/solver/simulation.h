/* Sequential simulation: the nodes are drawn in max-min order, each given its neighbours among the
 * data's sites and the nodes before it. So those in a gap condition on each other. */
#pragma once

#include "base/random.h"
#include "solver/ordering.h"

/* Whether it applies, and the exact way, a factorisation of all the nodes, would be slow. */
bool hb_simulation_pays(const hb_problem *problem, bool learns);
double hb_simulation_seconds(const hb_problem *problem);

/* Draws w at the nodes, along a path from hb_ordering_of_nodes. Each datum gives the value at its
 * site, and the variance of that value's noise times delta; or if `noise` is NULL, w itself. */
hb_status hb_simulate(const hb_ordering *path, const hb_problem *problem, const double *values,
                      const double *noise, double delta, hb_rng *rng, double *w, hb_error *err);
