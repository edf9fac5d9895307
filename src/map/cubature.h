/* The integral of a function over a box, one axis within another. It may have steps, narrow peaks
 * and integrable singularities anywhere. */
#pragma once

#include "domain/grid.h"

enum { HB_CUBATURE_POINTS = 7 };

typedef struct {
    /* Fills f[k] for the HB_CUBATURE_POINTS places (x[k], rest[1], rest[2]). */
    void (*evaluate)(void *context, const double *x, const double *rest, double *f);
    void *context;
    size_t dimension;
    double lower[HB_MAX_DIMENSION], upper[HB_MAX_DIMENSION];
    double peak[HB_MAX_DIMENSION]; /* Where a peak may be too narrow to be seen; or NaN. */
    /* The error aimed at is tolerance times the integral of |f| + typical. */
    double tolerance, typical;
    double at[HB_MAX_DIMENSION]; /* Is set to the place of a failure. */
    bool restless;               /* Is set if f varied too fast to be followed. */
} hb_cubature;

/* Not finite after a failure. */
double hb_cubature_integrate(hb_cubature *c);
