#include "plot/thin.h"
#include "support/test.h"

enum { ROWS = 5000, STRIPS = 50 };

#define POINT(points, i) g_array_index(points, hb_point, i)

static const hb_axis UNIT = {.lower = 0, .upper = 1};

START_TEST(lines_and_bands_keep_the_extremes_of_every_strip)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    double x[ROWS], y[ROWS], z[ROWS], least[STRIPS] = {0}, most[STRIPS] = {0}, top[STRIPS] = {0};
    for (int i = 0; i < ROWS; i++) {
        x[i] = g_rand_double(random);
        y[i] = i % 97 ? g_rand_double_range(random, -1, 1) : NAN;
        z[i] = y[i] + g_rand_double(random);
        const int strip = (int)(x[i] * STRIPS);
        least[strip] = fmin(least[strip], y[i]);
        most[strip] = fmax(most[strip], y[i]);
        top[strip] = fmax(top[strip], z[i]);
    }
    g_autoptr(GArray) line = hb_thin_line((hb_series){ROWS, x, y, NULL}, &UNIT, STRIPS);
    g_autoptr(GArray) band = hb_thin_band((hb_series){ROWS, x, y, z}, &UNIT, STRIPS);
    ck_assert_uint_eq(line->len, 2 * STRIPS);
    ck_assert_uint_eq(band->len, STRIPS);
    for (int s = 0; s < STRIPS; s++) {
        const hb_point first = POINT(line, 2 * s), second = POINT(line, 2 * s + 1);
        ck_assert_double_le(first.x, second.x);
        ck_assert_double_eq(fmin(first.y, second.y), least[s]);
        ck_assert_double_eq(fmax(first.y, second.y), most[s]);
        ck_assert_int_eq((int)(POINT(band, s).x * STRIPS), s);
        ck_assert_double_eq(POINT(band, s).y, least[s]);
        ck_assert_double_eq(POINT(band, s).z, top[s]);
    }
}
END_TEST

START_TEST(a_short_line_is_only_sorted)
{
    const hb_series series = {3, (double[]){1, 0, 0.5}, (double[]){7, 8, 9}, NULL};
    g_autoptr(GArray) line = hb_thin_line(series, &UNIT, STRIPS);
    ck_assert_uint_eq(line->len, 3);
    ck_assert_mem_eq(line->data, ((hb_point[]){{0, 8, 0}, {0.5, 9, 0}, {1, 7, 0}}),
                     3 * sizeof(hb_point));
}
END_TEST

START_TEST(a_histogram_on_a_log_axis_is_per_decade)
{
    const hb_axis axis = {.lower = 1, .upper = 1e4, .log = true};
    g_autoptr(GArray) bars = hb_thin_histogram(4, (double[]){1, 2, 50, 1e4}, &axis, 2);
    assert_relative(POINT(bars, 0).x, 10.0, 1e-14);
    assert_relative(POINT(bars, 0).y, 0.75 / 2, 1e-14);
    assert_relative(POINT(bars, 1).y, 0.25 / 2, 1e-14);
}
END_TEST

START_TEST(a_lattice_is_found_despite_gaps_repeats_and_offsets)
{
    const double x[] = {5e6 + 0.4, 5e6, 5e6 + 0.1, 5e6 + 0.1, 5e6 + 0.3, 5e6};
    const hb_cells cells = hb_thin_lattice(6, x);
    ck_assert_uint_eq(cells.count, 5);
    ck_assert_double_eq_tol(cells.lower, 5e6 - 0.05, 1e-8);
    ck_assert_uint_eq(hb_thin_lattice(4, (double[]){0, 1, 2.4, 0}).count, 0);
    ck_assert_uint_eq(hb_thin_lattice(2, (double[]){3, 3}).count, 0);
}
END_TEST

START_TEST(a_raster_averages_or_counts)
{
    hb_series series = {4, (double[]){0.1, 0.2, 0.9, 2}, (double[]){0.9, 0.8, 0.1, 0.1},
                        (double[]){1, 4, 7, 100}};
    const hb_cells cells = {2, 0, 1};
    g_autofree double *means = hb_thin_raster(series, cells, cells);
    ck_assert(isnan(means[0]) && means[1] == 7 && means[2] == 2.5 && isnan(means[3]));
    series.z = NULL;
    g_autofree double *counts = hb_thin_raster(series, cells, cells);
    ck_assert(counts[1] == 1 && counts[2] == 2);
}
END_TEST

/* 200 random sites, with or without a fifth of the axis left empty. */
START_TEST(a_line_breaks_at_a_gap_and_nowhere_else)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double x[200];
    for (int i = 0; i < 200; i++)
        x[i] = g_rand_double_range(random, 0, 0.4) + i % 2 * (_i ? 0.6 : 0.4);
    const hb_axis axis = {.upper = 1};
    g_autoptr(GArray) line = hb_thin_line((hb_series){200, x, x, NULL}, &axis, 800);
    hb_thin_mark_gaps(line, &axis);
    int breaks = 0;
    for (const hb_point *p = (hb_point *)line->data; p < (hb_point *)line->data + line->len; p++) {
        breaks += isnan(p->x) != 0;
        ck_assert(!isnan(p->x) || (p[-1].x < 0.4 && p[1].x > 0.6));
    }
    ck_assert_int_eq(breaks, _i);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_line_breaks_at_a_gap_and_nowhere_else, 0, 2);
    tcase_add_loop_test(tests, lines_and_bands_keep_the_extremes_of_every_strip, 0, 5);
    tcase_add_test(tests, a_short_line_is_only_sorted);
    tcase_add_test(tests, a_histogram_on_a_log_axis_is_per_decade);
    tcase_add_test(tests, a_lattice_is_found_despite_gaps_repeats_and_offsets);
    tcase_add_test(tests, a_raster_averages_or_counts);
}
