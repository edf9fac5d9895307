/* The figures of a sweep. Each function appends to a list those that the cases have data for. */
#pragma once

#include "base/error.h"
#include "plot/series.h"
#include "sweep/chart.h"
#include "sweep/results.h"

/* figures_trends.c: estimates, ESS and time against the swept setting. */
void hb_figures_trends(const hb_sweep_results *results, const hb_sweep_chart *chart,
                       hb_figures *figures);
/* figures_chains.c: traces and autocorrelations by case, for which it reads the draws. */
hb_status hb_figures_chains(const hb_sweep_results *results, const hb_sweep_chart *chart,
                            hb_figures *figures, hb_error *err);
