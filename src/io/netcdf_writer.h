/* netCDF-4 files: draws and data as ArviZ reads them, and fields by the CF conventions. A
 * `comment` on the whole file may be NULL. */
#pragma once

#include "base/frame.h"
#include "io/folder.h"
#include "io/json.h"

/* The group `posterior` gets a variable over (chain, draw) for each column of `posterior`, whose
 * rows are one chain after another. The group `observed_data` gets the last column of `data`, with
 * the others as its coordinates. A name that netCDF would refuse, or that is taken, is changed;
 * `long_name` keeps it as given. Any thread may call this. */
hb_status hb_netcdf_write(hb_folder *folder, const char *relative_name, const char *comment,
                          size_t chains, size_t draws, const hb_frame *posterior,
                          const hb_frame *data, hb_error *err);
/* A variable for each column of numbers after the first `axes`, which are the coordinates of a grid
 * of `points` with the first varying fastest. `crs` is as hb_crs_describe gives it, or NULL. */
hb_status hb_netcdf_write_field(hb_folder *folder, const char *relative_name, const char *comment,
                                size_t axes, const size_t *points, const hb_frame *frame,
                                const json_t *crs, hb_error *err);
/* A process's first file costs some milliseconds. One that will fork many can pay that once. */
void hb_netcdf_warm_up(void);
