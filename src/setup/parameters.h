/* The learned `parameters`. */
#pragma once

#include "setup/setup.h"

/* Gives parameters.length a prior whose median is a fifth of the largest distance between places.
 * Returns false if they all coincide; the median is then 1. */
bool hb_resolve_length(hb_config *config, const hb_frame *places);
/* Does so if the kernel has no length. It comes before the parts, whose formulas may use that. */
hb_status hb_setup_default_length(hb_setup *setup, hb_error *err);
/* Lists them in the model. */
hb_status hb_setup_learned(hb_setup *setup, hb_error *err);
