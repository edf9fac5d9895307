/* A result's self-contained HTML page, built in a GString. */
#pragma once

#include "io/folder.h"
#include "plot/labels.h"
#include "plot/plot.h"
#include "result/result.h"

/* Begins it under the result's name, and drops the warning of an earlier hb_page_figures. */
GString *hb_page_begin(hb_result *result);
/* Appends markup. The format is the program's own; every argument is escaped, and stays text.
 * GLib cannot take a precision of "*" here. */
void hb_page_add(GString *page, const char *markup, ...) G_GNUC_PRINTF(2, 3);
/* A box that says whether to trust the result and why, and lists its warnings. */
void hb_page_verdict(GString *page, const hb_result *result, bool sound, const char *verdict,
                     const char *reason);
/* Draws the figures, and appends each with its title and caption. If gnuplot is missing or fails,
 * the page goes without those pictures, and the result gains a warning. */
void hb_page_figures(GString *page, hb_result *result, hb_figures *figures, int threads);
/* Ends it with the notes and settings, and writes it as report.html and each drawn figure as
 * figures/NAME.FORMAT. */
hb_status hb_page_end(GString *page, const hb_result *result, const hb_figures *figures,
                      hb_folder *folder, hb_error *err);
