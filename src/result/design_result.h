/* Everything that a design finds: what src/report writes, draws and reads back. */
#pragma once

#include "result/result.h"

/* A score over the samples. */
typedef struct {
    char *name;
    double mean, sd; /* NaN if some samples' score is infinite. */
    double q05, q50, q95;
    size_t infinite; /* How many samples' is. */
    double expected; /* The mean in closed form, or NaN. */
} hb_score;

/* A hyperparameter or learned parameter, at the value that the design takes for it. */
typedef struct {
    char *name;
    double value;
    char *source; /* "known", "posterior median", "prior median", ... */
} hb_assumption;

typedef struct {
    /* Only its name, config, seed, method, sizes, on_sphere, notes and warnings are set. */
    hb_result *outline;
    size_t count, samples;    /* The count is of points in a sample, or its mean. */
    size_t candidates;        /* 0 if points may lie anywhere. */
    size_t axes;              /* Coordinates that place a point; on S^2, lon and lat. */
    size_t sphere_dimension;  /* The d of S^d, or 0. */
    size_t regression_degree; /* Of the efficiencies on the sphere. */
    double variance_before;   /* The mean over the nodes; not finite if unbounded or unknown. */
    double seconds;
    GArray *scores, *assumptions;

    /* All but the first two may be empty. On S^d, x1 ... x(d+1) follow a point's coordinates. */
    hb_frame points;    /* sample, candidate, coordinates. */
    hb_frame by_sample; /* sample, then each score. */
    hb_frame inclusion; /* Coordinates, expected, observed, and perhaps rank. */
    hb_frame variance;  /* The nodes' coordinates, before, and after the first sample. */
    hb_frame measured;  /* The data's coordinates. */
} hb_design_result;

hb_design_result *hb_design_result_new(void);
void hb_design_result_free(hb_design_result *result); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_design_result, hb_design_result_free)

/* NULL if there is none of that name. */
const hb_score *hb_design_score_named(const hb_design_result *result, const char *name);
