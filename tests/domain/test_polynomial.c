#include "domain/polynomial.h"
#include "support/test.h"

static double *on_spectrum(const hb_grid *grid, double shift, double power)
{
    double *f = hb_grid_spectrum(grid);
    for (size_t k = 0; k < grid->size; k++)
        f[k] = pow(shift + f[k], power);
    return f;
}

START_TEST(the_matrix_acts_like_the_filter)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    hb_grid_axis axes[HB_MAX_DIMENSION];
    for (int d = 0; d < HB_MAX_DIMENSION; d++)
        axes[d] =
            (hb_grid_axis){g_rand_int_range(random, 0, HB_BOUNDARY_COUNT),
                           g_rand_int_range(random, 1, 8), 0, g_rand_double_range(random, 0.5, 3)};
    g_autoptr(hb_grid) grid = hb_grid_new(1 + _i % 3, axes);
    g_autofree double *f = on_spectrum(grid, 10 * g_rand_int_range(random, -1, 2), _i % 5);
    hb_polynomial polynomial;
    ck_assert(hb_polynomial_fit(grid, f, &polynomial));
    ck_assert_int_le(polynomial.degree, _i % 5);

    g_autoptr(hb_matrix) matrix = hb_polynomial_matrix(grid, &polynomial);
    g_autofree double *x = g_new(double, grid->size), *y = g_new(double, grid->size);
    double largest = 1;
    for (size_t k = 0; k < grid->size; k++) {
        x[k] = 1;
        largest = fmax(largest, fabs(f[k]));
    }
    hb_grid_to_nodes(grid, 1, x);
    hb_matrix_apply(matrix, false, 1, x, y);
    hb_grid_to_modes(grid, 1, y);
    for (size_t k = 0; k < grid->size; k++)
        ck_assert_double_eq_tol(y[k], f[k], 1e-11 * largest);
}
END_TEST

/* The fourth power spans 36 decades, and the changes are at its small end. */
START_TEST(degrees_are_told_over_a_wide_spectrum)
{
    const double extent = _i < HB_BOUNDARY_COUNT ? 1 : 5e6;
    g_autoptr(hb_grid) grid =
        hb_grid_new(1, &(hb_grid_axis){_i % HB_BOUNDARY_COUNT, 50000, 0, extent});
    hb_polynomial polynomial;
    for (int halves = -2; halves <= 10; halves++) {
        for (int shift = 0; shift <= 10; shift += 10) {
            g_autofree double *f = on_spectrum(grid, shift / (extent * extent), halves / 2.0);
            const bool want = halves >= 0 && halves <= 8 && halves % 2 == 0;
            ck_assert_int_eq(hb_polynomial_fit(grid, f, &polynomial), want);
            ck_assert(!want || polynomial.degree == halves / 2);
            f[3] *= 1 + 1e-7;
            ck_assert(!hb_polynomial_fit(grid, f, &polynomial));
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_matrix_acts_like_the_filter, 0, 150);
    tcase_add_loop_test(tests, degrees_are_told_over_a_wide_spectrum, 0, 2 * HB_BOUNDARY_COUNT);
}
