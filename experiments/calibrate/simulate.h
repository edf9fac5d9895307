/* Draws hyperparameters, a field and data from a model. It follows docs/problems.md with explicit
 * matrices and GSL's generator, and calls none of the product's code. */
#pragma once

#include <glib.h>
#include <gsl/gsl_eigen.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_legendre.h>
#include <math.h>
#include <stdbool.h>

enum { MOST_NODES = 32, LONGITUDES = 8, LATITUDES = 4, DEGREE = 4 };
enum { NOISE, STRENGTH, LENGTH, OTHER, HYPERPARAMETERS };

typedef double square[MOST_NODES][MOST_NODES];
typedef double function_of_a(double a, double length);

/* A hyperprior, in a config file's words. */
typedef struct {
    const char *key;
    const char *family, *a_name, *b_name;
    double a, b;
} law;

typedef struct {
    const char *name;
    const char *settings;      /* What the rest of this struct means, as hibis is told it. */
    law laws[HYPERPARAMETERS]; /* Without a key where there is nothing to learn. */
    enum { DIRICHLET, NEUMANN, SPHERE } domain; /* A line runs from 0 to 1. */
    size_t nodes;
    enum { EVERY_NODE, EVERY_OTHER_NODE, EVERY_OTHER_GAP } sites;
    function_of_a *blur, *noise; /* NULL for the identity, and for independent noise. */

    /* The prior is one of these three. */
    function_of_a *variance;
    double (*kernel)(double distance, double length);
    double (*difference)(gsl_rng *rng); /* Between neighbours on a Neumann line, at tau = 1. */

    bool has_mean;                 /* Which is the other parameter. */
    double (*transform)(double w); /* NULL for none. */
    /* A datum given K u, the noise's sd and the other parameter; NULL for normal noise. */
    double (*datum)(double eta, double sd, double other, gsl_rng *rng);
    double limit; /* Of detection; 0 for none. */
} model;

typedef struct {
    double hyperparameters[HYPERPARAMETERS], u[MOST_NODES];
    size_t count; /* Of the data. */
    double places[MOST_NODES][2], y[MOST_NODES];
    square K;
} world;

static inline double draw_from(const law *l, gsl_rng *rng)
{
    if (g_str_equal(l->family, "gamma"))
        return gsl_ran_gamma(rng, l->a, 1 / l->b);
    if (g_str_equal(l->family, "lognormal"))
        return gsl_ran_lognormal(rng, l->a, l->b);
    if (g_str_equal(l->family, "uniform"))
        return gsl_ran_flat(rng, l->a, l->b);
    return fabs(l->a + gsl_ran_gaussian(rng, l->b));
}

static inline double as_scale(const law *l, double value)
{
    const bool precision = g_str_equal(l->key, "noise.sigma") || g_str_equal(l->key, "prior.delta");
    return precision ? 1 / sqrt(value) : value;
}

/* x on a line; longitude and latitude, in degrees, on the sphere. */
static inline void place_of(const model *m, size_t node, double place[2])
{
    const size_t row = node / LONGITUDES;
    place[0] = m->domain == SPHERE ? -180 + 360.0 * (node % LONGITUDES) / LONGITUDES
                                   : (node + (m->domain == NEUMANN ? 0.5 : 1)) / m->nodes;
    place[1] = m->domain == SPHERE ? -90 + 180 * (row + 0.5) / LATITUDES : 0;
}

/* In a straight line, also on the sphere. */
static inline double distance(const model *m, size_t i, size_t j)
{
    double p[2], q[2];
    place_of(m, i, p);
    place_of(m, j, q);
    if (m->domain != SPHERE)
        return fabs(p[0] - q[0]);
    const double half = G_PI / 360;
    return 2 * sqrt(fmin(1, pow(sin((p[1] - q[1]) * half), 2) +
                                cos(2 * p[1] * half) * cos(2 * q[1] * half) *
                                    pow(sin((p[0] - q[0]) * half), 2)));
}

/* Overwrites a symmetric matrix with f of it. Eigenvalues that are 0 but for rounding become 0. */
static inline void apply_function(size_t n, square a, function_of_a *f, double length)
{
    square vectors;
    double values[MOST_NODES];
    gsl_matrix_view A = gsl_matrix_view_array_with_tda(*a, n, n, MOST_NODES),
                    V = gsl_matrix_view_array_with_tda(*vectors, n, n, MOST_NODES);
    gsl_vector_view lambda = gsl_vector_view_array(values, n);
    gsl_eigen_symmv_workspace *work = gsl_eigen_symmv_alloc(n);
    gsl_eigen_symmv(&A.matrix, &lambda.vector, &V.matrix, work);
    gsl_eigen_symmv_free(work);
    gsl_matrix_set_zero(&A.matrix);
    for (size_t k = 0; k < n; k++) {
        const double value = f(values[k] < 1e-10 ? 0 : values[k], length);
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j < n; j++)
                a[i][j] += vectors[i][k] * value * vectors[j][k];
    }
}

