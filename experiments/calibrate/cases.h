/* The models, and each way that hibis can solve them. */
#pragma once

#include "calibrate/simulate.h"

#define GAMMA(key, shape, rate)                    \
    {                                              \
        key, "gamma", "shape", "rate", shape, rate \
    }
#define NORMAL(key, mean, sd)                 \
    {                                         \
        key, "normal", "mean", "sd", mean, sd \
    }
#define LOGNORMAL(key, meanlog, sdlog)                       \
    {                                                        \
        key, "lognormal", "meanlog", "sdlog", meanlog, sdlog \
    }
#define UNIFORM(key, lower, upper)                     \
    {                                                  \
        key, "uniform", "lower", "upper", lower, upper \
    }
#define LEARNED_LENGTH(meanlog) LOGNORMAL("parameters.l", meanlog, 0.5)

static double smoothing(double a, G_GNUC_UNUSED double length)
{
    return 1 - a / 700;
}

static double screened(double a, G_GNUC_UNUSED double length)
{
    return 1 / (4 + a);
}

static double screened_at_length(double a, double length)
{
    return 1 / (1 / (length * length) + a);
}

static double brownian(double a, G_GNUC_UNUSED double length)
{
    return a > 0 ? 1 / a : 0;
}

static double reddish(double a, G_GNUC_UNUSED double length)
{
    return pow(a, -0.4);
}

static double matern(double distance, double length)
{
    const double z = sqrt(3) * distance / length;
    return (1 + z) * exp(-z);
}

static double laplace_difference(gsl_rng *rng)
{
    return gsl_ran_laplace(rng, 1);
}

static double cauchy_difference(gsl_rng *rng)
{
    return gsl_ran_cauchy(rng, 1);
}

static double horseshoe_difference(gsl_rng *rng)
{
    const double scale = gsl_ran_cauchy(rng, 1);
    return scale * gsl_ran_ugaussian(rng);
}

static double cut_at_zero(double w)
{
    return fmax(w, 0);
}

#define DATUM(name)                                                                     \
    static double name(double eta, G_GNUC_UNUSED double sd, G_GNUC_UNUSED double other, \
                       gsl_rng *rng)

DATUM(poisson_datum)
{
    return gsl_ran_poisson(rng, exp(eta));
}

DATUM(photon_datum)
{
    return gsl_ran_poisson(rng, 5 * eta + 1);
}

DATUM(binomial_datum)
{
    return gsl_ran_binomial(rng, 1 / (1 + exp(-eta)), 3);
}

DATUM(gamma_datum)
{
    return gsl_ran_gamma(rng, 1 / (sd * sd), sd * sd * exp(eta));
}

DATUM(negative_binomial_datum)
{
    return gsl_ran_poisson(rng, 10 * gamma_datum(eta, sd, other, rng));
}

DATUM(lognormal_datum)
{
    return gsl_ran_lognormal(rng, eta - sd * sd / 2, sd);
}

DATUM(student_datum)
{
    return eta + sd * gsl_ran_tdist(rng, other);
}

#define BLUR "forward.operator=1-A/700 "
#define MATERN "prior.kernel={type=\"matern\";nu=1.5;length=\"l\";} "

