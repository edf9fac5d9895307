/* domain.region: the part of the domain that maps, quantities and designs keep to. */
#pragma once

#include "setup/setup.h"

/* Before the domain is made: sets setup->outline, unless the region is a mask. */
hb_status hb_read_outline(hb_setup *setup, hb_error *err);
/* Afterwards: sets setup->region. */
hb_status hb_setup_region(hb_setup *setup, hb_error *err);
bool hb_is_in_frame(const hb_setup *setup, size_t node); /* And not in a picture's margin. */
