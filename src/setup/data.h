/* Sites from data.file and output.predict. */
#pragma once

#include "setup/columns.h"
#include "setup/setup.h"

/* Reads data.file, unless the data are to be simulated. */
hb_status hb_setup_data(hb_setup *setup, hb_error *err);
hb_status hb_setup_targets(hb_setup *setup, size_t dimension, hb_error *err);
/* Gives new sites the data's covariates, errors and labels, as far as their table has them. */
hb_status hb_setup_terms(hb_setup *setup, hb_columns *columns, hb_sites *sites, hb_error *err);
