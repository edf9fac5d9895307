/* The job's model as samplers see it: a problem and a solver at each theta. */
#pragma once

#include "run/job.h"

/* Points job->models at its model as it now is, on that solver, which may be NULL. */
void hb_job_use_solver(hb_job *job, const hb_solver_type *solver);
