/* Data from files that say where they lie: rasters, netCDF variables and features. */
#pragma once

#include "setup/setup.h"

/* Whether data.file, which holds this, is a picture: a regular plane, of which the settings use
 * one band and which they leave where it is, but for a map whose gaps the default prior fills. */
bool hb_dataset_is_picture(hb_config *config, const hb_dataset *dataset);
hb_status hb_read_dataset_picture(hb_config *config, const hb_dataset *dataset, hb_image *picture,
                                  hb_error *err);
/* For one that is read as a table: its coordinates, and a raster's grid, become the defaults. */
hb_status hb_default_to_dataset(hb_setup *setup, const hb_dataset *dataset, hb_error *err);
/* Once the data are read: its reference system becomes the default, if it placed them. */
void hb_adopt_crs(const hb_setup *setup, const hb_dataset *dataset);

/* Makes a placed picture's pixels the default domain. */
void hb_default_to_pixels(hb_setup *setup, const hb_image *picture);
/* Records data.crs among the result's facts. */
hb_status hb_setup_crs(const hb_setup *setup, hb_error *err);
