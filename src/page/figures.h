/* The figures of one run. Each function appends to a list those that the result has data for. */
#pragma once

#include "plot/plot.h"
#include "result/result.h"

void hb_figures_field(const hb_result *result, hb_figures *figures);
void hb_figures_predictions(const hb_result *result, hb_figures *figures);
void hb_figures_residuals(const hb_result *result, hb_figures *figures);
/* Posteriors against priors, traces and autocorrelations. */
void hb_figures_parameters(const hb_result *result, hb_figures *figures);
