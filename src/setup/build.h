/* All the steps, in order. */
#pragma once

#include "setup/setup.h"

/* Records a design's domain in the config; for a simulation, also chooses the sites to observe. */
typedef hb_status hb_site_chooser(const hb_setup *setup, hb_sites *sites, hb_error *err);

/* Completes a new setup's model, but for the default hyperpriors. */
hb_status hb_setup_model(hb_setup *setup, hb_site_chooser *choose, hb_error *err);
