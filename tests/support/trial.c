#include "support/trial.h"

#include <gsl/gsl_randist.h>
#include <lapacke.h>
#include <muParserDLL.h>

#include "run/job.h"
#include "support/stencil.h"
#include "support/test.h"

enum { PREDICTIONS = 3, COVARIATES = 2 };

typedef struct {
    double x[3], error, covariates[COVARIATES];
} site;

typedef struct {
    const trial_recipe *recipe;
    oracle_model *model;
    gsl_rng *rng;
    GString *config;
    stencil_grid grid;
    size_t trend, field_flats; /* How many flat coefficients are the trend's, and the field's. */
    bool level_is_free;        /* The prior is flat in the constant, so the trend's says nothing. */
    oracle_row nodes[ORACLE_SIZE];
    oracle_matrix filter; /* forward.operator */
} builder;

/* A formula in A, or in a place x and a datum's coordinate s. */
static double evaluate(const char *formula, double A, const double x[3], double s)
{
    muParserHandle_t parser = mupCreate(muBASETYPE_FLOAT);
    const char *names[] = {"A", "x", "y", "z", "s"};
    const double values[] = {A, x[0], x[1], x[2], s};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        mupDefineConst(parser, names[i], values[i]);
    mupSetExpr(parser, formula);
    const double value = mupEval(parser);
    ck_assert(!mupError(parser));
    mupRelease(parser);
    return value;
}

/* Leaves the eigenvectors in the rows, and puts `formula` of each eigenvalue in `values`. */
static void diagonalise(size_t size, oracle_matrix a, const char *formula, double *values)
{
    ck_assert(LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', size, *a, ORACLE_SIZE, values) == 0);
    for (size_t k = 0; k < size; k++)
        values[k] = evaluate(formula, values[k] > 1e-10 ? values[k] : 0, (double[3]){0}, 0);
}

static void function_of_a(const stencil_grid *grid, const char *formula, double scale,
                          oracle_matrix result)
{
    oracle_matrix vectors;
    double values[ORACLE_SIZE];
    stencil_laplacian(grid, vectors);
    diagonalise(grid->size, vectors, formula, values);
    memset(result, 0, sizeof(oracle_matrix));
    for (size_t k = 0; k < grid->size; k++)
        for (size_t i = 0; i < grid->size; i++)
            for (size_t j = 0; j < grid->size; j++)
                result[i][j] += scale * vectors[k][i] * values[k] * vectors[k][j];
}

static void set_text(builder *b, const char *key, const char *text)
{
    if (text)
        g_string_append_printf(b->config, "%s = \"%s\"; ", key, text);
}

/* Writes a random matrix: a full one if `rank` is 0, or else a semidefinite one of that rank. */
static void set_matrix(builder *b, const char *key, size_t rows, size_t columns, size_t rank,
                       oracle_matrix a)
{
    oracle_matrix root;
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < MAX(rank, columns); j++)
            root[i][j] = gsl_ran_gaussian(b->rng, 1 / sqrt(columns));
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            a[i][j] = rank ? oracle_dot(rank, root[i], root[j]) : root[i][j];
            g_string_append_printf(text, "%.17g%c", a[i][j], j + 1 < columns ? ',' : '\n');
        }
    }
    g_autofree char *name = g_strdup_printf("matrix%zu.csv", b->config->len);
    set_text(b, key, scratch_file(name, text->str));
}

static void set_hyperprior(builder *b, const char *key, const oracle_hyperprior *prior)
{
    if (g_strcmp0(prior->family, "known") == 0)
        g_string_append_printf(b->config, "%s = %.17g; ", key, prior->a);
    for (const hb_family_words *f = hb_families + 1; f < hb_families + HB_FAMILY_COUNT; f++)
        if (g_strcmp0(prior->family, f->name) == 0)
            g_string_append_printf(b->config, "%s = { distribution = \"%s\"; %s = %g; %s = %g; }; ",
                                   key, f->name, f->a, prior->a, f->b, prior->b);
}

