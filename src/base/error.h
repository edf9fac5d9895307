/* Failures. The function that finds a fault describes it in the caller's hb_error; callers pass
 * the status up; only src/cli prints. Running out of memory is not a status: GLib reports it to
 * the handler that src/cli installs. */
#pragma once

#include <glib.h>

/* The values are the program's exit statuses. */
typedef enum { HB_OK = 0, HB_FAILED = 1, HB_BAD_INPUT = 2 } hb_status;

/* A place in the user's input. `file` may be NULL, and `line` 0, where there is none. */
typedef struct {
    const char *file;
    long line;
} hb_place;

#define HB_NOWHERE ((hb_place){NULL, 0})

/* A setting as the user wrote it. */
typedef struct {
    const char *key, *value;
    hb_place place;
} hb_quote;

typedef struct {
    hb_status status;
    char where[1024]; /* "FILE:LINE", "FILE" or empty. */
    char cause[1024];
    char hint[1024]; /* What to try; may be empty. */
} hb_error;

/* Describes a fault in the user's input and returns HB_BAD_INPUT. */
hb_status hb_reject(hb_error *err, hb_place place, const char *cause, ...) G_GNUC_PRINTF(3, 4);
/* Describes any other failure and returns HB_FAILED. */
hb_status hb_fail(hb_error *err, hb_place place, const char *cause, ...) G_GNUC_PRINTF(3, 4);
/* Rejects a setting at its place, as "KEY is VALUE, but REASON". */
hb_status hb_reject_quoted(hb_error *err, const hb_quote *quote, const char *reason, ...)
    G_GNUC_PRINTF(3, 4);
/* Adds what to try to the fault just described, and returns its status. */
hb_status hb_hint(hb_error *err, const char *hint, ...) G_GNUC_PRINTF(2, 3);

/* Returns a failed call's status from the calling function; g_autoptr variables clean up. */
#define HB_TRY(call)                     \
    do {                                 \
        const hb_status tried_ = (call); \
        if (tried_ != HB_OK)             \
            return tried_;               \
    } while (0)
