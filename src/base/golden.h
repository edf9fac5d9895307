/* Steps of the golden ratio are spread evenly, and fall in line with no axis of a grid. */
#pragma once

#include <math.h>
#include <stddef.h>

#define HB_GOLDEN 0.6180339887498949

/* The k-th such pick among 0 to count - 1, from that share of the way. */
static inline size_t hb_golden_pick(size_t count, double start, size_t k)
{
    return (size_t)(count * fmod(start + k * HB_GOLDEN, 1));
}
