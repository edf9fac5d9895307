/* Data that come in the order of a grid's nodes or of K's rows. */
#pragma once

#include "setup/setup.h"

/* Finds their grids and coordinates; does nothing to other data. */
hb_status hb_setup_listed(hb_setup *setup, hb_error *err);
/* The rows of forward.matrix, or the values that the user's code gives; else 0. */
size_t hb_listed_outputs(const hb_setup *setup);