static void set_domain(builder *b)
{
    const stencil_grid *grid = &b->grid;
    const char *keys[] = {"points", "lower", "upper", "boundary"};
    g_string_append(b->config, "domain = { ");
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++) {
        g_string_append_printf(b->config, "%s = [", keys[k]);
        for (size_t d = 0; d < grid->dimension; d++) {
            const char initial = grid->boundaries[d];
            if (k < 3)
                g_string_append_printf(
                    b->config, "%g,",
                    (double[]){grid->points[d], grid->lower[d], grid->upper[d]}[k]);
            else
                g_string_append(b->config, initial == 'd'   ? "\"dirichlet\","
                                           : initial == 'n' ? "\"neumann\","
                                                            : "\"periodic\",");
        }
        g_string_append(b->config, "]; ");
    }
    g_string_append(b->config, "};\n");
}

/* The mean and the trend at a place. */
static void place_mean(const builder *b, const double x[3], oracle_row *row)
{
    row->offset = b->recipe->mean && !b->trend ? evaluate(b->recipe->mean, 0, x, 0) : 0;
    for (size_t j = 0; j < b->trend; j++)
        row->flat[j] = j ? x[j - 1] - (b->grid.lower[j - 1] + b->grid.upper[j - 1]) / 2 : 1;
}

/* A flat mode of A is the constant, which a trend already has. */
static void make_prior(builder *b)
{
    const trial_recipe *r = b->recipe;
    const size_t size = b->grid.size;
    const bool inverse = r->precision || r->prior_matrix == PRECISION_MATRIX;
    g_string_append(b->config, "prior = { ");
    set_text(b, "covariance", r->covariance);
    set_text(b, "precision", r->precision);
    set_text(b, "mean", r->mean ? r->mean : "0");
    set_hyperprior(b, r->delta.on_scale ? "tau" : "delta", &r->delta);
    oracle_matrix vectors;
    double values[ORACLE_SIZE];
    if (r->prior_matrix)
        set_matrix(b, inverse ? "precision_matrix" : "covariance_matrix", size, size,
                   r->nullity ? size - r->nullity : 2 * size, vectors);
    else
        stencil_laplacian(&b->grid, vectors);
    g_string_append(b->config, "};\n");
    diagonalise(size, vectors,
                r->prior_matrix ? "A"
                : inverse       ? r->precision
                                : r->covariance,
                values);

    b->trend = b->field_flats =
        !g_strcmp0(r->mean, "linear") ? 1 + b->grid.dimension : !g_strcmp0(r->mean, "constant");
    for (size_t k = 0; k < size; k++) {
        const double variance =
            (inverse ? 1 / values[k] : values[k]) / (r->prior_matrix ? 1 : b->grid.volume);
        const bool flat = isinf(variance) && (r->prior_matrix || !b->trend);
        const bool proper = variance > 0 && isfinite(variance);
        for (size_t i = 0; i < size; i++) {
            b->nodes[i].flat[b->field_flats] = flat ? vectors[k][i] : 0;
            b->nodes[i].loading[b->model->rank] = proper ? sqrt(variance) * vectors[k][i] : 0;
        }
        b->level_is_free |= isinf(variance) && !flat;
        b->field_flats += flat;
        b->model->rank += proper;
    }
    b->model->flats = b->field_flats + (r->covariates ? COVARIATES : 0);

    oracle_matrix gram = {0};
    for (size_t i = 0; i < size; i++) {
        double x[3];
        stencil_node(&b->grid, i, x);
        place_mean(b, x, &b->nodes[i]);
        for (size_t j = 0; j < b->field_flats; j++)
            for (size_t k = 0; k <= j; k++)
                gram[j][k] += b->nodes[i].flat[j] * b->nodes[i].flat[k];
    }
    b->model->flat_log_volume = oracle_cholesky(b->field_flats, gram);
}

