/* A sweep's figures and its page. */
#pragma once

#include "io/folder.h"
#include "sweep/results.h"

/* Writes figures/NAME.FORMAT and report.html. *missing is as for hb_page_figures. */
hb_status hb_sweep_report_write(const hb_sweep_results *results, const char *format, int threads,
                                hb_folder *folder, hb_error *missing, hb_error *err);
