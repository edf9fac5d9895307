/* Tests of an expectation. */
#pragma once

#include <gsl/gsl_statistics_double.h>

#include "support/test.h"

/* Correct code misses by 4.5 standard errors about once in 10^5 seeds. */
static inline void assert_mean(size_t count, const double *draws, double want)
{
    const double error = gsl_stats_sd(draws, 1, count) / sqrt(count);
    ck_assert_double_eq_tol(gsl_stats_mean(draws, 1, count), want, 4.5 * error + 1e-12);
}
