/* A sweep's results for people to read. */
#pragma once

#include "cli/options.h"
#include "io/folder.h"
#include "sweep/results.h"

/* Draws in the format `plots`, unless that is "none", and commits the folder. Warns if gnuplot
 * failed. */
hb_status hb_commit_sweep(const hb_sweep_results *results, const char *plots, int threads,
                          hb_folder *folder, hb_error *err);

/* A case's own figures would cost more than most cases do, so they are left to `hibis plot`
 * unless the sweep itself sets their format. */
const char *hb_plots_of_case(const hb_case *c);
/* The `gather` of cli/task.h, for runs and designs. */
hb_status hb_gather_cases(const hb_sweep *sweep, const char *dir, const char *plots,
                          const hb_options *options, hb_folder *folder, hb_error *err);
