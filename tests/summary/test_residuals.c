#include "summary/residuals.h"
#include "support/test.h"

START_TEST(statistics_are_those_worked_by_hand)
{
    const double z[] = {1, 1, -1, 100};
    const size_t order[] = {0, 1, 2, 3}, other[] = {2, 0, 1, 3};
    assert_relative(hb_residual_spread(4, z), sqrt(3), 1e-15);
    assert_relative(hb_serial_correlation(4, z, order), (1 - 1 - 3) / 12.0, 1e-15);
    assert_relative(hb_serial_correlation(4, z, other), (-1 + 1 + 3) / 12.0, 1e-15);
    /* 1 sd either side holds 68.3%. */
    ck_assert_double_eq(hb_residual_coverage(4, z, 0.68), 0);
    ck_assert_double_eq(hb_residual_coverage(4, z, 0.69), 0.75);
    ck_assert_double_eq(hb_worst_mass(4, z), 0.6);
    ck_assert_uint_eq(hb_worst_run(4, (double[]){1, -2, -2, 3}, order, 2), 1);
}
END_TEST

START_TEST(places_follow_mortons_curve_whatever_their_units)
{
    double x[] = {1e-6, 0, 1e-6, 0, 0}, y[] = {9e5, 9e5, 0, 0, 9e5};
    const hb_frame places = {5, 2, (hb_column[]){{.values = x}, {.values = y}}};
    size_t distinct;
    g_autofree size_t *order = hb_order_by_place(&places, &distinct);
    const size_t expected[] = {3, 2, 1, 4, 0};
    ck_assert_mem_eq(order, expected, sizeof expected);
    ck_assert_uint_eq(distinct, 4);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, statistics_are_those_worked_by_hand);
    tcase_add_test(tests, places_follow_mortons_curve_whatever_their_units);
}
