/* A figure's axes: their ranges, and ticks that stay short whatever the units. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *label; /* Borrowed. */
    double lower, upper;
    bool log;
    bool whole; /* Whether ticks fall on whole numbers only. */
} hb_axis;

/* A linear axis that just covers the finite values; `values` may be NULL. */
hb_axis hb_axis_over(const char *label, size_t count, const double *values);
/* Widens an axis to cover more. A log axis passes over values that are not positive. */
void hb_axis_cover(hb_axis *axis, size_t count, const double *values);
/* Adds a share of the length at both ends, and gives a length to an axis that has none. Whatever
 * draws or bins along an axis needs one that has been through this. */
hb_axis hb_axis_padded(hb_axis axis, double share);

/* Where a value lies, from 0 at the lower end to 1 at the upper; and the inverse. */
double hb_axis_position(const hb_axis *axis, double value);
double hb_axis_value(const hb_axis *axis, double position);

enum { HB_MOST_TICKS = 9 };

typedef struct {
    int count;
    double value[HB_MOST_TICKS];
    char text[HB_MOST_TICKS][32];
    char scale[80]; /* What follows the label: an offset or a factor taken out of the texts. */
} hb_ticks;

/* As many round ticks as fit along `room` characters, if the texts run along the axis, or along
 * `room` lines if they stand across it. */
hb_ticks hb_axis_ticks(const hb_axis *axis, double room, bool along);
