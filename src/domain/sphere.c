/* The sphere, in degrees of longitude and latitude. A field is a sum of spherical harmonics. */
#include <math.h>

#include "domain/domain.h"
#include "domain/harmonics.h"
#include "domain/synthesis.h"

enum { LEAST_LATITUDES = 60 };

static hb_operator *observe(const hb_domain *domain, const hb_frame *places)
{
    if (!places)
        return hb_synthesis(domain->degree, domain->grid);
    return hb_operator_of_matrix(hb_harmonic_matrix(
        domain->degree, places->rows, places->columns[0].values, places->columns[1].values));
}

static double *spectrum(const hb_domain *domain)
{
    return hb_harmonic_spectrum(domain->degree);
}

static size_t points(int degree, size_t axis)
{
    return (2 - axis) * MAX(LEAST_LATITUDES, 2 * degree + 2);
}

static hb_frame unit_vectors(const hb_frame *places)
{
    hb_frame vectors = {.rows = places->rows};
    for (int d = 0; d < 3; d++)
        hb_frame_add(&vectors, (char[]){"xyz"[d], '\0'}, g_new(double, places->rows));
    for (size_t i = 0; i < places->rows; i++) {
        double x[3];
        hb_lonlat_to_unit(places->columns[0].values[i], places->columns[1].values[i], x);
        for (int d = 0; d < 3; d++)
            vectors.columns[d].values[i] = x[d];
    }
    return vectors;
}

static void wrap_longitudes(const hb_frame *places)
{
    double *lon = places->columns[0].values;
    for (size_t i = 0; i < places->rows; i++)
        lon[i] = hb_usual_longitude(lon[i], places->columns[1].values[i]);
}

/* Fejer's first rule, at the colatitudes theta_j = (j + 1/2) pi / n, has the weights
 *     (1 - 2 sum cos(2 k theta_j) / (4 k^2 - 1)) / n,    k = 1 .. n / 2,
 * and is exact below degree n. */
static double *quadrature(const hb_domain *domain)
{
    const size_t width = domain->grid->axes[0].points, n = domain->grid->axes[1].points;
    double *weights = g_new(double, (width * n));
    for (size_t j = 0; j < n; j++) {
        double weight = 1;
        for (size_t k = 1; k <= n / 2; k++)
            weight -= 2 * cos(k * (2 * j + 1) * G_PI / n) / (4.0 * k * k - 1);
        for (size_t i = 0; i < width; i++)
            weights[j * width + i] = weight / (n * width);
    }
    return weights;
}

const hb_domain_type hb_domain_sphere = {
    .name = "sphere",
    .abilities = HB_LAPLACIAN | HB_DISTANCES,
    .coordinates = (const char *const[]){"lon", "lat", NULL},
    .observe = observe,
    .spectrum = spectrum,
    .axes = {{HB_PERIODIC, 0, -180, 180}, {HB_NEUMANN, 0, -90, 90}},
    .modes = hb_harmonic_count,
    .points = points,
    .embed = unit_vectors,
    .normalise = wrap_longitudes,
    .quadrature = quadrature,
};