/* clang-format off */
static const model
    blurred = {"blur", BLUR "prior.precision=4+A",
               {GAMMA("noise.sigma", 4, 0.2), GAMMA("prior.delta", 3, 6)},
               DIRICHLET, 12, .blur = smoothing, .variance = screened},
    coloured = {"coloured noise", BLUR "prior.covariance=1/A noise.covariance=A^(-0.4)",
                {GAMMA("noise.sigma", 4, 0.2), NORMAL("prior.tau", 2, 1)},
                DIRICHLET, 12, .blur = smoothing, .noise = reddish, .variance = brownian},
    scattered = {"sites, flat level", "prior.precision=A",
                 {UNIFORM("noise.sd", 0.1, 0.5), LOGNORMAL("prior.tau", 0, 0.5)},
                 NEUMANN, 16, EVERY_OTHER_GAP, .variance = brownian},
    screening = {"learned range", "prior.precision=1/l^2+A",
                 {GAMMA("noise.sigma", 4, 0.2), GAMMA("prior.delta", 3, 6), LEARNED_LENGTH(-1.5)},
                 DIRICHLET, 12, .variance = screened_at_length},
    kriging = {"kernel", MATERN "prior.mean=constant",
               {LOGNORMAL("noise.sd", -1.5, 0.5), LOGNORMAL("prior.tau", 0, 0.5),
                LEARNED_LENGTH(-1.5)},
               NEUMANN, 20, EVERY_OTHER_NODE, .kernel = matern},
    harmonics = {"sphere", "domain.degree=4 prior.covariance=1/(4+A) prior.mean=0",
                 {GAMMA("noise.sigma", 4, 0.4), GAMMA("prior.delta", 3, 3)},
                 SPHERE, MOST_NODES, EVERY_OTHER_NODE, .variance = screened},
    globe = {"sphere, kernel", MATERN "prior.mean=constant",
             {LOGNORMAL("noise.sd", -1.5, 0.5), LOGNORMAL("prior.tau", 0, 0.5), LEARNED_LENGTH(0)},
             SPHERE, MOST_NODES, EVERY_OTHER_NODE, .kernel = matern},
    laplace = {"Laplace", BLUR "prior.differences=laplace",
               {GAMMA("noise.sigma", 4, 0.4), LOGNORMAL("prior.tau", -1, 0.5)},
               NEUMANN, 10, .blur = smoothing, .difference = laplace_difference},
    cauchy = {"Cauchy", "prior.differences=cauchy",
              {GAMMA("noise.sigma", 4, 0.4), LOGNORMAL("prior.tau", -1.5, 0.5)},
              NEUMANN, 10, .difference = cauchy_difference},
    horseshoe = {"horseshoe", "prior.differences=horseshoe",
                 {GAMMA("noise.sigma", 4, 0.4), LOGNORMAL("prior.tau", -1, 0.5)},
                 NEUMANN, 10, .difference = horseshoe_difference},
    positive = {"nonnegative", BLUR "prior.precision=4+A prior.nonnegative=true",
                {GAMMA("noise.sigma", 4, 0.4), GAMMA("prior.delta", 3, 3)},
                DIRICHLET, 8, .blur = smoothing, .variance = screened, .transform = cut_at_zero},
    photons = {"exp(w), counted", "prior.precision=4+A prior.transform=exp(w) forward.response=5*v+1 noise.distribution=poisson",
               {[STRENGTH] = LOGNORMAL("prior.tau", 0.5, 0.3)},
               DIRICHLET, 8, .variance = screened, .transform = exp, .datum = photon_datum},
    counts = {"Poisson, two parameters", MATERN "prior.mean=m noise.distribution=poisson",
              {[STRENGTH] = LOGNORMAL("prior.tau", -0.3, 0.3), LEARNED_LENGTH(-1.5), LOGNORMAL("parameters.m", 0.4, 0.3)},
              NEUMANN, 20, EVERY_OTHER_NODE, .kernel = matern, .has_mean = true, .datum = poisson_datum},
    successes = {"binomial", "prior.precision=4+A noise.distribution=binomial data.trials=3",
                 {[STRENGTH] = LOGNORMAL("prior.tau", 1, 0.4)},
                 DIRICHLET, 12, .variance = screened, .datum = binomial_datum},
    clumps = {"negative binomial", "prior.precision=4+A noise.distribution=negative_binomial data.exposure=10",
              {LOGNORMAL("noise.sd", -1, 0.4), LOGNORMAL("prior.tau", 0.5, 0.4)},
              DIRICHLET, 12, .variance = screened, .datum = negative_binomial_datum},
    amounts = {"gamma", BLUR "prior.precision=4+A noise.distribution=gamma",
               {LOGNORMAL("noise.sd", -1, 0.4), LOGNORMAL("prior.tau", 0.5, 0.4)},
               DIRICHLET, 12, .blur = smoothing, .variance = screened, .datum = gamma_datum},
    traces = {"lognormal, censored", "prior.precision=4+A noise.distribution=lognormal",
              {LOGNORMAL("noise.sd", -1, 0.4), LOGNORMAL("prior.tau", 0.5, 0.4)},
              DIRICHLET, 12, .variance = screened, .datum = lognormal_datum, .limit = 0.6},
    outliers = {"Student, two parameters", MATERN "prior.mean=0 noise.distribution=student",
                {LOGNORMAL("noise.sd", -1.5, 0.5), LOGNORMAL("prior.tau", 0, 0.5), LEARNED_LENGTH(-1.5), LOGNORMAL("noise.degrees", 1.3, 0.4)},
                NEUMANN, 20, EVERY_OTHER_NODE, .kernel = matern, .datum = student_datum};
