/* A result's folder, in both directions: config.cfg, a CSV file for each table, and the summary,
 * which holds the facts and is the folder's completion marker. docs/results.md describes them. */
#pragma once

#include "io/folder.h"
#include "result/result.h"

/* Raised only when something that a reader may rely on is renamed, removed or changes meaning. So a
 * key that is added must be optional. */
enum { HB_RESULT_FORMAT = 1 };

/* The summary's file name. */
const char *hb_result_marker(hb_result_kind kind);
/* Whether `dir` holds one of those. */
bool hb_is_result_folder(const char *dir);

/* The summary's text. The caller frees it. */
char *hb_result_summary(const hb_result *result);
/* A table's header, in which a coordinate that has the name of a column of ours gains "_". The
 * caller uses g_strfreev. */
char **hb_result_headings(const hb_result *result, const char *table);

/* Writes every file but the figures and the page, and does not commit the folder. The time taken is
 * added to the fact "seconds.output", if there is one. */
hb_status hb_result_save(hb_result *result, hb_folder *folder, int threads, hb_error *err);

/* The caller frees *result. A folder that is no result, is damaged or has a later format gives
 * HB_BAD_INPUT, and *result is then NULL. What loads has all that store/formats.c requires. */
hb_status hb_result_load(const char *dir, hb_result **result, hb_error *err);
/* Its steps. After the first, the tables have their names and sizes but no values. */
hb_status hb_result_load_summary(const char *dir, hb_result **result, hb_error *err);
hb_status hb_result_load_table(const char *dir, hb_result *result, const char *name, hb_error *err);
hb_status hb_result_load_config(const char *dir, hb_result *result, hb_error *err);
