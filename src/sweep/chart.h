/* How a sweep's cases are arranged in a figure: one setting runs along the horizontal axis, and the
 * others tell series apart. Cases that differ only in the seed fall on one point. */
#pragma once

#include "config/sweep.h"
#include "plot/axis.h"

typedef struct {
    size_t level, series;
} hb_sweep_spot;

typedef struct {
    hb_axis x;            /* Its label is the setting's key. */
    bool numeric;         /* If not, the levels lie at 1, 2, 3, ... */
    GPtrArray *levels;    /* An hb_label for each value of that setting; numbers are in order. */
    GPtrArray *series;    /* A title for each; empty where there is only one. */
    size_t run;           /* So many series in a row share the first of their settings. */
    hb_sweep_spot *spots; /* Of each case. */
} hb_sweep_chart;

hb_sweep_chart hb_sweep_chart_of(const hb_sweep *sweep);
void hb_sweep_chart_clear(hb_sweep_chart *chart);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_sweep_chart, hb_sweep_chart_clear)

double hb_sweep_level_position(const hb_sweep_chart *chart, size_t level);
/* The i-th of `shown` numbers spread evenly from 0 to count - 1. */
size_t hb_evenly(size_t i, size_t shown, size_t count);
