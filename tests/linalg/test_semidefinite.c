#include "base/sparse_algebra.h"
#include "prior/gaussian.h"
#include "support/test.h"

static const hb_place place = {"Q.mtx", 0};

/* D^T W D for differences of some order along a line that is cut after every `piece` nodes. The
 * weights are `weight`, times random numbers up to `spread`. */
static hb_matrix *differences(int size, int order, int piece, double weight, double spread)
{
    static const double stencils[][4] = {{1}, {-1, 1}, {1, -2, 1}, {-1, 3, -3, 1}};
    g_autoptr(GRand) random = g_rand_new_with_seed(size);
    g_autofree hb_entry *entries = g_new(hb_entry, 16 * size);
    size_t count = 0;
    for (int i = 0; i + order < size; i++) {
        const double w = weight * pow(spread, g_rand_double(random));
        for (int a = 0; a <= order && i / piece == (i + order) / piece; a++)
            for (int b = 0; b <= order; b++)
                entries[count++] =
                    (hb_entry){i + a, i + b, w * (stencils[order][a] * stencils[order][b])};
    }
    return hb_matrix_sparse(size, size, count, entries);
}

static void round_to_digits(hb_matrix *Q, int digits)
{
    for (size_t k = 0; k < hb_matrix_stored(Q); k++) {
        g_autofree char *text = g_strdup_printf("%.*g", digits, Q->value[k]);
        Q->value[k] = g_ascii_strtod(text, NULL);
    }
}

static const struct {
    int size, order, piece;
    double weight, spread;
    int digits, nullity;
    double tolerance; /* On the distance of a constant from the null space. */
} cases[] = {
    {1, 0, 1, 3, 1, 17, 0, 0},
    {2, 1, 2, 1, 1, 17, 1, 1e-14},
    {30, 0, 30, 1e-12, 1e24, 17, 0, 0},
    {30, 1, 30, 1e-12, 10, 17, 1, 1e-12},
    {30, 2, 30, 1e12, 10, 17, 2, 1e-10},
    {30, 3, 30, 1, 1, 17, 3, 1e-12},
    {41, 1, 4, 1, 100, 17, 11, 1e-12}, /* The last row is empty. */
    {40, 2, 10, 1, 3, 17, 8, 1e-11},
    {900, 1, 3, 1, 3, 6, 300, 1e-4},
    {5000, 2, 5000, 1, 1, 17, 2, 1e-8},
    {2000, 2, 2000, 1002001, 1, 17, 2, 1e-8},
    {2000, 2, 2000, G_PI, 1, 17, 2, 1e-4},
    {100, 1, 100, 1, 10, 6, 1, 1e-2},
    {100, 1, 100, 1.0 / 3, 1, 6, 1, 1e-4},
    {100, 1, 100, 2.0 / 3, 1, 6, 1, 1e-3},
    {1000, 1, 1000, 1, 10, 8, 1, 1e-2},
    {40, 2, 40, 1, 10, 8, 2, 1e-3},
    {100, 1, 100, 2.0 / 3, 1, 10, 1, 1e-7},
    {300, 2, 300, 1, 10, 12, 2, 1e-3},
};

static hb_matrix *matrix_of_case(int c)
{
    hb_matrix *Q = differences(cases[c].size, cases[c].order, cases[c].piece, cases[c].weight,
                               cases[c].spread);
    round_to_digits(Q, cases[c].digits);
    return Q;
}

START_TEST(null_spaces_are_found)
{
    hb_error err;
    g_autoptr(hb_matrix) Q = matrix_of_case(_i);
    g_autoptr(hb_gaussian) prior = NULL;
    assert_ok(hb_gaussian_from_precision(Q, place, &prior, &err));
    const size_t nullity = prior->flat_count;
    const double *F = prior->flat;
    ck_assert_uint_eq(nullity, cases[_i].nullity);
    g_autofree double *x = g_new(double, Q->rows);
    for (size_t i = 0; i < Q->rows; i++)
        x[i] = cases[_i].order > 1 ? (i + 1.0) / Q->rows : 1;
    hb_project_out(Q->rows, nullity, F, 1, x);
    for (size_t i = 0; i < Q->rows && nullity > 0; i++)
        ck_assert_double_eq_tol(x[i], 0, cases[_i].tolerance);
}
END_TEST

