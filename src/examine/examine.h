/* `hibis kernel`: examines the prior's covariance. */
#pragma once

#include "config/config.h"
#include "result/examination.h"

/* An invalid kernel is a finding, not a failure. */
hb_status hb_examine(hb_config *config, hb_examination **result, hb_error *err);
