/* The unknowns v = (x, beta) at one theta, as a function of coordinates z in which the stand-in's
 * posterior is white:
 *
 *     v = mean + T z,    p(theta, z | y) ~ p(y | v, theta) p(v | theta) p(theta) det T.
 *
 * That density is exact however poor the stand-in or the root; they decide only how near it comes
 * to p(theta | y) N(z; 0, I). Any number of threads may use a transport at once. */
#pragma once

#include "latent/coordinates.h"
#include "model/forward.h"

typedef struct {
    const hb_model *model;
    hb_coordinates *coordinates;
    double theta[HB_MAX_THETA]; /* In which a relative precision is its ratio. */
    size_t size;                /* Of v. */
    double *mean;
    double *variances; /* The data's at sigma = 1, or NULL for 1. */
    hb_observed observed;
    double log_constant; /* The terms of the log density that z does not move, but for p(theta). */

    /* Private. */
    double *gains, *weights;
    void *root;
    double *responses;       /* A block: how the mean of x falls with each coefficient. */
    double *U;               /* The upper Cholesky factor of the coefficients' precision. */
    double *Lambda, *centre; /* Their prior's precision, and its mean. */
} hb_transport;

/* HB_BAD_INPUT means that the model is not valid there. `weights` are Student's, or NULL. The
 * result depends on `reference`, a transport for the same stand-in or NULL, whose work it builds
 * on; but not on `near`, with which it shares what it can, and which may be NULL too. */
hb_status hb_transport_new(const hb_model *model, const hb_root_type *type, const double *theta,
                           const double *weights, const hb_transport *reference,
                           const hb_transport *near, hb_transport **created, hb_error *err);
void hb_transport_free(hb_transport *transport); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_transport, hb_transport_free)

/* In place: T z, T^T g and T^-1 v. */
void hb_transport_apply(const hb_transport *transport, double *z);
void hb_transport_adjoint(const hb_transport *transport, double *g);
void hb_transport_invert(const hb_transport *transport, double *v);

/* The stand-in's own log p(y | theta), up to a constant. */
double hb_transport_log_evidence(const hb_transport *transport);
/* The log density of beta's prior, and its gradient, which is added to g. */
double hb_transport_log_prior(const hb_transport *transport, const double *beta, double *g);
