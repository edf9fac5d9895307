/* Tables of simulated Matern fields, made without the product's kernels. */
#pragma once

#include <gsl/gsl_randist.h>

#include "result/parameter.h"
#include "support/test.h"
#include "support/trial.h"

typedef struct {
    double nu, lengths[2], degrees, sd;
} matern;

/* Adds a wave for each narrow ring of frequencies, with the variance that the Matern's spectrum has
 * there: (1 + k^2 / 2 nu)^-nu of it lies beyond k. Each turns from the last by the golden angle. */
static inline void add_matern(gsl_rng *rng, const matern *m, size_t count, double (*sites)[3])
{
    const double c = cos(m->degrees * G_PI / 180), s = sin(m->degrees * G_PI / 180);
    double beyond = 1;
    for (int ring = 0; ring < 1000; ring++) {
        const double k = 0.2 * pow(1.007, ring), rest = pow(1 + k * k / (2 * m->nu), -m->nu);
        const double amplitude = gsl_ran_rayleigh(rng, m->sd * sqrt(beyond - rest));
        const double along = k * cos(2.39996 * ring) / m->lengths[0];
        const double across = k * sin(2.39996 * ring) / m->lengths[1];
        beyond = rest;
        const double phase = 2 * G_PI * gsl_rng_uniform(rng);
        for (double(*p)[3] = sites; p < sites + count; p++)
            (*p)[2] += amplitude * cos(along * (c * (*p)[0] + s * (*p)[1]) +
                                       across * (c * (*p)[1] - s * (*p)[0]) + phase);
    }
}

/* Writes data.csv, with the columns x, y and v in the unit square, and noise of sd 0.1. The parts
 * end with one of sd 0. Returns the path of a config with these further settings. */
static inline const char *write_field(size_t count, const matern *parts, const char *settings)
{
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    g_autofree double(*sites)[3] = g_malloc_n(count, sizeof *sites);
    for (size_t i = 0; i < count; i++)
        for (int d = 0; d < 3; d++)
            sites[i][d] = d < 2 ? gsl_rng_uniform(rng) : gsl_ran_gaussian(rng, 0.1);
    for (; parts->sd > 0; parts++)
        add_matern(rng, parts, count, sites);
    gsl_rng_free(rng);
    g_autoptr(GString) text = g_string_new("x,y,v\n");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%.8f,%.8f,%.8f\n", sites[i][0], sites[i][1], sites[i][2]);
    scratch_file("data.csv", text->str);
    g_string_printf(
        text,
        "data = { file = \"data.csv\"; coordinates = [\"x\", \"y\"]; value = \"v\"; };\n"
        "domain.points = 5;\n%s",
        settings);
    return scratch_file("case.cfg", text->str);
}

static inline hb_parameter parameter_named(const hb_result *result, const char *name)
{
    size_t i = 0;
    while (i < hb_parameter_count(result) && !g_str_equal(hb_parameter_at(result, i).name, name))
        i++;
    ck_assert_msg(i < hb_parameter_count(result), "there is no %s", name);
    return hb_parameter_at(result, i);
}
