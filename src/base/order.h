/* Order statistics of draws, and the normal scores of their ranks. */
#pragma once

#include <stddef.h>

typedef struct {
    double value;
    size_t place; /* Where the value came from. */
} hb_ranked;

/* The finite values[0..count-1] in ascending order, in O(count). The caller frees the result. */
hb_ranked *hb_ranked_sort(size_t count, const double *values);

/* Interpolates linearly between order statistics, as NumPy and R do. Needs count > 0. */
double hb_ranked_quantile(size_t count, const hb_ranked *sorted, double level);

/* Sets bulk[place] to Phi^-1((rank - 3/8) / (count + 1/4)), tied values sharing their mean rank,
 * and folded[place] likewise for the distances from the median. Needs an even count > 0. */
void hb_normal_scores(size_t count, const hb_ranked *sorted, double *bulk, double *folded);
