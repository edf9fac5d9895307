#include "points/sphere_expected.h"

#include <gsl/gsl_integration.h>
#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_sf_psi.h>
#include <math.h>

#include "points/sphere_scores.h"
#include "points/sphere_zonal.h"

/* -E log |x - y| for two uniform points. */
static double mean_log_energy(int d)
{
    return (gsl_sf_psi(d) - gsl_sf_psi(d / 2.0)) / 2 - G_LN2;
}

/* 1 + 1/2 + ... + 1/n. */
static double harmonic_number(double n)
{
    return gsl_sf_psi(n + 1) - gsl_sf_psi(1);
}

hb_sphere_means hb_uniform_means(hb_sphere_case c)
{
    const double pairs = c.n * (c.n - 1);
    return (hb_sphere_means){hb_sphere_moment(c.d, c.p) / c.n, pairs * hb_sphere_moment(c.d, -c.q),
                             pairs * mean_log_energy(c.d)};
}

/* The pair density is n^2 (1 - (1 - u)^(n-1)), where u = |x - y|^2 / 4 is uniform. */
static double spherical_riesz_energy(double n, double q)
{
    if (q >= 4)
        return INFINITY;
    const double a = 1 - q / 2;
    return exp2(-q) * n * n * (a == 0 ? harmonic_number(n - 1) : 1 / a - gsl_sf_beta(a, n));
}

hb_sphere_means hb_spherical_means(hb_sphere_case c)
{
    return (hb_sphere_means){exp2(c.p) * gsl_sf_beta(1 + c.p / 2, c.n),
                             spherical_riesz_energy(c.n, c.q),
                             c.n * (c.n * mean_log_energy(2) + G_LN2 - harmonic_number(c.n) / 2)};
}

/* The integral over (0, 1) of -u^(a-1) (1 - a + (1 + a) u) log(1 - (1 - u)^n). With u = exp(-t)
 * and t = exp(y) it dies away at both ends, and the trapezoid rule is exact to rounding. */
static double elliptic_integral(double n, double a)
{
    const double step = 1 / 64.0;
    double sum = 0;
    for (int k = -2500; a * exp(k * step) < 60; k++) {
        const double t = exp(k * step), u = exp(-t);
        const double log_term = t > 600 ? t - log(n) : -log(-expm1(n * log1p(-u)));
        sum += t * exp(-a * t) * (1 - a + (1 + a) * u) * log_term;
    }
    return step * sum;
}

hb_sphere_means hb_elliptic_means(hb_sphere_case c)
{
    const double a = c.p / 2;
    return (hb_sphere_means){exp2(c.p) * a * a / c.n * elliptic_integral(c.n, a), NAN,
                             c.n * ((c.n - 1) * mean_log_energy(2) - log(c.n) / 2)};
}

/* E K(x . y)^2 |x - y|^p over uniform pairs, for p > -d. The factor |x - y|^p tilts the law of u
 * to Beta((d + p)/2, d/2), whose Gauss rule is exact for K^2. */
static double kernel_moment(int d, int degree, double p)
{
    gsl_integration_fixed_workspace *rule = gsl_integration_fixed_alloc(
        gsl_integration_fixed_jacobi, degree + 1, -1, 1, (d + p) / 2 - 1, d / 2.0 - 1);
    g_autofree double *K = g_new(double, degree + 1);
    hb_zonal_kernel(d, degree, 0, degree + 1, gsl_integration_fixed_nodes(rule), K);
    const double *weight = gsl_integration_fixed_weights(rule);
    double sum = 0, total = 0;
    for (int j = 0; j <= degree; j++) {
        sum += weight[j] * K[j] * K[j];
        total += weight[j];
    }
    gsl_integration_fixed_free(rule);
    return hb_sphere_moment(d, p) * sum / total;
}

/* The pair density is n^2 - K(x . y)^2. */
hb_sphere_means hb_harmonic_means(hb_sphere_case c)
{
    const double half = c.d / 2.0, n2 = c.n * c.n;
    const double log_gain = harmonic_number(c.degree + half) - harmonic_number(half) +
                            harmonic_number(c.degree + c.d - 1) + gsl_sf_psi(0.5) -
                            gsl_sf_psi(half);
    const double riesz_energy =
        c.q < c.d ? n2 * hb_sphere_moment(c.d, -c.q) - kernel_moment(c.d, c.degree, -c.q) : NAN;
    return (hb_sphere_means){kernel_moment(c.d, c.degree, c.p) / n2, riesz_energy,
                             n2 * mean_log_energy(c.d) - c.n / 2 * log_gain};
}
