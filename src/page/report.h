/* A run's figures and its page. */
#pragma once

#include "io/folder.h"
#include "plot/plot.h"
#include "result/result.h"

/* Writes figures/NAME.FORMAT, for the format "png", "svg" or "pdf", and report.html. If gnuplot is
 * missing or fails, the result gains a warning and the page goes without those pictures; such a
 * warning from an earlier call is dropped. Fails only if a file cannot be written. */
hb_status hb_report_write(hb_result *result, const char *format, int threads, hb_folder *folder,
                          hb_error *err);

/* Its parts, for other reports: dropping that warning; drawing the figures into the page; and
 * ending it with the notes and settings, to be written. */
void hb_report_drop_figure_warning(hb_result *result);
void hb_report_figures(GString *page, hb_result *result, hb_figures *figures, int threads);
hb_status hb_report_end(GString *page, const hb_result *result, const hb_figures *figures,
                        hb_folder *folder, hb_error *err);
