/* A colour picture is a run for each channel, and one result. */
#pragma once

#include "run/job.h"

/* The job has run, on the channel that varies most. The others are run with the config that it
 * left, so they share its defaults, and all are merged into its result. */
hb_status hb_add_other_channels(hb_job *job, hb_config *config, const hb_colours *colours,
                                const hb_progress *progress, hb_error *err);
