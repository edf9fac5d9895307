/* What may come between the Gaussian field f and the data's linear predictor:
 *
 *     u = transform(f),    v = F(u),    response(v).
 *
 * f is at the nodes or, where there is no forward map, at the sites. */
#pragma once

#include "base/random.h"
#include "model/predictor.h"

/* u, and unless `slopes` is NULL, du / df. `u` may be `f`. */
void hb_model_transform(const hb_model *model, const double *theta, size_t count, const double *f,
                        double *u, double *slopes);

/* One thread uses it at a time. The model and the sites outlive it. */
typedef struct {
    const hb_model *model;
    const hb_sites *sites;
    size_t size;      /* Of f. */
    bool differences; /* Whether they may stand in for a missing adjoint, if the nodes are few. */
    size_t solves;    /* Of the simulator. */

    /* Private. */
    double theta[HB_MAX_THETA];
    hb_simulator simulator;
    double *u, *slopes, *response_slopes;
} hb_forward;

hb_forward hb_forward_of(const hb_model *model, const hb_sites *sites);
void hb_forward_clear(hb_forward *forward);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_forward, hb_forward_clear)

/* HB_BAD_INPUT means that the model is not defined there. theta may be NULL, for the priors'
 * medians. Given `sds`, the transform is averaged
 * over N(f, sds^2). */
hb_status hb_forward_apply(hb_forward *forward, const double *theta, const double *f,
                           const double *sds, double *out, hb_error *err);

/* These are of the derivative J at the latest f. */
bool hb_forward_has_adjoint(const hb_forward *forward);
hb_status hb_forward_adjoint(hb_forward *forward, const double *r, double *g, hb_error *err);
/* J itself. Of a map that is not linear it takes an adjoint for each site or, failing that, a
 * difference for each node. */
hb_status hb_forward_jacobian(hb_forward *forward, hb_operator **J, hb_error *err);

/* Sets *miss to how far g . d is from r . J d, over the usual size of that, for a few random r and
 * d, whose entries have these `sizes`. J d is a central difference at f, whose step shrinks until
 * the two are within `tolerance`. */
hb_status hb_forward_test_adjoint(hb_forward *forward, const double *f, const double *sizes,
                                  double tolerance, double *miss, hb_error *err);
