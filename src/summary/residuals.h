/* Statistics of standardised residuals z, which are standard normal where a model suits its data.
 * Those that sum over them take z no further than 3 from 0, so that an outlier cannot decide. */
#pragma once

#include "base/frame.h"

/* The root mean square. */
double hb_residual_spread(size_t count, const double *z);
/* The share within the central normal interval of that mass. */
double hb_residual_coverage(size_t count, const double *z, double mass);
/* Of the masses 0.1, 0.2, ... 0.9, the one that is furthest from its coverage. */
double hb_worst_mass(size_t count, const double *z);
/* The correlation, about 0, of each with the next in `order`. */
double hb_serial_correlation(size_t count, const double *z, const size_t *order);
/* Where in `order` the run of `length` with the largest sum, of either sign, starts. */
size_t hb_worst_run(size_t count, const double *z, const size_t *order, size_t length);

/* A new array of the rows along Morton's curve, on which neighbours are mostly near each other; in
 * their own order if there are no columns. Also counts the distinct places. */
size_t *hb_order_by_place(const hb_frame *places, size_t *distinct);
