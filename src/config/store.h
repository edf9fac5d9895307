/* The inside of hb_config, for this folder only. */
#pragma once

#include "config/config.h"
#include "config/layer.h"

struct hb_config {
    const char *path;
    hb_value *values;   /* A group of the settings given or resolved, named by their whole keys. */
    hb_value *defaults; /* The same for the table's defaults. */
    hb_value *sections; /* The same, with an empty group at the place of each section. */
    GHashTable *used;   /* Interned keys. */
    GHashTable *matrices; /* Those read so far, by interned path. */
    GHashTable *datasets; /* Likewise; NULL for a file that is none. */
    GHashTable *inputs;   /* Those supplied, by the same; copies of the config share it. */
    bool allows_code;
};

/* A config with nothing but defaults. */
hb_config *hb_config_new(const char *path);
/* What hb_config_get gives, without marking it used. */
hb_value *hb_config_peek(const hb_config *config, const char *key);
/* Copies a layer's values in. Each removes its alternatives, and an empty list removes itself. */
void hb_config_lay(hb_config *config, const GArray *layer);
/* Checks every value, and those that must agree with each other. */
hb_status hb_config_check(hb_config *config, hb_error *err);
