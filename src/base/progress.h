/* How long work tells its caller that it is moving, is told to stop, and keeps what it has done. */
#pragma once

#include <stdbool.h>

#include "base/checkpoint.h"

typedef struct {
    /* `done` runs from 0 to 1 within a stage. Returns whether to go on; once false, always false.
     * Called from any thread, but one at a time. It may save the checkpoint. */
    bool (*report)(void *context, const char *stage, double done);
    void *context;
    hb_checkpoint *checkpoint; /* May be NULL. */
} hb_progress;

/* These accept NULL, for work that nobody watches. The second fails if the work is to stop. */
bool hb_progress_report(const hb_progress *progress, const char *stage, double done);
hb_status hb_progress_check(const hb_progress *progress, const char *stage, double done,
                            hb_error *err);
hb_checkpoint *hb_progress_checkpoint(const hb_progress *progress);

/* Where work stands, for the parts of it that cannot tell how far the whole has come. */
typedef struct {
    const hb_progress *progress;
    const char *name;
    double done;
} hb_stage;

hb_status hb_stage_check(hb_stage stage, hb_error *err);

/* The value of a costly pure function, kept in the checkpoint, if there is one, by its arguments.
 */
typedef struct {
    const char *function;
    size_t count;
    const double *arguments;
    void *value;
    size_t size;
} hb_memo;

bool hb_progress_recall(const hb_progress *progress, hb_memo memo);
void hb_progress_remember(const hb_progress *progress, hb_memo memo);
