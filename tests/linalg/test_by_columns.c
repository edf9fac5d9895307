#include "domain/filter.h"
#include "linalg/by_columns.h"
#include "map/convolution.h"
#include "support/test.h"

enum { SIDE = 24, SIZE = SIDE * SIDE, SCATTERED = 0, BLUR, FILTER, KINDS };

static hb_operator *example(int kind)
{
    const hb_grid_axis axis = {HB_NEUMANN, SIDE, 0, 1};
    g_autoptr(hb_grid) grid = hb_grid_new(2, (hb_grid_axis[]){axis, axis});
    if (kind == SCATTERED) { /* Far beyond a float's range, and with a column of zeros. */
        hb_entry entries[3 * SIZE];
        for (int k = 0; k < 3 * SIZE; k++)
            entries[k] = (hb_entry){k * 37 % 101, 1 + k % (SIZE - 1), 1e60 * sin(k)};
        return hb_operator_of_matrix(hb_matrix_sparse(101, SIZE, G_N_ELEMENTS(entries), entries));
    }
    double values[7 * 5];
    for (size_t k = 0; k < G_N_ELEMENTS(values); k++)
        values[k] = 1 + sin(k);
    if (kind == BLUR)
        return hb_convolution(&(hb_psf){{7, 5, 1}, values}, grid);
    double *gains = hb_grid_spectrum(grid);
    for (size_t k = 0; k < SIZE; k++)
        gains[k] = exp(-gains[k] / 300);
    return hb_filter_new((hb_filter){grid, gains});
}

START_TEST(columns_act_as_their_operator)
{
    hb_error err;
    g_autoptr(hb_operator) op = example(_i);
    hb_by_columns *columns = NULL;
    assert_ok(hb_by_columns_new(op, (hb_stage){0}, &columns, &err));
    ck_assert_uint_eq(columns->width, _i == SCATTERED ? 1 : HB_BLOCK);
    if (_i == BLUR)
        ck_assert_uint_lt(g_hash_table_size(columns->patterns), SIZE / 4);
    float *x = hb_rows_new(op->rows);
    for (size_t j = 0; j < SIZE; j++) {
        const hb_column_of *c = &columns->of[j];
        g_autofree double *unit = hb_unit_vectors(SIZE, j, 1), *image = g_new(double, op->rows);
        hb_operator_apply(op, false, 1, unit, image);
        double dot = 0, squares = 0, worst = 0;
        for (size_t i = 0; i < op->rows; i++) {
            image[i] /= c->scale;
            dot += image[i] * (x[i] = (float)cos(i));
            squares += image[i] * image[i];
        }
        ck_assert_double_eq_tol(hb_column_dot(c, columns->width, x), dot, 1e-5);
        ck_assert_double_eq_tol(c->squares, squares, 1e-5);
        hb_column_add(c, columns->width, 2, x);
        for (size_t i = 0; i < op->rows; i++)
            worst = fmax(worst, fabs(cos(i) + 2 * image[i] - x[i]));
        ck_assert_double_lt(worst, 1e-6);
    }
    g_aligned_free(x);
    hb_by_columns_release(columns);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, columns_act_as_their_operator, 0, KINDS);
}
