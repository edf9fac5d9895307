/* Draws of one hyperparameter given everything else: from the conditional where the hyperprior is
 * conjugate, and otherwise by a slice-sampling step that leaves the conditional unchanged. */
#pragma once

#include "base/random.h"
#include "model/precision_prior.h"
#include "prior/differences.h"

/* A precision whose likelihood is precision^(count/2) exp(-precision squares/2). */
double hb_update_precision(const hb_precision_prior *prior, double precision, double count,
                           double squares, hb_rng *rng);
/* A scale tau, of either sign, whose likelihood is exp(linear_term tau - precision tau^2 / 2). */
double hb_update_scale(const hb_precision_prior *prior, double tau, double linear_term,
                       double precision, hb_rng *rng);
/* The same for a positive tau. */
double hb_update_positive_scale(const hb_precision_prior *prior, double tau, double linear_term,
                                double precision, hb_rng *rng);

typedef double hb_log_likelihood(const void *context, double log_precision);

/* A precision with any likelihood. `width`, roughly that likelihood's sd in the log of the
 * precision, must not depend on the present value. */
double hb_update_by_slice(const hb_precision_prior *prior, double precision,
                          hb_log_likelihood *log_likelihood, const void *context, double width,
                          hb_rng *rng);
/* The same for an unknown precision, but overrelaxed: where the density allows, its log is
 * reflected in `mirror`, which must not depend on it either and is best near the mode. */
double hb_update_by_reflection(const hb_precision_prior *prior, double precision,
                               hb_log_likelihood *log_likelihood, const void *context, double width,
                               double mirror, hb_rng *rng);
/* A Metropolis step to about the other side of the mode, for a precision that is not known. It
 * needs no mirror, but moves only where the log density is concave. */
double hb_update_by_overrelaxation(const hb_precision_prior *prior, double precision,
                                   hb_log_likelihood *log_likelihood, const void *context,
                                   double width, hb_rng *rng);

/* delta given the field, under a prior of differences; if `overrelaxed`, reflected where it can be.
 */
double hb_update_given_differences(const hb_precision_prior *prior, double delta,
                                   const hb_differences *d, bool overrelaxed, hb_rng *rng);

/* Where a chain starts: at the log precision `given` or, if that is NaN, within 2 of `centre`. */
double hb_starting_precision(const hb_precision_prior *prior, double given, double centre,
                             hb_rng *rng);
/* Fails if a chain has run past what a double holds. */
hb_status hb_check_precisions(double sigma, double delta, size_t iteration, hb_error *err);
