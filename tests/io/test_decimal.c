#include <float.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/decimal.h"
#include "support/test.h"

static const char *print(char text[HB_DECIMAL_ROOM], double x)
{
    *hb_print_decimal(text, x) = '\0';
    return text;
}

/* Check's assertions cost a system call each, so only a failure reaches one. */
static void assert_round_trip(double x)
{
    char text[HB_DECIMAL_ROOM], *end;
    if (strtod(print(text, x), &end) != x || *end)
        ck_abort_msg("%a was printed as %s", x, text);
}

START_TEST(usual_numbers_look_as_typed)
{
    const char *const typed[] = {"0",
                                 "-0",
                                 "1",
                                 "-3",
                                 "100",
                                 "8192",
                                 "0.25",
                                 "0.1",
                                 "-12.7",
                                 "181072.5",
                                 "0.0001",
                                 "1e-05",
                                 "1.5e-07",
                                 "1e-10",
                                 "1e+15",
                                 "-2.5e+20",
                                 "2.2737367544323206e-13",
                                 "0.001",
                                 "NaN",
                                 "Inf",
                                 "-Inf",
                                 "999999999999999",
                                 "0.30000000000000004"};
    char text[HB_DECIMAL_ROOM];
    for (size_t i = 0; i < G_N_ELEMENTS(typed); i++)
        ck_assert_str_eq(print(text, strtod(typed[i], NULL)), typed[i]);
}
END_TEST

START_TEST(any_double_reads_back)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    for (int i = 0; i < 300000; i++) {
        const uint64_t bits = (uint64_t)g_rand_int(rng) << 32 | g_rand_int(rng);
        double x;
        memcpy(&x, &bits, sizeof x);
        if (!isnan(x))
            assert_round_trip(x);
        assert_round_trip(ldexp(g_rand_double_range(rng, -2, 2), g_rand_int_range(rng, -40, 56)));
    }
}
END_TEST

START_TEST(powers_and_their_neighbours_read_back)
{
    for (int e = -1074; e <= 1023; e++) {
        const double powers[] = {ldexp(1, e), pow(10, e % 309), DBL_MAX};
        for (size_t i = 0; i < G_N_ELEMENTS(powers); i++) {
            assert_round_trip(nextafter(powers[i], 0));
            assert_round_trip(powers[i]);
            assert_round_trip(nextafter(powers[i], INFINITY));
        }
    }
}
END_TEST

/* No two decimals of up to 15 digits are the same double, so the shortest form is the one typed. */
START_TEST(a_typed_number_gains_no_digits)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(2);
    for (int i = 0; i < 50000; i++) {
        char typed[HB_DECIMAL_ROOM], text[HB_DECIMAL_ROOM];
        const double near = pow(10, g_rand_double_range(rng, -9.9, 14));
        snprintf(typed, sizeof typed, "%.*e", i % 15, near);
        const double x = strtod(typed, NULL);
        snprintf(typed, sizeof typed, "%.15g", x);
        if (!g_str_equal(print(text, x), typed))
            ck_abort_msg("%s was printed as %s", typed, text);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, usual_numbers_look_as_typed);
    tcase_add_test(tests, any_double_reads_back);
    tcase_add_test(tests, powers_and_their_neighbours_read_back);
    tcase_add_test(tests, a_typed_number_gains_no_digits);
}
