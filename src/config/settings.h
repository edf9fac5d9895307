/* The one description of the settings. Validation, --set, sweeps, config.cfg and docs/settings.md
 * all read it: a new setting is a new row in settings.c. */
#pragma once

#include <stdbool.h>

#include "base/hyperprior.h"
#include "likelihood/likelihood.h"
#include "map/map.h"
#include "prior/prior.h"

enum {
    HB_MOST_AXES = 3,
    HB_MOST_NODES = 1 << 28,
    HB_MOST_MARGIN = 1000,
    HB_MOST_ANGLES = 100000,
    HB_MOST_PARAMETERS = 100
};

typedef enum {
    HB_SETTING_INTEGER, /* From low to high. */
    HB_SETTING_REAL,    /* Strictly between low and high. */
    HB_SETTING_CHOICE,
    HB_SETTING_FLAG, /* hb_config_flag reads it. */
    HB_SETTING_TEXT,
    HB_SETTING_FORMULA, /* Text or a number. */
    HB_SETTING_PATH,
    HB_SETTING_FORMULA_OR_PATH,
    HB_SETTING_HYPERPRIOR,
    HB_SETTING_PARAMETER, /* A hyperprior of either sign. */
    HB_SETTING_KERNEL,    /* src/kernel checks what is inside. */
    HB_SETTING_SWEEP
} hb_setting_type;

typedef struct {
    const char *key; /* One that ends in .NAME stands for any name. */
    hb_setting_type type;
    const char *meaning;
    long double low, high;
    const char *choices[24];  /* NULL-terminated. */
    size_t most;              /* The longest list it takes; 0 if it takes none. */
    const char *alternatives; /* Settings that share this word exclude each other. */
    const char *fallback;     /* The default, as --set would give it. */
    const char *otherwise;    /* In words, what happens without the setting or a fallback. */

    /* The part of a model that the setting chooses, or that each of its choices does. */
    const hb_map_type *map;
    const hb_prior_type *prior;
    const hb_domain_type *domains[8];
    const hb_distribution *distributions[16];
    const hb_link *links[8];
    unsigned needs; /* Of the domain, beside what that part does. */
} hb_setting;

extern const hb_setting hb_settings[];
extern const size_t hb_setting_count;

/* The row for a key, or NULL. */
const hb_setting *hb_setting_find(const char *key);
/* Whether the key holds settings, as "sampler" and "sampler.start" do. */
bool hb_is_section(const char *key);
/* The rest of `key` after `outer` and a dot, or NULL if it does not lie inside `outer`. */
const char *hb_key_inside(const char *key, const char *outer);
/* The part of a key after its last dot. */
const char *hb_key_leaf(const char *key);
/* Whether two different settings exclude each other. */
bool hb_settings_exclude(const hb_setting *a, const hb_setting *b);
/* What one value of the setting must be, as in "a whole number from 1 to 1000". */
char *hb_setting_describe(const hb_setting *setting);
/* Rejects an unknown key, naming the nearest known one. */
hb_status hb_reject_key(hb_error *err, hb_place place, const char *key);

/* The text of docs/settings.md. */
char *hb_settings_reference(void);
