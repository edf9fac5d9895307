#include "base/words.h"
#include "config/check.h"
#include "load.h"

#define GAMMA "prior.delta = { distribution = \"gamma\"; shape = 1; rate = 2; };"

static const refusal refusals[] = {
    {"\nsampler = {\n drows = 5; };", NULL, ":3", "sampler.draws, the nearest"},
    {"smapler = { draws = 5; };", NULL, ":1", "sampler, the nearest"},
    {"burnin = 5;", NULL, ":1", "sampler.burn_in, the nearest"},
    {"noise = { delta = 5; };", NULL, ":1", "prior.delta, the nearest"},
    {"output = { colour = 5; };", NULL, ":1", "output takes credibility, plots"},
    {"", "sampler.chain=2", "--set sampler.chain=2", "sampler.chains, the nearest"},
    {"", "seed.low=2", "--set seed.low=2", "no setting seed.low"},
    {"domain = 512;", NULL, ":1", "it is a section"},
    {"domain.points = 4;\ndomain = { points = 5; };", NULL, ":2", "given twice"},
    {"noise = { sigma = 1;\n sd = 1; };", NULL, ":2", "noise.sigma and noise.sd are alternatives"},
    {"sampler.start = { delta = 1; tau = 1; };", NULL, ":1", "alternatives"},
    {"domain.points = 0;", NULL, ":1", "is 0, but it must be a whole number from 1"},
    {"domain.points = 2000000000;", NULL, ":1", "is 2000000000"},
    {"domain.points = 4294967297;", NULL, ":1", "is 4294967297"},
    {"domain.points = 2.7;", NULL, ":1", "is 2.7"},
    {"domain.points = \"64\";", NULL, ":1", "leave out the quotes"},
    {"domain.points = [16385, 16384];", NULL, ":1", "nodes in all"},
    {"data.points = [1024, 1024, 1024];", NULL, ":1", "nodes in all"},
    {"domain.points = [2, 2, 2, 2];", NULL, ":1", "at most 3"},
    {"domain.points = [2, [2]];", NULL, ":1", "an item of domain.points is [2]"},
    {"domain.points = [2, 2];\ndomain.upper = [1, 1, 1];", NULL, ":2", "a list of 2"},
    {"domain.lower = [0, 1];\ndomain.upper = 1;", NULL, ":2", "above domain.lower, 1"},
    {"domain.boundary = \"neuman\";", NULL, ":1", "\"neumann\", the nearest"},
    {"seed = 18446744073709551616;", NULL, ":1", "whole number"},
    {"seed = -9223372036854775809;", NULL, ":1", "whole number"},
    {"", "domain.points=64x64", "64x64", "in brackets with commas"},
    {"seed = [1];", NULL, ":1", "whole number"},
    {"data.sigma = 1e999;", NULL, ":1", "is 1e999"},
    {"data.sigma = nan;", NULL, ":1", "a number above 0"},
    {"data.file = \"\";", NULL, ":1", "a path"},
    {"prior.mean = true;", NULL, ":1", "a formula"},
    {"", "output.credibility=90", "--set output.credibility=90", "above 0 and below 1"},
    {"prior.delta = 0;", NULL, ":1", "positive number or a distribution"},
    {"prior.delta = \"gamma\";", NULL, ":1", "{ distribution = "},
    {"prior.delta = { shape = 1; };", NULL, ":1", "names no distribution"},
    {"prior.delta = { distribution = gama; };", NULL, ":1", "\"gamma\", the nearest"},
    {"prior.delta = { distribution = gamma; shape = 1; };", NULL, ":1", "lacks its rate"},
    {"prior.delta = { distribution = gamma; shape = 1;\n scale = 2; };", NULL, ":2", "1 / scale"},
    {"noise.sd = { distribution = exponential; rate = 2; };", NULL, ":1", "1 / rate"},
    {"noise.sd = { distribution = exponential; mean = 0; };", NULL, ":1", "sd.mean is 0"},
    {"noise.sd = { distribution = exponential; mean = 1; lower = -1; };", NULL, ":1", "negative"},
    {"noise.sd = { distribution = normal; mean = -1; sd = 0; };", NULL, ":1", "sd.sd is 0"},
    {"noise.sd = { distribution = uniform; lower = -1; upper = 1; };", NULL, ":1", "negative"},
    {"noise.sd = { distribution = uniform; lower = 2; upper = 2; };", NULL, ":1", "above 2"},
    {GAMMA, "prior.delta.rate=0", "--set prior.delta.rate=0", "prior.delta.rate is 0"},
    {GAMMA, "prior.delta.rat=1", "--set prior.delta.rat=1", "takes shape and rate"},
    {"prior.delta = 5;", "prior.delta.rate=1", "rate=1", "names no distribution"},
    {"parameters = { x = 1; };", NULL, ":1", "already use"},
    {"parameters = { sin = 1; };", NULL, ":1", "already use"},
    {"parameters = { draw = 1; };", NULL, ":1", "already use"},
    {"parameters = { a-b = 1; };", NULL, ":1", "cannot be written in a formula"},
    {"parameters = { a = \"pi\"; };", NULL, ":1", "must be a number"},
};

