/* Tables for a terminal. The caller frees each cell. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* A number as the report has it, in ASCII that can be pasted into a config file. */
char *hb_cell_plain(const char *typeset);
char *hb_cell_number(double value, double uncertainty);
char *hb_cell_fixed(double value, int decimals);
/* Anyone's text, on one line and cut short. */
char *hb_cell_text(const char *name);
/* Prints cells, row after row. The first `left` columns are set to the left. */
void hb_print_cells(const GPtrArray *cells, size_t columns, size_t left, FILE *out);

/* Prints the lines of `hibis check` that name the settings that nothing read; NULL ends them. */
void hb_list_unused(const char *const *keys);
