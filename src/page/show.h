/* Any result for people to read: on a terminal, or as a folder with figures and a page. */
#pragma once

#include "base/error.h"
#include "result/result.h"

/* For a terminal, without the notes and warnings. The caller frees it. */
char *hb_result_text(const hb_result *result);

typedef struct {
    const char *dir, *name; /* These and `force` are as for hb_folder_begin. */
    bool force;
    const char *plots; /* "png", "svg" or "pdf"; "none" leaves out the page too. */
    int threads;
    hb_status (*interrupted)(hb_error *err); /* Asked between steps, unless it is NULL. */
    const GPtrArray *inputs;                 /* Of hb_input, to be saved with it; or NULL. */
} hb_output;

/* Writes the folder, whole or not at all, and unless `path` is NULL says where, for the caller to
 * free. If gnuplot is missing or fails, the result gains a warning and the page goes without those
 * pictures; such a warning from an earlier call is dropped. */
hb_status hb_result_write(hb_result *result, const hb_output *to, char **path, hb_error *err);
/* The same for only the figures and the page, in the folder that the result was loaded from. */
hb_status hb_result_redraw(hb_result *result, const hb_output *to, hb_error *err);
