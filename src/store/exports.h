/* The files that repeat a run's tables for other programs, and are never read back. */
#pragma once

#include "store/store.h"

/* field.nc, posterior.nc and any pictures. */
hb_status hb_save_exports(const hb_result *result, hb_folder *folder, hb_error *err);
