/* The `sweep` setting, read as axes. */
#pragma once

#include "config/layer.h"

enum { HB_MOST_CASES = 10000 };

typedef struct {
    hb_value *source;  /* The axis as written; borrowed, like all values here. */
    const char *key;   /* What it varies, or NULL for an axis of named cases. */
    GPtrArray *steps;  /* A value for each step: the key's, or the case's name. */
    GPtrArray *layers; /* A layer for each step. */
    GArray *varied;    /* The first assignment to each key in those layers. */
} hb_sweep_axis;

/* Checks the form of a sweep and makes its paths absolute from `folder`. *axes, an array of
 * hb_sweep_axis pointers, is the caller's on failure too. */
hb_status hb_axes_read(hb_value *sweep, const char *folder, GPtrArray **axes, hb_error *err);
/* Makes the sweep honour one --set: an axis of the same key, or of an alternative, is pinned to
 * the value, and any other clash is refused. */
hb_status hb_axes_pin(hb_value *sweep, const hb_assignment *set, hb_error *err);