/* Q R R^T projects out the null space, and R^T is zero on it: that defines Q^+. */
START_TEST(the_root_gives_the_pseudo_inverse)
{
    hb_error err;
    g_autoptr(hb_matrix) sparse = matrix_of_case(_i), Q = hb_matrix_to_dense(sparse);
    g_autoptr(hb_gaussian) prior = NULL;
    assert_ok(hb_gaussian_from_precision(Q, place, &prior, &err));
    const size_t size = Q->rows, nullity = prior->flat_count;
    const double *F = prior->flat;
    g_autofree double *want = hb_unit_vectors(size, 0, size), *a = g_new(double, (size * size)),
                      *b = g_new(double, (size * size));
    hb_operator_apply(prior->root, true, size, want, a);
    hb_operator_apply(prior->root, false, size, a, b);
    hb_matrix_apply(Q, false, size, b, a);
    hb_project_out(size, nullity, F, size, want);
    for (size_t k = 0; k < size * size; k++) {
        ck_assert_double_eq_tol(a[k], want[k], 1e-7);
        ck_assert_double_eq_tol(b[k], b[k % size * size + k / size], 1e-7 * fabs(b[0]));
    }
}
END_TEST

static void assert_definite(const hb_matrix *Q)
{
    hb_error err;
    g_autoptr(hb_gaussian) prior = NULL;
    assert_ok(hb_gaussian_from_precision(Q, place, &prior, &err));
    ck_assert_uint_eq(prior->flat_count, 0);
}

START_TEST(a_small_nugget_makes_a_proper_prior)
{
    g_autoptr(hb_matrix) walk = differences(50, 1, 50, 1, 1),
                         identity = hb_sparse_diagonal(50, NULL);
    g_autoptr(hb_matrix) Q = hb_sparse_sum(1, walk, pow(10, -_i), identity);
    assert_definite(Q);
}
END_TEST

/* The entries of (10 + A)^2 on 1000 points end in zeros, as if some had been cut to six digits. */
START_TEST(round_numbers_are_not_mistaken_for_rounded_ones)
{
    g_autoptr(hb_matrix) A = differences(1000, 1, 1000, 1e6, 1),
                         identity = hb_sparse_diagonal(1000, NULL);
    g_autoptr(hb_matrix) root = hb_sparse_sum(1, A, 10, identity), Q = hb_sparse_gram(root);
    assert_definite(Q);
}
END_TEST

static void assert_rejected(const hb_matrix *Q, const char *cause)
{
    hb_error err;
    hb_gaussian *prior = NULL;
    ck_assert_int_eq(hb_gaussian_from_precision(Q, place, &prior, &err), HB_BAD_INPUT);
    assert_contains(err.where, "Q.mtx");
    assert_contains(err.cause, cause);
}

START_TEST(bad_matrices_are_rejected)
{
    assert_rejected(&(hb_matrix){1, 1, .value = (double[]){0}}, "is zero");
    assert_rejected(&(hb_matrix){2, 2, .value = (double[]){1, 0, 0, -1}}, "row 2 has a negative");
    assert_rejected(&(hb_matrix){2, 2, .value = (double[]){0, 1e-9, 1e-9, 1}}, "row 1 has entries");
    assert_rejected(&(hb_matrix){2, 2, .value = (double[]){1, 1.001, 1.001, 1}}, "semidefinite");
    assert_rejected(&(hb_matrix){2, 2, .value = (double[]){1e-300, 1e300, 1e300, 1e-300}},
                    "semidefinite");
    g_autoptr(hb_matrix) islands = differences(1200, 1, 2, 1, 1);
    assert_rejected(islands, "more than 500");
}
END_TEST

/* Six digits bury dozens of the true eigenvalues, whichever way they round. */
START_TEST(a_rank_lost_to_rounding_is_reported)
{
    g_autoptr(hb_matrix) Q = differences(1000, 2, 1000, G_PI + _i, _i == 0 ? 3 : 1);
    round_to_digits(Q, 6);
    assert_rejected(Q, "rounding");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, null_spaces_are_found, 0, G_N_ELEMENTS(cases));
    tcase_add_loop_test(tests, the_root_gives_the_pseudo_inverse, 0, 8);
    tcase_add_loop_test(tests, a_small_nugget_makes_a_proper_prior, 2, 13);
    tcase_add_test(tests, round_numbers_are_not_mistaken_for_rounded_ones);
    tcase_add_test(tests, bad_matrices_are_rejected);
    tcase_add_loop_test(tests, a_rank_lost_to_rounding_is_reported, 0, 4);
}
