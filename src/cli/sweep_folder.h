/* A sweep's folder. It appears when the first case starts, with config.cfg and a record of the
 * input; each case then appears in it whole; HB_SWEEP_TABLE comes last. A sweep that is to replace
 * an earlier result grows in a subfolder of that, until it is complete. */
#pragma once

#include <stdio.h>

#include "cli/inputs.h"
#include "cli/options.h"
#include "config/sweep.h"
#include "io/folder.h"

typedef struct {
    char *dir;      /* Where the cases go; NULL while there is no such folder. */
    char *replaced; /* The earlier result that holds `dir`, or NULL. */
    FILE *lock;
} hb_sweep_folder;

/* Finds the sweep to resume, if asked to and if there is one; else refuses a place that cannot
 * take a new one. The caller clears *folder, even after a failure. */
hb_status hb_sweep_folder_find(const hb_options *options, const hb_inputs *input,
                               hb_sweep_folder *folder, hb_error *err);
/* Makes the folder if none was found, and marks it as unfinished. */
hb_status hb_sweep_folder_begin(const hb_options *options, const hb_inputs *input,
                                const hb_sweep *sweep, hb_sweep_folder *folder, hb_error *err);
/* Removes what cases that were stopped have left. */
void hb_sweep_folder_tidy(const hb_sweep_folder *folder);
/* Puts a complete sweep in the place of the result that it replaces, if any. */
hb_status hb_sweep_folder_end(hb_sweep_folder *folder, hb_error *err);
void hb_sweep_folder_clear(hb_sweep_folder *folder);

/* Whether `dir` holds a sweep, finished or not; and whether it holds dir/within/name. */
bool hb_is_sweep_folder(const char *dir);
bool hb_folder_holds(const char *dir, const char *within, const char *name);
