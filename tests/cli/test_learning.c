/* Learned parameters as a user meets them. */
#include <gsl/gsl_cblas.h>
#include <gsl/gsl_randist.h>
#include <lapacke.h>

#include "model/learned.h"
#include "result/parameter.h"
#include "sampler/lattice.h"
#include "support/program.h"
#include "support/trial.h"

#define DATA                                                           \
    "domain = { points = [5, 4]; }; output = { plots = \"none\"; };\n" \
    "data = { file = \"sites.csv\"; coordinates = [\"x\", \"y\"]; value = \"v\"; };\n"
#define LOGNORMAL "{ distribution = \"lognormal\"; meanlog = -1; sdlog = 0.7; }"
#define TURNED                                                                                     \
    "prior = { kernel = { type = \"matern\"; nu = 2.5; length = [\"along\", \"across\"]; angle = " \
    "\"angle\"; }; };\n"                                                                           \
    "parameters = { along = " LOGNORMAL "; across = " LOGNORMAL "; \n"                             \
    "    angle = { distribution = \"uniform\"; lower = 0; upper = 180; }; };\n"

/* Ridges that run at 30 degrees. */
static const char *write_case(size_t sites, double noise, const char *settings)
{
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    g_autoptr(GString) text = g_string_new("x,y,v\n");
    for (size_t i = 0; i < sites; i++) {
        const double x = gsl_rng_uniform(rng), y = gsl_rng_uniform(rng);
        g_string_append_printf(text, "%.17g,%.17g,%.17g\n", x, y,
                               sin(7 * (y * cos(G_PI / 6) - x / 2)) + gsl_ran_gaussian(rng, noise));
    }
    gsl_rng_free(rng);
    scratch_file("sites.csv", text->str);
    g_string_printf(text, DATA "%s", settings);
    return scratch_file("case.cfg", text->str);
}

static const char *const threaded[] = {
    "",
    "prior = { tau = 1; kernel = { type = \"rbf\"; length = [\"a\", \"b\"]; }; }; noise = { sd = "
    "0.1; };\n"
    "parameters = { a = " LOGNORMAL "; b = " LOGNORMAL "; };",
    TURNED "sampler = { draws = 50; burn_in = 100; };",
    "prior = { kernel = { type = \"rbf\"; length = 0.3; }; }; sampler = { method = \"marginal\"; "
    "draws = 50; burn_in = 100; };",
};

START_TEST(threads_change_no_bit)
{
    write_case(12, 0.1, threaded[_i]);
    run_hibis(0, "run case.cfg --set output.field_draws=3 --threads 1 --out one");
    run_hibis(0, "run case.cfg --set output.field_draws=3 --threads 3 --out three");
    assert_same_results("one", "three");
}
END_TEST

/* Swapping the lengths and turning by 90 degrees gives the same kernel, so by symmetry half of the
 * posterior lies each side of 90. The fourth parameter, a weight, trades off
 * against tau. */
START_TEST(chains_cross_between_the_modes_of_an_angle)
{
    g_autoptr(hb_result) result =
        run_config(write_case(30, 0.1, TURNED),
                   "prior.kernel.weight=w parameters.w=%s sampler.draws=500 sampler.burn_in=500",
                   "{distribution=\"gamma\";shape=4;rate=4;}");
    ck_assert_str_eq(hb_fact_text(result, "method"), "marginal");
    ck_assert_uint_eq(hb_parameter_count(result), 6);
    for (size_t j = 0; j < 6; j++) {
        const hb_parameter p = hb_parameter_at(result, j);
        ck_assert_double_gt(p.ess_bulk, 400);
        if (!g_str_equal(p.name, "angle"))
            continue;
        double share = 0;
        for (size_t i = 0; i < 2000; i++)
            share += (p.draws[i] < 90) / 2000.0;
        ck_assert_double_eq_tol(share, 0.5, 4 * 0.5 / sqrt(p.ess_bulk));
        ck_assert_double_eq_tol(p.q05, 30, 12);
        ck_assert_double_eq_tol(p.q95, 120, 12);
    }
}
END_TEST

START_TEST(a_ridge_in_two_parameters_converges)
{
    g_autoptr(hb_result) result = run_config(
        write_case(
            25, 0.1,
            "prior = { kernel = { type = \"rational_quadratic\"; alpha = \"a\"; }; }; noise = { sd "
            "= 0.1; };\n"
            "parameters = { a = { distribution = \"lognormal\"; meanlog = 0; sdlog = 1; }; };"),
        "seed=1");
    ck_assert_double_lt(hb_fact(result, "interpolation_error"), 2.5e-3);
}
END_TEST

