/* What run, design and kernel do with their results. */
#pragma once

#include "cli/options.h"
#include "io/folder.h"
#include "sweep/results.h"

/* Writes the result's folder, and tells the user what it holds. */
hb_status hb_deliver(hb_result *result, hb_config *config, const hb_options *options,
                     hb_error *err);
void hb_print_result(const hb_result *result);

/* Reads the cases in `dir`, of which some may be missing, completes `folder` with HB_SWEEP_TABLE,
 * draws in the format `plots`, commits, and tells the user what was found. */
hb_status hb_gather_cases(const hb_sweep *sweep, const char *dir, const char *plots,
                          const hb_options *options, hb_folder *folder, hb_error *err);
/* Draws in the format `plots`, unless that is "none", and commits the folder. */
hb_status hb_commit_sweep(const hb_sweep_results *results, const char *plots, int threads,
                          hb_folder *folder, hb_error *err);
