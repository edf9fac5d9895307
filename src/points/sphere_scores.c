#include "points/sphere_scores.h"

#include <cblas.h>
#include <float.h>
#include <gsl/gsl_sf_gamma.h>
#include <lapacke.h>
#include <math.h>

#include "domain/harmonics.h"
#include "points/sphere_harmonic.h"
#include "points/sphere_pairs.h"
#include "points/sphere_zonal.h"

hb_status hb_sphere_check_dimension(int d, hb_place place, hb_error *err)
{
    if (d >= 1 && d <= HB_MAX_SPHERE_DIMENSION)
        return HB_OK;
    hb_reject(err, place, "the sphere has dimension %d, outside 1 to %d", d,
              HB_MAX_SPHERE_DIMENSION);
    return hb_hint(err, "the globe has dimension 2, and its points have 3 coordinates");
}

hb_status hb_sphere_normalise(hb_matrix *points, hb_place place, hb_error *err)
{
    for (size_t i = 0; i < points->rows; i++) {
        double *x = points->value + i * points->columns;
        const double length = cblas_dnrm2(points->columns, x, 1);
        if (!isnormal(length)) {
            hb_reject(err, place, "point %zu has length %g, so it has no direction", i + 1, length);
            return hb_hint(err, "remove it, or give it as a unit vector");
        }
        cblas_dscal(points->columns, 1 / length, x, 1);
    }
    return HB_OK;
}

static hb_status check_size(const hb_matrix *points, hb_place place, hb_error *err)
{
    if (points->rows == 0 || points->rows > HB_MOST_SPHERE_POINTS) {
        hb_reject(err, place, "there are %zu points to score", points->rows);
        return hb_hint(err, "give from 1 to %d", HB_MOST_SPHERE_POINTS);
    }
    return hb_sphere_check_dimension(hb_sphere_dimension(points), place, err);
}

hb_sphere_exponents hb_sphere_usual_exponents(int d)
{
    return (hb_sphere_exponents){(d + 1) / 2.0, 1};
}

hb_status hb_sphere_check_exponents(int d, hb_sphere_exponents exponents, hb_place place,
                                    hb_error *err)
{
    if (!(exponents.sobolev > d / 2.0 && exponents.sobolev < d / 2.0 + 1)) {
        hb_reject(err, place,
                  "the Sobolev smoothness is %g, but on S^%d it must be above %g and "
                  "below %g",
                  exponents.sobolev, d, d / 2.0, d / 2.0 + 1);
        return hb_hint(err, "%g matches the cap discrepancy", hb_sphere_usual_exponents(d).sobolev);
    }
    if (!(exponents.riesz > 0 && isfinite(exponents.riesz))) {
        hb_reject(err, place, "the Riesz exponent is %g, but it must be positive and finite",
                  exponents.riesz);
        return hb_hint(err, "1 gives the Coulomb energy");
    }
    return HB_OK;
}

/* |x - y|^2 / 4 is Beta(d/2, d/2), so V(p) = 2^p B((d + p)/2, d/2) / B(d/2, d/2). The worst-case
 * error is a small difference from V, which therefore gets extra digits. */
double hb_sphere_moment(int d, double p)
{
    if (p <= -d)
        return INFINITY;
    const long double half = d / 2.0L, shift = p / 2.0L;
    return exp2l(p) * tgammal(half + shift) * tgammal(d) / (tgammal(half) * tgammal(d + shift));
}

double hb_cap_discrepancy(int d, double wce2)
{
    return sqrt(wce2 / (d * gsl_sf_beta(d / 2.0, 0.5)));
}

hb_status hb_sphere_score(const hb_matrix *points, hb_sphere_exponents exponents, int threads,
                          hb_place place, hb_sphere_scores *scores, hb_error *err)
{
    const int d = hb_sphere_dimension(points);
    HB_TRY(check_size(points, place, err));
    HB_TRY(hb_sphere_check_exponents(d, exponents, place, err));
    const double p = 2 * exponents.sobolev - d, pairs = (double)points->rows * points->rows / 2;
    const hb_pair_sums sums = hb_sum_pairs(points, p, exponents.riesz, threads);
    const double wce2_at_1 = fmax(0, hb_sphere_moment(d, 1) - sums.distance / pairs);
    *scores = (hb_sphere_scores){
        .wce2 = fmax(0, hb_sphere_moment(d, p) - sums.power / pairs),
        .cap_discrepancy = hb_cap_discrepancy(d, wce2_at_1),
        .riesz_energy = 2 * sums.inverse_power,
        .log_energy = 0 - sums.log_square,
        .separation = sqrt(sums.least_square),
    };
    return HB_OK;
}

