/* The mean, sd and band of a stream of draws, in fixed memory. The first two are exact. The band is
 * too for up to HB_SKETCH_BINS draws, and after that good to about 0.02 sd, even for a law that is
 * skewed, bounded or heavy-tailed. */
#pragma once

#include "summary/field.h"

enum { HB_SKETCH_BINS = 64 };

/* Plain bytes; all zeros at first. */
typedef struct hb_sketch {
    double mean, squares, least, most;
    double ties;          /* The draws that equal the least, as zeros of a nonnegative field do. */
    double centre, scale; /* Bins are even in asinh((x - centre) / scale). */
    float
        bins[HB_SKETCH_BINS]; /* Counts; until they are full, the draws as (x - centre) / scale. */
} hb_sketch;

/* Adds a draw to the `count` before it. The band is equal-tailed, with the mass `credibility`. */
void hb_sketch_add(hb_sketch *sketch, size_t count, double credibility, double x);
/* Needs count > 0. */
void hb_sketch_read(const hb_sketch *sketch, size_t count, double credibility,
                    double statistics[HB_STATISTICS]);
