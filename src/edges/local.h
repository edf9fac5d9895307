/* A model with a prior of differences, at one theta, as updates of one unknown at a time see it.
 * The unknowns x are w, any group effects, and the coefficients that w cannot stand for:
 *
 *     t = origin + G max(x, floor),    t ~ N(0, I / sigma)  or  counts ~ Poisson(t).
 *
 * The floors are -infinity unless u is nonnegative, as max(mean + scale w, 0) is
 * mean + scale max(w, -mean / scale). Where the level is flat, u is taken not to be 0 everywhere,
 * or else w could sink for ever. */
#pragma once

#include "linalg/by_columns.h"
#include "model/model.h"
#include "solver/type.h"

/* Why a model is not of that form, or NULL; and then what to try. */
const char *hb_local_obstacle(const hb_model *model, const char **remedy);

/* Its only method is `estimate`, in which a move is one sweep over the unknowns. */
extern const hb_solver_type hb_solver_columns;

/* An edge at an unknown. The zero past a Dirichlet end is one more unknown, after the last; and
 * unknowns with fewer edges than others have the rest to it, along one more edge of no weight. */
typedef struct {
    int edge, other;
} hb_link_to;

/* What theta does not move. */
typedef struct hb_graph {
    hb_model linear; /* Without the floors or the counts. It borrows all but `typical`. */
    const hb_model *model;
    size_t unknowns, edges, degree;
    hb_link_to *links; /* `degree` for each unknown. */
    int *ends[2];      /* (D w)_e = x[ends[0][e]] - x[ends[1][e]] */
    float *counts;     /* NULL under normal noise. */
    struct hb_local *typical;
} hb_graph;

typedef struct hb_local {
    const hb_graph *graph;
    hb_problem *problem; /* The linear model's. */
    hb_operator *G;
    double *origin, *floors;
    hb_by_columns *columns; /* NULL until they are found. */
} hb_local;

/* The caller frees *graph, even after a failure. */
hb_status hb_graph_new(const hb_model *model, const hb_progress *progress, hb_graph **graph,
                       hb_error *err);
void hb_graph_free(hb_graph *graph); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_graph, hb_graph_free)

/* out = factor D x */
void hb_graph_differences(const hb_graph *graph, double factor, const double *x, double *out);

/* At values of the learned parameters, as for hb_model_at_ratios. Likewise. */
hb_status hb_local_new(const hb_graph *graph, const double *learned, hb_local **local,
                       hb_error *err);
hb_status hb_local_find_columns(hb_local *local, hb_stage stage, hb_error *err);
void hb_local_free(hb_local *local); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_local, hb_local_free)

/* t, in double precision. */
void hb_local_predict(const hb_local *local, const double *x, double *t);
/* The targets, as a solver gives them. Without `rng`, only the field at its nodes. */
void hb_local_targets(const hb_local *local, const double *x, double sigma, hb_rng *rng,
                      double *out);
/* The x that has this field at its nodes, these flat coefficients, and no group effects. */
void hb_local_unknowns(const hb_local *local, const double *u, const double *beta, double *x);
