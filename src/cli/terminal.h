/* What goes to stderr: errors, warnings, notes and the progress bar. */
#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "run/result.h"

void hb_print_error(const hb_error *err);
/* The result's warnings and, unless `quiet`, its notes. */
void hb_print_remarks(const hb_result *result, bool quiet);

typedef struct {
    hb_progress progress;
    const char *stage;
    double began, stage_began, drawn;
} hb_bar;

/* Returns what to report progress to: NULL if `quiet`, or if stderr is not a terminal. Work that
 * ends within a moment shows no bar. */
const hb_progress *hb_bar_start(hb_bar *bar, bool quiet);
void hb_bar_erase(hb_bar *bar);