/* f(A) on a line, A = tridiag(-1, 2, -1) / h^2 with 1 / h^2 in Neumann's corners. */
static inline void of_laplacian(const model *m, function_of_a *f, double length, square a)
{
    const size_t n = m->nodes;
    for (size_t i = 0; i < n; i++) {
        const double middle = m->domain == NEUMANN && (i == 0 || i == n - 1) ? 1 : 2;
        for (size_t j = 0; j < n; j++)
            a[i][j] = (double)(n * n) * (i == j ? middle : i == j + 1 || j == i + 1 ? -1 : 0);
    }
    apply_function(n, a, f, length);
}

/* f(A) / h on a line; sum f(l (l + 1)) (2 l + 1) P_l(x . y) on the sphere. */
static inline void covariance_in_a(const model *m, function_of_a *f, double length, square c)
{
    if (m->domain != SPHERE)
        of_laplacian(m, f, length, c);
    for (size_t i = 0; i < m->nodes; i++)
        for (size_t j = 0; j < m->nodes; j++) {
            c[i][j] = m->domain == SPHERE ? 0 : c[i][j] * m->nodes;
            for (int l = 0; m->domain == SPHERE && l <= DEGREE; l++)
                c[i][j] += f(l * (l + 1), length) * (2 * l + 1) *
                           gsl_sf_legendre_Pl(l, 1 - pow(distance(m, i, j), 2) / 2);
        }
}

static inline double square_root(double a, G_GNUC_UNUSED double length)
{
    return sqrt(a);
}

/* x ~ N(0, c). Overwrites c. */
static inline void draw_gaussian(size_t n, square c, gsl_rng *rng, double *x)
{
    apply_function(n, c, square_root, 0);
    double z[MOST_NODES];
    for (size_t j = 0; j < n; j++)
        z[j] = gsl_ran_ugaussian(rng);
    for (size_t i = 0; i < n; i++) {
        x[i] = 0;
        for (size_t j = 0; j < n; j++)
            x[i] += c[i][j] * z[j];
    }
}

/* At tau = 1. A level with a flat prior cannot be drawn, and need not be: shifting it shifts the
 * posterior by as much, so the ranks are the same at every level. */
static inline void draw_field(const model *m, double length, gsl_rng *rng, double *u)
{
    if (m->difference) {
        u[0] = 0;
        for (size_t i = 1; i < m->nodes; i++)
            u[i] = u[i - 1] + m->difference(rng);
        return;
    }
    square c;
    if (m->variance)
        covariance_in_a(m, m->variance, length, c);
    for (size_t i = 0; m->kernel && i < m->nodes; i++)
        for (size_t j = 0; j < m->nodes; j++)
            c[i][j] = m->kernel(distance(m, i, j), length);
    draw_gaussian(m->nodes, c, rng, u);
}

static inline void place_data(const model *m, world *w)
{
    square blur = {0};
    if (m->blur)
        of_laplacian(m, m->blur, 0, blur);
    for (size_t i = 0; !m->blur && i < m->nodes; i++)
        blur[i][i] = 1;
    for (size_t node = 0; node < m->nodes; node += m->sites == EVERY_NODE ? 1 : 2, w->count++) {
        const size_t other = node + (m->sites == EVERY_OTHER_GAP);
        place_of(m, node, w->places[w->count]);
        w->places[w->count][0] += (other - node) * 0.5 / m->nodes;
        for (size_t j = 0; j < m->nodes; j++)
            w->K[w->count][j] = (blur[node][j] + blur[other][j]) / 2;
    }
}

static inline double observe(const model *m, const world *w, size_t datum, const double *u)
{
    double sum = 0;
    for (size_t j = 0; j < m->nodes; j++)
        sum += w->K[datum][j] * u[j];
    return sum;
}

static inline void simulate(const model *m, gsl_rng *rng, world *w)
{
    *w = (world){0};
    double *h = w->hyperparameters;
    for (int i = 0; i < HYPERPARAMETERS; i++)
        h[i] = m->laws[i].key ? draw_from(&m->laws[i], rng) : 0;
    draw_field(m, h[LENGTH], rng, w->u);
    for (size_t i = 0; i < m->nodes; i++)
        w->u[i] = w->u[i] * as_scale(&m->laws[STRENGTH], h[STRENGTH]) + m->has_mean * h[OTHER];
    for (size_t i = 0; m->transform && i < m->nodes; i++)
        w->u[i] = m->transform(w->u[i]);

    place_data(m, w);
    const double sd = m->laws[NOISE].key ? as_scale(&m->laws[NOISE], h[NOISE]) : 0;
    square c = {0};
    if (m->noise)
        covariance_in_a(m, m->noise, 0, c);
    for (size_t i = 0; !m->noise && i < w->count; i++)
        c[i][i] = 1;
    draw_gaussian(w->count, c, rng, w->y);
    for (size_t i = 0; i < w->count; i++)
        w->y[i] = m->datum ? m->datum(observe(m, w, i, w->u), sd, h[OTHER], rng)
                           : observe(m, w, i, w->u) + sd * w->y[i];
}
