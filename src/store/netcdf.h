/* A run's netCDF files, which repeat its tables for other programs. */
#pragma once

#include "store/store.h"

/* field.nc and posterior.nc. */
hb_status hb_save_netcdf(const hb_result *result, hb_folder *folder, hb_error *err);
