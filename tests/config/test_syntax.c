#include "config/sweep.h"
#include "config/syntax.h"
#include "load.h"

static const char clean[] = "domain = { points = [8, 16]; lower = [0, 1.5]; };\n"
                            "prior = { covariance = \"1 / A\"; };\n"
                            "sampler = { method = \"standard\"; };\n";

static const char *const as_typed[] = {
    "\xef\xbb\xbf"
    "domain = { points = [8, 16]; lower = [0, 1.5]; };\r\n"
    "prior = { covariance = \"1 / A\"; }; # \"note\r\nsampler = { method = \"standard\"; }; # end",
    "# a comment\rdomain={points=(8,16,),lower=[0,1.5, /* ] */ ],}\r"
    "prior:{covariance:\"1 \" \"/ A\"} sampler={method=standard}",
    "domain.points = [8.0, 1.6e1]; domain.lower\xc2\xa0=\t[+0, 15e-1] // caf\xe9 @\n"
    "prior.covariance = \"1 /\nA\"; sampler.method = \"Standard\"",
    "sampler = { method = \"standard\"; }; prior = { covariance = \"1 / A\"; }; noise = {};\n"
    "domain = { lower = [.0, 1.50]; points = [8L, 0x10]; };",
};

START_TEST(files_as_people_type_them_equal_a_clean_one)
{
    g_autoptr(hb_config) want = load(clean, NULL);
    g_autoptr(hb_config) got = load(as_typed[_i], NULL);
    g_autofree char *want_text = hb_config_format(want), *got_text = hb_config_format(got);
    ck_assert_str_eq(got_text, want_text);
}
END_TEST

static const refusal refusals[] = {
    {"seed = 1;\n/* open\nseed = 2;", NULL, ":2", "never closed"},
    {"seed = 1;\n\"\noutput.plots = none;", NULL, ":2", "quote is not closed"},
    {"\ndata = { file = \"a.csv; };\noutput.plots = \"none\";", NULL, ":2", "quote is not closed"},
    {"data.file = \"a\\", NULL, ":1", "backslash"},
    {"data.file = \"C:\\temp\\new.csv\";", NULL, ":1", "\"C:\\temp\\new.csv\" has a backslash"},
    {"data.file = \"a\\x00b\";", NULL, ":1", "backslash"},
    {"data.file = \"a\\x09b\";", NULL, ":1", "control characters"},
    {"\n\n@include \"/\"\n", NULL, ":3", "no @include"},
    {"sampler.method = “exact”;", NULL, ":1", "“ is not a straight double quote"},
    {"sampler.method = 'exact';", NULL, ":1", "' is not a straight double quote"},
    {"sampler.method = \x93"
     "exact\x94;",
     NULL, ":1", "0x93"},
    {"domain.lower = −1;", NULL, ":1", "minus sign"},
    {"prior.covariance = A^-1;", NULL, ":1", "double quotes"},
    {"prior.covariance = 1 + A;", NULL, ":1", "double quotes"},
    {"data.sigma = .;", NULL, ":1", "is \".\""},
    {"data.sigma = 0,5;", NULL, ":1", "0,5 has a comma"},
    {"data.coordinates = [\"x\" \"y\"];", NULL, ":1", "comma is missing"},
    {"seed = 1;\ndomain = { points = 4;\nseed = 2;\n", NULL, ":2", "{ is never closed"},
    {"domain = {\npoints = [4, 4;\n};", NULL, ":2", "[ is closed by a }"},
    {"seed = 1; };", NULL, ":1", "closes no bracket"},
    {"seed = 1;\r\nseed = 2;", NULL, ":2", "duplicate"},
    {"/* a\nb */ prior.mean = \"1 +\n2\";\nseed 2;", NULL, ":4", "in: seed 2;"},
    {"[domain]\npoints = 4\n", NULL, ":1", "name = { ... }"},
    {"", "domain.points=[4", "--set domain.points=[4", "never closed"},
    {"", "domain.points=[4]; seed=2", "seed=2", "more than one value"},
    {"", "seed", "--set seed", "needs a key and a value"},
    {"", "seed= ", "--set seed= ", "needs a key and a value"},
};

START_TEST(faults_of_syntax_are_named_at_their_line)
{
    assert_refused(&refusals[_i]);
}
END_TEST

START_TEST(unreadable_files_are_refused)
{
    hb_error err;
    hb_config *config;
    const char *path = scratch_path("wide.cfg");
    assert_error(hb_config_load(path, NULL, &config, &err), &err, "wide.cfg", "No such file");
    assert_error(hb_config_load(scratch_path("."), NULL, &config, &err), &err, "", "directory");
    ck_assert(g_file_set_contents(path, "\xff\xfe#\0\n\0", 6, NULL));
    assert_error(hb_config_load(path, NULL, &config, &err), &err, "wide.cfg", "UTF-16");
}
END_TEST

START_TEST(limits_are_enforced)
{
    g_autofree char *large = repeat("", " ", HB_CONFIG_BYTES + 1, "");
    assert_refused(&(refusal){large, NULL, "test.cfg", "larger than the limit"});
    g_autofree char *deep = repeat("seed = ", "(", HB_CONFIG_DEPTH + 1, "");
    assert_refused(&(refusal){deep, NULL, ":1", "nested"});
    g_autofree char *wide = repeat("", "a# = 1;", HB_CONFIG_NAMES + 1, "");
    assert_refused(&(refusal){wide, NULL, ":1", "names"});
}
END_TEST

/* Damage must give a config that can be written and read again, or an error with a place. */
START_TEST(damaged_files_load_or_are_refused)
{
    static const char marks[] = "\"\\{}[]();,=.#/*-@ \n\r019ex\xe2";
    static const char whole[] =
        "domain = { points = [8, 16]; }; data = { truth = \"u.csv\"; }; parameters.k = 2;\n"
        "prior = { delta = { distribution = \"gamma\"; shape = 1; rate = 1e-4; }; };\n"
        "sweep = ({ key = \"prior.delta.rate\"; values = [1, 2]; },\n"
        "         { cases = ({ name = \"a\"; seed = 2; }); });";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int loaded = 0;
    for (int trial = 0; trial < 1500; trial++) {
        g_autoptr(GString) text = g_string_new(whole);
        for (int edit = 0; edit <= trial % 3; edit++) {
            const int at = g_rand_int_range(random, 0, text->len - 2);
            g_string_erase(text, at, g_rand_int_range(random, 0, 3));
            g_string_insert_len(text, at, marks + g_rand_int_range(random, 0, strlen(marks)),
                                g_rand_boolean(random));
        }
        hb_error err;
        g_autoptr(hb_config) config = NULL;
        g_autoptr(hb_sweep) sweep = NULL;
        if (hb_config_load(write_config(text->str), NULL, &config, &err) != HB_OK ||
            (hb_config_has(config, "sweep") && hb_sweep_expand(config, &sweep, &err) != HB_OK)) {
            assert_contains(err.where, "test.cfg:");
            continue;
        }
        assert_round_trip(config);
        loaded++;
    }
    ck_assert_int_gt(loaded, 100);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, files_as_people_type_them_equal_a_clean_one, 0,
                        G_N_ELEMENTS(as_typed));
    tcase_add_loop_test(tests, faults_of_syntax_are_named_at_their_line, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, unreadable_files_are_refused);
    tcase_add_test(tests, limits_are_enforced);
    tcase_add_test(tests, damaged_files_load_or_are_refused);
}
