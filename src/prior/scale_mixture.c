/*     Laplace     1 / omega ~ Exponential(mean 2)            Park and Casella (2008)
 *     Cauchy      omega ~ Gamma(1/2, rate nu),  nu = 1/2
 *     horseshoe   the same,  nu ~ Gamma(1/2, rate 1)         Makalic and Schmidt (2016) */
#include "prior/scale_mixture.h"

#include <cblas.h>
#include <glib.h>
#include <math.h>

#include "base/simd.h"

/* omega | a ~ InverseGaussian(mean 1 / |a|, shape 1), by the method of Michael, Schucany and Haas
 * (1976) written for 1 / omega, in which nothing cancels and a may be 0. */
// NOLINTNEXTLINE(readability-non-const-parameter): the table fixes the signature.
static double laplace_weight(double a, G_GNUC_UNUSED double *nu, hb_rng *rng)
{
    const double z = hb_rng_normal(rng), y = z * z;
    const double v = a + y / 2 + sqrt(y * (y / 4 + a));
    return hb_rng_uniform(rng) * (v + a) <= v ? 1 / v : v / (a * a);
}

/* The one term is sum |a|. */
static void laplace_reduce(size_t count, double *a, G_GNUC_UNUSED const double *nu)
{
    a[0] = cblas_dasum(count, a, 1);
}

static double laplace_log_density(G_GNUC_UNUSED size_t count, const double *terms, double delta)
{
    return -terms[0] * sqrt(delta);
}

static double laplace_mode(const double *terms, double rank)
{
    return 2 * log(rank / terms[0]);
}

/* omega | a, nu ~ Exponential(rate nu + a^2 / 2) */
// NOLINTNEXTLINE(readability-non-const-parameter): the table fixes the signature.
static double cauchy_weight(double a, double *nu, hb_rng *rng)
{
    return -log(hb_rng_uniform(rng)) / (*nu + a * a / 2);
}

/* nu | omega ~ Exponential(rate 1 + omega) */
static double horseshoe_weight(double a, double *nu, hb_rng *rng)
{
    const double omega = cauchy_weight(a, nu, rng);
    *nu = -log(hb_rng_uniform(rng)) / (1 + omega);
    return omega;
}

/* phi(a | nu) is proportional to 1 / (1 + a^2 / (2 nu)). */
static void cauchy_reduce(size_t count, double *a, const double *nu)
{
    for (size_t e = 0; e < count; e++)
        a[e] *= a[e] / (2 * nu[e]);
}

HB_VECTORISED static double sum_of_logs(size_t count, const double *terms, double delta)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t e = 0; e < count; e++)
        sum += log(1 + delta * terms[e]);
    return sum;
}

static double cauchy_log_density(size_t count, const double *terms, double delta)
{
    return -sum_of_logs(count, terms, delta);
}

static const hb_scale_mixture laws[] = {
    {"laplace", laplace_weight, laplace_reduce, laplace_log_density, laplace_mode},
    {"cauchy", cauchy_weight, cauchy_reduce, cauchy_log_density, NULL},
    {"horseshoe", horseshoe_weight, cauchy_reduce, cauchy_log_density, NULL},
};

const hb_scale_mixture *hb_scale_mixture_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(laws); i++)
        if (g_str_equal(laws[i].name, name))
            return &laws[i];
    return NULL;
}
