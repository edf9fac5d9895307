/* Draws and data as a netCDF-4 file in the form that ArviZ reads. */
#pragma once

#include "base/frame.h"
#include "io/folder.h"

/* The group `posterior` gets a variable over (chain, draw) for each column of `posterior`, whose
 * rows are one chain after another. The group `observed_data` gets the last column of `data`, with
 * the others as its coordinates. A name that netCDF would refuse, or that is taken, is changed;
 * `long_name` keeps it as given. Any thread may call this. */
hb_status hb_netcdf_write(hb_folder *folder, const char *relative_name, size_t chains, size_t draws,
                          const hb_frame *posterior, const hb_frame *data, hb_error *err);
/* A process's first file costs some milliseconds. One that will fork many can pay that once. */
void hb_netcdf_warm_up(void);
