/* A design in words and pictures. */
#pragma once

#include "io/folder.h"
#include "plot/plot.h"
#include "result/design_result.h"

/* One line on the method and the sizes. The caller frees it. */
char *hb_design_outline(const hb_design_result *result);

/* A score, to its uncertainty or else to five digits, since rival designs often differ in the
 * third; a whole number as it is. The caller frees it. */
char *hb_design_figure(double value, double uncertainty);

/* Tables of typeset cells, row after row, the headings first. The caller unrefs them. */
enum { HB_ASSUMPTION_COLUMNS = 3 };
GPtrArray *hb_design_score_cells(const hb_design_result *result, size_t *columns);
GPtrArray *hb_design_assumption_cells(const hb_design_result *result);

void hb_figures_design(const hb_design_result *result, hb_figures *figures);

/* As hb_report_write. */
hb_status hb_design_report(hb_design_result *result, const char *format, int threads,
                           hb_folder *folder, hb_error *err);
