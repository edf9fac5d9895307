/* The smaller tail is a continued fraction, and the larger its complement. */
#include "likelihood/special.h"

#include <glib.h>
#include <gsl/gsl_sf_gamma.h>
#include <math.h>

enum { MOST_TERMS = 1000000 }; /* At the centre it takes a few times the cube root of the shape. */

/* b0 + a1 / (b1 + a2 / (b2 + ...)), by Lentz's method. It starts as {b0, b0}. */
typedef struct {
    double value, c, d;
} fraction;

/* Returns whether it still moves. */
static bool extend(fraction *f, double a, double b)
{
    f->d = 1 / (b + a * f->d + 1e-300);
    f->c = b + a / f->c + 1e-300;
    f->value *= f->c * f->d;
    return fabs(f->c * f->d - 1) > 1e-14;
}

/* The logarithm of DLMF 8.17.22 times a. With b x held as x goes to 0, it is the gamma's, 8.9.1. */
static double lower_fraction(double a, double bx, double x)
{
    fraction f = {1, 1, 0};
    bool moves = extend(&f, -(bx + a * x) / (a + 1), 1);
    for (int term = 1; moves && term < MOST_TERMS; term++) {
        const double m = term, n = a + 2 * m;
        moves = extend(&f, m * (bx - m * x) / ((n - 1) * n), 1);
        moves |= extend(&f, -(a + m) * (bx + (a + m) * x) / (n * (n + 1)), 1);
    }
    return log(a * f.value);
}

/* Legendre's. */
static double upper_fraction(double a, double x)
{
    fraction f = {x + 1 - a, x + 1 - a, 0};
    for (int m = 1; m < MOST_TERMS && extend(&f, m * (a - m), x + 2 * m + 1 - a);)
        m++;
    return log(f.value);
}

static double complement(double log_p)
{
    return log(-expm1(fmin(log_p, 0)));
}

/* log(a^a e^-a / Gamma(a)), in which nothing cancels. */
static double log_peak(double a)
{
    return log(a / (2 * G_PI)) / 2 - log(gsl_sf_gammastar(a));
}

double hb_log_rising(double a, double x)
{
    return (a + x) * log1p(x / a) - x + log_peak(a) - log_peak(a + x);
}

double hb_log_gamma_tail(double a, double t, bool upper)
{
    const double x = exp(t), r = t - log(a);
    if (isinf(x))
        return upper ? -INFINITY : 0;
    const bool above = x > a + 1;
    const double small =
        log_peak(a) + a * (r - expm1(r)) - (above ? upper_fraction(a, x) : lower_fraction(a, x, 0));
    return above == upper ? small : complement(small);
}

static double log_logistic(double t)
{
    return fmin(t, 0) - log1p(exp(-fabs(t)));
}

static double small_beta_tail(double a, double b, double t)
{
    const double x = exp(log_logistic(t));
    return a * (log_logistic(t) + log1p(b / a)) + b * (log_logistic(-t) + log1p(a / b)) +
           log_peak(a) + log_peak(b) - log_peak(a + b) - lower_fraction(a, b * x, x);
}

double hb_log_beta_tail(double a, double b, double t)
{
    return t < log((a + 1) / (b + 1)) ? small_beta_tail(a, b, t)
                                      : complement(small_beta_tail(b, a, -t));
}
