/* A self-contained HTML page, built in a GString. */
#pragma once

#include "io/folder.h"
#include "plot/plot.h"

/* Begins a page under a heading. */
GString *hb_page_new(const char *title);
/* Appends markup. The format is the program's own; every argument is escaped, and stays text.
 * GLib cannot take a precision of "*" here. */
void hb_page_add(GString *page, const char *markup, ...) G_GNUC_PRINTF(2, 3);
/* Appends what to try, under a warning. `hint` may be NULL. */
void hb_page_hint(GString *page, const char *hint);

/* Draws the figures, and appends each with its title and caption. If gnuplot is missing or fails,
 * the page goes without those pictures, and *missing holds a warning that starts HB_NO_FIGURES;
 * otherwise its status is HB_OK. */
#define HB_NO_FIGURES "figures are missing: "
void hb_page_figures(GString *page, hb_figures *figures, int threads, hb_error *missing);

/* A table's first row names its columns, and its first column its rows. The texts end with NULL. */
void hb_page_table_begin(GString *page, const char *const *columns);
void hb_page_row_begin(GString *page, const char *name);
void hb_page_number(GString *page, double value, double uncertainty); /* See hb_label_number. */
void hb_page_table_end(GString *page);

/* Ends the page, and writes it as report.html and each drawn figure as figures/NAME.FORMAT. */
hb_status hb_page_write(GString *page, const hb_figures *figures, hb_folder *folder, hb_error *err);
