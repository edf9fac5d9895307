/* A design's folder, in both directions. */
#pragma once

#include "result/design_result.h"
#include "store/common_files.h"

/* Writes config.cfg and the tables, and seals the folder. */
hb_status hb_design_save(hb_design_result *result, hb_folder *folder, int threads, hb_error *err);
/* Reads the seal and, if `whole`, the tables. */
hb_status hb_design_load(const char *dir, bool whole, hb_design_result **result, hb_error *err);
