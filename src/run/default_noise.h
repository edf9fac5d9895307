/* Where nothing says what the noise is, it is normal, unless gross errors make it Student's. */
#pragma once

#include "run/job.h"

/* After a run under normal noise, whether its misses may hide gross errors that matter. */
bool hb_suspects_gross_errors(const hb_job *job);
/* Runs the job again under Student's noise, for that result, if a robust fit bears them out. */
hb_status hb_resist_gross_errors(hb_job *job, hb_error *err);
