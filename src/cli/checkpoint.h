/* Watches a run: draws its bar, says how long it will take, and saves its checkpoint every few
 * minutes and when it is told to stop. That goes beside the result, to a file that is named by a
 * digest of the settings and the input. */
#pragma once

#include "cli/options.h"
#include "cli/terminal.h"
#include "run/job.h"

typedef struct {
    hb_progress progress; /* What the job is to report to. */
    const hb_options *options;
    hb_bar bar;
    const hb_progress *shown; /* The bar's, or NULL. */
    char *stem, *digest;
    char *path;        /* STEM-DIGEST.checkpoint; NULL if the run is not saved. */
    size_t iterations; /* Of a chain. */
    char *note;        /* Where it starts from; printed once it can be stopped without loss. */
    double share;      /* Of the sampling that is done. */
    hb_error stop;     /* Why the run was stopped, if it was. */

    double began, saved, interval, least_interval; /* Seconds. */
    double mark, share_at_mark;                    /* From which the pace is measured. */
    bool forecast;                                 /* Whether that was done. */
} hb_checkpoint_file;

/* Runs the job, from its file under --resume. */
hb_status hb_checkpoint_file_run(hb_checkpoint_file *self, hb_job *job, const hb_options *options,
                                 hb_error *err);
/* Removes the file, once the result is in place. */
void hb_checkpoint_file_discard(const hb_checkpoint_file *self);
void hb_checkpoint_file_clear(hb_checkpoint_file *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_checkpoint_file, hb_checkpoint_file_clear)
