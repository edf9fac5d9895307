/* Puts a finished staging folder's files into a folder that exists, sparing the user's files. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef enum {
    HB_REPLACE_NOTHING,  /* The folder must be empty. */
    HB_REPLACE_RESULT,   /* It may hold an earlier result, which goes. */
    HB_REPLACE_DRAWINGS, /* Only its figures and report go. */
} hb_scope;

typedef struct {
    char *path;  /* Absolute and free of links, if the folder exists. */
    char *shown; /* As the user knows it. */
    hb_scope scope;
    const char *superseded; /* A subfolder that may go with the earlier result, or NULL. */
} hb_target;

/* Rejects an existing target that hb_replace would reject, whichever files were to go in. */
hb_status hb_replace_check(const hb_target *target, hb_error *err);
/* Whether the target must stay where it is, so that files have to be staged inside it. */
bool hb_target_is_pinned(const hb_target *target);
/* Gives `to` hard links to a result's files. False if that fails, or if `from` holds any other. */
bool hb_link_result(const char *from, const char *to);
/* Gives the target the files of `staging`, which has its manifest and is left holding nothing of
 * value. HB_BAD_INPUT means that neither folder was changed. */
hb_status hb_replace(const hb_target *target, const char *staging, hb_error *err);
