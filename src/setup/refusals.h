/* The settings that cannot go together. */
#pragma once

#include "setup/setup.h"

/* What the settings that were given need of the domain. */
unsigned hb_domain_needs(hb_config *config);
/* Refuses the first setting that the domain, or another setting, rules out. It reads no file. */
hb_status hb_refuse_clashes(hb_config *config, hb_error *err);
