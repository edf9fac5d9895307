/* Leave-one-out, validation, the checks and the evidence of data that are not normal. */
#include <gsl/gsl_randist.h>

#include "likelihood/distribution.h"
#include "support/program.h"
#include "support/trial.h"

enum { SITES = 60 };

#define DATA "data = { file = \"d.csv\"; coordinates = \"x\"; value = \"v\"; };"
#define MODEL                                                                           \
    DATA "domain = { points = 12; lower = 0; upper = 1; }; sampler = { draws = 150; };" \
         "prior = { kernel = { type = \"matern\"; length = 0.3; }; };"

/* Each has an exposure or trials n, and a level of its own in `row`. */
static const char *write_data(const hb_distribution *law, double precision, double limit)
{
    g_autoptr(GString) table = g_string_new("x,n,row,half,v\n");
    hb_rng rng = hb_rng_stream(2, HB_STREAM_NOISE, 0);
    for (int i = 0; i < SITES; i++) {
        const double x = (i + 0.5) / SITES, n = 2 + i % 7;
        const double t = 1 + sin(6 * x) + (law->whole && law != &hb_binomial ? log(n) : 0);
        const double y = law->draw((hb_datum){0, n, precision, 4}, t, &rng);
        g_string_append_printf(table, "%.17g,%g,r%d,h%d,%s%.17g\n", x, n, i, i % 2,
                               y < limit ? "<" : "", fmax(y, limit));
    }
    scratch_file("d.csv", table->str);
    return scratch_file("case.cfg", MODEL);
}

static const struct {
    const hb_distribution *law;
    const char *settings;
    double limit;
} LAWS[] = {{&hb_poisson, "data.exposure=n", -INFINITY},
            {&hb_binomial, "data.trials=n", -INFINITY},
            {&hb_negative_binomial, "data.exposure=n", -INFINITY},
            {&hb_gamma, "seed=1", -INFINITY},
            {&hb_student, "seed=1", -INFINITY},
            {&hb_lognormal, "seed=1", 2},
            {&hb_normal, "seed=1", 0.7}};

/* A cavity comes from the leverages, and a fold from a problem of its own. */
START_TEST(a_sound_fit_passes_and_its_cavities_are_folds_of_one_datum)
{
    g_autoptr(hb_result) result = run_config(write_data(LAWS[_i].law, 9, LAWS[_i].limit),
                                             "noise.distribution=%s output.validate_by=row %s",
                                             LAWS[_i].law->name, LAWS[_i].settings);
    ck_assert_uint_eq(hb_fact_count(result, "validation.folds"), SITES);
    assert_relative(hb_fact(result, "leave_one_out.elpd"), hb_fact(result, "validation.elpd"),
                    1e-4);
    assert_relative(hb_fact(result, "leave_one_out.rmse"), hb_fact(result, "validation.rmse"),
                    1e-4);
    json_t *checks = hb_json_at(result->facts, "checks"), *check;
    const char *name;
    ck_assert_uint_ge(json_object_size(checks), 4);
    json_object_foreach (checks, name, check)
        ck_assert_msg(json_is_true(json_object_get(check, "passed")), "%s", name);
}

START_TEST(counts_with_more_spread_than_poissons_are_doubted)
{
    const char *path = write_data(&hb_negative_binomial, 2, -INFINITY);
    g_autoptr(hb_result) narrow = run_config(path, "noise.distribution=poisson data.exposure=n"),
                         wide = run_config(path,
                                           "noise.distribution=negative_binomial data.exposure=n");
    ck_assert(json_is_false(hb_json_at(narrow->facts, "checks.coverage.passed")));
    assert_contains(g_array_index(narrow->warnings, hb_warning, 0).hint, "negative_binomial");
    ck_assert_double_gt(hb_fact(wide, "leave_one_out.elpd"),
                        hb_fact(narrow, "leave_one_out.elpd") + 20);
}

/* The standard error is under 0.15 wherever an evidence is given. */
START_TEST(the_evidence_of_normal_data_is_the_exact_samplers)
{
    const char *path = write_data(&hb_normal, 9, -INFINITY),
               *settings = (const char *[]){"seed=1", "data.covariates=n", "noise.by=half"}[_i];
    g_autoptr(hb_result) exact = run_config(path, "sampler.method=exact %s", settings),
                         sampled = run_config(path, "sampler.method=hamiltonian %s", settings);
    ck_assert_double_eq_tol(hb_fact(sampled, "log_evidence"), hb_fact(exact, "log_evidence"), 0.3);
    ck_assert_double_eq_tol(hb_fact(sampled, "leave_one_out.elpd"),
                            hb_fact(exact, "leave_one_out.elpd"), 0.5);
}

/* Sites far apart under a short kernel are independent, so each count's law is one integral, with
 * or without the others. */
