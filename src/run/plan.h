/* How a job is carried out: by which sampler and back end, and at what cost. */
#pragma once

#include "run/job.h"

/* Fills in a job that has its setup, and names the method and back end in its result. */
hb_status hb_job_plan(hb_job *job, hb_error *err);
hb_tally hb_job_tally(const hb_job *job);
