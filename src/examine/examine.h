/* `hibis kernel`: examines the prior's covariance. */
#pragma once

#include "setup/setup.h"

/* An invalid kernel is a finding, not a failure. */
hb_status hb_examine(hb_config *config, hb_result **result, hb_error *err);
/* The same, with its cost booked. After a rehearsal, the result may hold only the facts "subject"
 * and "points". */
hb_status hb_examine_within(hb_config *config, hb_ledger *ledger, hb_result **result,
                            hb_error *err);
