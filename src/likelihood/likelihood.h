/* The law of the data given their linear predictor eta: a distribution whose mean is
 * exposure link^-1(eta). A censored datum counts by the tail beyond its value. */
#pragma once

#include "domain/given.h"
#include "domain/sites.h"
#include "likelihood/distribution.h"
#include "likelihood/noise.h"

typedef struct {
    const hb_distribution *distribution;
    const hb_link *link;
    hb_constant degrees; /* Student's. */

    /* Only for normal noise. */
    hb_given covariance; /* C1: a matrix with a row for each listed datum, or a formula in A, */
    hb_domain *grid;     /* on the box whose nodes the data are. */
} hb_likelihood;

/* covariance.c: E C1 E at theta, which the caller releases. E is the diagonal matrix of `errors`,
 * which may be NULL for 1. Pure, and thread-safe. */
hb_status hb_likelihood_noise(const hb_likelihood *likelihood, const hb_context *context,
                              const hb_sites *sites, const double *errors, hb_noise **noise,
                              hb_error *err);

/* Whether these data are just eta plus normal noise. */
bool hb_likelihood_is_gaussian(const hb_likelihood *likelihood, const hb_sites *sites);

static inline bool hb_likelihood_has_covariance(const hb_likelihood *likelihood)
{
    return likelihood->covariance.matrix || likelihood->covariance.formula;
}

/* The law of some sites at one theta. Any number of threads may use it at once. */
typedef struct {
    const hb_likelihood *likelihood;
    const hb_sites *sites;
    hb_data data;
    double *trials, *precisions, *constants;
    double *shifts; /* t - eta, where the link is the distribution's own; else NULL. */
    /* Student's noise is normal given a weight on each datum's precision, whose law is
     * Gamma(nu / 2, nu / 2). Where these are held, the density is that of the data and of them. */
    const double *weights;
} hb_observed;

/* `variances` are the sites' at sigma = 1, or NULL for 1. Without values, or for new measurements,
 * pass sites that have none. `weights` may be NULL, and are borrowed. */
hb_observed hb_observed_at(const hb_likelihood *likelihood, const hb_sites *sites,
                           const double *theta, const double *variances, const double *weights);
void hb_observed_clear(hb_observed *observed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_observed, hb_observed_clear)

hb_datum hb_observed_datum(const hb_observed *observed, size_t i);
/* Datum i's t at eta, and dt / d eta; and the eta of a t. */
double hb_observed_t(const hb_observed *observed, size_t i, double eta, double *slope);
double hb_observed_eta(const hb_observed *observed, size_t i, double t);
double hb_observed_mean(const hb_observed *observed, size_t i, double eta); /* Times the trials. */
double hb_observed_draw(const hb_observed *observed, size_t i, double eta, hb_rng *rng);

/* Fills each datum's log density and its derivative in eta, and returns the sum of the former,
 * which is -infinity where the link gives a mean that the distribution cannot have. */
double hb_observed_log_density(const hb_observed *observed, const double *eta, double *values,
                               double *scores);
