#include "support/oracle.h"

#include <gsl/gsl_integration.h>
#include <math.h>
#include <string.h>

/* Gauss-Legendre rules: panels in t = log(delta / sigma), and at each t, panels in a = log sigma.
 */
enum { ORDER = 12, T_PANELS = 20, A_PANELS = 3, SCAN = 24 };

/* Mass is ignored where the log density is this far below its peak. */
static const double depth = 27;

typedef struct {
    double lower, upper;
} interval;

/* What the data say at one t, with sigma = 1. */
typedef struct {
    double t, misfit, log_determinant;
    double mean[ORACLE_SIZE], sd[ORACLE_SIZE];
} conditional;

typedef struct {
    size_t conditional;
    double a, weight;
} point;

struct oracle_tables {
    const oracle_model *model;
    oracle_matrix data_data, target_data, target_target; /* Prior covariances at delta = 1. */
    interval limits[2], t;                               /* Of the log precisions, and of t. */
    gsl_integration_glfixed_table *rule;
    GArray *conditionals, *points;
};

typedef struct oracle_tables tables;

double oracle_dot(size_t count, const double *a, const double *b)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

void oracle_whiten(size_t size, oracle_matrix L, double *x)
{
    for (size_t i = 0; i < size; i++)
        x[i] = (x[i] - oracle_dot(i, L[i], x)) / L[i][i];
}

double oracle_cholesky(size_t size, oracle_matrix a)
{
    double log_determinant = 0;
    for (size_t i = 0; i < size; i++) {
        oracle_whiten(i, a, a[i]);
        a[i][i] = sqrt(a[i][i] - oracle_dot(i, a[i], a[i]));
        log_determinant += 2 * log(a[i][i]);
    }
    return log_determinant;
}

static bool is(const oracle_hyperprior *prior, const char *family)
{
    return prior->family[0] == family[0];
}

static double value_of(const oracle_hyperprior *prior, double log_precision)
{
    return exp(prior->on_scale ? -log_precision / 2 : log_precision);
}

static double log_precision_of(const oracle_hyperprior *prior, double value)
{
    return (prior->on_scale ? -2 : 1) * log(value);
}

static interval support(const oracle_hyperprior *prior)
{
    const double least = is(prior, "known") || is(prior, "uniform") ? prior->a
                         : is(prior, "exponential")                 ? prior->b
                                                                    : 0;
    const double most = is(prior, "known") ? prior->a : is(prior, "uniform") ? prior->b : INFINITY;
    const double one = log_precision_of(prior, least), other = log_precision_of(prior, most);
    return (interval){fmin(one, other), fmax(one, other)};
}

/* The log density of a log precision x. */
static double log_prior(const oracle_hyperprior *prior, double x)
{
    if (is(prior, "known"))
        return 0;
    const double a = prior->a, b = prior->b, l = prior->on_scale ? -x / 2 : x, v = exp(l);
    const double jacobian = l - (prior->on_scale ? G_LN2 : 0);
    if (is(prior, "gamma"))
        return jacobian + a * log(b) - lgamma(a) + (a - 1) * l - b * v;
    if (is(prior, "exponential"))
        return jacobian - log(a) - (v - b) / a;
    if (is(prior, "uniform"))
        return jacobian - log(b - a);
    if (is(prior, "lognormal"))
        return jacobian - l - (l - a) * (l - a) / (2 * b * b) - log(b * sqrt(2 * G_PI));
    return jacobian - (v - a) * (v - a) / (2 * b * b) + log1p(exp(-2 * a * v / (b * b))) -
           log(b * sqrt(2 * G_PI));
}

/* With S = C1 + K C0 K^T / lambda = L L^T and Z = L^-1 X, the flat coefficients are the generalised
 * least-squares ones (Rasmussen and Williams, 2006, section 2.7). The targets' moments are found
 * only if `covariance` is given. */
