/* forward.rays and forward.radon. */
#pragma once

#include "setup/setup.h"

hb_status hb_rays_dimension(hb_config *config, size_t *dimension, hb_error *err);
/* Sets the map's angles and detectors, and gives the offset and angle of each beam. */
hb_status hb_setup_beams(const hb_setup *setup, hb_frame *sites, hb_error *err);
/* Refuses forward.rays that K cannot be made from, before anything of the grid's size is, and
 * remarks on those that miss the domain. */
hb_status hb_check_listed_rays(const hb_setup *setup, hb_error *err);
/* Of forward.radon; 0 if that is neither a count nor a list. */
size_t hb_count_angles(hb_config *config);
