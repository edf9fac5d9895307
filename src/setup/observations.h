/* How each site is observed: its exposure, trials, censoring and response. */
#pragma once

#include "setup/columns.h"
#include "setup/setup.h"

/* Reads them from the table of the data, after the values; or from that of new sites. */
hb_status hb_read_observations(hb_setup *setup, hb_columns *columns, hb_sites *sites,
                               hb_error *err);
/* Makes NaN of the values, read from these columns, that are only limits. */
void hb_forget_limits(hb_columns *columns, double *values);
/* Gives them to sites that have no table's columns, as formulas in their coordinates. Then refuses
 * whatever the distribution and the link cannot give. */
hb_status hb_setup_observations(hb_setup *setup, hb_error *err);
/* Gives the sites forward.response, if there is one, in the coordinates of some places alone. */
hb_status hb_response_at_places(hb_config *config, const hb_frame *places, hb_sites *sites,
                                hb_error *err);
