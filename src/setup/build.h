/* All the steps, in order. */
#pragma once

#include "setup/setup.h"

/* Reads a new setup's data. */
hb_status hb_setup_begin(hb_setup *setup, hb_error *err);
/* Then builds its model, but for the default hyperpriors. A simulation observes the `designed`
 * sites if there are any; the caller clears them. */
hb_status hb_setup_model(hb_setup *setup, hb_sites *designed, hb_error *err);
/* The step that readies a model with all its parts for inference. */
hb_status hb_setup_complete(hb_setup *setup, hb_error *err);
/* The steps that give K u its law, once there is a domain. */
hb_status hb_setup_signal(hb_setup *setup, hb_error *err);
