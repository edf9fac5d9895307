/* Places on the sphere S^2, and its real spherical harmonics. Angles are in degrees: longitudes
 * may follow any convention, and latitudes lie in [-90, 90]. */
#pragma once

#include "base/matrix.h"

/* Past this degree, harmonics that matter could underflow near the poles. */
enum { HB_MAX_HARMONIC_DEGREE = 1000 };

/* (cos lat cos lon, cos lat sin lon, sin lat). It is exact at right angles, so a pole is one point
 * whatever its longitude, and longitudes that differ by whole turns give the same bits. */
void hb_lonlat_to_unit(double lon, double lat, double x[3]);
/* The direction of x, which may have any length. lon is in [-180, 180], and 0 at a pole. */
void hb_unit_to_lonlat(const double x[3], double *lon, double *lat);
/* The one spelling of a place's longitude: in [-180, 180), and 0 at a pole. */
double hb_usual_longitude(double lon, double lat);

/* How many harmonics have degree l <= `degree`: (degree + 1)^2. */
size_t hb_harmonic_count(int degree);
/* A new array: l(l + 1), the eigenvalue of minus the Laplacian, for each harmonic. */
double *hb_harmonic_spectrum(int degree);

/* Fills `out` with a row of hb_harmonic_count(degree) harmonics for each of `count` unit vectors.
 * They are orthonormal under the uniform probability measure. Number l^2 + l + m, -l <= m <= l,
 * has degree l and varies as cos(m lon) if m >= 0, or else as sin(-m lon), with no sign (-1)^m. */
void hb_harmonics_at(int degree, size_t count, const double *x, double *out);
/* A new dense matrix with the same rows, for places given by longitude and latitude. */
hb_matrix *hb_harmonic_matrix(int degree, size_t count, const double *lon, const double *lat);
