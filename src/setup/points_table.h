/* A design's points.csv, with a column of values added, as data.file. These do nothing to any
 * other table. */
#pragma once

#include "setup/setup.h"

/* Whether it is one. The default domain and mean then stay those that the points were chosen in. */
bool hb_data_are_designed(const hb_setup *setup);
/* Records its coordinates in the config, before its columns are read. */
void hb_name_design_coordinates(hb_setup *setup);
/* For data without coordinates: each is one of `listed` rows, by its `candidate`. */
hb_status hb_number_design_rows(hb_setup *setup, size_t listed, hb_error *err);
