/* The choice of a prior that the config leaves open. */
#pragma once

#include "run/job.h"

/* Makes the member of setup/materns.h that the evidence favours the model's prior, and records it
 * in the config and the result. A rehearsal only books the time. */
hb_status hb_choose_default_prior(hb_job *job, hb_error *err);
