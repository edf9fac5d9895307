/* A sweep's results for people to read. */
#pragma once

#include <stdio.h>

#include "report/sweep_results.h"

/* A row for each case and hyperparameter. */
void hb_print_sweep(const hb_sweep_results *results, FILE *out);
/* To stderr, each under the names of the cases that have it. */
void hb_print_sweep_remarks(const hb_sweep_results *results, bool quiet);
