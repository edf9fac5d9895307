#include "plot/axis.h"
#include "plot/labels.h"
#include "support/test.h"

static const struct {
    hb_axis axis;
    const char *texts, *scale;
} TICKS[] = {
    {{.lower = -1, .upper = 1}, "−1.0 −0.5 0.0 0.5 1.0", ""},
    {{.lower = 1, .upper = 3, .whole = true}, "1 2 3", ""},
    {{.lower = 0, .upper = 3e-12}, "0 1 2 3", " (×10⁻¹²)"},
    {{.lower = -6e4, .upper = 1.2e5}, "−0.5 0.0 0.5 1.0", " (×10⁵)"},
    {{.lower = 5e6, .upper = 5.02e6}, "5000000 5010000 5020000", ""},
    {{.lower = 5e6, .upper = 5e6 + 2}, "0.0 0.5 1.0 1.5 2.0", " − 5000000"},
    {{.lower = 0.9, .upper = 30, .log = true}, "1 2 5 10 20", ""},
    {{.lower = 3e-9, .upper = 2e-6, .log = true}, "10⁻⁸ 10⁻⁷ 10⁻⁶", ""},
};

START_TEST(ticks_are_round_and_short)
{
    const hb_ticks ticks = hb_axis_ticks(&TICKS[_i].axis, 28, true);
    g_autoptr(GString) texts = g_string_new(NULL);
    for (int i = 0; i < ticks.count; i++)
        g_string_append_printf(texts, "%s%s", i ? " " : "", ticks.text[i]);
    ck_assert_str_eq(texts->str, TICKS[_i].texts);
    ck_assert_str_eq(ticks.scale, TICKS[_i].scale);
}
END_TEST

START_TEST(any_range_gets_distinct_ticks_that_fit_the_margin)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int trial = 0; trial < 2000; trial++) {
        const double start = pow(10, g_rand_double_range(random, -323, 299)) * (trial % 3 ? 1 : -1);
        const double ends[] = {
            start,
            start + fabs(start) * pow(10, g_rand_double_range(random, -17, trial % 7 ? 9 : 308))};
        hb_axis axis = hb_axis_over("", 2, ends);
        axis.log = trial % 3 == 1;
        axis = hb_axis_padded(axis, 0.04);
        const hb_ticks ticks = hb_axis_ticks(&axis, g_rand_double_range(random, 2, 30), false);
        ck_assert_msg(ticks.count >= 2, "%.17g to %.17g", axis.lower, axis.upper);
        for (int i = 0; i < ticks.count; i++) {
            ck_assert(ticks.value[i] >= axis.lower && ticks.value[i] <= axis.upper);
            ck_assert_msg(g_utf8_strlen(ticks.text[i], -1) <= 8, "%s", ticks.text[i]);
            ck_assert(i == 0 || !g_str_equal(ticks.text[i], ticks.text[i - 1]));
        }
    }
}
END_TEST

static const struct {
    double value, uncertainty;
    const char *text;
} NUMBERS[] = {
    {256.347, 4, "256.3"}, {5000123.456, 0.5, "5000123.46"}, {-0.5, 0, "−0.500"},
    {999.96, 50, "1000"},  {1.234e-12, NAN, "1.23×10⁻¹²"},   {3.21e7, 1e7, "3.21×10⁷"},
    {NAN, 1, "–"},
};

START_TEST(numbers_have_the_digits_that_they_deserve)
{
    g_autofree char *text = hb_label_number(NUMBERS[_i].value, NUMBERS[_i].uncertainty);
    ck_assert_str_eq(text, NUMBERS[_i].text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, ticks_are_round_and_short, 0, G_N_ELEMENTS(TICKS));
    tcase_add_loop_test(tests, any_range_gets_distinct_ticks_that_fit_the_margin, 0, 3);
    tcase_add_loop_test(tests, numbers_have_the_digits_that_they_deserve, 0, G_N_ELEMENTS(NUMBERS));
}
