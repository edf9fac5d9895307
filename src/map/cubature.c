#include "map/cubature.h"

#include <float.h>
#include <math.h>

enum { POINTS = HB_CUBATURE_POINTS, MOST_PIECES = 1000, MOST_POLES = 4 };

/* Lobatto's rule of 4 points and its Kronrod extension, on [0, 1]: Gander and Gautschi (2000), BIT
 * 40, 84-101. They sample the ends, so no step can hide there. */
static const double places[POINTS] = {
    0, 0.091751709536136984, 0.27639320225002103, 0.5, 0.72360679774997897, 0.90824829046386302, 1};
static const double kronrod[POINTS] = {11 / 420.0,  36 / 245.0, 125 / 588.0, 8 / 35.0,
                                       125 / 588.0, 36 / 245.0, 11 / 420.0};
static const double lobatto[POINTS] = {1 / 12.0, 0, 5 / 12.0, 0, 5 / 12.0, 0, 1 / 12.0};

typedef struct {
    double lower, upper, value, error;
    double pole; /* A place where the integrand is not finite; else NaN. */
} piece;

static double along(hb_cubature *c, size_t d, double lower, double upper, int poles);

/* The integrand along axis d is the integral over the axes before it. */
static piece measure(hb_cubature *c, size_t d, double lower, double upper)
{
    double x[POINTS], f[POINTS];
    for (int k = 0; k < POINTS; k++)
        x[k] = k + 1 < POINTS ? lower + places[k] * (upper - lower) : upper;
    if (d == 0)
        c->evaluate(c->context, x, c->at, f);
    piece p = {lower, upper, .pole = NAN};
    for (int k = 0; k < POINTS && isnan(p.pole); k++) {
        c->at[d] = x[k];
        if (d > 0)
            f[k] = along(c, d - 1, c->lower[d - 1], c->upper[d - 1], MOST_POLES);
        p.value += (upper - lower) * kronrod[k] * f[k];
        p.error += (upper - lower) * (kronrod[k] - lobatto[k]) * f[k];
        p.pole = isfinite(f[k]) ? NAN : x[k];
    }
    p.error = fabs(p.error);
    return p;
}

/* An inner integral is held tighter, so that its errors do not look like roughness outside. */
static double allowance(const hb_cubature *c, size_t d, double magnitude)
{
    double typical = c->typical, tolerance = c->tolerance;
    for (size_t e = 0; e < c->dimension; e++) {
        typical *= e <= d ? c->upper[e] - c->lower[e] : 1;
        tolerance *= e <= d ? 1 : 0.5;
    }
    return tolerance * (typical + magnitude);
}

/* The least distance that rounding leaves any meaning. */
static double grain(const hb_cubature *c, size_t d)
{
    return 4 * DBL_EPSILON * (fabs(c->lower[d]) + fabs(c->upper[d]));
}

/* From a pole to `end`, by shells that halve the distance. Near |x|^p their integrals have the
 * ratio r = 2^-(p+1), so those that remain sum to the last times r / (1 - r), if r < 1. */
static double from_pole(hb_cubature *c, size_t d, double pole, double end, int poles)
{
    double reach = end - pole, sum = 0, last = NAN, total = NAN;
    if (fabs(reach) < 64 * grain(c, d))
        return 0;
    for (const double nearest = sqrt(fabs(reach) * grain(c, d)); fabs(reach) > nearest;
         reach /= 2) {
        const double near = pole + reach / 2, far = pole + reach;
        const double shell = along(c, d, fmin(near, far), fmax(near, far), poles);
        if (!isfinite(shell))
            return NAN;
        const double r = shell == 0 ? 0 : shell / last, before = total;
        sum += last = shell;
        total = fabs(r) < 0.999 ? sum + shell * r / (1 - r) : NAN;
        if (shell != 0 && fabs(total - before) < 0.1 * allowance(c, d, fabs(total)))
            break;
    }
    c->at[d] = pole;
    return isnan(total) && fabs(last) <= allowance(c, d, fabs(sum)) ? sum : total;
}

/* Halves the worst piece until the errors are small enough, or it has closed in on a pole. */
static piece refine(hb_cubature *c, size_t d, double lower, double upper)
{
    piece pieces[MOST_PIECES];
    const bool split = c->peak[d] > lower && c->peak[d] < upper;
    pieces[0] = measure(c, d, lower, split ? c->peak[d] : upper);
    if (split)
        pieces[1] = measure(c, d, c->peak[d], upper);
    for (size_t count = 1 + split; count < MOST_PIECES; count++) {
        double sum = 0, magnitude = 0, error = 0;
        piece *worst = pieces;
        for (piece *p = pieces; p < pieces + count; p++) {
            if (!isnan(p->pole))
                return *p;
            sum += p->value, magnitude += fabs(p->value), error += p->error;
            worst = p->error > worst->error ? p : worst;
        }
        if (error <= allowance(c, d, magnitude) + DBL_MIN)
            return (piece){.value = sum, .pole = NAN};
        const double middle = (worst->lower + worst->upper) / 2;
        if (worst->upper - worst->lower < grain(c, d))
            return (piece){.pole = middle};
        pieces[count] = measure(c, d, middle, worst->upper);
        *worst = measure(c, d, worst->lower, middle);
    }
    c->restless = true;
    return (piece){.value = NAN, .pole = NAN};
}

/* The search gives up after so many poles, each within a shell of the last. */
static double along(hb_cubature *c, size_t d, double lower, double upper, int poles)
{
    const piece whole = refine(c, d, lower, upper);
    if (isnan(whole.pole))
        return whole.value;
    const double below = poles ? from_pole(c, d, whole.pole, lower, poles - 1) : NAN;
    return isnan(below) ? NAN : below + from_pole(c, d, whole.pole, upper, poles - 1);
}

double hb_cubature_integrate(hb_cubature *c)
{
    const size_t d = c->dimension - 1;
    c->restless = false;
    return along(c, d, c->lower[d], c->upper[d], MOST_POLES);
}
