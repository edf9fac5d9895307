/* Many small Gram matrices at once, one in each vector lane. */
#pragma once

#include "kernel/kernel.h"

enum { HB_LANES = 8, HB_LANE_AXES = 4, HB_LANE_POINTS = 256 };

/* Where row i of the lower triangles starts. */
static inline size_t hb_lane_row(size_t i)
{
    return i * (i + 1) / 2 * HB_LANES;
}

/* Coordinate d of point i in lane l is x[(d * size + i) * HB_LANES + l], and k(x_i, x_j) goes to
 * out[hb_lane_row(i) + j * HB_LANES + l] for j <= i. The kernel must not be a matrix. */
void hb_kernel_lanes(const hb_kernel *kernel, size_t size, const double *x, double *out);
/* Roughly its time, in units of a Matern 3/2 kernel's. */
double hb_kernel_lane_cost(const hb_kernel *kernel);

/* A linear map of coordinates. */
typedef struct {
    double rows[HB_LANE_AXES][HB_LANE_AXES];
} hb_metric;

/* That under which the kernel's shortest part is isotropic; without one, the identity; and then
 * that of another part, if one has quite another shape. Returns how many there are. */
size_t hb_kernel_metrics(const hb_kernel *kernel, hb_metric metrics[2]);
