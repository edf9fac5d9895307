#include "linalg/rounding.h"

#include <float.h>
#include <math.h>
#include <stdint.h>

/* Half a unit in the last decimal digit of x. It is 0 for short numbers, and for whole ones that
 * run to the units digit: those are taken to be exact. */
static double half_unit(double x)
{
    const double exponent = floor(log10(x)) - 12, scaled = x / pow(10, exponent);
    if (!(fabs(scaled - round(scaled)) <= 4 * DBL_EPSILON * scaled))
        return DBL_EPSILON * x;
    int64_t digits = llround(scaled);
    int zeros = 0;
    for (; digits % 10 == 0; digits /= 10)
        zeros++;
    return digits < 10000 || exponent + zeros == 0 ? 0 : x * fmin(0.5 / digits, HB_SIX_DIGITS);
}

/* A file keeps either so many digits or so many decimals, and its longest entries show how many. */
double *hb_rounding_errors(const hb_matrix *Q, double *finest)
{
    const size_t stored = hb_matrix_stored(Q);
    double *errors = g_new0(double, stored), decimals = INFINITY;
    *finest = INFINITY;
    for (size_t k = 0; k < stored; k++) {
        errors[k] = half_unit(fabs(Q->value[k]));
        if (errors[k] > 0) {
            decimals = fmin(decimals, errors[k]);
            *finest = fmin(*finest, errors[k] / fabs(Q->value[k]));
        }
    }
    for (size_t k = 0; k < stored; k++) {
        const double x = fabs(Q->value[k]), most = fmax(decimals, 10 * *finest * x);
        errors[k] = fmax(fmin(errors[k], most) / x, DBL_EPSILON);
    }
    return errors;
}
