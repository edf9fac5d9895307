/* A sweep, expanded into its cases. */
#pragma once

#include "config/config.h"

/* A cell of sweep.csv. */
typedef struct {
    const char *key;  /* Its column. */
    const char *text; /* Without quotes; empty where the case has no such setting. */
    double number;    /* NaN unless the value is one number. */
} hb_label;

typedef struct {
    /* At most 140 ASCII letters, digits, - _ and dots before digits; unique in any letter case,
     * and never "figures". */
    char *folder;
    hb_config *config; /* Checked, with no sweep in it; it shares nothing with other cases. */
    hb_label *labels;  /* Followed by one whose key is NULL. */
    bool rehearsal;    /* It is only to be checked. */
} hb_case;

/* Every case has the same labels in the same order. An axis with a key gives one. An axis of named
 * cases gives "name" (further ones "name2", ...), then one for each key that any of them sets. */
typedef struct {
    size_t count, label_count;
    hb_case *cases; /* The last axis varies fastest. */
} hb_sweep;

/* Expands a config that has a sweep. Errors name the line of the value at fault. */
hb_status hb_sweep_expand(const hb_config *config, hb_sweep **sweep, hb_error *err);
void hb_sweep_free(hb_sweep *sweep); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_sweep, hb_sweep_free)
