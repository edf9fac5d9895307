/* How well points cover the sphere S^d. `points` is a dense matrix with a row of d + 1 coordinates
 * for each unit vector: put a user's rows through hb_sphere_normalise first. Distances are chords.
 * Every result has the same bits for any number of threads, and memory is linear in the number of
 * points N. `place` says, for messages, where the user asked. */
#pragma once

#include "base/error.h"
#include "base/matrix.h"

enum {
    HB_MAX_SPHERE_DIMENSION = 32,
    HB_MOST_SPHERE_POINTS = 1000000,
    HB_MOST_REGRESSORS = 5000, /* Polynomials in a regression. */
};

/* Rejects a d outside 1..HB_MAX_SPHERE_DIMENSION. */
hb_status hb_sphere_check_dimension(int d, hb_place place, hb_error *err);
/* Scales each row to length 1. Rejects a row that is zero or not finite. */
hb_status hb_sphere_normalise(hb_matrix *points, hb_place place, hb_error *err);

typedef struct {
    double sobolev; /* s, with d/2 < s < d/2 + 1. */
    double riesz;   /* q > 0. */
} hb_sphere_exponents;

/* s = (d + 1) / 2 and q = 1, which need no powers and are the fastest. */
hb_sphere_exponents hb_sphere_usual_exponents(int d);
hb_status hb_sphere_check_exponents(int d, hb_sphere_exponents exponents, hb_place place,
                                    hb_error *err);

/* Energies sum over ordered pairs i != j. They are infinite if two points coincide. */
typedef struct {
    /* The squared worst-case error of the points' mean as an integral, over the unit ball of the
     * Sobolev space H^s: V(p) - mean_(i,j) |x_i - x_j|^p, where p = 2s - d. */
    double wce2;
    double cap_discrepancy; /* In L2, over the centres and heights of caps. */
    double riesz_energy;    /* sum |x_i - x_j|^-q. */
    double log_energy;      /* -sum log |x_i - x_j|. */
    double separation;      /* The least distance; infinite for one point. */
} hb_sphere_scores;

/* V(p) = E |x - y|^p for two uniform points; infinite if p <= -d. */
double hb_sphere_moment(int d, double p);
/* The cap discrepancy of a set with this wce2 at p = 1, by Stolarsky's principle. */
double hb_cap_discrepancy(int d, double wce2);

/* Visits every pair once. */
hb_status hb_sphere_score(const hb_matrix *points, hb_sphere_exponents exponents, int threads,
                          hb_place place, hb_sphere_scores *scores, hb_error *err);

/* The largest t for which the points are a t-design: at each degree 1..t, the root mean square
 * error in the mean of an orthonormal harmonic is at most 1e-6. Coordinates with 8 digits thus
 * keep their strength, and a very even set of 10^4 points or more can earn some without being
 * exact. Fails if t reaches HB_MAX_HARMONIC_DEGREE, or if off S^2 it would take N^2 t > 10^12. */
hb_status hb_sphere_strength(const hb_matrix *points, int threads, hb_place place, int *strength,
                             hb_error *err);

/* For least squares on the m orthonormal polynomials up to a degree e, with information matrix M
 * per point: 0 <= A <= D <= 1. Both are 1 just for a 2e-design, and 0 if M is singular. */
typedef struct {
    double D; /* (det M)^(1/m). */
    double A; /* m / tr(M^-1). */
} hb_efficiency;

/* Takes time N m^2 + m^3 log m, and memory m^2. */
hb_status hb_sphere_efficiency(const hb_matrix *points, int degree, hb_place place,
                               hb_efficiency *efficiency, hb_error *err);
