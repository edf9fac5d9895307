/* Directly placed points on S^d. Each function fills every row of a dense matrix of d + 1 columns.
 */
#pragma once

#include "base/matrix.h"
#include "base/random.h"

void hb_sphere_uniform(hb_rng *rng, hb_matrix *points);
/* One uniform point in each cell of Leopardi's zonal equal-area partition, north to south. */
void hb_sphere_jittered(hb_rng *rng, hb_matrix *points);
/* The Fibonacci spiral on S^2, north to south. */
void hb_sphere_spiral(hb_matrix *points);

/* The share of S^d within `angle` radians of a point. */
double hb_cap_measure(int d, double angle);
/* The angle of the cap that has this share. */
double hb_cap_angle(int d, double measure);
/* The zones of the partition of S^d, d >= 2, into `count` cells: a new array that holds, for each
 * zone from the north, how many cells lie in it or further north. The last entry is `count`. */
size_t *hb_partition_zones(int d, size_t count);