/* A polynomial through the cluster would magnify its rounding some 10^7 times across the gap. */
START_TEST(a_cluster_of_lines_does_not_upset_a_wide_gap)
{
    g_autoptr(hb_lattice) lattice = g_new0(hb_lattice, 1);
    const double lines[] = {-3, -2, -1, 0, 0.01, 0.02, 0.03, 0.04, 0.05, 1, 2};
    hb_lattice_insert(lattice, 1, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        hb_lattice_insert(lattice, 0, lines[i]);
        lattice->nodes[i] = g_new0(hb_lattice_node, 1);
        lattice->nodes[i]->log_evidence = -pow(lines[i], 2) + 1e-5 * (i % 2);
    }
    ck_assert_double_eq_tol(hb_lattice_log_evidence(lattice, (double[]){0.5, 0}).value, -0.25,
                            1e-4);
}
END_TEST

/* The kernel is singular to rounding, and nothing is added to its diagonal. */
START_TEST(data_without_noise_are_interpolated)
{
    g_autoptr(hb_result) result =
        run_config(write_case(80, 0, "prior = { kernel = { type = \"rbf\"; }; };"), "seed=1");
    const double *x = hb_result_table(result, "field")->columns[0].values,
                 *y = hb_result_table(result, "field")->columns[1].values;
    const double *mean = hb_result_column(result, "field", "mean"),
                 *sd = hb_result_column(result, "field", "sd");
    ck_assert_double_lt(hb_fact(result, "leave_one_out.rmse"), 2e-3);
    for (size_t i = 0; i < hb_result_table(result, "field")->rows; i++) {
        ck_assert_double_lt(sd[i], 0.1);
        ck_assert_double_eq_tol(mean[i], sin(7 * (y[i] * cos(G_PI / 6) - x[i] / 2)), 5 * sd[i]);
    }
}
END_TEST

static double matern(const hb_column *a, size_t i, const hb_column *b, size_t j)
{
    const double z =
        sqrt(3) * hypot(a[0].values[i] - b[0].values[j], a[1].values[i] - b[1].values[j]) / 0.3;
    return (1 + z) * exp(-z);
}

/* Against the textbook formula. There are several panels of modes, and noise enough for the weakest
 * to be lumped; the back end promises the variance to 0.001. */
START_TEST(lumping_weak_modes_keeps_the_variance)
{
    enum { M = 600 };
    g_autoptr(hb_result) result = run_config(
        write_case(M, 0.3,
                   "prior = { mean = 0; tau = 1; kernel = { nu = 1.5; length = 0.3; }; };\n"
                   "noise = { sd = 0.3; };"),
        "seed=1");
    const hb_column *site = hb_result_table(result, "data")->columns,
                    *node = hb_result_table(result, "field")->columns;
    g_autofree double *L = g_new(double, ((size_t)M * M));
    for (size_t i = 0; i < M; i++)
        for (size_t j = 0; j < M; j++)
            L[i * M + j] = matern(site, i, site, j) + 0.09 * (i == j);
    ck_assert_int_eq(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', M, L, M), 0);
    for (size_t j = 0; j < hb_result_table(result, "field")->rows; j++) {
        double k[M];
        for (size_t i = 0; i < M; i++)
            k[i] = matern(site, i, node, j);
        cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, M, L, M, k, 1);
        assert_relative(pow(hb_result_column(result, "field", "sd")[j], 2),
                        1 - cblas_ddot(M, k, 1, k, 1), 1e-3);
    }
}
END_TEST

START_TEST(a_sweep_shows_evidence_and_leave_one_out)
{
    write_case(12, 0.1, "");
    assert_contains(run_hibis(0, "run case.cfg --out one").out, "leave one out: RMSE 0.");
    assert_contains(scratch_text("one/summary.json"), "\"leave_one_out\"");
    write_case(40, 0.02,
               "sweep = ({ cases = ({ name = \"rough\"; prior = { kernel = \"exponential\"; }; },\n"
               "    { name = \"smooth\"; prior = { kernel = \"rbf\"; }; }); });");
    const char *table = run_hibis(0, "run case.cfg --out both").out;
    assert_contains(table, "By log evidence, best first: smooth (");
    assert_contains(table, "By leave-one-out RMSE, best first: smooth (");
    assert_contains(scratch_text("both/sweep.csv"), "log_evidence,loo_rmse,loo_coverage");
    write_case(12, 0.1,
               "sweep = ({ key = \"prior.mean\"; values = [\"constant\", \"linear\"]; });");
    assert_contains(run_hibis(0, "run case.cfg --out trends").out, "evidences do not rank");
}
END_TEST

