/* What each thread does before it reads or writes netCDF. */
#pragma once

/* Returns the library's status. */
int hb_netcdf_start(void);
