/* Results of every shape, made up without running a sampler. */
#pragma once

#include <math.h>

#include "result/parameter.h"
#include "sampler/diagnostics.h"

/* What is left out takes the plainest value. */
typedef struct {
    size_t points[3];
    size_t sites; /* Scattered and unsorted; 0 for data on the grid. */
    size_t predictions;
    size_t chains, draws; /* No chains: no sampled hyperparameter. */
    size_t more;          /* Hyperparameters beyond the two. */
    double memory;        /* The last parameter's autocorrelation at lag 1. */
    double unit;          /* Of the field and the data. */
    double offset, side;  /* Of the domain. */
    double data_gain;     /* How much larger the data are than the field. */
    bool no_truth, no_domain, constant, on_sphere;
    const char *name; /* Given to everything that a user can name. */
} example;

static inline double or_one(double value)
{
    return value == 0 ? 1 : value;
}

static inline double normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

static inline double *add_column(hb_frame *frame, const char *name)
{
    double *values = g_new0(double, frame->rows);
    hb_frame_add(frame, name, values);
    return values;
}

/* Gives a frame coordinates, on the grid or scattered, and returns a smooth function of them. */
static inline double *add_places(hb_frame *frame, const example *e, size_t sites, GRand *random)
{
    const size_t dimension = e->points[2] ? 3 : e->points[1] ? 2 : 1;
    frame->rows = sites ? sites : e->points[0] * MAX(e->points[1], 1) * MAX(e->points[2], 1);
    double *shape = g_new0(double, frame->rows);
    for (size_t axis = 0, stride = 1; axis < dimension; stride *= e->points[axis++]) {
        const char *name = e->no_domain ? "index" : (const char *[]){"x", "y", "z"}[axis];
        double *x = add_column(frame, e->name ? e->name : name);
        const size_t n = e->points[axis];
        for (size_t i = 0; i < frame->rows; i++) {
            const double t = sites ? g_rand_double(random) : (i / stride % n + 0.5) / n;
            x[i] = e->no_domain ? i + 1.0 : e->offset + or_one(e->side) * t * n / e->points[0];
            if (e->on_sphere)
                x[i] = (axis ? 180 : 360) * (t - 0.5);
            shape[i] += e->constant ? 1 : sin((7.0 - 2 * axis) * t) + (t > 0.6) * 0.5;
        }
    }
    return shape;
}

static inline void add_summary(hb_frame *frame, const char *const names[4], const double *shape,
                               double unit, double width)
{
    double *mean = add_column(frame, names[0]), *sd = add_column(frame, names[1]);
    double *lower = add_column(frame, names[2]), *upper = add_column(frame, names[3]);
    for (size_t i = 0; i < frame->rows; i++) {
        mean[i] = 0.93 * unit * shape[i];
        sd[i] = unit * width * (1 + shape[i] * shape[i] / 4);
        lower[i] = mean[i] - 1.645 * sd[i];
        upper[i] = mean[i] + 1.645 * sd[i];
    }
}

static inline void add_parameters(hb_result *r, const example *e, GRand *random)
{
    const size_t count = e->chains ? 2 + e->more : 0;
    g_autofree hb_parameter *parameters = g_new(hb_parameter, count);
    g_auto(GStrv) names = g_new0(char *, count + 1);
    for (size_t j = 0; j < count; j++) {
        double *draws = g_new(double, e->chains * e->draws), state = 0;
        const double memory = j + 1 == count ? e->memory : 0;
        for (size_t i = 0; i < e->chains * e->draws; i++) {
            state = memory * state + sqrt(1 - memory * memory) * normal(random) * !e->constant;
            draws[i] = (j ? 5 * exp(0.5 * state) : 256 + 8 * state) / pow(or_one(e->unit), 2);
        }
        const hb_diagnostics d = hb_diagnose(e->chains, e->draws, draws);
        const hb_hyperprior prior = {HB_GAMMA, 1, (j ? 0.1 : 1e-4) * pow(or_one(e->unit), 2)};
        names[j] = j > 1 ? g_strdup_printf("noise_sd_%zu", j)
                         : g_strdup(j == 0    ? "sigma"
                                    : e->name ? e->name
                                              : "delta");
        parameters[j] = (hb_parameter){
            names[j],    prior,      j || e->no_truth ? NAN : 256 / pow(or_one(e->unit), 2),
            draws,       d.mean,     d.sd,
            d.q05,       d.q50,      d.q95,
            d.mcse_mean, d.ess_bulk, d.ess_tail,
            d.rhat,      d.lag1,     d.lag20,
            false};
    }
    hb_result_set_parameters(r, count, parameters);
}

static inline hb_result *make_example(const example *e)
{
    static const char *const own[] = {"mean", "sd", "lower", "upper"};
    static const char *const measured[] = {"data_mean", "data_sd", "data_lower", "data_upper"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const double unit = or_one(e->unit), gain = unit * or_one(e->data_gain);
    hb_result *r = hb_result_new(HB_OF_RUN);
    hb_fact_set(r, "name", hb_json_text(e->name ? e->name : "example"));
    r->config =
        g_strdup_printf("seed = 1;\ndata = { value = \"%s\"; };\n", hb_fact_text(r, "name"));
    hb_fact_set(r, "method", json_string(e->memory > 0 ? "standard" : "exact"));
    hb_fact_set(r, "backend", json_string("spectral"));
    hb_fact_set(r, "chains", json_integer(e->chains));
    hb_fact_set(r, "draws", json_integer(e->draws));
    hb_fact_set(r, "credibility", json_real(0.9));
    hb_fact_set(r, "on_sphere", json_boolean(e->on_sphere));
    hb_fact_set(r, "data_in_domain", json_boolean(!e->no_domain));

    hb_frame *field = hb_result_add(r, "field", (hb_frame){0});
    g_autofree double *shape = add_places(field, e, 0, random);
    json_t *points = hb_fact_set(r, "points", json_array());
    for (size_t axis = 0; axis < field->count; axis++)
        json_array_append_new(points, json_integer(e->points[axis]));
    add_summary(field, own, shape, unit, 0.06);
    double *truth = e->no_truth ? NULL : add_column(field, "truth");
    for (size_t i = 0; truth && i < field->rows; i++)
        truth[i] = unit * shape[i];

    hb_frame *data = hb_result_add(r, "data", (hb_frame){0});
    g_autofree double *seen = add_places(data, e, e->sites, random);
    hb_frame *fit = hb_result_add(r, "fit", (hb_frame){.rows = data->rows});
    hb_fact_set(r, "unknowns", json_integer(field->rows));
    hb_fact_set(r, "observations", json_integer(data->rows));
    double *value = add_column(data, "value"), *fitted = add_column(fit, "fitted");
    double *residual = add_column(fit, "residual");
    for (size_t i = 0; i < data->rows; i++) {
        fitted[i] = gain * seen[i];
        residual[i] = normal(random) * !e->constant;
        value[i] = fitted[i] + 0.15 * gain * residual[i];
    }
    if (e->predictions) {
        hb_frame *predictions = hb_result_add(r, "predictions", (hb_frame){0});
        g_autofree double *predicted = add_places(predictions, e, e->predictions, random);
        add_summary(predictions, own, predicted, unit, 0.06);
        add_summary(predictions, measured, predicted, unit, 0.17);
    }
    add_parameters(r, e, random);
    return r;
}
