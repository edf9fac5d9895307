/* Fits the stand-in to the posterior, and a normal law to theta's. It alternates between moving the
 * stand-in to its own posterior at one theta, and climbing in theta with the stand-in held. */
#pragma once

#include "latent/density.h"
#include "sampler/laplace.h"

typedef struct {
    const hb_models *models;
    /* theta's coordinates are those of the unknown precisions and the learned
     * parameters; but Student's degrees are not among them. These are their entries in theta. */
    size_t size, entries[HB_MAX_THETA];
    hb_laplace laplace;
    hb_transport *reference; /* At its mode. */
} hb_fit;

/* Changes the model's stand-in. `start` is a point of target.h, or NULL. The caller clears *fit,
 * even after a failure. */
hb_status hb_fit_stand_in(const hb_models *models, const double *start, const hb_progress *progress,
                          hb_fit *fit, hb_error *err);
void hb_fit_clear(hb_fit *fit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_fit, hb_fit_clear)

/* Between theta and its coordinates; the first leaves the other entries alone. */
void hb_fit_theta(const hb_fit *fit, const double *x, double *theta);
void hb_fit_coordinates(const hb_fit *fit, const double *theta, double *x);
/* The transport at theta, and the log prior of all theta's coordinates. It is NULL where that is
 * -infinity or the model is not valid, which `err` then describes. */
hb_status hb_fit_transport(const hb_fit *fit, const double *theta, const double *weights,
                           const hb_transport *near, hb_transport **transport, double *log_prior,
                           hb_error *err);
