/* Distributions of measurements. Below, k is the precision. */
#include <glib.h>
#include <gsl/gsl_sf_erf.h>
#include <gsl/gsl_sf_gamma.h>

#include "base/simd.h"
#include "likelihood/distribution.h"
#include "likelihood/special.h"

static double precision(hb_datum d, G_GNUC_UNUSED double t)
{
    return d.precision;
}

static double value(hb_datum d)
{
    return d.y;
}

static double log_value(hb_datum d)
{
    return log(d.y);
}

static const char *unless_positive(hb_datum d)
{
    return d.y > 0 ? NULL : "positive";
}

/* y ~ N(t, 1 / k) */

HB_VECTORISED static void normal_kernel(const hb_data *d, const double *t, double *values,
                                        double *scores)
{
#pragma omp simd
    for (size_t i = 0; i < d->count; i++) {
        const double r = d->y[i] - t[i];
        scores[i] = d->precisions[i] * r;
        values[i] = -d->precisions[i] * r * r / 2;
    }
}

static double normal_constant(hb_datum d)
{
    return log(d.precision / (2 * G_PI)) / 2;
}

static double normal_tail(hb_datum d, double t, bool upper)
{
    return gsl_sf_log_erfc((upper ? d.y - t : t - d.y) * sqrt(d.precision / 2)) - G_LN2;
}

static double normal_draw(hb_datum d, double t, hb_rng *rng)
{
    return t + hb_rng_normal(rng) / sqrt(d.precision);
}

const hb_distribution hb_normal = {"normal",      &hb_link_identity, true,      false,
                                   normal_kernel, normal_constant,   precision, value,
                                   normal_tail,   normal_draw};

/* (y - t) sqrt(k) is Student's, with nu degrees of freedom. */

HB_VECTORISED static void student_kernel(const hb_data *d, const double *t, double *values,
                                         double *scores)
{
    const double nu = d->degrees;
#pragma omp simd
    for (size_t i = 0; i < d->count; i++) {
        const double r = d->y[i] - t[i], squared = d->precisions[i] * r * r;
        scores[i] = (nu + 1) * d->precisions[i] * r / (nu + squared);
        values[i] = -(nu + 1) / 2 * log1p(squared / nu);
    }
}

static double student_constant(hb_datum d)
{
    return hb_log_rising(d.degrees / 2, 0.5) + normal_constant(d);
}

static double student_information(hb_datum d, G_GNUC_UNUSED double t)
{
    return d.precision * (d.degrees + 1) / (d.degrees + 3);
}

static double student_tail(hb_datum d, double t, bool upper)
{
    const double z = (upper ? d.y - t : t - d.y) * sqrt(d.precision);
    const double beyond =
        hb_log_beta_tail(d.degrees / 2, 0.5, log(d.degrees) - 2 * log(fabs(z))) - G_LN2;
    return z > 0 ? beyond : log1p(-exp(beyond));
}

static double student_draw(hb_datum d, double t, hb_rng *rng)
{
    d.precision *= hb_rng_gamma(rng, d.degrees / 2, d.degrees / 2);
    return normal_draw(d, t, rng);
}

const hb_distribution hb_student = {
    "student",        &hb_link_identity,   true,  false,        student_kernel,
    student_constant, student_information, value, student_tail, student_draw};

/* log y ~ N(t - 1 / 2k, 1 / k), so that the mean is e^t. */

HB_VECTORISED static void lognormal_kernel(const hb_data *d, const double *t, double *values,
                                           double *scores)
{
#pragma omp simd
    for (size_t i = 0; i < d->count; i++) {
        const double r = log(d->y[i]) - t[i] + 0.5 / d->precisions[i];
        scores[i] = d->precisions[i] * r;
        values[i] = -d->precisions[i] * r * r / 2;
    }
}

static double lognormal_constant(hb_datum d)
{
    return normal_constant(d) - log(d.y);
}

static double lognormal_tail(hb_datum d, double t, bool upper)
{
    d.y = log(d.y);
    return normal_tail(d, t - 0.5 / d.precision, upper);
}

static double lognormal_draw(hb_datum d, double t, hb_rng *rng)
{
    return exp(normal_draw(d, t - 0.5 / d.precision, rng));
}

const hb_distribution hb_lognormal = {
    "lognormal", &hb_link_log, true,           false,          lognormal_kernel, lognormal_constant,
    precision,   log_value,    lognormal_tail, lognormal_draw, unless_positive};

/* y ~ Gamma(shape k, mean e^t). With r = log y - t, the kernel is k (1 + r - e^r). */

HB_VECTORISED static void gamma_kernel(const hb_data *d, const double *t, double *values,
                                       double *scores)
{
#pragma omp simd
    for (size_t i = 0; i < d->count; i++) {
        const double r = log(d->y[i]) - t[i], excess = exp(r) - 1;
        scores[i] = d->precisions[i] * excess;
        values[i] = d->precisions[i] * (r - excess);
    }
}

/* k log k - k - log Gamma(k), by the regulated gamma function so that nothing cancels. */
static double gamma_constant(hb_datum d)
{
    return lognormal_constant(d) - log(gsl_sf_gammastar(d.precision));
}

static double gamma_tail(hb_datum d, double t, bool upper)
{
    return hb_log_gamma_tail(d.precision, log(d.y * d.precision) - t, upper);
}

static double gamma_draw(hb_datum d, double t, hb_rng *rng)
{
    return exp(t) * hb_rng_gamma(rng, d.precision, d.precision);
}

const hb_distribution hb_gamma = {"gamma",      &hb_link_log,   true,           false,
                                  gamma_kernel, gamma_constant, precision,      log_value,
                                  gamma_tail,   gamma_draw,     unless_positive};
