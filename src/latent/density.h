/* The model's own posterior, in the coordinates of a transport. */
#pragma once

#include "latent/transport.h"

typedef struct {
    size_t size;
    double *z, *v;
    double *eta;          /* The data's linear predictor. */
    double prior_squares; /* x^T Q x */
    double log_density;   /* But for p(theta). -infinity where the model is not defined. */
    double *kick;         /* Its gradient in z, plus z; so 0 if the stand-in is exact. */
} hb_point;

hb_point hb_point_new(const hb_transport *transport); /* At z = 0, and not yet evaluated. */
void hb_point_swap(hb_point *a, hb_point *b);
void hb_point_clear(hb_point *point);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_point, hb_point_clear)

/* Fills in the rest from z, and the kick if asked. `forward` is all zeros for a linear model. A
 * model that is not defined there leaves its reason in `err`, and is no failure. */
hb_status hb_point_evaluate(hb_point *point, const hb_transport *transport, hb_forward *forward,
                            bool kicks, hb_error *err);
/* The data's log density at a point, for the transport's noise but other precisions or degrees. */
double hb_point_log_likelihood(const hb_point *point, const hb_transport *transport,
                               const hb_observed *observed);

/* At v, what is linear in it: f, if the model has one, and all else that is added to eta. Without
 * `offsets`, v is a change. */
void hb_linear_parts(const hb_transport *transport, const double *v, bool offsets, double *f,
                     double *effects);
