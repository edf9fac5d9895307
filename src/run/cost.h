/* What a job will take. Times are rough, and on one thread; `chosen` is its solver's estimate. */
#pragma once

#include "run/job.h"

double hb_iterations(const hb_sampling *sampling); /* Of all chains, burn-in included. */
/* What the sampler asks of each solver. If `open`, a Gibbs sampler may take its place. */
hb_workload hb_job_workload(const hb_job *job, const hb_sampler *sampler, bool open);
hb_tally hb_job_tally(const hb_job *job); /* Its sizes, before it is begun. */

double hb_posing_seconds(const hb_job *job); /* Of the problem at one theta. */
/* Of a stand-in's targets at one draw. */
double hb_targets_seconds(const hb_job *job, const hb_estimate *chosen);
double hb_solving_seconds(const hb_job *job, const hb_estimate *chosen);
double hb_other_seconds(const hb_job *job); /* Setting up, summarising and writing. */

/* Sets job->bytes to those of the problem, the draws and the result, and that many more. Refuses
 * more than there are. */
hb_status hb_job_afford(hb_job *job, double more, hb_error *err);
/* Adds the solvers', and any tally's. */
hb_status hb_job_afford_solvers(hb_job *job, const hb_estimate *chosen, hb_error *err);
