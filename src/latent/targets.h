/* Draws of what is wanted, given a point. They are those of a solver, the problem's predictors and
 * then its coefficients, but the field's are of u, new measurements are drawn from the likelihood,
 * and the predictor of the data has their means. Then come those of hb_further_targets.
 *
 * Where a kernel is taken beyond the data's sites, all places share one normal deviate. So each
 * has its own law and the summaries are smooth, but a draw is no field, unless
 * its nodes are simulated along a path. */
#pragma once

#include "latent/density.h"

typedef struct {
    /* Under a link: the inverse link of each of the field's predictors, which come first. */
    size_t responses;
    size_t means; /* Of the new measurements, each given the point. */
} hb_further_targets;

hb_further_targets hb_further_targets_of(const hb_model *model);

/* One thread uses it at a time. It keeps what it can from one draw to the next. */
typedef struct hb_targets hb_targets;

hb_targets *hb_targets_new(const hb_model *model);
void hb_targets_free(hb_targets *targets); /* Accepts NULL. */

/* `path` is from hb_ordering_of_nodes, or NULL. */
hb_status hb_targets_draw(hb_targets *targets, const hb_transport *transport, const hb_point *point,
                          double deviate, const struct hb_ordering *path, hb_rng *rng, double *out,
                          hb_error *err);

/* Roughly the seconds of a draw, and those that new parameters add to it. */
typedef struct {
    double draw, kriging;
} hb_targets_cost;

hb_targets_cost hb_targets_cost_of(const hb_model *model, const hb_root_type *type);
