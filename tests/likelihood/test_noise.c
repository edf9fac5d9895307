#include "likelihood/noise.h"
#include "support/test.h"

enum { N = 5 };

/* Noise by modes on each boundary, scaled by errors: Q C1 = I, and `precisions` is Q's diagonal. */
START_TEST(the_precision_inverts_the_covariance)
{
    g_autoptr(hb_grid) grid = hb_grid_new(1, &(hb_grid_axis){_i, N, 0, 1});
    g_autoptr(hb_noise) modes = hb_noise_from_modes(grid, (double[]){5, 2, 0.5, 0.5, 2}),
                        noise = hb_noise_scaled(modes, (double[]){1, 2, 3, 0.5, 4});
    g_autoptr(hb_operator) Q = hb_noise_precision(noise);
    for (size_t j = 0; j < N; j++) {
        double unit[N] = {0}, column[N], half[N], again[N];
        unit[j] = 1;
        hb_operator_apply(Q, false, 1, unit, column);
        assert_relative(noise->precisions[j], column[j], 1e-12);
        hb_operator_apply(noise->colour, true, 1, column, half);
        hb_operator_apply(noise->colour, false, 1, half, again);
        for (size_t i = 0; i < N; i++)
            ck_assert_double_eq_tol(again[i], unit[i], 1e-12);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_precision_inverts_the_covariance, 0, HB_BOUNDARY_COUNT);
}