START_TEST(bad_settings_are_named_at_their_place)
{
    assert_refused(&refusals[_i]);
}
END_TEST

START_TEST(parameters_are_limited)
{
    g_autofree char *text = repeat("", "parameters.a# = 1;", HB_MOST_PARAMETERS + 1, "");
    assert_refused(&(refusal){text, NULL, ":1", "over 100 parameters"});
    g_autofree char *cases =
        repeat("sweep = { cases = (", "{ name = #; parameters.a# = 1; },", 1000, "); };");
    assert_refused(&(refusal){cases, NULL, ":1", "different keys"});
}
END_TEST

START_TEST(defaults_suit_their_own_rows)
{
    hb_error err;
    g_autoptr(hb_config) config = load("", NULL);
    for (const hb_setting *s = hb_settings; s < hb_settings + hb_setting_count; s++) {
        ck_assert_ptr_eq(hb_setting_find(s->key), s);
        ck_assert_int_eq(s->fallback != NULL, hb_config_get(config, s->key) != NULL);
        if (s->fallback) {
            g_autoptr(hb_value) value = hb_value_copy(hb_config_get(config, s->key));
            assert_ok(hb_check_setting(s, s->key, value, &err));
        }
    }
}
END_TEST

START_TEST(the_nearest_word_is_a_near_one)
{
    const char *const words[] = {"draws", "chains", "sd", "x"};
    ck_assert_str_eq(hb_nearest_word("darws", words, 4), "draws");
    ck_assert_str_eq(hb_nearest_word("Chain", words, 4), "chains");
    ck_assert_str_eq(hb_nearest_word("std", words, 4), "sd");
    ck_assert_ptr_null(hb_nearest_word("y", words, 4));
    ck_assert_ptr_null(hb_nearest_word("samples", words, 4));
}
END_TEST

START_TEST(the_reference_page_is_current)
{
    g_autofree char *expected = hb_settings_reference(), *page = NULL;
    if (g_getenv("UPDATE_DOCS"))
        ck_assert(g_file_set_contents("docs/settings.md", expected, -1, NULL));
    ck_assert_msg(g_file_get_contents("docs/settings.md", &page, NULL, NULL) &&
                      g_str_equal(page, expected),
                  "docs/settings.md is out of date; write it again with "
                  "UPDATE_DOCS=1 make build/tests/config/test_settings.run");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, bad_settings_are_named_at_their_place, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, parameters_are_limited);
    tcase_add_test(tests, defaults_suit_their_own_rows);
    tcase_add_test(tests, the_nearest_word_is_a_near_one);
    tcase_add_test(tests, the_reference_page_is_current);
}
