/* The command line. */
#pragma once

#include "base/error.h"

typedef struct {
    const struct hb_command *command; /* NULL if only the version was asked for. */
    char *argument;
    char *out;          /* Or NULL. */
    char **sets;        /* NULL-terminated, or NULL. */
    int cores, threads; /* Those to keep busy, and as many of them as one process can. */
    gboolean quiet, force, resume, allow_code;
} hb_options;

typedef struct hb_command {
    const char *name, *argument, *summary; /* An argument in [brackets] may be left out. */
    hb_status (*carry_out)(const hb_options *options, hb_error *err);
} hb_command;

/* `commands` ends with {0}. Prints the help and exits if asked to. The caller clears *options,
 * even after a failure. */
hb_status hb_options_parse(char **argv, const hb_command *commands, hb_options *options,
                           hb_error *err);
void hb_options_clear(hb_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_options, hb_options_clear)
