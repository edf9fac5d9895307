#include <gsl/gsl_cdf.h>

#include "config/sweep.h"
#include "load.h"

static double formula_value(hb_config *config, const double *theta)
{
    hb_error err;
    g_autoptr(hb_formula) formula = NULL;
    assert_ok(hb_config_formula(config, "prior.mean", hb_config_get(config, "prior.mean"),
                                (const char *[]){NULL}, &formula, &err));
    double value;
    hb_formula_evaluate(formula, theta, 1, NULL, &value);
    return value;
}

START_TEST(a_learned_parameter_starts_at_its_median_and_follows_theta)
{
    g_autoptr(hb_config) config =
        load("parameters = { b = { distribution = uniform; lower = -3; upper = -1; }; known = -5;\n"
             "  a = { distribution = normal; mean = -7; sd = 1; }; };\n"
             "prior.mean = \"100 * a + 10 * b + known\";",
             NULL);
    g_autofree const char **names = NULL;
    ck_assert_uint_eq(hb_config_learned(config, &names), 2);
    ck_assert(g_strv_equal(names, SETS("b", "a")));
    ck_assert_double_eq(formula_value(config, NULL), -725);
    g_autofree char *before = hb_config_format(config);
    ck_assert_double_eq(formula_value(config, (double[]){1, 1, 1, -7}), -695);
    ck_assert_double_eq(hb_config_hyperprior(config, "parameters.b").a, -3);
    g_autofree char *after = hb_config_format(config);
    ck_assert_str_eq(after, before);
    assert_round_trip(config);
}
END_TEST

START_TEST(medians_halve_their_distributions)
{
    g_autoptr(hb_config) config = load("", NULL);
    const double shapes[] = {0.01, 1, 3.5, 1e6};
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        hb_config_resolve_hyperprior(config, "parameters.length",
                                     &(hb_hyperprior){HB_GAMMA, shapes[i], 4});
        assert_relative(
            gsl_cdf_gamma_P(hb_hyperprior_median(hb_config_hyperprior(config, "parameters.length")),
                            shapes[i], 0.25),
            0.5, 1e-9);
    }
    hb_config_resolve_hyperprior(config, "parameters.length",
                                 &(hb_hyperprior){HB_EXPONENTIAL, 2, 1});
    assert_relative(
        gsl_cdf_exponential_P(
            hb_hyperprior_median(hb_config_hyperprior(config, "parameters.length")) - 1, 2),
        0.5, 1e-14);
    hb_config_resolve_hyperprior(config, "parameters.length", &(hb_hyperprior){HB_LOGNORMAL, 2, 3});
    assert_relative(
        gsl_cdf_lognormal_P(hb_hyperprior_median(hb_config_hyperprior(config, "parameters.length")),
                            2, 3),
        0.5, 1e-14);
}
END_TEST

START_TEST(an_unused_parameter_is_named)
{
    hb_error err;
    g_autoptr(hb_config) config =
        load("parameters.a = 1;\nparameters.b = 2;\nprior.mean = \"a\";", NULL);
    formula_value(config, NULL);
    assert_error(hb_config_check_parameters_used(config, &err), &err, "test.cfg:2",
                 "nothing uses parameters.b");
    hb_hyperprior_median(hb_config_hyperprior(config, "parameters.b"));
    assert_ok(hb_config_check_parameters_used(config, &err));
}
END_TEST

static const struct {
    const char *text, *set, *kernel;
} overlays[] = {
    {"prior.kernel = { type = matern; nu = 1; };", "prior.kernel.nu=2.5",
     "{ type = \"matern\"; nu = 2.5; }"},
    {"prior.kernel = { type = matern; nu = 1; };", "prior.kernel.nu=[]", "{ type = \"matern\"; }"},
    {"prior.kernel = \"rbf\";", "prior.kernel.length=[1, 2]",
     "{ type = \"rbf\"; length = [1, 2]; }"},
    {"prior.precision = \"A\";", "prior.kernel=rbf", "\"rbf\""},
    {"prior.kernel = \"rbf\";", "prior.precision=A", "nothing"},
};

START_TEST(options_change_a_kernel)
{
    g_autoptr(hb_config) config = load(overlays[_i].text, SETS(overlays[_i].set));
    assert_value(config, "prior.kernel", overlays[_i].kernel);
    assert_round_trip(config);
}
END_TEST

START_TEST(a_sweep_varies_kernels_and_finds_their_files)
{
    hb_error err;
    g_autoptr(hb_config) config = load("sweep = { key = \"prior.kernel\"; values = (\"rbf\", { sum "
                                       "= (white, { matrix = \"k.csv\"; }); }); };",
                                       NULL);
    assert_round_trip(config);
    g_autoptr(hb_sweep) sweep = NULL;
    assert_ok(hb_sweep_expand(config, &sweep, &err));
    ck_assert_str_eq(sweep->cases[0].folder, "kernel-rbf");
    g_autoptr(GPtrArray) files = hb_config_files(sweep->cases[1].config);
    ck_assert_uint_eq(files->len, 1);
    ck_assert_str_eq(files->pdata[0], scratch_path("k.csv"));
}
END_TEST

static const refusal refusals[] = {
    {"prior.kernel = 3;", NULL, "test.cfg:1", "must be a kernel"},
    {"prior = { kernel = rbf; precision = \"A\"; };", NULL, "test.cfg:1", "alternatives"},
    {"parameters.a = { distribution = uniform; lower = -1; upper = -2; };", NULL, "test.cfg:1",
     "above -1"},
};

START_TEST(bad_settings_are_refused)
{
    assert_refused(&refusals[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_learned_parameter_starts_at_its_median_and_follows_theta);
    tcase_add_test(tests, medians_halve_their_distributions);
    tcase_add_test(tests, an_unused_parameter_is_named);
    tcase_add_loop_test(tests, options_change_a_kernel, 0, G_N_ELEMENTS(overlays));
    tcase_add_test(tests, a_sweep_varies_kernels_and_finds_their_files);
    tcase_add_loop_test(tests, bad_settings_are_refused, 0, G_N_ELEMENTS(refusals));
}
