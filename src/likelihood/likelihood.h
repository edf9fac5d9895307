/* The law of the data, given their linear predictor. */
#pragma once

#include "domain/given.h"
#include "domain/sites.h"
#include "likelihood/noise.h"

typedef struct hb_likelihood hb_likelihood;

typedef struct {
    /* The Gaussian noise of the working data at theta, which the caller releases. Pure, and
     * thread-safe. `errors` are the sites' relative sds, or NULL for 1. */
    hb_status (*noise)(const hb_likelihood *likelihood, const hb_context *context,
                       const hb_sites *sites, const double *errors, hb_noise **noise,
                       hb_error *err);
} hb_likelihood_type;

struct hb_likelihood {
    const hb_likelihood_type *type;
    hb_given covariance; /* C1: a matrix with a row for each listed datum, or a formula in A, */
    hb_domain *grid;     /* on the box whose nodes the data are. */
};

extern const hb_likelihood_type hb_likelihood_normal;
