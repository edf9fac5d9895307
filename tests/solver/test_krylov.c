/* Conjugate gradients on blocks, and the back end that is built on them, against the dense one. */
#include "linalg/krylov.h"
#include "linalg/operator.h"
#include "support/test.h"
#include "support/trial.h"

enum { SIZE = 40, SIDE = 20, DRAWS = 100 };

static double eigenvalue(size_t k)
{
    return pow(1.3, k) / 100;
}

static void multiply(G_GNUC_UNUSED const void *context, size_t count, const double *in, double *out)
{
    for (size_t i = 0; i < count * SIZE; i++)
        out[i] = eigenvalue(i % SIZE) * in[i];
}

/* The second vector is done in one step, and the third in none. */
START_TEST(it_solves_and_finds_logarithms)
{
    double r[3][SIZE] = {{0}, {[7] = 2}}, x[3][SIZE], expected = 0;
    for (size_t k = 0; k < SIZE; k++)
        r[0][k] = 1, expected += log(eigenvalue(k));
    hb_descent descents[3] = {{.least = 1e-20}, {.least = 1e-20}, {.least = 1e-20}};
    ck_assert(hb_krylov_solve(&(hb_krylov){SIZE, 500, .multiply = multiply}, 3, *r, *x, descents));
    for (size_t k = 0; k < SIZE; k++)
        assert_relative(x[0][k], 1 / eigenvalue(k), 1e-7);
    ck_assert_double_eq_tol(descents[0].log_form, expected, 1e-9);
    ck_assert_double_eq_tol(descents[1].log_form, 4 * log(eigenvalue(7)), 1e-12);
    ck_assert_double_eq(descents[2].log_form + x[2][0], 0);
}
END_TEST

START_TEST(a_wide_sparse_matrix_takes_blocks_as_it_does_vectors)
{
    enum { ROWS = 30, COLUMNS = 9000, ENTRIES = 10 * COLUMNS, COUNT = 11 };
    g_autofree hb_entry *entries = g_new(hb_entry, ENTRIES);
    for (int k = 0; k < ENTRIES; k++)
        entries[k] = (hb_entry){(k / COLUMNS * 3 + k % 3) % ROWS, k % COLUMNS, sin(k)};
    g_autoptr(hb_operator) K =
        hb_operator_of_matrix(hb_matrix_sparse(ROWS, COLUMNS, ENTRIES, entries));
    const size_t from = _i ? ROWS : COLUMNS, to = ROWS + COLUMNS - from;
    g_autofree double *in = g_new(double, (COUNT * from)), *out = g_new(double, (COUNT + 1) * to);
    for (size_t i = 0; i < COUNT * from; i++)
        in[i] = cos(i);
    hb_operator_apply(K, _i, COUNT, in, out + to);
    double worst = 0;
    for (size_t j = 0; j < COUNT; j++) {
        hb_operator_apply(K, _i, 1, in + j * from, out);
        for (size_t i = 0; i < to; i++)
            worst = fmax(worst, fabs(out[i] - out[(j + 1) * to + i]));
    }
    ck_assert(K->blocked && worst < 1e-10);
}
END_TEST

/* 128 draws leave 6% in each sd, of which this allows four and a half times. */
START_TEST(it_agrees_with_the_dense_back_end)
{
    const char *path = scratch_file(
        "a.cfg", "domain.points = [20, 20]; forward.radon.angles = 10; prior.precision = \"A\";\n"
                 "data = { truth = \"(x - 0.4)^2 + (y - 0.5)^2 < 0.1\"; sigma = 2000; };\n");
    g_autoptr(hb_result) fast =
        run_config(path, "sampler.backend=krylov sampler.draws=250 output.field_draws=%d", DRAWS);
    g_autoptr(hb_result) dense = run_config(path, "sampler.backend=dense");
    ck_assert_str_eq(hb_fact_text(fast, "method"), "importance");
    ck_assert_double_eq_tol(hb_fact(fast, "log_evidence"), hb_fact(dense, "log_evidence"), 6);
    ck_assert_double_eq_tol(hb_fact(fast, "parameters.tau.mean"),
                            hb_fact(dense, "parameters.tau.mean"),
                            0.6 * hb_fact(dense, "parameters.tau.sd"));
    const hb_frame *draws = hb_result_table(fast, "field_draws");
    double ratio = 0, squares = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        const double mean = hb_result_column(dense, "field", "mean")[i],
                     sd = hb_result_column(dense, "field", "sd")[i];
        ck_assert_double_eq_tol(hb_result_column(fast, "field", "mean")[i], mean, 0.1 * sd);
        assert_relative(hb_result_column(fast, "field", "sd")[i], sd, 0.28);
        ratio += hb_result_column(fast, "field", "sd")[i] / sd / (SIDE * SIDE);
        for (int j = 0; j < DRAWS; j++)
            squares += pow((draws->columns[j].values[i] - mean) / sd, 2) / (SIDE * SIDE * DRAWS);
    }
    assert_relative(ratio, 1.0, 0.03);
    assert_relative(squares, 1.0, 0.08);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, it_solves_and_finds_logarithms);
    tcase_add_loop_test(tests, a_wide_sparse_matrix_takes_blocks_as_it_does_vectors, 0, 2);
    tcase_add_test(tests, it_agrees_with_the_dense_back_end);
}
