#include <lapacke.h>
#include <omp.h>
#include <signal.h>

#include "base/selected_inverse.h"
#include "base/sparse_algebra.h"
#include "support/test.h"

/* Thin factors are kept by columns, and full ones by supernodes. */
static const struct {
    int size, links;
    bool supernodal;
} cases[] = {{1, 1, false}, {9, 0, false}, {60, 30, false}, {300, 800, true}, {120, 2000, true}};

/* I + B^T B, where each row of B links three nodes at random. */
static hb_matrix *random_matrix(int c)
{
    const int size = cases[c].size, links = cases[c].links;
    g_autoptr(GRand) random = g_rand_new_with_seed(c);
    g_autofree hb_entry *entries = g_new(hb_entry, 3 * links);
    for (int k = 0; k < 3 * links; k++) {
        entries[k] = (hb_entry){k / 3, .column = g_rand_int_range(random, 0, size)};
        entries[k].value = g_rand_double_range(random, -2, 2);
    }
    g_autoptr(hb_matrix) B = hb_matrix_sparse(links, size, 3 * (size_t)links, entries);
    g_autoptr(hb_matrix) gram = hb_sparse_gram(B), identity = hb_sparse_diagonal(size, NULL);
    return hb_sparse_sum(1, gram, 1, identity);
}

static bool is_definite(const hb_matrix *a, hb_cholesky **factor)
{
    hb_error err;
    g_autoptr(hb_analysis) analysis = NULL;
    bool definite = false;
    assert_ok(hb_analysis_new(a, &analysis, &err));
    assert_ok(hb_cholesky_factor(analysis, a, factor, &definite, &err));
    return definite;
}

START_TEST(a_factor_agrees_with_lapack)
{
    g_autoptr(hb_matrix) a = random_matrix(_i), L = hb_matrix_to_dense(a);
    const size_t n = a->rows;
    g_autofree double *want = hb_unit_vectors(n, 0, n), *got = hb_unit_vectors(n, 0, n);
    ck_assert_int_eq(LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', n, n, L->value, n, want, n), 0);
    g_autoptr(hb_cholesky) factor = NULL;
    ck_assert(is_definite(a, &factor));
    ck_assert_int_eq(hb_cholesky_supernodes(factor) < n, cases[_i].supernodal);

    double log_determinant = 0, error = 0;
    for (size_t i = 0; i < n; i++)
        log_determinant += 2 * log(L->value[i * n + i]);
    assert_relative(hb_cholesky_log_determinant(factor), log_determinant, 1e-12);
    hb_cholesky_solve(factor, n, got);
    for (size_t k = 0; k < n * n; k++)
        error += fabs(got[k] - want[k]);
    ck_assert_double_lt(error, 1e-11);

    g_autoptr(hb_selected_inverse) inverse = hb_selected_inverse_new(factor);
    for (size_t i = 0; i < n; i++) {
        for (size_t k = a->start[i]; k < a->start[i + 1]; k++) {
            const size_t j = a->index[k];
            const hb_row t = {2, (int[]){(int)i, (int)j}, (double[]){1, 3}};
            error += fabs(hb_selected_inverse_form(inverse, t) -
                          (want[i * n + i] + 6 * want[i * n + j] + 9 * want[j * n + j]));
        }
    }
    ck_assert_double_lt(error, 1e-10);
}
END_TEST

START_TEST(a_bad_pivot_is_reported_and_leaves_no_trace)
{
    g_autoptr(hb_matrix) a = random_matrix(_i);
    g_autoptr(hb_cholesky) factor = NULL;
    ck_assert(is_definite(a, &factor));
    const double before = hb_cholesky_log_determinant(factor), good = a->value[0];
    const double faults[] = {-1, 0, NAN, INFINITY};
    for (size_t k = 0; k < G_N_ELEMENTS(faults); k++) {
        a->value[0] = faults[k];
        ck_assert(!is_definite(a, &factor));
        a->value[0] = good;
        ck_assert(is_definite(a, &factor));
        ck_assert_double_eq(hb_cholesky_log_determinant(factor), before);
    }
}
END_TEST

static void on_signal(G_GNUC_UNUSED int number, G_GNUC_UNUSED siginfo_t *info,
                      G_GNUC_UNUSED void *context)
{
}

/* So much fill sends CHOLMOD to nested dissection. METIS's would put the handler back with other
 * flags, having had the signal to itself meanwhile. */
START_TEST(ordering_leaves_signals_alone)
{
    enum { SIZE = 4000, LINKS = 3 * SIZE };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree hb_entry *entries = g_new(hb_entry, (size_t)2 * LINKS);
    for (int k = 0; k < 2 * LINKS; k++)
        entries[k] = (hb_entry){k / 2, g_rand_int_range(random, 0, SIZE), 1};
    g_autoptr(hb_matrix) links = hb_matrix_sparse(LINKS, SIZE, (size_t)2 * LINKS, entries);
    g_autoptr(hb_matrix) pattern = hb_sparse_gram(links);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGTERM, &action, NULL);
    hb_error err;
    g_autoptr(hb_analysis) analysis = NULL;
    assert_ok(hb_analysis_new(pattern, &analysis, &err));
    sigaction(SIGTERM, NULL, &action);
    ck_assert_uint_eq(action.sa_flags & (SA_SIGINFO | SA_RESETHAND), SA_SIGINFO);
}
END_TEST

/* OpenBLAS would share out so large a block, and wait for ever for threads that cannot start. */
START_TEST(a_factor_needs_no_threads_whatever_openmp_would_allow)
{
    enum { SIZE = 600 };
    g_autoptr(hb_matrix) dense = hb_matrix_dense(SIZE, SIZE);
    for (size_t k = 0; k < hb_matrix_stored(dense); k++)
        dense->value[k] = 1 + (k % (SIZE + 1) == 0); /* det(I + 1 1^T) = 1 + SIZE */
    g_autoptr(hb_matrix) a = hb_matrix_to_sparse(dense);
    g_autoptr(hb_cholesky) factor = NULL;
    omp_set_num_threads(2);
    ck_assert(is_definite(a, &factor));
    assert_relative(hb_cholesky_log_determinant(factor), log(1 + SIZE), 1e-10);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_factor_agrees_with_lapack, 0, G_N_ELEMENTS(cases));
    tcase_add_loop_test(tests, a_bad_pivot_is_reported_and_leaves_no_trace, 0, G_N_ELEMENTS(cases));
    tcase_add_test(tests, ordering_leaves_signals_alone);
    tcase_add_test(tests, a_factor_needs_no_threads_whatever_openmp_would_allow);
}
