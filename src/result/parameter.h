/* A run's sampled hyperparameters, of which there may be any number. Each is a member of the fact
 * "parameters", and in the same order a column of the table "draws". */
#pragma once

#include "base/hyperprior.h"
#include "result/result.h"

/* Diagnostics are NaN where the chains are too short for them. */
typedef struct {
    const char *name;
    hb_hyperprior prior;
    double truth;  /* NaN unless the data were simulated with it. */
    double *draws; /* chains x draws, one chain after another. */
    double mean, sd, q05, q50, q95;
    double mcse_mean, ess_bulk, ess_tail, rhat, lag1, lag20;
    bool learned; /* Whether it is one of `parameters`, whose normal prior keeps its sign. */
} hb_parameter;

/* Call it once, when the facts "chains" and "draws" are set. The result takes over the draws. */
void hb_result_set_parameters(hb_result *result, size_t count, const hb_parameter *parameters);

size_t hb_parameter_count(const hb_result *result);
/* Its name and draws stay the result's. */
hb_parameter hb_parameter_at(const hb_result *result, size_t index);
