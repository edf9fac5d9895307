/* The model's map and prior. */
#pragma once

#include "setup/setup.h"

/* Reads the matrices that K and the prior may be, which can fix the number of unknowns. */
hb_status hb_setup_matrices(hb_setup *setup, hb_error *err);
/* Once there is a domain, and any default length: the parts, the law of w and the fixed effects. */
hb_status hb_setup_map(hb_setup *setup, hb_error *err);
hb_status hb_setup_prior(hb_setup *setup, hb_error *err);
hb_status hb_setup_law(hb_setup *setup, hb_error *err); /* Only that step of the prior's. */

hb_status hb_given_symmetric(hb_config *config, const char *key, hb_given *given, hb_error *err);
