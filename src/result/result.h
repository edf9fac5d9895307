/* Everything that a run finds: what src/report writes, draws and reads back. */
#pragma once

#include <stdint.h>

#include "base/frame.h"
#include "base/hyperprior.h"
#include "io/image.h"

/* The share of scattered sites' extent that pads the default domain, to keep its boundary away. */
#define HB_MARGIN 0.2

/* A sampled hyperparameter. Diagnostics are NaN where the chains are too short for them. */
typedef struct {
    char *name;
    hb_hyperprior prior;
    double truth;  /* NaN unless the data were simulated with it. */
    double *draws; /* chains x draws, one chain after another. */
    double mean, sd, q05, q50, q95;
    double mcse_mean, ess_bulk, ess_tail, rhat, lag1, lag20;
    bool learned; /* Whether it is one of `parameters`, whose normal prior keeps its sign. */
} hb_parameter;

/* The posterior of a trend's or a covariate's coefficient. */
typedef struct {
    char *name;
    double mean, sd, lower, upper;
} hb_coefficient;

/* A fault in the answer's trustworthiness, and what to try. */
typedef struct {
    char *cause, *hint;
} hb_warning;

typedef struct {
    char *name;   /* The config file's name without folder or ending. */
    char *config; /* The text of config.cfg. */
    int64_t seed;
    char *method, *backend, *backend_reason;
    size_t unknowns, observations, chains, draws;
    double credibility;

    /* The field's grid: its first `dimension` columns are coordinates, the first varying fastest.
     * Without a domain there is one, `index`. */
    size_t dimension, points[3];
    bool on_sphere;        /* The coordinates are then longitude and latitude, in degrees. */
    hb_image picture;      /* If a PNG showed the field: its depth and size. */
    hb_frame field;        /* Coordinates, mean, sd, lower, upper, and truth where known. */
    hb_frame field_draws;  /* draw_1, draw_2, ..., rows as in `field`; may be empty. */
    hb_frame data;         /* Coordinates, value. */
    bool data_in_domain;   /* Whether the data's coordinates are the field's. */
    bool omits_covariates; /* Whether the data are the field plus covariates. */
    hb_frame fit;          /* Rows as in `data`: fitted, and residual in noise sds. */
    hb_frame predictions;  /* Coordinates, the field's four, data_mean, ..., value; may be empty. */

    size_t parameter_count, coefficient_count;
    hb_parameter *parameters; /* None if every hyperparameter is known. */
    hb_coefficient *coefficients;

    /* Each is NaN where it is not known. */
    double log_evidence, interpolation_error;
    double rmse, coverage;                     /* Of the field, against the truth. */
    double held_out_rmse, held_out_coverage;   /* Of each datum, predicted from the others. */
    double predicted_rmse, predicted_coverage; /* Of new measurements, against their values. */
    double field_rhat, field_ess;              /* The worst over a spread of nodes, in a walk. */

    GArray *warnings; /* Of hb_warning. */
    GPtrArray *notes; /* Of strings: facts that the user should know, such as rows left out. */
    struct {
        double setup, sampling, summaries, output;
    } seconds;
} hb_result;

/* An empty result, with NaN for what may be unknown. It owns all that is put into it. */
hb_result *hb_result_new(void);
void hb_result_free(hb_result *result); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_result, hb_result_free)

/* Cuts the field down to the picture in the middle of its grid. */
void hb_result_crop(hb_result *result);
void hb_result_warn(hb_result *result, const char *hint, const char *cause, ...)
    G_GNUC_PRINTF(3, 4);
