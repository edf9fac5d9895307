/* How a job is carried out: by which sampler and back end, and at what cost. */
#pragma once

#include "run/job.h"

/* Fills in a job that has its setup, and names the method and back end in its result. */
/* Points the job's models at its model as it now is, on that solver, which may be NULL. */
void hb_job_use_solver(hb_job *job, const hb_solver_type *solver);
hb_status hb_job_choose_method(hb_job *job, hb_error *err);
hb_tally hb_job_tally(const hb_job *job);
/* Turns from Vecchia's solver to the dense one if that is worth the wait, and says whether it is.
 */
bool hb_job_plan_exactly(hb_job *job);