static oracle_row combine_nodes(const builder *b, const double *weights)
{
    oracle_row row = {0};
    for (size_t i = 0; i < b->grid.size; i++) {
        row.offset += weights[i] * b->nodes[i].offset;
        for (size_t k = 0; k < b->model->rank; k++)
            row.loading[k] += weights[i] * b->nodes[i].loading[k];
        for (size_t j = 0; j < b->field_flats; j++)
            row.flat[j] += weights[i] * b->nodes[i].flat[j];
    }
    return row;
}

static oracle_row field_at(const builder *b, const double x[3])
{
    double weights[ORACLE_SIZE];
    for (size_t i = 0; i < b->grid.size; i++)
        weights[i] = stencil_hat(&b->grid, i, x);
    oracle_row row = combine_nodes(b, weights);
    place_mean(b, x, &row);
    return row;
}

/* `matrix_row` is NULL unless there is a forward.matrix. */
static oracle_row measurement(const builder *b, const site *at, const double *matrix_row)
{
    const trial_recipe *r = b->recipe;
    double weights[ORACLE_SIZE] = {0};
    for (size_t i = 0; i < b->grid.size; i++) {
        double x[3];
        stencil_node(&b->grid, i, x);
        for (size_t k = 0; r->integral && k < G_N_ELEMENTS(stencil_gauss); k++) {
            const double h = b->grid.volume, place[3] = {x[0] + h * stencil_gauss[k][0]};
            weights[i] += h * stencil_gauss[k][1] * evaluate(r->integral, 0, place, at->x[0]);
        }
        for (size_t j = 0; r->operator&& j<b->grid.size; j++)
            weights[j] += stencil_hat(&b->grid, i, at->x) * b->filter[i][j];
    }
    oracle_row row = matrix_row                  ? combine_nodes(b, matrix_row)
                     : r->operator|| r->integral ? combine_nodes(b, weights)
                                                 : field_at(b, at->x);
    for (size_t j = b->field_flats; j < b->model->flats; j++)
        row.flat[j] = at->covariates[j - b->field_flats];
    return row;
}

static site random_site(builder *b)
{
    site s = {.error = b->recipe->errors ? gsl_ran_flat(b->rng, 0.3, 3) : 1};
    for (size_t d = 0; d < b->grid.dimension; d++)
        s.x[d] = gsl_ran_flat(b->rng, b->grid.lower[d], b->grid.upper[d]);
    for (size_t j = 0; j < COVARIATES; j++)
        s.covariates[j] = j + gsl_ran_ugaussian(b->rng);
    return s;
}

static GString *new_table(void)
{
    return g_string_new("x,y,z,error,first,second,value\n");
}

static void add_line(GString *table, const site *s, double value)
{
    g_string_append_printf(table, "%.17g,%.17g,%.17g,%.17g,%.17g,%.17g,%.17g\n", s->x[0], s->x[1],
                           s->x[2], s->error, s->covariates[0], s->covariates[1], value);
}

/* C1 between all the listed rows, gaps included. */
static void make_noise(builder *b, const stencil_grid *data_grid, size_t rows, oracle_matrix C1)
{
    const trial_recipe *r = b->recipe;
    g_string_append(b->config, "noise = { ");
    set_text(b, "covariance", r->noise);
    set_hyperprior(b, r->sigma.on_scale ? "sd" : "sigma", &r->sigma);
    if (r->noise)
        function_of_a(data_grid, r->noise, 1 / data_grid->volume, C1);
    else if (r->noise_matrix)
        set_matrix(b, "covariance_matrix", rows, rows, 2 * rows, C1);
    else
        for (size_t i = 0; i < rows; i++)
            C1[i][i] = 1;
    g_string_append(b->config, "};\n");
}

