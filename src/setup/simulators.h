/* The maps that are not linear: diffusion, and the user's own code. */
#pragma once

#include "setup/setup.h"

/* Before the domain is made: what they need of it, and of the prior. */
hb_status hb_setup_simulator_defaults(hb_setup *setup, hb_error *err);

hb_status hb_setup_diffusion(hb_setup *setup, hb_error *err);
hb_status hb_setup_code(hb_setup *setup, hb_error *err);
/* Calls the user's code, if there is any, near the prior's mean. Refuses it if it does not repeat
 * itself, or if its adjoint is wrong. */
hb_status hb_try_code(hb_setup *setup, hb_error *err);
