/* What goes to stderr: errors, warnings, notes and the progress bar. */
#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "config/config.h"
#include "result/result.h"

void hb_print_error(const hb_error *err);
void hb_print_note(bool quiet, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* `where` may be empty, and `hint` NULL. */
void hb_print_warning(const char *where, const char *cause, const char *hint);
/* The result's warnings and, unless `quiet`, its notes. */
void hb_print_remarks(const hb_result *result, bool quiet);
/* Notes the settings, if there are any, as given but not used. */
void hb_print_unused(const char *const *keys, bool quiet);
/* The same for those of a config that nothing has read. */
void hb_print_unread(const hb_config *config, bool quiet);
/* Prints on stdout the lines of `hibis check` that name such settings; NULL ends them. */
void hb_list_unused(const char *const *keys);

typedef struct {
    hb_progress progress;
    const char *stage;
    double began, stage_began, drawn;
} hb_bar;

/* Returns what to report progress to: NULL if `quiet`, or if stderr is not a terminal. Work that
 * ends within a moment shows no bar. */
const hb_progress *hb_bar_start(hb_bar *bar, bool quiet);
void hb_bar_erase(hb_bar *bar);
