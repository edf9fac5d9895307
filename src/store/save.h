/* Writes a result's numbers; docs/results.md describes the files. */
#pragma once

#include "io/folder.h"
#include "result/result.h"

/* Writes every file but the figures and the report, and does not commit the folder. The time taken
 * is added to result->seconds.output before summary.json is written. */
hb_status hb_result_save(hb_result *result, hb_folder *folder, int threads, hb_error *err);
