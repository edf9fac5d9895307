#include <stdlib.h>
#include <unistd.h>

#include "load.h"

static const char example[] = "domain = { points = [8, 4]; };\n"
                              "prior = {\n"
                              "    covariance = \"1 / A\";\n"
                              "    delta = { distribution = \"gamma\"; shape = 1; rate = 1e-4; };\n"
                              "};\n"
                              "noise = {};\n"
                              "data = { file = \"y.csv\"; error = \"sd\"; };\n";

START_TEST(values_are_given_or_default_or_absent)
{
    g_autoptr(hb_config) config = load(example, NULL);
    const hb_value *points = hb_config_get(config, "domain.points");
    ck_assert_uint_eq(hb_value_count(points), 2);
    ck_assert_double_eq(hb_value_item(points, 1)->number, 4);
    ck_assert_str_eq(hb_value_item(hb_config_get(config, "domain.shape"), 2)->text, "grid");
    ck_assert_int_eq(hb_config_integer(config, "sampler.chains"), 4);
    ck_assert_double_eq(hb_config_real(config, "output.credibility"), 0.9);
    ck_assert_ptr_null(hb_config_text(config, "forward.operator"));
    ck_assert(hb_config_has(config, "prior") && hb_config_has(config, "prior.delta"));
    ck_assert(!hb_config_has(config, "noise") && !hb_config_has(config, "sampler.chains"));
}
END_TEST

START_TEST(a_place_is_the_setting_or_its_section_or_the_file)
{
    g_autoptr(hb_config) config = load(example, SETS("seed=2"));
    ck_assert_int_eq(hb_config_place(config, "prior.delta").line, 4);
    ck_assert_int_eq(hb_config_place(config, "prior.mean").line, 2);
    ck_assert_int_eq(hb_config_place(config, "noise.sd").line, 6);
    ck_assert_int_eq(hb_config_place(config, "sampler.start.tau").line, 0);
    ck_assert_str_eq(hb_config_place(config, "sampler.start.tau").file, hb_config_path(config));
    ck_assert_str_eq(hb_config_place(config, "seed").file, "--set seed=2");
}
END_TEST

static const struct {
    const char *set, *key, *value;
} options[] = {
    {"sampler.method=standard", "sampler.method", "\"standard\""},
    {" sampler.draws = 1e4 ", "sampler.draws", "10000"},
    {"forward.operator=(1+A)", "forward.operator", "\"(1+A)\""},
    {"forward.operator=(1 + max(A, 2))^-1", "forward.operator", "\"(1 + max(A, 2))^-1\""},
    {"prior.mean=x >= 0.5", "prior.mean", "\"x >= 0.5\""},
    {"data.value=\"a \\\"b\\\"\"", "data.value", "\"a \\\"b\\\"\""},
    {"domain.boundary=[neumann,periodic]", "domain.boundary", "[\"neumann\", \"periodic\"]"},
    {"domain.points=(2, 3)", "domain.points", "[2, 3]"},
    {"prior.delta.rate=2", "prior.delta", "{ distribution = \"gamma\"; shape = 1; rate = 2; }"},
    {"prior.delta={distribution=exponential;mean=2}", "prior.delta",
     "{ distribution = \"exponential\"; mean = 2; }"},
    {"prior={mean=1}", "prior.covariance", "\"1 / A\""},
    {"prior.tau=3", "prior.delta", "nothing"},
    {"prior.precision_matrix=Q.mtx", "prior.covariance", "nothing"},
    {"data.error=[]", "data.error", "nothing"},
    {"parameters.width=-2.5", "parameters.width", "-2.5"},
};

START_TEST(options_are_laid_over_the_file)
{
    g_autoptr(hb_config) config = load(example, SETS(options[_i].set));
    assert_value(config, options[_i].key, options[_i].value);
    assert_round_trip(config);
}
END_TEST

START_TEST(a_member_that_no_file_could_name_is_refused)
{
    const char *const sets[] = {"prior.kernel.=1", "prior.kernel.a b=1", "design.kernel.2=1"};
    hb_error err;
    g_autoptr(hb_config) config = NULL;
    ck_assert_int_ne(hb_config_load(scratch_file("a.cfg", ""), SETS(sets[_i]), &config, &err),
                     HB_OK);
}
END_TEST

START_TEST(flags_are_read_in_any_letter_case)
{
    g_autoptr(hb_config) config = load("prior.nonnegative = True;", SETS("design.exchange=FALSE"));
    ck_assert(hb_config_flag(config, "prior.nonnegative"));
    assert_value(config, "design.exchange", "false");
}
END_TEST

START_TEST(seeds_keep_all_64_bits)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    const uint64_t edges[] = {0, 4294967297, (1ULL << 53) + 1, INT64_MAX, 1ULL << 63, UINT64_MAX};
    for (size_t i = 0; i < 60; i++) {
        const uint64_t high = g_rand_int(random), low = g_rand_int(random);
        const uint64_t seed = i / 2 < G_N_ELEMENTS(edges) ? edges[i / 2] : high << 32 | low;
        g_autofree char *text = i % 2 ? g_strdup_printf("seed = %" G_GINT64_FORMAT, (gint64)seed)
                                      : g_strdup_printf("seed = %" G_GUINT64_FORMAT, seed);
        g_autoptr(hb_config) config = load(text, NULL);
        g_autofree char *written = hb_config_format(config);
        assert_contains(written, text);
        ck_assert_uint_eq((uint64_t)hb_config_integer(config, "seed"), seed);
    }
}
END_TEST

