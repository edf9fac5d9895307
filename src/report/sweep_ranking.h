/* The order of a sweep's cases, where they are rival models of the same measurements. */
#pragma once

#include "report/sweep_results.h"

/* A sentence for each score that ranks them; perhaps none. The caller uses g_strfreev. */
char **hb_sweep_rankings(const hb_sweep_results *results);
