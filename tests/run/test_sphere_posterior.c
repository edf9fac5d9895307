/* Inference on the sphere against the oracle. Its covariances come from the Legendre series
 * sum (2l + 1) c_l P_l(x . y), or from a kernel's formula, and use no harmonics. */
#include <gsl/gsl_eigen.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_sf_legendre.h>

#include "result/parameter.h"
#include "support/test.h"
#include "support/trial.h"

enum { DEGREE = 2, SIDE = 2 * DEGREE + 1, NODES = SIDE * SIDE, NEW = 4 };

typedef struct {
    const char *prior;
    enum { SERIES, FLAT_SERIES, MATERN } form;
    int degree, stations;
    int trend; /* The number of its terms. */
    bool blurred, known_mean;
} recipe;

#define PROPER "covariance = \"(k + A / 4)^(-2)\"; "
#define KERNEL "kernel = { type = \"matern\"; nu = 1.5; length = \"k\"; }; "
#define MEAN "mean = \"1 + z + x * y\";"

static const recipe recipes[] = {
    {PROPER "mean = 0;", SERIES, 2, 24, 0, false, false},
    {KERNEL, MATERN, 0, 20, 1, false, false},
    {PROPER "mean = \"linear\";", SERIES, 12, 20, 4, true, false},
    {PROPER MEAN, SERIES, DEGREE, 7, 0, true, true},
    {PROPER, SERIES, 3, 24, 1, false, false},
    {"precision = \"k * A\"; mean = 0;", FLAT_SERIES, 9, 16, 1, true, false},
    {KERNEL "mean = \"linear\";", MATERN, 0, 20, 4, false, false},
    {KERNEL MEAN, MATERN, 0, 12, 0, false, true},
};

typedef struct {
    double lon, lat;
    bool measured; /* Whether K acts on it. */
} site;

static const site new_sites[NEW] = {
    {33, 90, false}, {-180, -90, false}, {180, 10, false}, {700, -41, false}};

static site station(int i)
{
    return (site){137.5 * i - 400, i < 2 ? 180 * i - 90 : 80 * sin(7.0 * i), true};
}

/* 1, x, y and z */
static double term(site s, int j)
{
    const double lon = s.lon * G_PI / 180, lat = s.lat * G_PI / 180;
    return (double[]){1, cos(lat) * cos(lon), cos(lat) * sin(lon), sin(lat)}[j];
}

static double gain(const recipe *r, site s, int l)
{
    return r->blurred && s.measured ? 2 / (1 + l * (l + 1) / 8.0) : 1;
}

static double covariance(const recipe *r, double k, site a, site b)
{
    double t = 0, sum = 0;
    for (int j = 1; j < 4; j++)
        t += term(a, j) * term(b, j);
    t = CLAMP(t, -1, 1);
    const double u = sqrt(3 * (2 - 2 * t)) / k;
    if (r->form == MATERN)
        return (1 + u) * exp(-u);
    for (int l = r->form == FLAT_SERIES; l <= r->degree; l++) {
        const double A = l * (l + 1), c = r->form == SERIES ? pow(k + A / 4, -2) : 1 / (k * A);
        sum += (2 * l + 1) * c * gain(r, a, l) * gain(r, b, l) * gsl_sf_legendre_Pl(l, t);
    }
    return sum;
}

/* The stations, the nodes, then the new sites for u and for a measurement. */
static size_t list_sites(const recipe *r, site *sites)
{
    size_t count = 0;
    for (int i = 0; i < r->stations; i++)
        sites[count++] = station(i);
    for (int j = 0; j < SIDE; j++)
        for (int i = 0; i < SIDE; i++)
            sites[count++] = (site){360.0 * i / SIDE - 180, 180 * (j + 0.5) / SIDE - 90, false};
    for (int i = 0; i < 2 * NEW; i++)
        sites[count++] = (site){new_sites[i % NEW].lon, new_sites[i % NEW].lat, i >= NEW};
    return count;
}

static double datum(int i)
{
    return 1 + term(station(i), 3) + term(station(i), 1) * term(station(i), 2) + 0.3 * sin(i * i);
}

