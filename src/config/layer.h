/* A layer is what one source says about the settings: the file, one --set, or one step along an
 * axis of a sweep. It is a GArray of hb_assignment. */
#pragma once

#include "config/settings.h"
#include "config/value.h"

enum { HB_MOST_KEYS = 200 };

typedef struct {
    const hb_setting *setting;
    const char *key;    /* Of the setting; interned. */
    const char *member; /* The part of a hyperprior or kernel, or NULL for the whole. */
    hb_value *value;    /* Borrowed. */
} hb_assignment;

GArray *hb_layer_new(void);
/* Adds the assignments that `key = value` makes; the key "" is the whole file. Refuses unknown keys
 * and clashes, and makes the paths in `value` absolute from `folder`. Checks no other value. */
hb_status hb_layer_add(GArray *layer, const char *key, hb_value *value, const char *folder,
                       hb_error *err);
/* Appends one assignment as it is, unless the layer is full. */
hb_status hb_layer_append(GArray *layer, const hb_assignment *a, hb_error *err);
/* The first assignment in `layer` that `a` would undo or exclude, or NULL. */
const hb_assignment *hb_layer_clash(const GArray *layer, const hb_assignment *a);
/* The key with its member; interned. */
const char *hb_assignment_key(const hb_assignment *a);
/* Joins a section's key, which may be "", and a name; interned. */
const char *hb_key_join(const char *section, const char *name);
