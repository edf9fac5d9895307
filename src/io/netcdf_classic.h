/* The header of a classic netCDF file. The library trusts the lengths in it, and so may ask for
 * gigabytes over a damaged one; nor does it notice that the values are cut short. */
#pragma once

#include <stddef.h>

/* What is wrong with a file that starts with "CDF" and its version; or NULL. */
const char *hb_netcdf_classic_fault(const char *bytes, size_t size);
