/* Remarks on a table that can be used as it stands, but was probably meant otherwise. */
#pragma once

#include "setup/setup.h"

/* Codes for a missing value, coordinates that were not named, and stray sites. */
void hb_setup_data_checks(const hb_setup *setup);
hb_place hb_datum_place(const hb_setup *setup, size_t i); /* In data.file. */