static const double design_tolerance = 1e-12; /* For a_l / Z_l. */

/* a_1 / Z_1 is the squared length of the centroid, which rules out most sets in linear time. */
static bool is_centred(const hb_matrix *points)
{
    double centroid[HB_MAX_SPHERE_DIMENSION + 1] = {0};
    const size_t size = points->columns;
    for (size_t i = 0; i < points->rows; i++)
        cblas_daxpy(size, 1.0 / points->rows, points->value + i * size, 1, centroid, 1);
    return cblas_ddot(size, centroid, 1, centroid, 1) <= design_tolerance;
}

hb_status hb_sphere_strength(const hb_matrix *points, int threads, hb_place place, int *strength,
                             hb_error *err)
{
    HB_TRY(check_size(points, place, err));
    *strength = is_centred(points);
    if (*strength == 0)
        return HB_OK;
    const int d = hb_sphere_dimension(points);
    const int highest =
        fmin(HB_MAX_HARMONIC_DEGREE, d == 2 ? INFINITY : 1e12 / pow(points->rows, 2));
    double a[HB_MAX_HARMONIC_DEGREE + 1];
    while (*strength < highest) {
        const int degree = MIN(2 * *strength, highest);
        hb_weyl_sums(points, degree, threads, a);
        for (; *strength < degree; ++*strength)
            if (a[*strength + 1] > design_tolerance * hb_harmonics_of_degree(d, *strength + 1))
                return HB_OK;
    }
    hb_fail(err, place,
            "the strength of these %zu points is at least %d, the most that can be "
            "checked",
            points->rows, *strength);
    return hb_hint(err, "score a smaller set");
}

/* The lower triangle of M, by columns. If R R^T is the matrix of the reproducing kernel K at m
 * anchors, then R^-1 K(anchors, x) is an orthonormal basis in any dimension. M's eigenvalues do
 * not depend on the anchors; the harmonic ensemble gives well-conditioned ones. */
static double *information_matrix(const hb_matrix *points, int degree, size_t m)
{
    enum { ROWS = 256 };
    const int d = hb_sphere_dimension(points);
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 0);
    g_autoptr(hb_matrix) anchors = hb_matrix_dense(m, d + 1);
    g_autoptr(hb_matrix) R = hb_harmonic_ensemble(degree, &rng, anchors);
    g_autoptr(hb_matrix) basis = hb_matrix_dense(ROWS, m);
    double *M = g_new0(double, (m * m));
    for (size_t first = 0; first < points->rows; first += ROWS) {
        const size_t count = MIN(ROWS, points->rows - first);
        hb_anchored_basis(degree, anchors, R, m, count, points->value + first * (d + 1),
                          basis->value);
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, m, count, 1.0 / points->rows,
                    basis->value, m, 1, M, m);
    }
    return M;
}

hb_status hb_sphere_efficiency(const hb_matrix *points, int degree, hb_place place,
                               hb_efficiency *efficiency, hb_error *err)
{
    HB_TRY(check_size(points, place, err));
    const double regressors = hb_polynomial_count(hb_sphere_dimension(points), degree);
    if (degree < 0 || regressors > HB_MOST_REGRESSORS) {
        hb_reject(err, place, "a regression of degree %d is out of range", degree);
        return hb_hint(err, "give a degree of 0 or more that has at most %d polynomials",
                       HB_MOST_REGRESSORS);
    }
    const size_t m = regressors;
    *efficiency = (hb_efficiency){0, 0};
    if (points->rows < m)
        return HB_OK;
    g_autofree double *M = information_matrix(points, degree, m), *lambda = g_new0(double, m);
    if (LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', m, M, m, lambda))
        return hb_fail(err, place, "the information matrix's eigenvalues did not converge");
    if (lambda[0] <= 10 * m * DBL_EPSILON * lambda[m - 1])
        return HB_OK;
    double log_det = 0, trace_of_inverse = 0;
    for (size_t k = 0; k < m; k++) {
        log_det += log(lambda[k]);
        trace_of_inverse += 1 / lambda[k];
    }
    efficiency->D = fmin(1, exp(log_det / m));
    efficiency->A = fmin(efficiency->D, m / trace_of_inverse);
    return HB_OK;
}
