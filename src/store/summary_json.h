/* summary.json, in both directions. */
#pragma once

#include "result/result.h"
#include "store/common_files.h"

json_t *hb_summary_pack(hb_result *result);
/* Fills a new result with all but the draws, the config and the values of the frames' columns.
 * Returns NULL, or a key that is missing or wrong. */
const char *hb_summary_unpack(json_t *summary, hb_result *result);
/* The same for the warnings and notes alone. */
void hb_remarks_pack(json_t *summary, const hb_result *result);
const char *hb_remarks_unpack(json_t *summary, hb_result *result);
