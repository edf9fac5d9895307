#include "io/number.h"
#include "support/test.h"

enum { TRIALS = 20000 };

static void assert_like_strtod(const char *text)
{
    double got = NAN;
    const double want = g_ascii_strtod(text, NULL);
    if (!hb_number_read(text, '.', &got) || got != want || signbit(got) != signbit(want))
        ck_abort_msg("%s reads as %a, not %a", text, got, want);
}

static double any_double(GRand *random)
{
    return ldexp(g_rand_double_range(random, -1, 1), g_rand_int_range(random, -1070, 1024));
}

START_TEST(printed_doubles_round_as_in_strtod)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    char text[512];
    for (int i = 0; i < TRIALS; i++) {
        const int digits = g_rand_int_range(random, 1, 25);
        g_snprintf(text, sizeof text, "%.*g", digits, any_double(random));
        assert_like_strtod(text);
        g_snprintf(text, sizeof text, "%.*f", digits, g_rand_double(random) * pow(10, i % 12 - 6));
        assert_like_strtod(text);
    }
}
END_TEST

/* Nineteen digits of the midpoint of two doubles come closest to rounding the wrong way. */
START_TEST(near_ties_round_as_in_strtod)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    char text[64];
    for (int i = 0; i < TRIALS; i++) {
        const double x = any_double(random);
        g_snprintf(text, sizeof text, "%.18Le", ((long double)x + nextafter(x, 0)) / 2);
        assert_like_strtod(text);
    }
}
END_TEST

START_TEST(extremes_round_as_in_strtod)
{
    g_auto(GStrv) texts = g_strsplit(
        "0 -0 -0.0e5 +1 1. .5 1e23 9007199254740993 9007199254740995 18446744073709551616 "
        "9999999999999999999 1.7976931348623157e308 1.7976931348623159e308 4.9e-324 2e-324 1e-999 "
        "2.2250738585072011e-308 0e999 1e99999999999999999999 1e-99999999999999999999 "
        "0.000000000000000000000012345 00000000000000000000001 9007199254740993.00000000000000001",
        " ", 0);
    for (char **text = texts; *text; text++)
        assert_like_strtod(*text);
}
END_TEST

static const struct {
    const char *text;
    char mark;
    double value; /* NaN if it is no number. */
} spellings[] = {
    {"1,5", ',', 1.5},
    {"\u22121.5e\u22121", '.', -0.15},
    {"1.5D+03", '.', 1500},
    {"1,234.5", '.', 1234.5},
    {"-1.234.567,5", ',', -1234567.5},
    {"1\u00A0234,5", ',', 1234.5},
    {"1'234", '.', 1234},
    {"1,5", '.', NAN},
    {"0,234", '.', NAN},
    {"1234,567", '.', NAN},
    {"1,2345", '.', NAN},
    {"1,", ',', NAN},
    {"", '.', NAN},
    {".", '.', NAN},
    {"-", '.', NAN},
    {"1e", '.', NAN},
    {"0x10", '.', NAN},
    {"1 2", '.', NAN},
    {"nan", '.', NAN},
    {"1.2.3", '.', NAN},
};

START_TEST(spellings_are_read_or_declined)
{
    double value = NAN;
    const bool read = hb_number_read_grouped(spellings[_i].text, spellings[_i].mark, &value);
    ck_assert_int_eq(read, !isnan(spellings[_i].value));
    if (read)
        ck_assert_double_eq(value, spellings[_i].value);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, printed_doubles_round_as_in_strtod);
    tcase_add_test(tests, near_ties_round_as_in_strtod);
    tcase_add_test(tests, extremes_round_as_in_strtod);
    tcase_add_loop_test(tests, spellings_are_read_or_declined, 0, G_N_ELEMENTS(spellings));
}
