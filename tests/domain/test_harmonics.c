#include <gsl/gsl_integration.h>
#include <gsl/gsl_sf_legendre.h>

#include "domain/harmonics.h"
#include "domain/synthesis.h"
#include "support/test.h"

START_TEST(a_harmonic_has_its_known_value)
{
    double row[16];
    hb_harmonics_at(3, 1, (double[]){2 / 7.0, 3 / 7.0, 6 / 7.0}, row);
    assert_relative(row[3 * 3 + 3 + 2], -0.4481173804, 1e-9);
    g_autofree double *spectrum = hb_harmonic_spectrum(2);
    ck_assert_mem_eq(spectrum, ((double[]){0, 2, 2, 2, 6, 6, 6, 6, 6}), 9 * sizeof(double));
}
END_TEST

/* Gauss-Legendre heights on equally spaced meridians integrate the products exactly. */
START_TEST(harmonics_are_orthonormal)
{
    enum { DEGREE = 6, RINGS = DEGREE + 1, MERIDIANS = 2 * DEGREE + 1, N = RINGS * MERIDIANS };
    double lon[N], lat[N], weight[N];
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(RINGS);
    for (int i = 0; i < N; i++) {
        gsl_integration_glfixed_point(-1, 1, i % RINGS, &lat[i], &weight[i], rule);
        lat[i] = asin(lat[i]) * 180 / G_PI;
        lon[i] = 360.0 * i / MERIDIANS;
    }
    gsl_integration_glfixed_table_free(rule);
    g_autoptr(hb_matrix) Y = hb_harmonic_matrix(DEGREE, N, lon, lat);
    for (size_t j = 0; j < Y->columns; j++) {
        for (size_t k = 0; k <= j; k++) {
            double sum = 0;
            for (int i = 0; i < N; i++)
                sum += weight[i] * hb_matrix_entry(Y, i, j) * hb_matrix_entry(Y, i, k);
            ck_assert_double_eq_tol(sum / (2 * MERIDIANS), j == k, 1e-12);
        }
    }
}
END_TEST

/* sum_m Y_lm(x) Y_lm(y) = (2l + 1) P_l(x . y). Rounding x . y costs up to l^2 ulp. */
START_TEST(the_addition_theorem_holds_to_the_highest_degree)
{
    const double lats[] = {90, -89.99, 68.4, 0, -33}; /* Underflow is nearest at cos lat = 1/e. */
    const double lon[] = {17, 377.1}, lat[] = {lats[_i], lats[_i] * 0.999};
    g_autoptr(hb_matrix) Y = hb_harmonic_matrix(HB_MAX_HARMONIC_DEGREE, 2, lon, lat);
    double x[3], y[3];
    hb_lonlat_to_unit(lon[0], lat[0], x);
    hb_lonlat_to_unit(lon[1], lat[1], y);
    const double t = x[0] * y[0] + x[1] * y[1] + x[2] * y[2];
    for (int l = 0; l <= HB_MAX_HARMONIC_DEGREE; l++) {
        double sum = 0;
        for (int k = l * l; k < (l + 1) * (l + 1); k++)
            sum += Y->value[k] * Y->value[Y->columns + k];
        ck_assert_double_eq_tol(sum / (2 * l + 1), gsl_sf_legendre_Pl(l, t), 1e-9);
    }
}
END_TEST

START_TEST(a_place_is_the_same_in_every_convention)
{
    const double pairs[][4] = {
        {-180, 12, 180, 12}, {-45, -3, 315, -3}, {0, 90, 123, 90}, {7, -90, 200, -90}};
    double x[3], y[3], lon, lat;
    hb_lonlat_to_unit(pairs[_i][0], pairs[_i][1], x);
    hb_lonlat_to_unit(pairs[_i][2], pairs[_i][3], y);
    ck_assert(x[0] == y[0] && x[1] == y[1] && x[2] == y[2]);
    hb_unit_to_lonlat(y, &lon, &lat);
    ck_assert_double_eq_tol(lat, pairs[_i][1], 1e-13);
    ck_assert_double_eq_tol(remainder(lon - (fabs(lat) < 90 ? pairs[_i][0] : 0), 360), 0, 1e-13);
}
END_TEST

/* On grids finer and coarser than the degree needs. */
START_TEST(a_synthesis_is_the_matrix_of_harmonics)
{
    const int degree = 3 * _i;
    const hb_grid_axis axes[] = {{HB_PERIODIC, 9 - _i, -180, 180},
                                 {HB_NEUMANN, 1 + 2 * _i, -90, 90}};
    g_autoptr(hb_grid) grid = hb_grid_new(2, axes);
    const size_t size = hb_harmonic_count(degree), nodes = grid->size;
    g_autofree double *lon = hb_grid_coordinates(grid, 0), *lat = hb_grid_coordinates(grid, 1);
    g_autoptr(hb_matrix) Y = hb_harmonic_matrix(degree, nodes, lon, lat);
    g_autoptr(hb_operator) synthesis = hb_synthesis(degree, grid);
    g_autofree double *harmonics = hb_unit_vectors(size, 0, size),
                      *places = hb_unit_vectors(nodes, 0, nodes);
    g_autoptr(hb_matrix) columns = hb_matrix_dense(size, nodes);
    g_autoptr(hb_matrix) squares = hb_matrix_dense(size, nodes);
    g_autoptr(hb_matrix) rows = hb_matrix_dense(nodes, size);
    hb_operator_apply(synthesis, false, size, harmonics, columns->value);
    for (size_t k = 0; k < size; k++)
        ck_assert(hb_operator_quick_row_squares(synthesis, harmonics + k * size,
                                                squares->value + k * nodes));
    hb_operator_apply(synthesis, true, nodes, places, rows->value);
    for (size_t i = 0; i < nodes; i++) {
        for (size_t k = 0; k < size; k++) {
            const double want = hb_matrix_entry(Y, i, k);
            ck_assert_double_eq_tol(hb_matrix_entry(columns, k, i), want, 1e-12);
            ck_assert_double_eq_tol(hb_matrix_entry(squares, k, i), want * want, 1e-12);
            ck_assert_double_eq_tol(hb_matrix_entry(rows, i, k), want, 1e-12);
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_synthesis_is_the_matrix_of_harmonics, 0, 4);
    tcase_add_test(tests, a_harmonic_has_its_known_value);
    tcase_add_test(tests, harmonics_are_orthonormal);
    tcase_add_loop_test(tests, the_addition_theorem_holds_to_the_highest_degree, 0, 5);
    tcase_add_loop_test(tests, a_place_is_the_same_in_every_convention, 0, 4);
}