/* One of the two new values is on the ridges and the other is 10 off; a third site has none. */
START_TEST(predictions_are_scored_against_their_tables_values)
{
    scratch_file("new.csv", "x,y,v\n0.5,0.5,0.958\n0.4,0.4,10.855\n0.3,0.3,\n");
    g_autoptr(hb_result) result =
        run_config(write_case(40, 0.1, ""), "output.predict=\"%s\"", scratch_path("new.csv"));
    ck_assert_double_eq_tol(hb_fact(result, "predictions.rmse"), 10 / sqrt(2), 0.2);
    ck_assert_double_eq(hb_fact(result, "predictions.coverage"), 0.5);
    const char *out = run_hibis(0, "run case.cfg --set output.predict=new.csv --out out "
                                   "--set 'data.covariates=[\"x * y\"]'")
                          .out;
    assert_contains(out, "predictions: RMSE ");
    run_hibis(0, "plot out");
    assert_contains(scratch_text("out/report.html"), "The measurements in output.predict");
    assert_contains(scratch_text("out/report.html"), "with each covariate at its mean");
    assert_contains(scratch_text("out/report.html"), "with its covariates and noise");
}
END_TEST

START_TEST(a_noise_that_is_only_bounded_is_called_so)
{
    write_case(25, 0.01, "prior = { kernel = { type = \"matern\"; nu = 1.5; }; };");
    assert_contains(run_hibis(0, "run case.cfg --out out").err, "only that noise_sd is below");
}
END_TEST

/* Only in the first is every entry a date. */
static const struct {
    const char *last;
    double first;
} compact_dates[] = {{"20020301", 2001}, {"20020231", 20010101}, {"200231", 20010101}};

START_TEST(compact_dates_need_no_format)
{
    g_autofree char *table = g_strdup_printf("day,v\n20010101,1\n20011231,2\n20020101,4\n%s,3\n",
                                             compact_dates[_i].last);
    scratch_file("days.csv", table);
    g_autoptr(hb_result) result = run_config(
        scratch_file("case.cfg", "data = { file = \"days.csv\"; coordinates = [\"day\"]; };"),
        "domain.points=8");
    ck_assert_double_eq(hb_result_table(result, "data")->columns[0].values[0],
                        compact_dates[_i].first);
}
END_TEST

static const struct {
    const char *settings, *parts[2];
} mistakes[] = {
    {TURNED "sampler = { method = \"exact\"; };", {"at most 2 parameters", "there are 3"}},
    {"parameters = { spare = " LOGNORMAL "; };", {"case.cfg:3", "spare"}},
    {"prior = { kernel = { type = \"matern\"; nu = -1; }; };", {"case.cfg:3", "nu is -1"}},
    {"prior = { kernel = { type = \"markov\"; a = 1; b = 2; }; };", {"case.cfg:3", "markov"}},
    {"prior = { kernel = { formula = \"r < 0.5\"; }; };", {"semidefinite", "repair"}},
    {"sampler = { backend = \"sparse\"; };", {"does not apply to a kernel", "prior.precision"}},
};

START_TEST(mistakes_are_named)
{
    write_case(12, 0.1, mistakes[_i].settings);
    const char *message = run_hibis(2, "run case.cfg --out out").err;
    for (int k = 0; k < 2; k++)
        assert_contains(message, mistakes[_i].parts[k]);
    ck_assert(!scratch_has("out"));
}
END_TEST

START_TEST(a_parameter_has_its_priors_density)
{
    for (int step = -20; step < 20; step++) {
        const double x = 0.23 * step + 0.1;
        const struct {
            hb_hyperprior law;
            double density;
        } laws[] = {{{HB_NORMAL, -1, 2}, gsl_ran_gaussian_pdf(x + 1, 2)},
                    {{HB_UNIFORM, -3, 1}, gsl_ran_flat_pdf(x, -3, 1)},
                    {{HB_GAMMA, 2, 3}, gsl_ran_gamma_pdf(x, 2, 1 / 3.0)},
                    {{HB_EXPONENTIAL, 2, 1}, gsl_ran_exponential_pdf(x - 1, 2)},
                    {{HB_LOGNORMAL, 0.5, 2}, gsl_ran_lognormal_pdf(x, 0.5, 2)}};
        for (size_t k = 0; k < G_N_ELEMENTS(laws); k++)
            assert_relative(hb_learned_density(&(hb_learned){"a", laws[k].law}, x), laws[k].density,
                            1e-12);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, threads_change_no_bit, 0, G_N_ELEMENTS(threaded));
    tcase_add_test(tests, chains_cross_between_the_modes_of_an_angle);
    tcase_add_test(tests, a_cluster_of_lines_does_not_upset_a_wide_gap);
    tcase_add_test(tests, a_ridge_in_two_parameters_converges);
    tcase_add_test(tests, data_without_noise_are_interpolated);
    tcase_add_test(tests, lumping_weak_modes_keeps_the_variance);
    tcase_add_test(tests, a_sweep_shows_evidence_and_leave_one_out);
    tcase_add_test(tests, predictions_are_scored_against_their_tables_values);
    tcase_add_test(tests, a_noise_that_is_only_bounded_is_called_so);
    tcase_add_loop_test(tests, compact_dates_need_no_format, 0, G_N_ELEMENTS(compact_dates));
    tcase_add_loop_test(tests, mistakes_are_named, 0, G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, a_parameter_has_its_priors_density);
}