START_TEST(independent_counts_have_their_own_evidence_and_leave_one_out)
{
    const unsigned counts[] = {0, 3, 1, 7, 2, 2, 0, 12, 4, 1, 5, 3};
    g_autoptr(GString) table = g_string_new("x,v\n");
    double want = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_string_append_printf(table, "%zu,%u\n", i, counts[i]);
        double sum = 0;
        for (int k = -600; k <= 600; k++)
            sum += gsl_ran_poisson_pdf(counts[i], exp(1 + 0.008 * k)) *
                   gsl_ran_ugaussian_pdf(k / 100.0);
        want += log(sum / 100);
    }
    scratch_file("d.csv", table->str);
    g_autoptr(hb_result) result = run_config(
        scratch_file("case.cfg", MODEL), "noise.distribution=poisson prior.mean=1 prior.tau=0.8 "
                                         "prior.kernel.length=0.001 domain.upper=11");
    ck_assert_double_eq_tol(hb_fact(result, "log_evidence"), want, 0.15);
    ck_assert_double_eq_tol(hb_fact(result, "leave_one_out.elpd"), want, 0.01);
}

/* Such counts are their means to one part in 30,000, so the length is that of normal data that have
 * this noise on the log scale. Each median's standard error is under a tenth of the sd. */
START_TEST(counts_of_a_billion_are_nearly_exact_logarithms)
{
    g_autoptr(GString) table = g_string_new("x,v\n");
    for (int i = 0; i < 40; i++)
        g_string_append_printf(table, "%g,%.0f\n", (i + 0.5) / 40, 1e9 * exp(sin(i / 7.0)));
    scratch_file("d.csv", table->str);
    const char *path =
        scratch_file("case.cfg", DATA "domain = { points = 12; }; prior = { kernel = { type = "
                                      "\"matern\"; nu = 2.5; }; tau = 1; };");
    g_autoptr(hb_result) counts = run_config(path, "noise.distribution=poisson sampler.draws=200"),
                         logs =
                             run_config(path, "data.value=log(v) data.error=1/sqrt(v) noise.sd=1");
    ck_assert_double_gt(hb_fact(counts, "parameters.length.ess_bulk"), 150);
    ck_assert_double_eq_tol(hb_fact(counts, "parameters.length.q50"),
                            hb_fact(logs, "parameters.length.q50"),
                            0.4 * hb_fact(logs, "parameters.length.sd"));
}

START_TEST(an_approximate_answer_says_so_and_is_shown_as_a_rate)
{
    write_data(&hb_poisson, 1, -INFINITY);
    const program_run run = run_hibis_after(
        "PATH=/none", 0,
        "run case.cfg --out out --set noise.distribution=poisson --set data.exposure=n "
        "--set sampler.method=approximate");
    ck_assert(g_str_has_prefix(run.out, "This answer is approximate."));
    assert_contains(run.err, "no log evidence");
    assert_contains(scratch_text("out/summary.json"), "\"approximate\": true");
    run_hibis_after("grep -q approximate out/field.nc && grep -q approximate out/posterior.nc &&",
                    0, "example");
    assert_contains(scratch_text("out/report.html"), "the rate ranges from");
    ck_assert(g_str_has_prefix(scratch_text("out/data.csv"), "x,value,exposure\n"));
}

/* Counts fix the rate far better on the side where their exposure is a thousand times larger. */
START_TEST(a_design_goes_where_the_counts_weigh_least)
{
    g_autoptr(GString) table = g_string_new("x,n,v\n");
    for (int i = 0; i < 20; i++)
        g_string_append_printf(table, "%g,%d,%d\n", (i + 0.5) / 20, i / 10 == _i ? 1 : 1000,
                               i / 10 == _i ? i % 3 : 1000 + i);
    scratch_file("d.csv", table->str);
    scratch_file("case.cfg", MODEL "noise = { distribution = \"poisson\"; }; design = { method = "
                                   "\"a_optimal\"; count = 1; };");
    assert_contains(run_hibis(0, "design case.cfg --out out --set data.exposure=n --set "
                                 "prior.tau=1 --set output.plots=none")
                        .err,
                    "Gaussian approximation");
    g_auto(GStrv) cells = g_strsplit_set(scratch_text("out/points.csv"), ",\n", 0);
    size_t x = 0;
    while (!g_str_equal(cells[x], "x"))
        x++;
    ck_assert_int_eq(g_ascii_strtod(cells[x + g_strv_length(cells) / 2], NULL) > 0.5, _i);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_sound_fit_passes_and_its_cavities_are_folds_of_one_datum, 0,
                        G_N_ELEMENTS(LAWS));
    tcase_add_test(tests, counts_with_more_spread_than_poissons_are_doubted);
    tcase_add_loop_test(tests, the_evidence_of_normal_data_is_the_exact_samplers, 0, 3);
    tcase_add_test(tests, independent_counts_have_their_own_evidence_and_leave_one_out);
    tcase_add_test(tests, counts_of_a_billion_are_nearly_exact_logarithms);
    tcase_add_test(tests, an_approximate_answer_says_so_and_is_shown_as_a_rate);
    tcase_add_loop_test(tests, a_design_goes_where_the_counts_weigh_least, 0, 2);
}
