/* Small problems on [0, 1] that depend on up to two parameters, `a` and `b`. Each is written twice:
 * as a config file, and as explicit matrices for the oracle. */
#pragma once

#include <gsl/gsl_randist.h>
#include <lapacke.h>
#include <muParserDLL.h>

#include "support/stencil.h"
#include "support/test.h"
#include "support/trial.h"

enum { NODES = 8, SITES = 9, NEW_SITES = 2 };

/* Strings but the first three are formulas, in a, b and as noted. */
typedef struct {
    const char *name;
    const char *prior;    /* The config's setting. */
    const char *backends; /* Blank-separated; NULL for the dense one. */
    const char *kernel;   /* The same prior for the oracle, in s, t and r; or else... */
    const char *spectrum; /* ...as variances in A. */
    double white;
    bool clipped;

    bool scattered; /* Otherwise there is a datum a node. */
    const char *operator, * integral, *noise;
    const char *error, *covariate; /* In x. */
    size_t trend;                  /* How many terms. */

    size_t learned;
    hb_hyperprior laws[2];
    oracle_hyperprior sd, tau; /* Lognormal unless given. */
} family;

typedef struct {
    const family *family;
    size_t rows;
    double places[NODES + SITES + NEW_SITES], *sites, y[SITES];
    double a, b, s, t, r, x, A;
    muParserHandle_t parser;
} specimen;

static void use_formula(specimen *p, const char *formula)
{
    mupSetExpr(p->parser, formula ? formula : "1");
}

static double mode(size_t k, size_t node)
{
    return sqrt(2.0 / (NODES + 1)) * sin(G_PI * (k + 1) * (node + 1) / (NODES + 1));
}

static void function_of_a(specimen *p, const char *formula, double scale, oracle_matrix out)
{
    use_formula(p, formula);
    memset(out, 0, sizeof(oracle_matrix));
    for (size_t k = 0; k < NODES; k++) {
        p->A = pow(2 * NODES * sin(G_PI * (k + 1) / (2 * NODES + 2)), 2);
        const double value = scale * mupEval(p->parser);
        for (size_t i = 0; i < (size_t)NODES * NODES; i++)
            out[i / NODES][i % NODES] += value * mode(k, i / NODES) * mode(k, i % NODES);
    }
}

static bool is_direct(const family *f)
{
    return f->scattered && !f->integral;
}

