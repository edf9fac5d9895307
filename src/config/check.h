/* Whether one value suits its setting. */
#pragma once

#include "base/hyperprior.h"
#include "config/settings.h"
#include "config/value.h"

/* Checks the value of `key` against its row, and puts choices into the table's spelling. */
hb_status hb_check_setting(const hb_setting *setting, const char *key, hb_value *value,
                           hb_error *err);

/* A checked value as a hyperprior, and back. */
hb_hyperprior hb_hyperprior_from_value(const hb_value *value);
char *hb_hyperprior_format(const hb_hyperprior *prior);
