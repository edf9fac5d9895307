/* Preconditioned conjugate gradients for A x = b, A being a posterior precision. */
#pragma once

#include "base/error.h"

/* A solve ends once (x - x*)^T A (x - x*) is known to be below the square of this. By Cauchy and
 * Schwarz, every linear function of a draw is then within this many of its conditional standard
 * deviations of the exact draw's. */
#define HB_CG_TOLERANCE 0.01

typedef struct {
    size_t size;
    const void *context;
    void (*multiply)(const void *context, const double *in, double *out);
    void (*precondition)(const void *context, double *x);
    double (*bound)(const void *context, const double *r); /* At least r^T A^-1 r. */
} hb_cg_system;

/* Improves x, given its residual b - A x, which is overwritten. Adds to *steps. Fails if the
 * tolerance is not met; x is then of no use. */
hb_status hb_cg_solve(const hb_cg_system *system, double *residual, double *x, double *steps,
                      hb_error *err);
