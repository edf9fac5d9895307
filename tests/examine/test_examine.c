#include <complex.h>

#include "config/load.h"
#include "examine/examine.h"

static hb_result *examine(const char *text)
{
    hb_error err;
    g_autoptr(hb_config) config = load(text, NULL);
    hb_result *exam = NULL;
    assert_ok(hb_examine(config, &exam, &err));
    return exam;
}

static const double *column(const hb_result *exam, const char *table, const char *name)
{
    const double *values = hb_result_column(exam, table, name);
    ck_assert_msg(values, "there is no column %s", name);
    return values;
}

/* On n midpoints the eigenvalues are (2 n sin(w / 2n))^-2 and the modes are sqrt(2) sin(w x), with
 * w = (k - 1/2) pi for the motion and k pi for the bridge. */
START_TEST(brownian_modes_are_sines)
{
    const double first[] = {0.4052930680, 0.1013295174}, limit[] = {0.4052847346, 0.1013211836};
    g_autofree char *text = g_strdup_printf(
        "domain = { points = 100; boundary = neumann; }; prior.kernel = brownian%s;",
        _i ? "_bridge" : "");
    g_autoptr(hb_result) exam = examine(text);
    ck_assert(hb_fact_flag(exam, "symmetric") && hb_fact_flag(exam, "positive_semidefinite") &&
              !hb_result_table(exam, "witness")->count);
    const double *values = column(exam, "spectrum", "eigenvalue");
    assert_relative(values[0], first[_i], 1e-9);
    assert_relative(values[0], limit[_i], 1e-4);
    for (int k = 1; k <= 100; k++)
        assert_relative(values[k - 1], pow(200 * sin((k - !_i / 2.0) * G_PI / 200), -2), 1e-9);
    for (int i = 0; i < 100; i++)
        assert_relative(column(exam, "modes", "mode_1")[i],
                        sqrt(2) * sin((1 + _i) * G_PI * (i + 0.5) / 200), 1e-9);
    assert_relative(column(exam, "spectrum", "explained")[0],
                    values[0] / (hb_fact(exam, "sd") * hb_fact(exam, "sd")), 1e-12);
}
END_TEST

START_TEST(an_indefinite_kernel_has_a_witness_and_a_split)
{
    scratch_file("sites.csv", "x\n1\n2\n");
    g_autoptr(hb_result) exam = examine("data = { file = \"sites.csv\"; coordinates = \"x\"; "
                                        "}; prior.kernel = { type = tanh; repair = flip; };");
    ck_assert(hb_fact_flag(exam, "symmetric") && !hb_fact_flag(exam, "positive_semidefinite") &&
              hb_fact_count(exam, "positive_rank") == 1 &&
              hb_fact_count(exam, "negative_rank") == 1);
    assert_relative(hb_fact(exam, "min_eigenvalue"), -0.09086657648, 1e-9);
    assert_relative(hb_fact(exam, "max_eigenvalue"), 1.851790032, 1e-9);
    assert_relative(hb_fact(exam, "witness_value"), hb_fact(exam, "min_eigenvalue"), 1e-12);
    assert_relative(column(exam, "witness", "c")[0], 0.7491249255, 1e-9);
    assert_relative(column(exam, "witness", "c")[1], -0.6624287478, 1e-9);
    assert_relative(column(exam, "positive_part", "point_1")[0], 0.8125874023, 1e-9);
    assert_relative(column(exam, "negative_part", "point_1")[0], 0.8125874023 - tanh(1), 1e-8);
    assert_relative(column(exam, "repaired", "point_1")[0], 0.8635806486, 1e-9);
}
END_TEST

/* The points lie on a line. */
static double complex entry(const hb_result *exam, const char *table, size_t number, size_t row)
{
    const hb_column *c = hb_result_table(exam, table)->columns + !g_str_equal(table, "repaired") +
                         (1 + hb_fact_flag(exam, "complex")) * number;
    return c[0].values[row] + (hb_fact_flag(exam, "complex") ? c[1].values[row] : 0) * I;
}

static const char *const processes[] = {
    "{ length = 0.5; }",
    "{ type = complex_rbf; omega = 5; length = 0.5; }",
    "{ type = tanh; a = 3; b = -1; repair = flip; }",
    "{ type = tanh; a = 3; b = -1; repair = shift; }",
    "{ product = (tanh, { type = complex_rbf; omega = 5; length = 9; }); }",
};

/* A product of two Gaussians has an sd of at most sqrt(2) times the larger variance; the tolerance
 * is 4.5 standard errors. */
START_TEST(paths_have_the_covariance)
{
    enum { N = 3, PATHS = 4000 };
    g_autofree char *text = g_strdup_printf(
        "domain.points = %d; output.field_draws = %d; prior.kernel = %s;", N, PATHS, processes[_i]);
    g_autoptr(hb_result) exam = examine(text);
    ck_assert(hb_fact_flag(exam, "positive_semidefinite") == (_i < 2));
    double variance = 1;
    for (size_t i = 0; *hb_fact_text(exam, "repair") && i < N; i++)
        variance = fmax(variance, creal(entry(exam, "repaired", i, i)));
    for (size_t i = 0; i < N; i++) {
        double complex mean = 0;
        for (size_t p = 0; p < PATHS; p++)
            mean += entry(exam, "paths", p, i) * conj(entry(exam, "paths", p, 1)) / PATHS;
        const double *x = column(exam, "modes", "x");
        const double tau = x[i] - x[1], z = sqrt(3) * fabs(tau) / 0.5;
        const double complex wanted = *hb_fact_text(exam, "repair") ? entry(exam, "repaired", 1, i)
                                      : _i ? cexp(-2 * tau * tau + 5 * tau * I)
                                           : (1 + z) * exp(-z);
        ck_assert_double_lt(cabs(mean - wanted), 4.5 * variance * sqrt(2.0 / PATHS));
    }
}
END_TEST