static conditional condition(const tables *work, double t, oracle_matrix covariance)
{
    const oracle_model *model = work->model;
    const size_t m = model->observations, p = model->flats, n = covariance ? model->targets : 0;
    const double ratio = exp(-t);
    static oracle_matrix L, Z, A, V, U;
    double r[ORACLE_SIZE], b[ORACLE_FLATS];
    for (size_t i = 0; i < m; i++) {
        for (size_t j = 0; j <= i; j++)
            L[i][j] = model->noise[i][j] + ratio * work->data_data[i][j];
        for (size_t j = 0; j < p; j++)
            Z[j][i] = model->data[i].flat[j];
        r[i] = model->y[i] - model->data[i].offset;
    }
    conditional c = {t, .log_determinant = oracle_cholesky(m, L)};
    oracle_whiten(m, L, r);
    for (size_t j = 0; j < p; j++) {
        oracle_whiten(m, L, Z[j]);
        b[j] = oracle_dot(m, Z[j], r);
        for (size_t k = 0; k <= j; k++)
            A[j][k] = oracle_dot(m, Z[j], Z[k]);
    }
    c.log_determinant += oracle_cholesky(p, A);
    oracle_whiten(p, A, b);
    c.misfit = oracle_dot(m, r, r) - oracle_dot(p, b, b);

    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < m; j++)
            V[i][j] = ratio * work->target_data[i][j];
        oracle_whiten(m, L, V[i]);
        for (size_t j = 0; j < p; j++)
            U[i][j] = model->target[i].flat[j] - oracle_dot(m, Z[j], V[i]);
        oracle_whiten(p, A, U[i]);
        c.mean[i] = model->target[i].offset + oracle_dot(m, V[i], r) + oracle_dot(p, U[i], b);
        for (size_t j = 0; j <= i; j++)
            covariance[i][j] = ratio * work->target_target[i][j] - oracle_dot(m, V[i], V[j]) +
                               oracle_dot(p, U[i], U[j]) + (i == j) * model->target[i].noise;
        c.sd[i] = sqrt(fmax(covariance[i][i], 0));
    }
    return c;
}

typedef struct {
    const tables *work;
    conditional given;
} slice;

/* log p(y, t, a) */
static double log_joint(void *context, double a)
{
    const slice *s = context;
    const oracle_model *model = s->work->model;
    const double m = model->observations - model->flats;
    return (m * (a - log(2 * G_PI)) - s->given.log_determinant - exp(a) * s->given.misfit +
            model->flat_log_volume) /
               2 +
           log_prior(&model->priors[0], a) + log_prior(&model->priors[1], a + s->given.t);
}

/* The part of a range that holds the mass, by scanning it, and then that part, and so on. */
static interval zoom(double (*log_density)(void *, double), void *context, interval range)
{
    for (double step = INFINITY; range.upper - range.lower < step * SCAN / 2;) {
        step = (range.upper - range.lower) / SCAN;
        double values[SCAN + 1], top = -INFINITY;
        for (int i = 0; i <= SCAN; i++)
            top = fmax(top, values[i] = log_density(context, range.lower + i * step));
        int first = 0, last = SCAN;
        while (first < SCAN && !(values[first] >= top - depth))
            first++;
        while (last > first && !(values[last] >= top - depth))
            last--;
        range = (interval){range.lower + MAX(first - 1, 0) * step,
                           range.lower + MIN(last + 1, SCAN) * step};
    }
    return range;
}

/* Node i of a composite rule, and its weight. A range with no width is a point mass. */
static double rule_node(const tables *work, interval range, int panels, int i, double *weight)
{
    const double width = (range.upper - range.lower) / panels;
    const int panel = i / ORDER;
    double x;
    gsl_integration_glfixed_point(panel, panel + 1, i % ORDER, &x, weight, work->rule);
    *weight *= width > 0 ? width : 1.0 / panels;
    return range.lower + x * width;
}

/* The integral over a, whose terms times `weight` go into `points` if that is given. */
static double slice_mass(slice *s, double weight, GArray *points)
{
    const interval *limits = s->work->limits;
    const double t = s->given.t;
    interval range = {MAX(MAX(limits[0].lower, limits[1].lower - t), -60),
                      MIN(MIN(limits[0].upper, limits[1].upper - t), 60)};
    if (is(&s->work->model->priors[0], "known"))
        range = limits[0];
    else if (is(&s->work->model->priors[1], "known"))
        range.lower = range.upper = limits[1].lower - t;
    else if (range.lower < range.upper)
        range = zoom(log_joint, s, range);
    else
        return 0;
    double mass = 0;
    for (int i = 0; i < A_PANELS * ORDER; i++) {
        point p = {.conditional = s->work->conditionals->len};
        p.a = rule_node(s->work, range, A_PANELS, i, &p.weight);
        p.weight *= weight * exp(log_joint(s, p.a));
        mass += p.weight;
        if (points)
            g_array_append_val(points, p);
    }
    return mass;
}

static double log_marginal(void *work, double t)
{
    return log(slice_mass(&(slice){work, condition(work, t, NULL)}, 1, NULL));
}

static interval range_of_t(const tables *work)
{
    return (interval){fmax(work->t.lower, work->limits[1].lower - work->limits[0].upper),
                      fmin(work->t.upper, work->limits[1].upper - work->limits[0].lower)};
}

