/* Keeps an eye on the user's own code, which may be slow, hang, crash or end the process. */
#pragma once

#include "cli/options.h"
#include "config/config.h"

/* For the rest of the process, if the config has such code. */
void hb_watch_model(hb_config *config, const hb_options *options);
/* From now on, an end that the code brings about names this checkpoint. */
void hb_watch_checkpoint(const char *path);
