/* Data from data.truth. */
#pragma once

#include "setup/setup.h"

/* Sets the truth and the values of a complete model. */
hb_status hb_setup_simulation(hb_setup *setup, hb_error *err);
