/* Gross errors among the misses z of a fit. Each is measured from their median, in sds of the sound
 * ones, so the scale of z is free. */
#pragma once

#include <stdbool.h>

#include "base/frame.h"

enum { HB_GROSS_SDS = 5 }; /* A miss past this is one. */

double *hb_robust_misses(size_t count, const double *z); /* A new array of them, so measured. */
/* Whether one is large for so many data, or they hold half of the squares. `freedom` is the data's
 * number less the coefficients', and `share` lowers the limit. */
bool hb_gross_errors_matter(size_t count, size_t freedom, const double *z, double share);
/* Their share of the data; but 0 if it is a third or more, or if their neighbours bear them out, as
 * they would a peak that the prior cannot follow, or a noisy region. Places without columns are in
 * a row. */
double hb_share_of_lone_errors(const hb_frame *places, const double *z);
