/*     Laplace     1 / omega ~ Exponential(mean 2)            Park and Casella (2008)
 *     Cauchy      omega ~ Gamma(share - 1/2, rate nu),  nu = 1/2
 *     horseshoe   the same,  nu ~ Gamma(3/2 - share, rate 1)   Makalic and Schmidt (2016)
 *
 * Under a share of 1 the law of omega need not be proper, as only that of the whole field must. */
#include "prior/scale_mixture.h"

#include <glib.h>
#include <gsl/gsl_sf_hyperg.h>
#include <stdbool.h>

#include "base/norm.h"
#include "base/simd.h"

/* omega | a ~ InverseGaussian(mean 1 / |a|, shape 1), by the method of Michael, Schucany and Haas
 * (1976) written for 1 / omega, in which nothing cancels and a may be 0. */
HB_VECTORISED static void laplace_weights(size_t count, const double *a, G_GNUC_UNUSED double share,
                                          // NOLINTNEXTLINE(readability-non-const-parameter)
                                          G_GNUC_UNUSED double *nu, hb_rng *rng, double *room,
                                          double *omega)
{
    hb_rng_normals(rng, count, omega);
    hb_rng_uniforms(rng, count, room);
#pragma omp simd
    for (size_t e = 0; e < count; e++) {
        const double size = fabs(a[e]), y = omega[e] * omega[e];
        const double v = size + y / 2 + sqrt(y * (y / 4 + size)), square = size * size;
        const bool first = room[e] * (v + size) <= v;
        omega[e] = (first ? 1 : v) / (first ? v : square);
    }
}

/* The one term is sum |a|. */
static void laplace_reduce(size_t count, double *a, G_GNUC_UNUSED const double *nu)
{
    a[0] = hb_norm1(count, a, 1);
}

static double laplace_log_density(G_GNUC_UNUSED size_t count, const double *terms,
                                  G_GNUC_UNUSED double share, double delta)
{
    return -terms[0] * sqrt(delta);
}

static double laplace_mode(const double *terms, double rank)
{
    return 2 * log(rank / terms[0]);
}

static double laplace_slope(G_GNUC_UNUSED double a, G_GNUC_UNUSED double share)
{
    return 1;
}

/* omega | a, nu ~ Gamma(share, rate nu + a^2 / 2) */
HB_VECTORISED static void cauchy_weights(size_t count, const double *a, double share,
                                         // NOLINTNEXTLINE(readability-non-const-parameter)
                                         double *nu, hb_rng *rng, G_GNUC_UNUSED double *room,
                                         double *omega)
{
    hb_rng_gammas(rng, share, count, omega);
#pragma omp simd
    for (size_t e = 0; e < count; e++)
        omega[e] /= nu[e] + a[e] * a[e] / 2;
}

/* nu | omega ~ Exponential(rate 1 + omega) */
HB_VECTORISED static void horseshoe_weights(size_t count, const double *a, double share, double *nu,
                                            hb_rng *rng, double *room, double *omega)
{
    cauchy_weights(count, a, share, nu, rng, room, omega);
    hb_rng_gammas(rng, 1, count, nu);
#pragma omp simd
    for (size_t e = 0; e < count; e++)
        nu[e] /= 1 + omega[e];
}

/* phi(a | nu) is proportional to (1 + a^2 / (2 nu))^-share. */
HB_VECTORISED static void cauchy_reduce(size_t count, double *a, const double *nu)
{
#pragma omp simd
    for (size_t e = 0; e < count; e++)
        a[e] *= a[e] / (2 * nu[e]);
}

/* One logarithm serves two terms. */
HB_VECTORISED static double cauchy_log_density(size_t count, const double *terms, double share,
                                               double delta)
{
    const size_t half = count / 2;
    double sum = count % 2 ? log(1 + delta * terms[count - 1]) : 0;
#pragma omp simd reduction(+ : sum)
    for (size_t e = 0; e < half; e++)
        sum += log((1 + delta * terms[e]) * (1 + delta * terms[half + e]));
    return -share * sum;
}

static double cauchy_slope(double a, double share)
{
    return 2 * share * a / (1 + a * a);
}

/* phi(a) is proportional to U(share, share, a^2 / 2), Tricomi's function. */
static double horseshoe_slope(double a, double share)
{
    const double x = a * a / 2;
    return a * share * gsl_sf_hyperg_U(share + 1, share + 1, x) / gsl_sf_hyperg_U(share, share, x);
}

static const hb_scale_mixture laws[] = {
    {"laplace", laplace_weights, laplace_reduce, laplace_log_density, laplace_mode, laplace_slope},
    {"cauchy", cauchy_weights, cauchy_reduce, cauchy_log_density, NULL, cauchy_slope},
    {"horseshoe", horseshoe_weights, cauchy_reduce, cauchy_log_density, NULL, horseshoe_slope},
};

const hb_scale_mixture *hb_scale_mixture_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(laws); i++)
        if (g_str_equal(laws[i].name, name))
            return &laws[i];
    return NULL;
}
