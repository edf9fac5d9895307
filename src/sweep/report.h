/* A sweep's results as a file, on a terminal and as a page; docs/sweeps.md describes them. */
#pragma once

#include "io/folder.h"
#include "sweep/results.h"

/* Writes HB_SWEEP_TABLE as the folder's completion marker. */
hb_status hb_sweep_save(const hb_sweep_results *results, hb_folder *folder, hb_error *err);
/* As hb_result_text. */
char *hb_sweep_text(const hb_sweep_results *results);
/* Writes the figures and report.html. If gnuplot fails, results->overall gains a warning. */
hb_status hb_sweep_write_page(const hb_sweep_results *results, const char *format, int threads,
                              hb_folder *folder, hb_error *err);

/* comparison.c: where the cases are rival models of the same measurements, a sentence for each
 * score that orders them. The caller uses g_strfreev. */
char **hb_sweep_comparisons(const hb_sweep_results *results);
