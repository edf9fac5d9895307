#include <dlfcn.h>

#include "base/matrix.h"
#include "support/test.h"

enum { ROWS = 7, COLUMNS = 5, COUNT = 3, ENTRIES = 30 };

/* Small whole numbers make every product exact. */
START_TEST(every_storage_multiplies_like_the_entries)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    hb_entry entries[ENTRIES];
    double x[COUNT * COLUMNS], want[COUNT * ROWS] = {0}, got[COUNT * ROWS];
    for (int i = 0; i < COUNT * COLUMNS; i++)
        x[i] = i % COLUMNS < _i % COLUMNS ? 0 : g_rand_int_range(random, -5, 6);
    for (hb_entry *e = entries; e < entries + ENTRIES; e++) {
        e->row = g_rand_int_range(random, 0, ROWS);
        e->column = g_rand_int_range(random, 0, COLUMNS);
        e->value = g_rand_int_range(random, -3, 4);
        for (int j = 0; j < COUNT; j++)
            want[j * ROWS + e->row] += e->value * x[j * COLUMNS + e->column];
    }
    g_autoptr(hb_matrix) sparse = hb_matrix_sparse(ROWS, COLUMNS, ENTRIES, entries);
    g_autoptr(hb_matrix) dense = hb_matrix_to_dense(sparse);
    g_autoptr(hb_matrix) packed = hb_matrix_to_sparse(dense);
    const hb_matrix *forms[] = {sparse, dense, packed};
    for (int f = 0; f < 3; f++) {
        g_autoptr(hb_matrix) transposed = hb_matrix_transposed(forms[f]);
        for (int flip = 0; flip < 2; flip++) {
            hb_matrix_apply(flip ? transposed : forms[f], flip, COUNT, x, got);
            for (int i = 0; i < COUNT * ROWS; i++)
                ck_assert_double_eq(got[i], want[i]);
        }
        g_autoptr(hb_matrix) part = hb_matrix_select_rows(forms[f], 2, (size_t[]){6, 1});
        hb_matrix_apply(part, false, 1, x, got);
        ck_assert_double_eq(got[0], want[6]);
        ck_assert_double_eq(got[1], want[1]);
    }
}
END_TEST

START_TEST(products_run_on_openblas)
{
    Dl_info library;
    ck_assert(dladdr(dlsym(RTLD_DEFAULT, "cblas_dgemm"), &library));
    assert_contains(library.dli_fname, "openblas");
}
END_TEST

START_TEST(a_size_that_overflows_lapack_is_refused_before_any_entry_is_read)
{
    hb_error err;
    ck_assert_int_eq(hb_diagonalise(32767, NULL, NULL, HB_NOWHERE, &err), HB_BAD_INPUT);
    assert_contains(err.hint, "32766");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_storage_multiplies_like_the_entries, 0, 10);
    tcase_add_test(tests, products_run_on_openblas);
    tcase_add_test(tests, a_size_that_overflows_lapack_is_refused_before_any_entry_is_read);
}