static oracle_model *model_of(const recipe *r, double k, bool known)
{
    site sites[ORACLE_SIZE];
    const size_t n = list_sites(r, sites), m = r->stations;
    oracle_matrix C, V;
    double values[ORACLE_SIZE];
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            C[i][j] = covariance(r, k, sites[i], sites[j]);
    gsl_matrix_view c = gsl_matrix_view_array_with_tda(*C, n, n, ORACLE_SIZE);
    gsl_matrix_view v = gsl_matrix_view_array_with_tda(*V, n, n, ORACLE_SIZE);
    gsl_vector_view e = gsl_vector_view_array(values, n);
    gsl_eigen_symmv_workspace *work = gsl_eigen_symmv_alloc(n);
    gsl_eigen_symmv(&c.matrix, &e.vector, &v.matrix, work);
    gsl_eigen_symmv_free(work);

    oracle_model *model = g_new(oracle_model, 1);
    *model =
        (oracle_model){n, r->trend, m, n - m, .flat_log_volume = r->trend > 1 ? -3 * log(3) : 0};
    model->priors[0] = known ? (oracle_hyperprior){"known", 20, 0, false}
                             : (oracle_hyperprior){"gamma", 4, 0.2, false};
    model->priors[1] = known ? (oracle_hyperprior){"known", 2, 0, false}
                             : (oracle_hyperprior){"gamma", 4, 2, false};
    for (size_t i = 0; i < n; i++) {
        oracle_row *row = i < m ? &model->data[i] : &model->target[i - m];
        const site s = sites[i];
        for (size_t j = 0; j < n; j++)
            row->loading[j] = V[i][j] * sqrt(fmax(values[j], 0));
        for (int j = 0; j < r->trend; j++)
            row->flat[j] = gain(r, s, j > 0) * term(s, j);
        row->offset = r->known_mean * (gain(r, s, 0) + gain(r, s, 1) * term(s, 3) +
                                       gain(r, s, 2) * term(s, 1) * term(s, 2));
        row->noise = i >= n - NEW;
        model->noise[i][i] = 1;
        model->y[i] = datum((int)i);
    }
    return model;
}

static const char *config_of(const recipe *r)
{
    g_autoptr(GString) data = g_string_new("lon,lat,value\n"), places = g_string_new("lon,lat\n");
    for (int i = 0; i < r->stations; i++)
        g_string_append_printf(data, "%.17g,%.17g,%.17g\n", station(i).lon, station(i).lat,
                               datum(i));
    for (int i = 0; i < NEW; i++)
        g_string_append_printf(places, "%g,%g\n", new_sites[i].lon, new_sites[i].lat);
    scratch_file("data.csv", data->str);
    scratch_file("new.csv", places->str);
    g_autofree char *text = g_strdup_printf(
        "domain = { shape = \"sphere\"; degree = %d; points = [%d, %d]; }; %s\n"
        "prior = { %s delta = { distribution = \"gamma\"; shape = 4; rate = 2; }; };\n"
        "noise = { sigma = { distribution = \"gamma\"; shape = 4; rate = 0.2; }; };\n"
        "parameters = { k = { distribution = \"uniform\"; lower = 0.4; upper = 1.6; }; };\n"
        "data = { file = \"data.csv\"; }; output = { predict = \"new.csv\"; };\n",
        r->degree, SIDE, SIDE, r->blurred ? "forward = { operator = \"2 / (1 + A / 8)\"; };" : "",
        r->prior);
    return scratch_file("case.cfg", text);
}

/* To `tolerance` sds. */
static void check_targets(const hb_result *result, const double *mean, const double *variance,
                          double tolerance)
{
    for (int i = 0; i < NODES + 2 * NEW; i++) {
        const hb_frame *frame =
            i < NODES ? hb_result_table(result, "field") : hb_result_table(result, "predictions");
        const bool measured = i >= NODES + NEW;
        const int row = i < NODES ? i : (i - NODES) % NEW;
        const double sd = sqrt(variance[i]);
        ck_assert_double_eq_tol(hb_frame_find(frame, measured ? "data_mean" : "mean")[row], mean[i],
                                tolerance * sd);
        assert_relative(hb_frame_find(frame, measured ? "data_sd" : "sd")[row], sd, tolerance);
    }
}

