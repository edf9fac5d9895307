/* The noise's covariance C1 at sigma = 1. It is reference-counted. */
#pragma once

#include "base/error.h"
#include "domain/grid.h"
#include "linalg/operator.h"

typedef struct {
    hb_operator *colour; /* L, with L L^T = C1. */
    hb_operator *whiten; /* Its inverse. */
    double *variances;   /* The diagonal of C1. */
    double log_determinant;
    double *precisions; /* The diagonal of its inverse; NULL if the noise is independent. */
} hb_noise;

/* Independent noise with positive standard deviations sd[0..size-1]; NULL means all 1. */
hb_noise *hb_noise_independent(size_t size, const double *sd);
/* From the positive variance of each mode. */
hb_noise *hb_noise_from_modes(const hb_grid *grid, const double *variances);
/* From a symmetric matrix read at `place`, which must be positive definite. */
hb_status hb_noise_from_covariance(const hb_matrix *covariance, hb_place place, hb_noise **noise,
                                   hb_error *err);
hb_noise *hb_noise_scaled(const hb_noise *noise, const double *sd); /* diag(sd) C1 diag(sd) */
hb_operator *hb_noise_precision(const hb_noise *noise);             /* C1^-1 */
/* The mean of the variances, less those over 100 times their median: a huge error is how people
 * switch a datum off, and says nothing of the others. */
double hb_usual_variance(size_t size, const double *variances);
double hb_noise_usual_variance(const hb_noise *noise);
hb_noise *hb_noise_keep(const hb_noise *noise);
void hb_noise_release(hb_noise *noise); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_noise, hb_noise_release)
