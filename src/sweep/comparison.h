/* The order of a sweep's cases, where they are rival models of the same measurements. */
#pragma once

#include "sweep/results.h"

/* A sentence for each score that ranks them; perhaps none. The caller uses g_strfreev. */
char **hb_sweep_comparisons(const hb_sweep_results *results);
