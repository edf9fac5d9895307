/* The field's domain, and where the data lie in it. */
#pragma once

#include "setup/setup.h"

/* Also reads output.predict, whose sites a default domain holds. */
hb_status hb_setup_domain(hb_setup *setup, hb_error *err);
/* Refuses sites that are no places of the domain, if the model needs them to be. */
hb_status hb_setup_admit(const hb_setup *setup, const hb_table *table, const hb_sites *sites,
                         hb_error *err);
/* A new array of the nodes that are of interest: the region's, or else all but any margin's. */
GArray *hb_nodes_of_interest(const hb_setup *setup);