/* To five standard errors, that of a mean square being under sqrt(2.5 / draws) of it. */
static void check_field_draws(const hb_frame *draws, const double *mean, const double *variance)
{
    for (size_t i = 0; i < NODES; i++) {
        double squares = 0;
        for (const hb_column *c = draws->columns; c < draws->columns + draws->count; c++)
            squares += pow(c->values[i] - mean[i], 2) / draws->count;
        assert_relative(squares, variance[i], 5 * sqrt(2.5 / draws->count));
    }
}

/* Quadrature is good to a few parts in 1000; a chain gets five standard errors more. */
static double tolerance_of(const hb_result *result)
{
    double ess = INFINITY;
    for (size_t j = 0;
         !g_str_equal(hb_fact_text(result, "method"), "exact") && j < hb_parameter_count(result);
         j++)
        ess = fmin(ess, hb_parameter_at(result, j).ess_bulk);
    ck_assert_msg(ess > 200, "%s has an effective size of only %g", hb_fact_text(result, "method"),
                  ess);
    return 0.005 + 5 / sqrt(ess);
}

START_TEST(every_sampler_finds_the_oracles_posterior)
{
    g_autofree oracle_model *model = model_of(&recipes[_i], 0.8, false);
    g_autoptr(oracle) truth = oracle_new(model);
    double variance[ORACLE_SIZE] = {0};
    for (size_t i = 0; i < model->targets; i++)
        variance[i] = truth->target_covariance[i][i];
    const char *path = config_of(&recipes[_i]);
    static const char *const methods[] = {"exact", "standard", "reparametrized", "marginal"};
    for (size_t s = 0; s < G_N_ELEMENTS(methods); s++) {
        g_autoptr(hb_result) result = run_config(
            path, "parameters.k=0.8 sampler.method=%s sampler.draws=6000 output.field_draws=1000",
            methods[s]);
        const double tolerance = tolerance_of(result);
        check_targets(result, truth->target_mean, variance, tolerance);
        check_field_draws(hb_result_table(result, "field_draws"), truth->target_mean, variance);
        for (int j = 0; j < 2; j++)
            ck_assert_double_eq_tol(hb_parameter_at(result, j).mean, truth->mean[j],
                                    tolerance * truth->sd[j]);
        if (s == 0)
            ck_assert_double_eq_tol(hb_fact(result, "log_evidence"), truth->log_evidence, 0.003);
    }
}
END_TEST

/* The oracle's moments at known precisions, mixed over k by Gauss and Legendre's rule. */
START_TEST(a_parameter_is_learned)
{
    enum { RULE = 10 };
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(RULE);
    double mass = 0, k_mean = 0, mean[ORACLE_SIZE] = {0}, variance[ORACLE_SIZE] = {0};
    for (int node = 0; node < RULE; node++) {
        double k, weight;
        gsl_integration_glfixed_point(0.4, 1.6, node, &k, &weight, rule);
        g_autofree oracle_model *model = model_of(&recipes[_i], k, true);
        g_autoptr(oracle) truth = oracle_new(model);
        weight *= exp(truth->log_evidence) / 1.2;
        mass += weight;
        k_mean += weight * k;
        for (size_t i = 0; i < model->targets; i++) {
            mean[i] += weight * truth->target_mean[i];
            variance[i] +=
                weight * (truth->target_covariance[i][i] + pow(truth->target_mean[i], 2));
        }
    }
    gsl_integration_glfixed_table_free(rule);
    for (size_t i = 0; i < ORACLE_SIZE; i++) {
        mean[i] /= mass;
        variance[i] = variance[i] / mass - mean[i] * mean[i];
    }
    g_autoptr(hb_result) result =
        run_config(config_of(&recipes[_i]), "noise.sigma=20 prior.delta=2");
    check_targets(result, mean, variance, tolerance_of(result));
    assert_relative(hb_parameter_at(result, 0).mean, k_mean / mass, 0.005);
    ck_assert_double_eq_tol(hb_fact(result, "log_evidence"), log(mass), 0.01);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_sampler_finds_the_oracles_posterior, 0, G_N_ELEMENTS(recipes));
    tcase_add_loop_test(tests, a_parameter_is_learned, 0, 2);
}
