/* A sweep's results for people to read. */
#pragma once

#include <stdio.h>

#include "io/folder.h"
#include "report/sweep_results.h"

/* Draws in the format `plots`, unless that is "none", and commits the folder. Warns if gnuplot
 * failed. */
hb_status hb_commit_sweep(const hb_sweep_results *results, const char *plots, int threads,
                          hb_folder *folder, hb_error *err);

/* A row for each case and hyperparameter. */
void hb_print_sweep(const hb_sweep_results *results, FILE *out);
/* To stderr, each under the names of the cases that have it. */
void hb_print_sweep_remarks(const hb_sweep_results *results, bool quiet);
