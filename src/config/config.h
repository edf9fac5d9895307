/* The checked settings of one run. Keys are dotted, as in "sampler.draws"; one that settings.c does
 * not list is a programming error. One thread uses a config at a time. Strings that come from a
 * config, those in places too, outlive it. */
#pragma once

#include <stdint.h>

#include "base/formula.h"
#include "base/hyperprior.h"
#include "config/value.h"
#include "io/dataset.h"
#include "io/matrix_file.h"

typedef struct hb_config hb_config;

/* Reads a file and lays `sets` (NULL-terminated "key=value", or NULL) over it. Paths become
 * absolute: from the file's folder, or in `sets` from the working directory. */
hb_status hb_config_load(const char *path, const char *const *sets, hb_config **config,
                         hb_error *err);
void hb_config_free(hb_config *config); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_config, hb_config_free)

/* A copy in which nothing is marked used. */
hb_config *hb_config_copy(const hb_config *config);

/* Loading, in steps. A draft is read from the file, or from `text` in its place unless that is
 * NULL. A value is set as by --set, or an input supplied in place of a file. The last step makes a
 * checked copy, which the caller frees even after a failure. */
hb_status hb_config_draft(const char *path, const char *text, hb_config **config, hb_error *err);
hb_status hb_config_set(hb_config *draft, const char *key, const char *text, hb_error *err);
hb_status hb_config_supply(hb_config *draft, const char *key, hb_input *input, hb_error *err);
hb_status hb_config_finish(const hb_config *draft, hb_config **config, hb_error *err);
/* Whether an input can be supplied for the key, which may be any text. */
bool hb_config_takes_file(const char *key);

/* The file, as named to hb_config_load. */
const char *hb_config_path(const hb_config *config);
/* The config file's name without its folder or ending. */
char *hb_config_name(const hb_config *config);
/* Whether the setting, or any in the section, was given or resolved. Marks nothing used. */
bool hb_config_has(const hb_config *config, const char *key);
/* The setting's line; failing that its section's; failing that the file. */
hb_place hb_config_place(const hb_config *config, const char *key);
/* That place, with the value if there is one. Marks nothing used. */
hb_quote hb_config_quote(const hb_config *config, const char *key);

/* The value given or resolved, else the default, else NULL; valid until the key is resolved.
 * This and the typed forms below mark the setting used. */
const hb_value *hb_config_get(hb_config *config, const char *key);
/* NULL if absent. A number has its text too. */
const char *hb_config_text(hb_config *config, const char *key);
bool hb_config_flag(hb_config *config, const char *key); /* False if absent. */
bool hb_config_is_path(hb_config *config, const char *key);
/* For these three the setting must have one value. A seed from 2^63 wraps, keeping its bits. */
double hb_config_real(hb_config *config, const char *key);
int64_t hb_config_integer(hb_config *config, const char *key);
hb_hyperprior hb_config_hyperprior(hb_config *config, const char *key);

/* What is in the file that the setting names, in the system of data.crs; NULL if that is text, a
 * PNG or supplied. It is read once, and belongs to the config. */
hb_status hb_config_dataset(hb_config *config, const char *key, const hb_dataset **dataset,
                            hb_error *err);
/* The table in the file that the setting names, for the caller to free. */
hb_status hb_config_table(hb_config *config, const char *key, hb_table **table, hb_error *err);
/* The matrix in the file that `path` names. It is read once, and belongs to the config. */
hb_status hb_config_matrix(hb_config *config, const hb_value *path, const hb_matrix **matrix,
                           hb_error *err);

/* No setting can allow a library to be loaded; only this can, for the config and its copies. */
void hb_config_allow_code(hb_config *config, bool allowed);
/* The function that was supplied for the setting, or the library that it names. The caller clears
 * *code, even after a failure. */
hb_status hb_config_code(hb_config *config, const char *key, hb_code *code, hb_error *err);

/* How many `parameters` have a distribution, and a new NULL-terminated array of their names in the
 * order given, which is theirs in theta. The caller frees the array, but not the names. Marks
 * nothing used. */
size_t hb_config_learned(const hb_config *config, const char ***names);

/* The keys that are given within a section, in order. The caller unrefs the array. */
GPtrArray *hb_config_keys_in(const hb_config *config, const char *section);

/* Rejects the first of the `parameters` that nothing has used. Reading one's hyperprior or value
 * counts as a use, so call this first. */
hb_status hb_config_check_parameters_used(const hb_config *config, hb_error *err);

/* Compiles `value`, which is that of `key` or an item of it, in the NULL-terminated `variables`.
 * The formula may use `parameters` too, and marks those it does. */
hb_status hb_config_formula(hb_config *config, const char *key, const hb_value *value,
                            const char *const *variables, hb_formula **formula, hb_error *err);

/* Record a default that was worked out from the data, and mark it used. The first takes a value
 * as --set would; print reals with %.17g. */
void hb_config_resolve(hb_config *config, const char *key, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void hb_config_resolve_text(hb_config *config, const char *key, const char *text);
void hb_config_resolve_hyperprior(hb_config *config, const char *key, const hb_hyperprior *prior);

/* The keys that the user gave and nothing read, followed by NULL. The caller unrefs the array. */
GPtrArray *hb_config_unused(const hb_config *config);
/* Every input path, once each, those in a sweep too. The caller unrefs the array. */
GPtrArray *hb_config_files(const hb_config *config);
/* The hb_input of each of those that was supplied. The caller unrefs the array. */
GPtrArray *hb_config_inputs(const hb_config *config);
/* The text of config.cfg: every setting given, resolved or with a default. */
char *hb_config_format(const hb_config *config);
