/* An examination in words and pictures. */
#pragma once

#include "io/folder.h"
#include "plot/plot.h"
#include "result/examination.h"

/* One sentence on whether it is a covariance. The caller frees it. */
char *hb_examination_verdict(const hb_examination *exam);
bool hb_examination_sd_varies(const hb_examination *exam);
/* The findings in ASCII: a name, its text, a name, ... The caller unrefs the array. */
GPtrArray *hb_examination_facts(const hb_examination *exam);

void hb_figures_kernel(const hb_examination *exam, hb_figures *figures);

/* Writes figures/NAME.FORMAT and report.html. *missing is as for hb_page_figures. */
hb_status hb_examination_report(const hb_examination *exam, const char *format, int threads,
                                hb_folder *folder, hb_error *missing, hb_error *err);
