/* Reads back what hb_result_save wrote. */
#pragma once

#include "base/error.h"
#include "result/result.h"

/* The caller frees *result. A folder that is no result, is damaged or has a later format gives
 * HB_BAD_INPUT, and *result is then NULL. What loads is consistent: the frames have the rows and
 * columns that result.h promises. */
hb_status hb_result_load(const char *dir, hb_result **result, hb_error *err);

/* The columns of draws.csv, for a result that holds only its summary. The caller clears *frame,
 * even after a failure. */
hb_status hb_draws_load(const char *dir, const hb_result *result, hb_frame *frame, hb_error *err);
