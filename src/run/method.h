/* By which sampler and back end a job is carried out, and from what start. */
#pragma once

#include "run/job.h"

/* Fills in a job that has its setup, and records the method. */
hb_status hb_job_choose_method(hb_job *job, hb_error *err);
/* Names the sampler and the back end in the config and the result. */
void hb_job_record_method(hb_job *job);
/* Turns from Vecchia's solver to the dense one if that is worth the wait, and says whether it is.
 */
bool hb_job_plan_exactly(hb_job *job);
