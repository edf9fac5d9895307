#include "domain/grid.h"
#include "support/test.h"

/* Random grids of every dimension and boundary, with axes as short as one point. */
static hb_grid *random_grid(GRand *random)
{
    hb_grid_axis axes[HB_MAX_DIMENSION];
    const size_t dimension = g_rand_int_range(random, 1, 4);
    for (size_t d = 0; d < dimension; d++)
        axes[d] = (hb_grid_axis){g_rand_int_range(random, 0, HB_BOUNDARY_COUNT),
                                 g_rand_int_range(random, 1, 7), -1, g_rand_double(random)};
    return hb_grid_new(dimension, axes);
}

/* Column j of A, from the difference stencil. */
static double *stencil_column(const hb_grid *grid, size_t j)
{
    double *column = g_new0(double, grid->size);
    size_t at[HB_MAX_DIMENSION];
    hb_grid_position(grid, j, at);
    for (size_t d = 0, stride = 1; d < grid->dimension; stride *= grid->axes[d++].points) {
        const hb_grid_axis *axis = &grid->axes[d];
        const long n = (long)axis->points, here = (long)at[d];
        const double weight = pow(hb_grid_step(axis), -2);
        for (long next = here - 1; next <= here + 1; next += 2) {
            const bool outside = next < 0 || next >= n;
            if (!outside || axis->boundary != HB_NEUMANN)
                column[j] += weight;
            if (!outside || axis->boundary == HB_PERIODIC)
                column[j + ((next + n) % n - here) * stride] -= weight;
        }
    }
    return column;
}

START_TEST(transforms_and_entries_give_the_difference_matrix)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(hb_grid) grid = random_grid(random);
    g_autofree double *spectrum = hb_grid_spectrum(grid);
    g_auto(hb_grid_entries) entries = hb_grid_entries_of(grid, spectrum);
    for (size_t j = 0; j < grid->size; j++) {
        g_autofree double *want = stencil_column(grid, j), *x = hb_unit_vectors(grid->size, j, 1);
        hb_grid_to_modes(grid, 1, x);
        double length = 0, worst = 0;
        for (size_t k = 0; k < grid->size; k++) {
            length += x[k] * x[k];
            x[k] *= spectrum[k];
        }
        hb_grid_to_nodes(grid, 1, x);
        for (size_t i = 0; i < grid->size; i++)
            worst += fabs(x[i] - want[i]) + fabs(hb_grid_entry(&entries, i, j) - want[i]);
        ck_assert_double_eq_tol(length, 1, 1e-13);
        ck_assert_double_lt(worst, 1e-10);
    }
}
END_TEST

/* Large enough to be cut into pieces, with axes for FFTW (a prime, a smooth length) and a matrix.
 */
START_TEST(large_transforms_give_the_difference_matrix_on_any_threads)
{
    static const size_t points[] = {211, 45, 29};
    hb_grid_axis axes[3];
    for (size_t d = 0; d < 3; d++)
        axes[d] = (hb_grid_axis){(_i / 3 + d) % 3, points[(_i + d) % 3], 0, points[(_i + d) % 3]};
    g_autoptr(hb_grid) grid = hb_grid_new(3, axes);
    const size_t size = grid->size, node = size / 7 * (_i % 7);
    g_autofree double *spectrum = hb_grid_spectrum(grid), *want = stencil_column(grid, node);
    g_autofree double *x = g_new0(double, 2 * size);
    for (grid->threads = 1; grid->threads <= 2; grid->threads++) {
        double *column = x + (grid->threads - 1) * size;
        column[node] = 1;
        hb_grid_to_modes(grid, 1, column);
        for (size_t k = 0; k < size; k++)
            column[k] *= spectrum[k];
        hb_grid_to_nodes(grid, 1, column);
    }
    double error = 0;
    for (size_t i = 0; i < size; i++)
        error += fabs(x[i] - want[i]);
    ck_assert_double_lt(error, 1e-15 * size);
    ck_assert_mem_eq(x, x + size, size * sizeof *x);
}
END_TEST

START_TEST(interpolation_returns_the_nodes_own_values)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(hb_grid) grid = random_grid(random);
    g_autofree double *x = hb_grid_coordinates(grid, 0), *y = hb_grid_coordinates(grid, 1);
    g_autofree double *z = hb_grid_coordinates(grid, 2);
    g_autoptr(hb_matrix) at = hb_grid_interpolation(grid, grid->size, (const double *[]){x, y, z});
    ck_assert_uint_eq(hb_matrix_stored(at), grid->size);
    for (size_t i = 0; i < grid->size; i++)
        ck_assert(at->index[i] == (int)i && at->value[i] == 1);
}
END_TEST

START_TEST(interpolation_follows_the_boundary_past_the_outer_nodes)
{
    const double field[] = {10, 20, 30, 50}, sites[] = {0, 0.25, 1.75, 3.75, 4};
    const double want[HB_BOUNDARY_COUNT][5] = {[HB_DIRICHLET] = {0, 2.5, 17.5, 45, 50},
                                               [HB_NEUMANN] = {10, 10, 22.5, 50, 50},
                                               [HB_PERIODIC] = {10, 12.5, 27.5, 20, 10}};
    g_autoptr(hb_grid) grid = hb_grid_new(1, &(hb_grid_axis){_i, 4, 0, 4});
    g_autoptr(hb_matrix) at = hb_grid_interpolation(grid, 5, (const double *[]){sites});
    double got[5];
    hb_matrix_apply(at, false, 1, field, got);
    for (int i = 0; i < 5; i++)
        ck_assert_double_eq(got[i], want[_i][i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, transforms_and_entries_give_the_difference_matrix, 0, 40);
    tcase_add_loop_test(tests, large_transforms_give_the_difference_matrix_on_any_threads, 0, 9);
    tcase_add_loop_test(tests, interpolation_returns_the_nodes_own_values, 0, 20);
    tcase_add_loop_test(tests, interpolation_follows_the_boundary_past_the_outer_nodes, 0,
                        HB_BOUNDARY_COUNT);
}
