/* Numbers that may stand for no value, though data.missing does not list them. docs/tables.md says
 * which. The checks pass everything if data.missing is "none". */
#pragma once

#include "base/frame.h"
#include "config/config.h"
#include "io/table.h"

/* Whether the number is one of the usual codes, such as -999. */
bool hb_is_usual_code(double value);
/* Counts and amounts are skewed: one may be as large as the square of the others' most. */
bool hb_may_be_tail(hb_config *config, double value, double most);
bool hb_nothing_is_missing(hb_config *config);
/* Refuses a code among the values that `key` reads: those of the column `name`, or if that is NULL
 * all the cells. */
hb_status hb_check_codes(hb_config *config, const char *key, const hb_table *table,
                         const char *name, const double *values, hb_error *err);
/* Refuses a stray site. The frame has a row for each of the table's. */
hb_status hb_check_strays(hb_config *config, const hb_table *table, const hb_frame *sites,
                          hb_error *err);
/* Makes the codes of data.missing NaN in a raster of data, and refuses what seems another. */
hb_status hb_check_pixel_codes(hb_config *config, hb_image *picture, hb_error *err);
