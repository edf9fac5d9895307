/* domain.region: the part of the domain that maps, quantities and designs keep to. */
#pragma once

#include "setup/setup.h"

/* Before the domain is made: sets setup->outline, unless the region is a mask. */
hb_status hb_read_outline(hb_setup *setup, hb_error *err);
/* Afterwards: sets setup->region. */
hb_status hb_setup_region(hb_setup *setup, hb_error *err);
/* A new array of the nodes that are of interest: the region's, or else all but any margin's. */
GArray *hb_nodes_of_interest(const hb_setup *setup);