START_TEST(resolved_values_survive_being_written)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int trial = 0; trial < 200; trial++) {
        const double x = g_rand_double(random) * pow(10, g_rand_int_range(random, -30, 30));
        char text[9] = {0};
        for (size_t i = 0; i + 1 < sizeof text; i++)
            text[i] = (char)g_rand_int_range(random, 1, trial % 2 ? 256 : 128);
        const hb_hyperprior prior = {trial % HB_FAMILY_COUNT, x, 3 * x};

        g_autoptr(hb_config) config = load(example, NULL);
        hb_config_resolve(config, "domain.lower", "[%.17g, 0.1]", -x);
        hb_config_resolve_text(config, "data.value", text);
        hb_config_resolve_hyperprior(config, "noise.sd", &prior);
        g_autofree char *written = hb_config_format(config);
        assert_contains(written, ", 0.1];");

        g_autoptr(hb_config) again = load(written, NULL);
        ck_assert_double_eq(hb_value_item(hb_config_get(again, "domain.lower"), 0)->number, -x);
        ck_assert_str_eq(hb_config_text(again, "data.value"), text);
        const hb_hyperprior read = hb_config_hyperprior(again, "noise.sd");
        ck_assert(read.family == prior.family && read.a == prior.a);
        ck_assert_double_eq(read.b, prior.family == HB_KNOWN ? 0 : prior.b);
    }
}
END_TEST

START_TEST(paths_start_from_where_they_were_written)
{
    hb_error err;
    g_autoptr(hb_config) config = NULL;
    ck_assert_int_eq(g_mkdir_with_parents(scratch_path("real/configs"), 0700), 0);
    ck_assert_int_eq(symlink("real/configs", scratch_path("link")), 0);
    scratch_file("link/a.cfg", "data.file = \"../y.csv\"; output.predict = \"../y.csv\";");
    ck_assert_int_eq(chdir(scratch_path(".")), 0);
    assert_ok(hb_config_load("link/a.cfg", SETS("forward.matrix=K.mtx"), &config, &err));

    g_autofree char *here = realpath(".", NULL);
    g_autofree char *data = g_build_filename(here, "real", "y.csv", NULL);
    g_autofree char *matrix = g_build_filename(here, "K.mtx", NULL);
    g_autoptr(GPtrArray) files = hb_config_files(config);
    ck_assert_uint_eq(files->len, 2);
    ck_assert_str_eq(files->pdata[0], data);
    ck_assert_str_eq(files->pdata[1], matrix);
    ck_assert_str_eq(hb_config_text(config, "data.file"), data);
}
END_TEST

START_TEST(a_truth_is_a_path_by_its_ending)
{
    const char *const truths[] = {"u.csv", "my u-2.TXT", "./u", "~/u.dat", /* Not paths: */
                                  "prior", "x/2.5",      "2",   "x*1.e3"};
    g_autofree char *set = g_strconcat("data.truth=", truths[_i], NULL);
    g_autoptr(hb_config) config = load("", SETS(set));
    ck_assert_int_eq(hb_config_is_path(config, "data.truth"), _i < 4);
    ck_assert_int_eq(g_path_is_absolute(hb_config_text(config, "data.truth")), _i < 4);
}
END_TEST

START_TEST(unused_settings_are_those_that_nothing_read)
{
    hb_error err;
    g_autoptr(hb_formula) formula = NULL;
    g_autoptr(hb_config) config =
        load("parameters = { a = 1; b = 2; }; prior.mean = \"b * x\"; seed = 3;", NULL);
    assert_ok(hb_config_formula(config, "prior.mean", hb_config_get(config, "prior.mean"),
                                SETS("x"), &formula, &err));
    hb_config_resolve(config, "domain.points", "%d", 4);
    ck_assert(hb_config_has(config, "seed"));
    g_autoptr(GPtrArray) unused = hb_config_unused(config);
    ck_assert_uint_eq(unused->len, 2);
    ck_assert_str_eq(unused->pdata[0], "parameters.a");
    ck_assert_str_eq(unused->pdata[1], "seed");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, values_are_given_or_default_or_absent);
    tcase_add_test(tests, a_place_is_the_setting_or_its_section_or_the_file);
    tcase_add_loop_test(tests, options_are_laid_over_the_file, 0, G_N_ELEMENTS(options));
    tcase_add_loop_test(tests, a_member_that_no_file_could_name_is_refused, 0, 3);
    tcase_add_test(tests, flags_are_read_in_any_letter_case);
    tcase_add_test(tests, seeds_keep_all_64_bits);
    tcase_add_test(tests, resolved_values_survive_being_written);
    tcase_add_test(tests, paths_start_from_where_they_were_written);
    tcase_add_loop_test(tests, a_truth_is_a_path_by_its_ending, 0, 8);
    tcase_add_test(tests, unused_settings_are_those_that_nothing_read);
}
