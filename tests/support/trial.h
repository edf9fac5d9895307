/* A small problem made twice from one recipe: as the files that a user would write, and as explicit
 * matrices for the oracle. */
#pragma once

#include "result/result.h"
#include "support/oracle.h"

/* Whatever is left at zero takes the product's default. Strings are formulas. */
typedef struct {
    const char *name;
    const char *backends;   /* Those that apply, separated by blanks. */
    const char *boundaries; /* An initial an axis; NULL for no domain. */
    size_t points[3];

    const char *operator, * integral;
    size_t matrix_rows; /* Of a random forward.matrix. */

    const char *covariance, *precision;
    enum { NO_MATRIX, COVARIANCE_MATRIX, PRECISION_MATRIX } prior_matrix;
    size_t nullity; /* Of that random matrix. */
    const char *mean;

    size_t sites;  /* How many scattered ones; otherwise there is a datum a node or matrix row. */
    size_t stride; /* In one dimension: data simulated at every so many nodes. */
    const char *noise;
    bool noise_matrix, errors, gaps, covariates, predict;

    oracle_hyperprior sigma, delta;
    double credibility;
} trial_recipe;

/* The data are drawn with these precisions. */
#define TRIAL_SIGMA 40.0
#define TRIAL_DELTA 2.0

/* The model's targets are the field, the predictions of the field and then of new data, and the
 * coefficients. */
typedef struct {
    oracle_model model;
    const char *path; /* Of the config, in the scratch folder. */
} trial;

/* The caller frees it with g_free. */
trial *trial_new(const trial_recipe *recipe);

/* Runs a config file with the blank-separated `key=value` settings of `format` laid over it, and
 * asserts that it succeeds. */
hb_result *run_config(const char *path, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef struct {
    double mean, sd, lower, upper;
} band;

size_t coefficient_count(const hb_result *result);
band coefficient_at(const hb_result *result, size_t index);
