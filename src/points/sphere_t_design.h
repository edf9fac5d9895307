/* Spherical t-designs: sets that average every polynomial of degree t or less exactly. */
#pragma once

#include "base/error.h"
#include "base/matrix.h"
#include "base/random.h"

/* N points on S^d have N d unknowns. This many take 300 MB, and reach t = 74 on S^2. */
enum { HB_MOST_DESIGN_UNKNOWNS = 6000 };

/* Numbers of points, for t >= 1. */
typedef struct {
    double least;    /* No design is smaller (Delsarte, Goethals and Seidel). */
    double balanced; /* There are as many unknowns as equations. */
    double usual;    /* A little more, at which the search succeeds. */
} hb_design_sizes;

hb_design_sizes hb_t_design_sizes(int d, int t);

/* Fills every row of `points`, which has d + 1 columns, by a search from random starts. Fails if
 * ten starts all stall. */
hb_status hb_t_design(int t, hb_rng *rng, hb_matrix *points, hb_place place, hb_error *err);
