#include "config/sweep.h"
#include "load.h"

static const char study[] =
    "prior.delta = { distribution = \"gamma\"; shape = 1; rate = 2; };\n"
    "sweep = ({ key = \"domain.points\"; values = [32, 128, 512]; },\n"
    "         { cases = ({ name = \"plain\"; prior.delta.rate = 0.5; },\n"
    "                    { name = \"scaled\"; prior = { tau = 3; }; data.file = \"y.csv\"; }); });";

static hb_sweep *expand(const char *text, const char *const *sets)
{
    hb_error err;
    hb_sweep *sweep = NULL;
    g_autoptr(hb_config) config = load(text, sets);
    assert_round_trip(config);
    assert_ok(hb_sweep_expand(config, &sweep, &err));
    return sweep;
}

static void assert_folders(const hb_sweep *sweep, const char *expected)
{
    g_autoptr(GString) folders = g_string_new(NULL);
    for (size_t i = 0; i < sweep->count; i++)
        g_string_append_printf(folders, "%s%s", i > 0 ? " " : "", sweep->cases[i].folder);
    ck_assert_str_eq(folders->str, expected);
}

START_TEST(cases_are_the_product_of_the_axes)
{
    g_autoptr(hb_sweep) sweep = expand(study, SETS("seed=7"));
    assert_folders(sweep, "points-32_plain points-32_scaled points-128_plain points-128_scaled "
                          "points-512_plain points-512_scaled");
    for (size_t i = 0; i < sweep->count; i++) {
        hb_config *config = sweep->cases[i].config;
        ck_assert(!hb_config_has(config, "sweep"));
        ck_assert_int_eq(hb_config_integer(config, "seed"), 7);
        ck_assert_int_eq(hb_config_integer(config, "domain.points"), 32 << (i / 2 * 2));
        ck_assert_int_eq(hb_config_place(config, "domain.points").line, 2);
        assert_value(config, "prior.tau", i % 2 ? "3" : "nothing");
        assert_value(config, "prior.delta",
                     i % 2 ? "nothing" : "{ distribution = \"gamma\"; shape = 1; rate = 0.5; }");
    }
}
END_TEST

START_TEST(labels_give_a_column_for_each_key)
{
    g_autoptr(hb_sweep) sweep = expand(study, NULL);
    const char *const expected[][2] = {{"domain.points", "128"},
                                       {"name", "plain"},
                                       {"prior.delta.rate", "0.5"},
                                       {"prior.tau", ""},
                                       {"data.file", ""}};
    const hb_label *labels = sweep->cases[2].labels;
    ck_assert_uint_eq(sweep->label_count, G_N_ELEMENTS(expected));
    for (size_t i = 0; i < sweep->label_count; i++) {
        ck_assert_str_eq(labels[i].key, expected[i][0]);
        ck_assert_str_eq(labels[i].text, expected[i][1]);
    }
    ck_assert(labels[0].number == 128 && isnan(labels[1].number) && isnan(labels[3].number));
}
END_TEST

START_TEST(paths_in_a_sweep_are_among_the_inputs)
{
    g_autoptr(hb_config) config = load(study, SETS("seed=7"));
    g_autoptr(GPtrArray) files = hb_config_files(config);
    ck_assert_uint_eq(files->len, 1);
    scratch_file("y.csv", "");
    ck_assert(g_file_test(files->pdata[0], G_FILE_TEST_EXISTS));
}
END_TEST

static const char *const namings[][2] = {
    {"{ key = domain.points; values = ([4, 8], 16); }", "points-4-8 points-16"},
    {"{ key = domain.lower; values = [-0.5, 0.5]; }", "lower-minus-0.5 lower-0.5"},
    {"{ key = data.file; values = [\"a/y.csv\", \"b/y.csv\"]; }", "file-y-csv file-y-csv-2"},
    {"{ key = prior.covariance; values = [\"A^(-1)\", \"1 / A\"]; }",
     "covariance-A-1 covariance-1-A"},
    {"{ key = noise.sd; values = (2, { distribution = exponential; mean = 1; }); }",
     "sd-2 sd-exponential-1"},
    {"{ cases = ({ name = \"../a\" }, { name = A }, { name = \"..\" }, { name = figures },"
     "           { name = sweep.csv }, { name = \"-rf $(x)\" }, { name = 5 }); }",
     "a A-2 case figures-4 sweep-csv rf-x 5"},
};

