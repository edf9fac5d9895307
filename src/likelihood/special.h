/* Special functions in logarithms. GSL's tails underflow 38 sds out, where a chain may well start,
 * and its gamma ratios lose digits at huge shapes. */
#pragma once

#include <stdbool.h>

/* log(Gamma(a + x) / (Gamma(a) a^x)) */
double hb_log_rising(double a, double x);
/* log P(G < x), or log P(G > x), for G ~ Gamma(a, 1) and x = e^t. */
double hb_log_gamma_tail(double a, double t, bool upper);
/* log P(B < x), for B ~ Beta(a, b) and x = 1 / (1 + e^-t). */
double hb_log_beta_tail(double a, double b, double t);
