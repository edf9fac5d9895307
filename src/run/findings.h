/* From a posterior to the parts of job->result. */
#pragma once

#include "result/parameter.h"
#include "run/held_out.h"
#include "solver/ordering.h"
#include "summary/field.h"

/* description.c: the facts that are known before sampling, and the config. */
void hb_find_description(hb_job *job);

/* parameters.c */
void hb_find_parameters(hb_job *job, const hb_posterior *posterior);
/* Of each entry of theta, in the form that the posterior's draws have it. */
void hb_find_medians(const hb_job *job, const hb_posterior *posterior, double *medians);
void hb_report_neighbours(hb_job *job, const char *use, hb_neighbourhood found);

/* field_draws.c: the table of that name, without its values; and with them, from a solver. */
void hb_add_field_draws(hb_job *job);
hb_status hb_find_field_draws(hb_job *job, const hb_models *models, const hb_posterior *posterior,
                              hb_error *err);

/* frames.c */
/* The field, predictions, coefficients, data and fit, from a summary of the problem's views and
 * then its flat coefficients. Takes that summary's columns, and the setup's coordinates and truth.
 * `tally` is where the summary came from, or NULL. */
hb_status hb_find_frames(hb_job *job, const hb_posterior *posterior, const hb_tally *tally,
                         hb_field_summary *summary, hb_error *err);
/* Sets the facts KEY.rmse, the error of the first `count` means, and KEY.coverage, the share of
 * bands that hold the truth, if any truth is known. Given the latitudes of a grid's nodes, each
 * counts by its cell's area. */
void hb_compare(hb_result *result, const char *key, const hb_field_summary *summary,
                const double *truth, size_t count, const double *latitudes);

/* trim.c: keeps the draws that were asked for, blanks what lies outside the region, and cuts off a
 * picture's margin. It comes last. */
void hb_trim_field(hb_job *job);
/* Makes these columns NaN at the nodes outside any region. */
void hb_blank_outside(const hb_setup *setup, size_t count, const hb_column *columns);

/* summaries.c: makes that summary, and ends with hb_find_frames. Reorders the posterior's points.
 */
hb_status hb_find_field(hb_job *job, const hb_models *models, hb_posterior *posterior,
                        hb_error *err);

/* tallied.c: the same from a tally, with the draws of the field and any mode. */
hb_status hb_find_from_tally(hb_job *job, const hb_models *models, const hb_posterior *posterior,
                             const hb_tally *tally, hb_error *err);

/* validation.c */
hb_status hb_plan_validation(hb_job *job, hb_error *err); /* Needs the rest of the plan. */
hb_status hb_validate(const hb_job *job, const hb_held_theta *theta, hb_error *err);

/* fit.c: the table "fit" from the summary's means, and what it takes to check it. */
hb_status hb_find_fit(hb_job *job, const hb_posterior *posterior, const double *means,
                      hb_error *err);
double hb_eta_of_mean(const hb_model *model, size_t i, double mean); /* Of datum i; finite. */

/* pointwise.c: result->log_likelihood from a tally's draws of the fit, if it has any. */
hb_status hb_find_log_likelihood(hb_job *job, const hb_posterior *posterior, const hb_tally *tally,
                                 hb_error *err);

/* checks.c: sets the fact "checks", warns of those that fail, and returns whether none does. Needs
 * the parameters, the fit and any validation. */
bool hb_check_fit(const hb_job *job);
size_t hb_job_freedom(const hb_job *job); /* The data's number, less the coefficients'. */
/* Borrowed. It has no columns where neighbours are rows that follow each other. */
hb_frame hb_data_places(const hb_setup *setup);

/* warnings.c: says where the sampling or a hyperprior should be doubted. A model that does not fit
 * strains its hyperpriors, which are then not blamed. Needs the parameters. */
void hb_find_warnings(hb_job *job, const hb_posterior *posterior, bool fits);
/* Whether it is the default's exponential law on an sd, which starts a little above 0. */
bool hb_has_usual_hyperprior(const hb_precision_prior *prior);
/* Says why the result lacks leave-one-out or the evidence, where one might look for them. */
void hb_note_what_is_missing(const hb_job *job);
/* Given the mass beside the least lambda that the back end resolves, warns or fails. */
hb_status hb_check_resolution(const hb_job *job, double mass, hb_error *err);
