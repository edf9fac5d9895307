/* What a command does with each case of a sweep, and with all of them afterwards. */
#pragma once

#include <stdio.h>

#include "cli/options.h"
#include "config/sweep.h"
#include "io/folder.h"

/* What a case will take, on one thread. */
typedef struct {
    double seconds, bytes;
    char outline[200]; /* For `check`: a cell for each of the task's headings, between tabs. */
} hb_plan;

typedef struct {
    const char *command;
    const char *seal;     /* The file that marks a case's folder as complete. */
    const char *headings; /* Of a plan's outline. */

    /* These two run in a process of the case's own, whose end frees *work. The first writes
     * nothing, and refuses whatever cannot run; the second fills and commits the folder `dir`. */
    hb_status (*prepare)(const hb_case *c, void **work, hb_plan *plan, hb_error *err);
    hb_status (*carry_out)(const hb_case *c, void *work, int threads, const char *dir,
                           hb_error *err);

    /* Reads the cases in `dir`, of which some may be missing, seals `folder` with HB_SWEEP_TABLE,
     * draws in the format `plots`, commits, and tells the user what was found. */
    hb_status (*gather)(const hb_sweep *sweep, const char *dir, const char *plots,
                        const hb_options *options, hb_folder *folder, hb_error *err);
} hb_task;

extern const hb_task hb_task_run;