START_TEST(the_transform_gives_the_signal_back)
{
    enum { N = 12 };
    g_autofree char *text =
        g_strdup_printf("domain = { points = %d; upper = 9; }; prior = { kernel = %s; mean = "
                        "\"x\"; }; data.truth = \"x + sin(x)\";",
                        N, processes[_i]);
    g_autoptr(hb_result) exam = examine(text);
    const hb_column *xi = hb_result_table(exam, "transform")->columns + 1;
    const double *values = column(exam, "spectrum", "eigenvalue");
    for (size_t i = 0; i < N; i++) {
        double complex u = 0;
        for (size_t k = 0; k < N; k++) {
            u += sqrt(values[k]) * (xi[0].values[k] + _i * xi[1].values[k] * I) *
                 entry(exam, "modes", k, i);
            if (k + 1 == hb_fact_count(exam, "modes_99"))
                ck_assert_double_eq_tol(creal(u), column(exam, "signal", "truncated")[i], 1e-12);
        }
        ck_assert_double_lt(cabs(u - sin(column(exam, "modes", "x")[i])), 1e-12);
    }
    assert_relative(column(exam, "transform", "explained")[N - 1], 1.0, 1e-12);
}
END_TEST

/* On a line, (kappa^2 + A)^-1 is exp(-kappa r) / 2 kappa. The grid's error is about (kappa h)^2
 * / 8. */
START_TEST(a_formula_prior_implies_an_sd_and_a_length)
{
    g_autoptr(hb_result) exam =
        examine("domain = { points = 500; boundary = periodic; }; prior.precision = \"400 + A\";");
    assert_relative(hb_fact(exam, "sd"), sqrt(1.0 / 40), 1e-3);
    assert_relative(hb_fact(exam, "correlation_length"), 1.0 / 20, 1e-3);
    assert_relative(column(exam, "spectrum", "eigenvalue")[0], 1.0 / 400, 1e-12);
}
END_TEST

START_TEST(flat_directions_are_left_out)
{
    scratch_file("q.csv", "1 -1\n-1 1\n");
    g_autoptr(hb_result) exam = examine(
        _i ? "prior.precision_matrix = \"q.csv\";"
           : "domain = { points = 2; upper = 2; boundary = neumann; }; prior.precision = \"A\";");
    ck_assert(hb_fact_flag(exam, "positive_semidefinite") &&
              hb_fact_count(exam, "positive_rank") == 1);
    assert_relative(hb_fact(exam, "max_eigenvalue"), 0.5, 1e-9);
    assert_contains((char *)exam->notes->pdata[0], "flat");
}
END_TEST

START_TEST(a_mean_is_taken_off_at_the_sites)
{
    scratch_file("sites.csv", "east,north,u\n1,5,7\n2,3,9\n");
    g_autoptr(hb_result) exam = examine(
        "data = { file = \"sites.csv\"; coordinates = [east, north]; }; prior.mean = \"x + y\";");
    ck_assert_double_eq(column(exam, "signal", "signal")[1], 4);
}
END_TEST

START_TEST(an_asymmetric_matrix_is_a_finding)
{
    scratch_file("k.csv", "2,0,0\n0,2,1\n0,0,2\n");
    g_autoptr(hb_result) exam = examine("prior.kernel.matrix = \"k.csv\";");
    ck_assert(!hb_fact_flag(exam, "symmetric") && hb_fact_count(exam, "asymmetry_row") == 2 &&
              hb_fact_count(exam, "asymmetry_column") == 3);
    assert_relative(column(exam, "spectrum", "eigenvalue")[0], 2.5, 1e-12);
}
END_TEST

START_TEST(a_large_grid_is_thinned_evenly)
{
    g_autoptr(hb_result) exam =
        examine("domain = { points = [26, 26, 26]; upper = 2; boundary = neumann; }; prior.kernel "
                "= white; data.truth = \"z\";");
    const size_t n = hb_fact_count(exam, "points");
    ck_assert_uint_eq(n, (size_t)8 * 8 * 8);
    assert_relative(hb_fact(exam, "weight") * n, 8.0, 1e-12);
    const double *z = column(exam, "modes", "z");
    assert_relative(z[0] + z[n - 1], 2.0, 1e-12);
    ck_assert_mem_eq(column(exam, "signal", "signal"), z, n * sizeof *z);
}
END_TEST

START_TEST(only_a_parameter_that_nothing_could_use_is_refused)
{
    hb_result_free(
        examine("domain.points = 4; parameters.w = 1; forward.operator = \"1 / (w + A)\";"));
    hb_error err;
    hb_result *exam;
    g_autoptr(hb_config) config = load("domain.points = 4;\nparameters.w = 1;", NULL);
    assert_error(hb_examine(config, &exam, &err), &err, "test.cfg:2", "parameters.w");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, brownian_modes_are_sines, 0, 2);
    tcase_add_test(tests, an_indefinite_kernel_has_a_witness_and_a_split);
    tcase_add_loop_test(tests, paths_have_the_covariance, 0, G_N_ELEMENTS(processes));
    tcase_add_loop_test(tests, the_transform_gives_the_signal_back, 0, 2);
    tcase_add_test(tests, a_formula_prior_implies_an_sd_and_a_length);
    tcase_add_loop_test(tests, flat_directions_are_left_out, 0, 2);
    tcase_add_test(tests, a_mean_is_taken_off_at_the_sites);
    tcase_add_test(tests, an_asymmetric_matrix_is_a_finding);
    tcase_add_test(tests, a_large_grid_is_thinned_evenly);
    tcase_add_test(tests, only_a_parameter_that_nothing_could_use_is_refused);
}
