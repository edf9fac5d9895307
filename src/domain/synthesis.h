/* The matrix of hb_harmonic_matrix at the nodes of a grid in longitude and latitude, never formed:
 * a sum over degrees on each parallel, then one over orders. For degree L and about L^2 nodes it
 * takes L^3 memory and time a vector, not L^4. */
#pragma once

#include "domain/grid.h"
#include "linalg/operator.h"

hb_operator *hb_synthesis(int degree, const hb_grid *grid);
