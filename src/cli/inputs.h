/* All that a result depends on, as texts: what --resume, and the ranks of a sweep, compare. */
#pragma once

#include "config/config.h"

typedef struct {
    char *name, *config;
    char *record; /* The version, command and name, and a digest of each input file. */
    char *digest; /* Of the record and the config. */
} hb_inputs;

/* Refuses an input that can be read only once. The caller clears *input, even after a failure.
 * `code` is NULL, or a digest of what the user's library computes, which then stands for its file:
 * so a crash in it can be mended. */
hb_status hb_inputs_read(hb_config *config, const char *command, const char *code, hb_inputs *input,
                         hb_error *err);
void hb_inputs_clear(hb_inputs *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_inputs, hb_inputs_clear)
