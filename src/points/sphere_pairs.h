/* Sums over all pairs of points, in linear memory and with the same bits for any thread count. */
#pragma once

#include "base/matrix.h"

/* Over i < j, with r = |x_i - x_j|. The extra digits outlast the cancellation in the scores. */
typedef struct {
    long double distance;      /* sum r */
    long double power;         /* sum r^p */
    long double inverse_power; /* sum r^-q */
    long double log_square;    /* sum log r^2 */
    double least_square;       /* min r^2 */
} hb_pair_sums;

/* The points are the rows of a dense matrix, of length 1 at most; p and q are positive. */
hb_pair_sums hb_sum_pairs(const hb_matrix *points, double p, double q, int threads);