static void make_forward(builder *b, oracle_matrix K)
{
    const trial_recipe *r = b->recipe;
    if (!r->operator&& !r->integral && !r->matrix_rows)
        return;
    g_string_append(b->config, "forward = { ");
    set_text(b, "operator", r->operator);
    set_text(b, "integral", r->integral);
    if (r->operator)
        function_of_a(&b->grid, r->operator, 1, b->filter);
    if (r->matrix_rows)
        set_matrix(b, "matrix", r->matrix_rows, b->grid.size, 0, K);
    g_string_append(b->config, "};\n");
}

static void set_data(builder *b, const GString *table)
{
    const trial_recipe *r = b->recipe;
    g_string_append(b->config, "data = { ");
    if (r->stride) {
        g_string_append_printf(b->config, "truth = \"prior\"; sigma = %g; points = %zu; };\n",
                               TRIAL_SIGMA, b->grid.size / r->stride);
        return;
    }
    set_text(b, "file", scratch_file("data.csv", table->str));
    set_text(b, "error", r->errors ? "error" : NULL);
    if (r->sites)
        g_string_append_printf(b->config, "coordinates = [%.*s]; ", 4 * (int)b->grid.dimension,
                               "\"x\",\"y\",\"z\",");
    g_string_append(b->config,
                    r->covariates ? "covariates = [\"first\", \"second\"]; };\n" : "};\n");
}

static void make_data(builder *b, const stencil_grid *data_grid)
{
    const trial_recipe *r = b->recipe;
    oracle_model *model = b->model;
    const size_t rows = r->sites ? r->sites : r->matrix_rows ? r->matrix_rows : data_grid->size;
    oracle_matrix K, C1 = {0};
    make_forward(b, K);
    make_noise(b, data_grid, rows, C1);
    double xi[ORACLE_SIZE];
    for (size_t k = 0; k < model->rank; k++)
        xi[k] = gsl_ran_gaussian(b->rng, 1 / sqrt(TRIAL_DELTA));

    g_autoptr(GString) table = new_table();
    size_t listed[ORACLE_SIZE];
    for (size_t i = 0; i < rows; i++) {
        site s = random_site(b);
        if (!r->sites)
            stencil_node(data_grid, i, s.x);
        if (r->gaps && i % 5 == 2) {
            add_line(table, &s, NAN);
            continue;
        }
        const size_t m = model->observations++;
        listed[m] = i;
        C1[i][i] *= s.error * s.error;
        for (size_t j = 0; j <= m; j++)
            model->noise[m][j] = model->noise[j][m] = C1[i][listed[j]];
        const oracle_row *row =
            memcpy(&model->data[m],
                   (oracle_row[]){measurement(b, &s, r->matrix_rows ? K[i] : NULL)}, sizeof *row);
        model->y[m] = row->offset + oracle_dot(model->rank, row->loading, xi) +
                      oracle_dot(model->flats, row->flat, (double[ORACLE_FLATS]){3, -1, 2, 1, -2}) +
                      gsl_ran_gaussian(b->rng, sqrt(C1[i][i] / TRIAL_SIGMA));
        add_line(table, &s, model->y[m]);
    }
    set_data(b, table);
}

static double mean_noise_variance(const oracle_model *model)
{
    double sum = 0;
    for (size_t i = 0; i < model->observations; i++)
        sum += model->noise[i][i];
    return sum / model->observations;
}

static void make_targets(builder *b)
{
    const trial_recipe *r = b->recipe;
    oracle_model *model = b->model;
    oracle_row *next = mempcpy(model->target, b->nodes, b->grid.size * sizeof *next);
    g_string_append_printf(b->config, "output = { credibility = %g; ",
                           r->credibility ? r->credibility : 0.9);
    if (r->predict) {
        const size_t of_field =
            r->integral ? 0 : PREDICTIONS; /* An integral's sites are no places. */
        g_autoptr(GString) table = new_table();
        for (size_t i = 0; i < PREDICTIONS; i++) {
            const site s = random_site(b);
            add_line(table, &s, 0);
            next[i] = field_at(b, s.x);
            next[of_field + i] = measurement(b, &s, NULL);
            next[of_field + i].noise = r->errors ? s.error * s.error : mean_noise_variance(model);
        }
        next += of_field + PREDICTIONS;
        set_text(b, "predict", scratch_file("new.csv", table->str));
    }
    g_string_append(b->config, "};\n");
    for (size_t j = b->level_is_free; j < model->flats; j++)
        if (j < b->trend || j >= b->field_flats)
            next++->flat[j] = 1;
    model->targets = next - model->target;
}

