/* Rows that only repeat an earlier one. */
#pragma once

#include "setup/setup.h"

/* Leaves them out of the data. K is forward.matrix, or NULL. */
void hb_drop_copies(hb_setup *setup, const hb_matrix *K);
