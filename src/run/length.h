/* How long the chains are: their burn-in, draws and thinning. */
#pragma once

#include "run/job.h"

enum { HB_USUAL_DRAWS = 1000 }; /* Of a chain. */

/* For a job that has its sampler and solver. `counted` is whether sampler.draws was given. */
void hb_plan_length(hb_job *job, const hb_estimate *chosen, bool counted);
