/* How sites with coordinates lie in the field's domain. */
#pragma once

#include "setup/setup.h"

hb_status hb_check_inside(const hb_grid *grid, const hb_table *table, const hb_sites *sites,
                          hb_error *err);
hb_status hb_check_on_curved(const hb_setup *setup, const hb_table *table, const hb_sites *sites,
                             hb_error *err);
hb_status hb_check_latitudes(const hb_table *table, const hb_sites *sites, hb_error *err);
void hb_remark_on_outsiders(const hb_setup *setup); /* For a prior that allows them. */
/* Sites that are the nodes, once each, are data on the grid: puts them in its order. */
void hb_recognise_grid(hb_setup *setup);