static tables *tables_new(const oracle_model *model)
{
    tables *work = g_new(tables, 1);
    *work = (tables){model,
                     .limits = {support(&model->priors[0]), support(&model->priors[1])},
                     .t = {-24, 72},
                     .rule = gsl_integration_glfixed_table_alloc(ORDER),
                     .conditionals = g_array_new(FALSE, FALSE, sizeof(conditional)),
                     .points = g_array_new(FALSE, FALSE, sizeof(point))};
    const oracle_row *data = model->data, *target = model->target;
    for (size_t i = 0; i < ORACLE_SIZE; i++) {
        for (size_t j = 0; j < ORACLE_SIZE; j++) {
            work->data_data[i][j] = oracle_dot(model->rank, data[i].loading, data[j].loading);
            work->target_data[i][j] = oracle_dot(model->rank, target[i].loading, data[j].loading);
            work->target_target[i][j] =
                oracle_dot(model->rank, target[i].loading, target[j].loading);
        }
    }
    work->t = zoom(log_marginal, work, range_of_t(work));
    return work;
}

/* Adds one t's terms to the sums of first and second moments, and returns its mass. */
static double add_slice(oracle *self, double t, double weight)
{
    tables *work = self->tables;
    static oracle_matrix covariance;
    slice s = {work, condition(work, t, covariance)};
    const size_t first = work->points->len;
    const double mass = slice_mass(&s, weight, work->points);
    g_array_append_val(work->conditionals, s.given);
    double inverse_sigma = 0;
    for (size_t i = first; i < work->points->len; i++) {
        const point p = g_array_index(work->points, point, i);
        inverse_sigma += p.weight * exp(-p.a);
        for (int which = 0; which < 2; which++) {
            const double value = value_of(&self->model->priors[which], p.a + which * t);
            self->mean[which] += p.weight * value;
            self->sd[which] += p.weight * value * value;
        }
    }
    for (size_t i = 0; i < self->model->targets; i++) {
        self->target_mean[i] += mass * s.given.mean[i];
        for (size_t j = 0; j <= i; j++)
            self->target_covariance[i][j] +=
                inverse_sigma * covariance[i][j] + mass * s.given.mean[i] * s.given.mean[j];
    }
    return mass;
}

oracle *oracle_new(const oracle_model *model)
{
    oracle *self = g_new(oracle, 1);
    *self = (oracle){model, .tables = tables_new(model)};
    double mass = 0;
    for (int i = 0; i < T_PANELS * ORDER; i++) {
        double weight;
        const double t = rule_node(self->tables, self->tables->t, T_PANELS, i, &weight);
        mass += add_slice(self, t, weight);
    }
    self->log_evidence = log(mass);
    for (int which = 0; which < 2; which++) {
        self->mean[which] /= mass;
        self->sd[which] = sqrt(self->sd[which] / mass - pow(self->mean[which], 2));
    }
    for (size_t i = 0; i < model->targets; i++) {
        self->target_mean[i] /= mass;
        for (size_t j = 0; j <= i; j++)
            self->target_covariance[i][j] = self->target_covariance[j][i] =
                self->target_covariance[i][j] / mass - self->target_mean[i] * self->target_mean[j];
    }
    return self;
}

void oracle_free(oracle *self)
{
    gsl_integration_glfixed_table_free(self->tables->rule);
    g_array_unref(self->tables->conditionals);
    g_array_unref(self->tables->points);
    g_free(self->tables);
    g_free(self);
}

/* The evidence once more, with one limit moved in. */
double oracle_hyperparameter_below(const oracle *self, int which, double value)
{
    g_autofree tables *work = g_memdup2(self->tables, sizeof *work);
    const oracle_hyperprior *prior = &self->model->priors[which];
    const double cut = log_precision_of(prior, value);
    work->limits[which].upper = fmin(work->limits[which].upper, cut);
    const interval range = range_of_t(work);
    double share = 0;
    for (int i = 0; i < T_PANELS * ORDER && range.lower < range.upper; i++) {
        double weight;
        const double t = rule_node(work, range, T_PANELS, i, &weight);
        share += weight * exp(log_marginal(work, t) - self->log_evidence);
    }
    return prior->on_scale ? 1 - share : share;
}

double oracle_target_below(const oracle *self, size_t target, double value)
{
    const GArray *points = self->tables->points;
    const double mass = exp(self->log_evidence);
    double sum = 0;
    for (const point *p = (point *)points->data; p < (point *)points->data + points->len; p++) {
        const conditional *c =
            &g_array_index(self->tables->conditionals, conditional, p->conditional);
        if (p->weight > 1e-8 * mass)
            sum += p->weight *
                   erfc((c->mean[target] - value) * exp(p->a / 2) / G_SQRT2 / c->sd[target]);
    }
    return sum / mass / 2;
}
