/* Draws of w under reweighted differences, whose posterior precision is sigma J^T J + D^T W D.
 *
 * Each is a solve by conjugate gradients, preconditioned by a Cholesky factor: of that matrix,
 * dense or sparse, so that a step or two suffice; or, where cheaper, of it with only the diagonal
 * of J^T J. The steps also repair what weights of very different sizes do to a factor. Where
 * rounding cannot matter, a dense factor gives the draw at once, which counts as one step. */
#pragma once

#include "solver/whitened.h"

typedef struct hb_weighted hb_weighted;

/* The problem's prior is one of differences. `data` and D must outlive the result. `backend`
 * is "dense", "sparse" or "iterative", or NULL for the cheapest; one that cannot apply is rejected
 * at `place`. */
hb_status hb_weighted_new(const hb_whitened *data, const hb_matrix *D, const char *backend,
                          hb_place place, hb_weighted **weighted, hb_error *err);
void hb_weighted_free(hb_weighted *weighted); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_weighted, hb_weighted_free)

typedef struct {
    const char *backend;
    double cost, bytes; /* Roughly those of a draw; the cost as an operator's cost counts. */
} hb_weighted_plan;

hb_weighted_plan hb_weighted_plan_of(const hb_weighted *weighted);
/* Replaces w, given a positive weight for each edge, and adds to *steps. Thread-safe. */
hb_status hb_weighted_draw(const hb_weighted *weighted, double sigma, const double *weights,
                           hb_rng *rng, double *w, double *steps, hb_error *err);
