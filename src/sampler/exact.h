/* The parts of the exact sampler that serve learned parameters too. */
#pragma once

#include "sampler/joint.h"

/* The posterior of sigma and delta under one solver, whose problem must outlive it. */
typedef struct {
    hb_surrogate surrogate;
    hb_joint joint;
    double log_evidence;
    double error; /* Of the log density, averaged over the posterior. */
} hb_exact;

/* As one part of a stage, which may cancel it. The caller clears *exact, even after a failure. */
hb_status hb_exact_solve(const hb_solver *solver, hb_stage stage, hb_exact *exact, hb_error *err);
void hb_exact_clear(hb_exact *exact);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_exact, hb_exact_clear)

/* f and g at t = log lambda, which must be finite. */
hb_status hb_exact_integrate(const hb_solver *solver, int thread, double t, double *f, double *g,
                             hb_error *err);
/* What a joint table leaves out of log p(y). */
double hb_exact_log_constant(const hb_solver *solver);
/* The log lambdas that the hyperpriors and the back end allow. */
hb_status hb_exact_range(const hb_solver *solver, double *lower, double *upper, hb_error *err);

/* The whole sampler where nothing is learned. */
hb_status hb_exact_fill(const hb_solver *solver, const hb_sampling *sampling,
                        hb_posterior *posterior, hb_error *err);

/* The error bound in one gap between nodes, as a share of the posterior, and its centre. */
typedef struct {
    double share, centre;
} hb_error_bound;

void hb_error_bound_add(hb_error_bound *bound, double at, double share);