/* clang-format on */

typedef struct {
    const model *model;
    const char *method, *backend;
    int thinning;
    const char *mistake; /* A setting that misstates the model: such a case must be caught. */
} calibration_case;

static const calibration_case cases[] = {
    {&blurred, "exact", "spectral", .thinning = 1},
    {&blurred, "exact", "dense", .thinning = 1},
    {&blurred, "exact", "sparse", .thinning = 1},
    {&blurred, "marginal", "spectral", .thinning = 10},
    {&blurred, "marginal", "dense", .thinning = 10},
    {&blurred, "marginal", "sparse", .thinning = 10},
    {&blurred, "standard", "spectral", .thinning = 20},
    {&blurred, "standard", "dense", .thinning = 20},
    {&blurred, "standard", "sparse", .thinning = 10},
    {&blurred, "standard", "iterative", .thinning = 10},
    {&blurred, "interwoven", "iterative", .thinning = 10},
    {&coloured, "exact", "dense", .thinning = 1},
    {&coloured, "reparametrized", "spectral", .thinning = 50},
    {&coloured, "reparametrized", "dense", .thinning = 50},
    {&coloured, "reparametrized", "iterative", .thinning = 20},
    {&scattered, "exact", "dense", .thinning = 1},
    {&scattered, "exact", "sparse", .thinning = 1},
    {&scattered, "reparametrized", "sparse", .thinning = 20},
    {&scattered, "interwoven", "iterative", .thinning = 10},
    {&screening, "exact", "spectral", .thinning = 1},
    {&screening, "marginal", "spectral", .thinning = 10},
    {&kriging, "exact", "dense", .thinning = 1},
    {&kriging, "marginal", "dense", .thinning = 10},
    {&kriging, "importance", "dense", .thinning = 1},
    {&harmonics, "exact", "dense", .thinning = 1},
    {&harmonics, "standard", "dense", .thinning = 20},
    {&globe, "exact", "dense", .thinning = 1},
    {&laplace, "interwoven", "dense", .thinning = 10},
    {&laplace, "standard", "dense", .thinning = 10},
    {&laplace, "interwoven", "iterative", .thinning = 10},
    {&cauchy, "interwoven", "dense", .thinning = 15},
    {&horseshoe, "interwoven", "sparse", .thinning = 15},
    {&laplace, "single_site", "columns", .thinning = 3},
    {&cauchy, "single_site", "columns", .thinning = 5},
    {&horseshoe, "single_site", "columns", .thinning = 5},
    {&positive, "hamiltonian", "dense", .thinning = 8},
    {&photons, "hamiltonian", "sparse", .thinning = 5},
    {&counts, "hamiltonian", "dense", .thinning = 8},
    {&counts, "hamiltonian", "vecchia", .thinning = 8},
    {&successes, "hamiltonian", "sparse", .thinning = 5},
    {&successes, "hamiltonian", "spectral", .thinning = 5},
    {&clumps, "hamiltonian", "dense", .thinning = 6},
    {&amounts, "hamiltonian", "dense", .thinning = 6},
    {&traces, "hamiltonian", "sparse", .thinning = 6},
    {&outliers, "hamiltonian", "dense", .thinning = 8},
    {&blurred, "exact", "spectral", .thinning = 1, "prior.precision=3*(4+A)"},
    {&coloured, "exact", "spectral", .thinning = 1, "noise.covariance=A^(-0.6)"},
};

enum { CASES = G_N_ELEMENTS(cases) };