START_TEST(folders_are_safe_distinct_and_readable)
{
    g_autofree char *text = g_strconcat("sweep = ", namings[_i][0], NULL);
    g_autoptr(hb_sweep) sweep = expand(text, NULL);
    assert_folders(sweep, namings[_i][1]);
}
END_TEST

START_TEST(an_option_pins_its_axis)
{
    g_autoptr(hb_sweep) sweep = expand(study, SETS("domain.points=[8, 8]"));
    assert_folders(sweep, "points-8-8_plain points-8-8_scaled");
    assert_value(sweep->cases[1].config, "domain.points", "[8, 8]");

    g_autoptr(hb_sweep) other =
        expand("sweep = ({ key = \"noise.sigma\"; values = [1, 4]; });", SETS("noise.sd=3"));
    assert_folders(other, "sd-3");
    assert_value(other->cases[0].config, "noise.sigma", "nothing");

    g_autoptr(hb_config) single = load(study, SETS("prior.tau=1", "sweep=[]"));
    ck_assert(!hb_config_has(single, "sweep"));
}
END_TEST

static const refusal refusals[] = {
    {study, "prior.tau=1", "--set prior.tau=1", "would undo this"},
    {"sweep = { key = prior.delta.rate; values = [1]; }", "prior.delta=1", "=1", "would undo"},
    {"sweep = { key = sampler; values = ({ draws = 5; }); }", "sampler.draws=1", "=1",
     "would undo"},
    {"sweep = 5;", NULL, ":1", "a key and a list of values"},
    {"sweep = ({ key = seed; values = []; });", NULL, ":1", "a key and a list of values"},
    {"sweep = ({ key = seed; value = [1]; });", NULL, ":1", "a key and a list of values"},
    {"sweep = ({ key = seed; values = [1]; step = 2; });", NULL, ":1", "a key and a list"},
    {"sweep = ({ key = sead; values = [1]; });", NULL, ":1", "seed, the nearest"},
    {"sweep = ({ key = sweep; values = [1]; });", NULL, ":1", "another sweep"},
    {"sweep = ({ key = seed; values = [1, 1.0]; });", NULL, ":1", "has that already"},
    {"sweep = ({ cases = ({ seed = 1; }); });", NULL, ":1", "needs a name"},
    {"sweep = ({ cases = ({ name = a; },\n { name = a; }); });", NULL, ":2", "has that already"},
    {"sweep = ({ key = seed; values = [1]; },\n { key = seed; values = [2]; });", NULL, ":2",
     "an earlier one varies seed"},
    {"sweep = ({ key = noise.sd; values = [1]; },\n { cases = ({ name = a; noise.sigma = 1 }) });",
     NULL, ":2", "an earlier one varies noise.sd"},
};

START_TEST(bad_sweeps_are_refused)
{
    assert_refused(&refusals[_i]);
}
END_TEST

START_TEST(the_number_of_cases_is_limited)
{
    g_autofree char *first = repeat("sweep = ({ key = seed; values = [", "#,", 101, "]; }, ");
    g_autofree char *axis = repeat("{ key = sampler.burn_in; values = [", "#,", 100, "]; });");
    g_autofree char *text = g_strconcat(first, axis, NULL);
    assert_refused(&(refusal){text, NULL, ":1", "over 10000 cases"});
}
END_TEST

START_TEST(every_case_is_checked)
{
    hb_error err;
    hb_sweep *sweep;
    g_autoptr(hb_config) config = load("sweep = ({ key = \"domain.points\";\n"
                                       "           values = [32,\n 0]; });",
                                       NULL);
    assert_error(hb_sweep_expand(config, &sweep, &err), &err, ":3", "domain.points is 0");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, cases_are_the_product_of_the_axes);
    tcase_add_test(tests, labels_give_a_column_for_each_key);
    tcase_add_test(tests, paths_in_a_sweep_are_among_the_inputs);
    tcase_add_loop_test(tests, folders_are_safe_distinct_and_readable, 0, G_N_ELEMENTS(namings));
    tcase_add_test(tests, an_option_pins_its_axis);
    tcase_add_loop_test(tests, bad_sweeps_are_refused, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, the_number_of_cases_is_limited);
    tcase_add_test(tests, every_case_is_checked);
}
