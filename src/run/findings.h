/* From a posterior to the parts of job->result. */
#pragma once

#include "run/job.h"

void hb_find_parameters(hb_job *job, const hb_posterior *posterior);
hb_status hb_find_field_draws(hb_job *job, const hb_solver *solver, const hb_posterior *posterior,
                              hb_error *err);
/* The field, predictions, coefficients, data and fit. Takes the setup's coordinates and truth, and
 * reorders the posterior's points. */
hb_status hb_find_field(hb_job *job, const hb_solver *solver, hb_posterior *posterior,
                        hb_error *err);

/* warnings.c: says where the answer should not be trusted, and fails where it would be wrong.
 * Needs the parameters. */
hb_status hb_find_warnings(hb_job *job, const hb_solver *solver, const hb_posterior *posterior,
                           hb_error *err);
