/* The Gaussian prior of w = u - mean, at delta = 1: w = R xi + (any flat combination), xi being
 * white, so that C0 = R R^T. R is zero along the flat directions. All calls are thread-safe. */
#pragma once

#include "base/error.h"
#include "kernel/kernel.h"
#include "model/operator.h"
#include "model/precision.h"

typedef struct {
    size_t size, columns; /* R is size x columns. */
    size_t rank;          /* Of R. */
    size_t flat_count;
    double *flat; /* A block of orthonormal vectors. */

    /* Exactly one of the four forms is set. */
    hb_grid *grid;
    double *mode_sd;         /* R = Phi^T diag(mode_sd), Phi being the grid's transform. */
    hb_precision *precision; /* R R^T = Q^+. */
    hb_matrix *root;         /* R itself. */
    hb_kernel *kernel;       /* No R: see covariance.h, in place of the calls below. */

    double *variances; /* With a diagonal root, the squares of its entries; else NULL. */
} hb_prior;

/* From the variance of each mode: not negative, and infinite for a flat one. */
hb_prior *hb_prior_from_modes(const hb_grid *grid, const double *variances);
/* Likewise for independent unknowns, which need no transform. */
hb_prior *hb_prior_independent(size_t size, const double *variances);
/* From a matrix read at `place`, which must be symmetric and positive semidefinite. */
hb_status hb_prior_from_covariance(const hb_matrix *covariance, hb_place place, hb_prior **prior,
                                   hb_error *err);
hb_status hb_prior_from_precision(const hb_matrix *precision, hb_place place, hb_prior **prior,
                                  hb_error *err);
/* These two take ownership. The root's columns are independent. */
hb_prior *hb_prior_from_root(hb_matrix *root);
hb_prior *hb_prior_from_kernel(hb_kernel *kernel, size_t observations);
void hb_prior_free(hb_prior *prior); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_prior, hb_prior_free)

/* out = H R in, or (H R)^T in, for blocks that do not overlap. A NULL H is the identity. */
void hb_prior_root(const hb_prior *prior, const hb_operator *op, bool transposed, size_t count,
                   const double *in, double *out);
/* The cost of that for one vector, in the units of hb_operator_cost. */
double hb_prior_root_cost(const hb_prior *prior, const hb_operator *op);
/* The diagonal of H C0 H^T. */
void hb_prior_variances(const hb_prior *prior, const hb_operator *op, double *variances);
/* Its sum; where that would take many seconds, an estimate from fixed random probes. */
double hb_prior_trace(const hb_prior *prior, const hb_operator *op);