/* Exponential on each scale, with the mean at which it alone would explain the residuals of a
 * least-squares fit of the flat directions. */
static void set_default_hyperpriors(oracle_model *model)
{
    const size_t m = model->observations, p = model->flats;
    oracle_matrix gram = {0};
    double trace = 0;
    for (size_t i = 0; i < m; i++) {
        oracle_row row = model->data[i];
        row.flat[p] = model->y[i] - row.offset;
        trace += oracle_dot(model->rank, row.loading, row.loading);
        for (size_t j = 0; j <= p; j++)
            for (size_t k = 0; k <= j; k++)
                gram[j][k] += row.flat[j] * row.flat[k];
    }
    oracle_cholesky(p + 1, gram);
    const double s = gram[p][p] / sqrt(m), noise = s / sqrt(mean_noise_variance(model));
    if (!model->priors[0].family)
        model->priors[0] = (oracle_hyperprior){"exponential", noise, 1e-6 * noise, true};
    if (!model->priors[1].family)
        model->priors[1] = (oracle_hyperprior){"exponential", s / sqrt(trace / m), 0, true};
}

trial *trial_new(const trial_recipe *recipe)
{
    trial *self = g_new0(trial, 1);
    self->model.priors[0] = recipe->sigma;
    self->model.priors[1] = recipe->delta;
    g_autofree builder *b = g_new(builder, 1);
    const char *boundaries = recipe->boundaries ? recipe->boundaries : "d";
    *b = (builder){recipe,
                   &self->model,
                   gsl_rng_alloc(gsl_rng_mt19937),
                   g_string_new(""),
                   stencil_grid_of(boundaries, recipe->points),
                   .trend = 0};
    gsl_rng_set(b->rng, g_str_hash(recipe->name));
    if (recipe->boundaries)
        set_domain(b);
    make_prior(b);
    const stencil_grid data_grid =
        recipe->stride ? stencil_grid_of(boundaries, (size_t[3]){b->grid.size / recipe->stride})
                       : b->grid;
    make_data(b, &data_grid);
    make_targets(b);
    self->path = scratch_file("trial.cfg", b->config->str);
    if (recipe->stride) {
        g_autoptr(hb_result) result = run_config(self->path, "sampler.draws=10");
        memcpy(self->model.y, hb_result_column(result, "data", "value"),
               data_grid.size * sizeof(double));
    }
    set_default_hyperpriors(&self->model);
    gsl_rng_free(b->rng);
    g_string_free(b->config, TRUE);
    return self;
}

hb_result *run_config(const char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *settings = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) sets = g_strsplit(settings, " ", 0);
    hb_error err;
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_job) job = NULL;
    assert_ok(hb_config_load(path, (const char *const *)sets, &config, &err));
    assert_ok(hb_job_prepare(config, 1, &job, &err));
    assert_ok(hb_job_run(job, NULL, &err));
    return g_steal_pointer(&job->result);
}

size_t coefficient_count(const hb_result *result)
{
    return json_object_size(hb_json_at(result->facts, "coefficients"));
}

band coefficient_at(const hb_result *result, size_t index)
{
    json_t *all = hb_json_at(result->facts, "coefficients");
    void *member = json_object_iter(all);
    for (size_t i = 0; i < index; i++)
        member = json_object_iter_next(all, member);
    const json_t *c = json_object_iter_value(member);
    return (band){hb_json_number(c, "mean"), hb_json_number(c, "sd"), hb_json_number(c, "lower"),
                  hb_json_number(c, "upper")};
}