/* The field at the nodes and, if it is observed directly, at the sites too. */
static void prior_rows(specimen *p, oracle_model *model, oracle_row *rows)
{
    const family *f = p->family;
    const size_t count = model->rank = is_direct(f) ? G_N_ELEMENTS(p->places) : NODES;
    oracle_matrix C;
    double values[ORACLE_SIZE];
    if (f->spectrum)
        function_of_a(p, f->spectrum, NODES, C);
    use_formula(p, f->kernel);
    for (size_t i = 0; f->kernel && i < count * count; i++) {
        p->s = p->places[i / count];
        p->t = p->places[i % count];
        p->r = fabs(p->s - p->t);
        C[i / count][i % count] = mupEval(p->parser) + (i / count == i % count) * f->white;
    }
    ck_assert_int_eq(LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', count, *C, ORACLE_SIZE, values), 0);
    ck_assert((values[0] < -1e-10) == f->clipped);
    for (size_t i = 0; i < count; i++) {
        rows[i] = (oracle_row){0};
        for (size_t k = 0; k < count; k++)
            rows[i].loading[k] = C[k][i] * sqrt(fmax(values[k], 0));
        for (size_t j = 0; j < f->trend; j++)
            rows[i].flat[j] = pow(p->places[i], j);
    }
}

/* The noiseless datum at site i, or past the data, at a new site. */
static oracle_row measurement(specimen *p, const oracle_row *field, const double *filter, size_t i)
{
    const family *f = p->family;
    oracle_row row = is_direct(f) ? field[NODES + i] : (oracle_row){0};
    use_formula(p, f->integral);
    p->s = p->sites[i];
    for (size_t j = 0; !is_direct(f) && j < NODES; j++) {
        double weight = f->integral ? 0 : filter[j];
        for (size_t k = 0; f->integral && k < G_N_ELEMENTS(stencil_gauss); k++) {
            p->x = p->places[j] + stencil_gauss[k][0] / NODES;
            weight += stencil_gauss[k][1] * mupEval(p->parser) / NODES;
        }
        for (size_t k = 0; k < NODES; k++) {
            row.loading[k] += weight * field[j].loading[k];
            row.flat[k] += weight * field[j].flat[k];
        }
    }
    p->x = p->sites[i];
    use_formula(p, f->covariate);
    row.flat[f->trend] = f->covariate ? mupEval(p->parser) : 0;
    use_formula(p, f->error);
    row.noise = pow(mupEval(p->parser), 2);
    return row;
}

static oracle_hyperprior or_lognormal(oracle_hyperprior given, double median)
{
    return given.family ? given : (oracle_hyperprior){"lognormal", log(median), 0.5, true};
}

/* The targets: the field; if it is observed directly, its values and then new data at the new
 * sites; and the covariate's coefficient. */
static void specimen_model(specimen *p, oracle_model *model)
{
    const family *f = p->family;
    *model = (oracle_model){.flats = f->trend + (f->covariate != NULL),
                            .observations = p->rows,
                            .targets = NODES,
                            .priors = {or_lognormal(f->sd, 0.2), or_lognormal(f->tau, 1)}};
    const double spread = (NODES * NODES - 1) / (12.0 * NODES); /* Of the nodes about their mean. */
    model->flat_log_volume = (f->trend > 0) * log(NODES) + (f->trend > 1) * log(spread);
    oracle_row field[G_N_ELEMENTS(p->places)];
    oracle_matrix filter;
    prior_rows(p, model, field);
    function_of_a(p, f->operator, 1, filter);
    if (f->noise)
        function_of_a(p, f->noise, NODES, model->noise);
    for (size_t i = 0; i < p->rows; i++) {
        model->data[i] = measurement(p, field, filter[i], i);
        model->noise[i][i] += f->noise ? 0 : model->data[i].noise;
        model->y[i] = p->y[i];
    }
    memcpy(model->target, field, NODES * sizeof *field);
    for (size_t i = 0; is_direct(f) && i < (size_t)2 * NEW_SITES; i++)
        model->target[model->targets++] =
            i < NEW_SITES ? field[NODES + SITES + i]
                          : measurement(p, field, *filter, SITES + i - NEW_SITES);
    if (f->covariate)
        model->target[model->targets++].flat[f->trend] = 1;
}

static void add_setting(GString *config, const char *key, const char *format, const char *value)
{
    if (value)
        g_string_append_printf(config, "%s = %s%s%s; ", key, *format == '[' ? "[\"" : "\"", value,
                               *format == '[' ? "\"]" : "\"");
}

static void add_law(GString *config, const char *key, const char *name, double a, double b)
{
    if (g_str_equal(name, "known"))
        g_string_append_printf(config, "%s = %.17g; ", key, a);
    for (const hb_family_words *f = hb_families + 1; f < hb_families + HB_FAMILY_COUNT; f++)
        if (g_str_equal(name, f->name))
            g_string_append_printf(config,
                                   "%s = { distribution = \"%s\"; %s = %.17g; %s = %.17g; }; ", key,
                                   name, f->a, a, f->b, b);
}

static void write_table(const char *name, size_t rows, const double *x, const double *values)
{
    g_autoptr(GString) text = g_string_new("x,value\n");
    for (size_t i = 0; i < rows; i++)
        g_string_append_printf(text, "%.17g,%.17g\n", x[i], values[i]);
    scratch_file(name, text->str);
}

/* Writes case.cfg and its tables, among them min(s, t) at the nodes, and returns its path. */
static const char *specimen_config(const specimen *p)
{
    const family *f = p->family;
    write_table("data.csv", p->rows, p->sites, p->y);
    write_table("new.csv", NEW_SITES, p->places + NODES + SITES, p->y);
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < (size_t)NODES * NODES; i++)
        g_string_append_printf(text, "%g%c", p->places[MIN(i / NODES, i % NODES)],
                               (i + 1) % NODES ? ',' : '\n');
    scratch_file("brownian.csv", text->str);

    g_string_printf(text,
                    "domain = { points = %d; lower = 0; upper = 1; boundary = \"dirichlet\"; };\n"
                    "data = { file = \"data.csv\"; value = \"value\"; ",
                    NODES);
    add_setting(text, "coordinates", "[", f->scattered ? "x" : NULL);
    add_setting(text, "covariates", "[", f->covariate);
    add_setting(text, "error", "", f->error);
    g_string_append_printf(text, "};\nprior = { %s; ", f->prior);
    add_setting(text, "mean", "", (const char *[]){"0", "constant", "linear"}[f->trend]);
    const oracle_hyperprior sd = or_lognormal(f->sd, 0.2), tau = or_lognormal(f->tau, 1);
    add_law(text, "tau", tau.family, tau.a, tau.b);
    g_string_append(text, "};\nnoise = { ");
    add_law(text, "sd", sd.family, sd.a, sd.b);
    add_setting(text, "covariance", "", f->noise);
    g_string_append(text, "};\nparameters = { ");
    for (size_t d = 0; d < f->learned; d++)
        add_law(text, d ? "b" : "a", hb_families[f->laws[d].family].name, f->laws[d].a,
                f->laws[d].b);
    g_string_append(text, f->operator|| f->integral ? "};\nforward = { " : "");
    add_setting(text, "operator", "", f->operator);
    add_setting(text, "integral", "", f->integral);
    g_string_append(text, is_direct(f) ? "};\noutput = { predict = \"new.csv\"; };\n" : "};\n");
    return scratch_file("case.cfg", text->str);
}

