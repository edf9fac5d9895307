#include "domain/harmonics.h"

#include <complex.h>

#include "base/simd.h"

/* exp(i angle), from the nearest right angle and the exact remainder. */
static double complex turn(double degrees)
{
    const double complex right_angles[] = {1, I, -1, -I};
    int quarter;
    const double rest = remquo(degrees, 90, &quarter) * (G_PI / 180);
    return right_angles[quarter & 3] * (cos(rest) + I * sin(rest));
}

void hb_lonlat_to_unit(double lon, double lat, double x[3])
{
    const double complex east = turn(lon), north = turn(lat);
    x[0] = creal(north) * creal(east);
    x[1] = creal(north) * cimag(east);
    x[2] = cimag(north);
}

void hb_unit_to_lonlat(const double x[3], double *lon, double *lat)
{
    const double radius = hypot(x[0], x[1]);
    *lon = radius > 0 ? atan2(x[1], x[0]) / G_PI * 180 : 0;
    *lat = atan2(x[2], radius) / G_PI * 180;
}

double hb_usual_longitude(double lon, double lat)
{
    return fabs(lat) == 90 ? 0 : lon - 360 * floor((lon + 180) / 360);
}

size_t hb_harmonic_count(int degree)
{
    return ((size_t)degree + 1) * ((size_t)degree + 1);
}

double *hb_harmonic_spectrum(int degree)
{
    double *spectrum = g_new(double, hb_harmonic_count(degree));
    for (int l = 0; l <= degree; l++)
        for (int m = -l; m <= l; m++)
            spectrum[l * l + l + m] = l * (l + 1.0);
    return spectrum;
}

/* Y_lm = a_lm z Y_(l-1,m) - b_lm Y_(l-2,m) for |m| < l, where b_lm = a_lm / a_(l-1,m) and
 * a_lm^2 = (4 l^2 - 1) / (l^2 - m^2). Both are numbered like the harmonics. */
static void fill_recurrence(int degree, double *a, double *b)
{
    for (int l = 1; l <= degree; l++) {
        for (int m = 1 - l; m < l; m++) {
            const int k = l * l + l + m;
            a[k] = sqrt((4.0 * l * l - 1) / (l * l - m * m));
            b[k] = abs(m) < l - 1 ? a[k] / a[k - 2 * l] : 0;
        }
    }
}

/* The recurrence starts from Y_ll + i Y_(l,-l) = sqrt(2) prod_(k<=l) sqrt(1 + 1/(2k)) (x + i y). */
HB_VECTORISED static void fill_row(int degree, const double *a, const double *b, const double x[3],
                                   double *row)
{
    const double z = x[2];
    double complex edge = G_SQRT2;
    row[0] = 1;
    for (int l = 1; l <= degree; l++) {
        const int middle = l * l + l;
        const double *below = row + middle - 2 * l, *two_below = below - 2 * (l - 1);
#pragma omp simd
        for (int m = 2 - l; m < l - 1; m++)
            row[middle + m] = a[middle + m] * z * below[m] - b[middle + m] * two_below[m];
        row[middle + l - 1] = a[middle + l - 1] * z * below[l - 1];
        row[middle - l + 1] = a[middle - l + 1] * z * below[1 - l];
        edge *= sqrt(1 + 0.5 / l) * (x[0] + I * x[1]);
        if (fabs(creal(edge)) + fabs(cimag(edge)) < 1e-250) /* Subnormal numbers are slow. */
            edge = 0;
        row[middle + l] = creal(edge);
        row[middle - l] = cimag(edge);
    }
}

void hb_harmonics_at(int degree, size_t count, const double *x, double *out)
{
    const size_t size = hb_harmonic_count(degree);
    g_autofree double *a = g_new0(double, size), *b = g_new0(double, size);
    fill_recurrence(degree, a, b);
    for (size_t i = 0; i < count; i++)
        fill_row(degree, a, b, x + 3 * i, out + i * size);
}

hb_matrix *hb_harmonic_matrix(int degree, size_t count, const double *lon, const double *lat)
{
    g_autofree double *x = g_new(double, 3 * count);
    for (size_t i = 0; i < count; i++)
        hb_lonlat_to_unit(lon[i], lat[i], x + 3 * i);
    hb_matrix *harmonics = hb_matrix_dense(count, hb_harmonic_count(degree));
    hb_harmonics_at(degree, count, x, harmonics->value);
    return harmonics;
}
