/* Looks after a run whose chains carry the field: says how long it will take, and saves the chains
 * every few minutes and when it is told to stop. They go beside the result, to a file that is named
 * by a digest of the settings and the input. */
#pragma once

#include "cli/options.h"
#include "cli/terminal.h"
#include "run/job.h"

typedef struct {
    hb_keeper keeper;
    const hb_options *options;
    hb_bar *bar;
    char *stem, *path; /* The file is STEM-DIGEST.checkpoint. */
    size_t iterations; /* Of a chain. */

    double began, saved, interval; /* Seconds. */
    double mark, share_at_mark;    /* From which the pace is measured. */
    bool forecast;                 /* Whether that was done. */
} hb_checkpoint;

/* Becomes the job's keeper, if the job has such chains and its input can be read again. */
void hb_checkpoint_attach(hb_checkpoint *self, hb_job *job, const hb_options *options, hb_bar *bar);
/* Removes the file, once the result is in place. */
void hb_checkpoint_discard(const hb_checkpoint *checkpoint);
void hb_checkpoint_clear(hb_checkpoint *checkpoint);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_checkpoint, hb_checkpoint_clear)