/* The data are a smooth curve, plus noise of the sd that the hyperprior expects. */
static specimen *specimen_new(const family *f)
{
    specimen *p = g_new(specimen, 1);
    *p = (specimen){f, f->scattered ? SITES : NODES, .parser = mupCreate(muBASETYPE_FLOAT)};
    const char *names[] = {"a", "b", "s", "t", "r", "x", "A"};
    double *variables[] = {&p->a, &p->b, &p->s, &p->t, &p->r, &p->x, &p->A};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        mupDefineVar(p->parser, names[i], variables[i]);
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(rng, g_str_hash(f->name));
    for (size_t i = 0; i < G_N_ELEMENTS(p->places); i++)
        p->places[i] = i < NODES ? (i + 1.0) / NODES : gsl_rng_uniform(rng);
    p->sites = p->places + (f->scattered ? NODES : 0);
    for (size_t i = 0; i < p->rows; i++)
        p->y[i] = sin(5 * p->sites[i]) + gsl_ran_gaussian(rng, f->sd.family ? f->sd.a : 0.2);
    gsl_rng_free(rng);
    return p;
}

static void specimen_free(specimen *p)
{
    mupRelease(p->parser);
    g_free(p);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(specimen, specimen_free)

#define MATERN(length) "(1 + sqrt(3) * r / " length ") * exp(-sqrt(3) * r / " length ")"
#define EVERY_BACKEND "spectral dense sparse"

static const family families[] = {
    {"sites with errors, a trend and a covariate",
     "kernel = { type = \"matern\"; nu = 1.5; length = 0.3; }", .kernel = MATERN("0.3"),
     .scattered = true, .error = "0.5 + x", .covariate = "cos(9 * x)", .trend = 2},
    {"a white term at sites",
     "kernel = { sum = ({ formula = \"exp(-r / 0.4)\"; }, { type = \"white\"; weight = 0.3; }); }",
     .kernel = "exp(-r / 0.4)", .white = 0.3, .scattered = true, .trend = 1},
    {"a white term on the grid",
     "kernel = { sum = ({ type = \"brownian\"; }, { type = \"white\"; weight = 0.3; }); }",
     .kernel = "min(s, t)", .white = 0.3},
    {"a white term under an integral",
     "kernel = { sum = ({ type = \"exponential\"; length = 0.4; }, { type = \"white\"; weight = "
     "0.3; }); }",
     .kernel = "exp(-r / 0.4)", .white = 0.3, .scattered = true,
     .integral = "4 * exp(-30 * (s - x)^2)", .trend = 2},
    {"a blur and correlated noise", "kernel = { type = \"rbf\"; length = 0.2; }",
     .kernel = "exp(-r^2 / 0.08)", .operator= "1 / (1 + A / 100)", .noise = "1 / (4 + A / 20)",
     .trend = 1},
    {"a matrix", "kernel = { matrix = \"brownian.csv\"; weight = 2; }", .kernel = "2 * min(s, t)",
     .trend = 1},
    {"a repair", "kernel = { formula = \"r < 0.3\"; repair = \"clip\"; }", .kernel = "r < 0.3",
     .clipped = true},
    {"singular to rounding", "kernel = { type = \"rbf\"; length = 3; }", .kernel = "exp(-r^2 / 18)",
     .scattered = true, .trend = 1},
    {"hardly any noise", "kernel = { type = \"rbf\"; length = 0.4; }", .kernel = "exp(-r^2 / 0.32)",
     .scattered = true, .sd = {"known", 2e-4, 0, true}},

    {"a length", "kernel = { type = \"matern\"; nu = 1.5; length = \"a\"; }", .kernel = MATERN("a"),
     .scattered = true, .trend = 1, .learned = 1, .laws = {{HB_LOGNORMAL, -1, 1}},
     .sd = {"exponential", 0.2, 1e-3, true}},
    {"a blur's width", "precision = \"1 + A / 10\"", EVERY_BACKEND, .spectrum = "1 / (1 + A / 10)",
     .operator= "(1 - a * A / 300)^2", .learned = 1, .laws = {{HB_UNIFORM, -0.3, 0.9}}},
    {"an exponent", "covariance = \"(1 + A / 10)^(-a)\"", "spectral dense",
     .spectrum = "(1 + A / 10)^(-a)", .learned = 1, .laws = {{HB_GAMMA, 6, 3}}},
    {"the noise's colour", "precision = \"1 + A / 10\"", "spectral dense",
     .spectrum = "1 / (1 + A / 10)", .noise = "(1 + A / 50)^a / 8", .learned = 1,
     .laws = {{HB_NORMAL, -0.2, 0.5}}},
    {"a covariate and the errors", "precision = \"1 + A / 10\"", "dense sparse",
     .spectrum = "1 / (1 + A / 10)", .error = "exp(a * x / 4)", .covariate = "cos(a * x)",
     .learned = 1, .laws = {{HB_NORMAL, 3, 0.7}}},
    {"a length and a width", "kernel = { type = \"exponential\"; length = \"a\"; }",
     .kernel = "exp(-r / a)", .operator= "exp(-b * A / 200)", .trend = 1, .learned = 2,
     .laws = {{HB_LOGNORMAL, -1, 0.5}, {HB_LOGNORMAL, 0, 0.4}}, .tau = {"known", 1, 0, true}},
};
