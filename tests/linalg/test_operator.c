/* Random sums and products of operators, against the same in dense matrices. */
#include <cblas.h>

#include "base/random.h"
#include "support/operators.h"
#include "support/test.h"

enum { SIZE = 6, DEPTH = 4 };

static size_t below(hb_rng *rng, size_t count)
{
    return (size_t)(count * hb_rng_uniform(rng));
}

static double *normals(hb_rng *rng, size_t count)
{
    double *values = g_new(double, count);
    hb_rng_normals(rng, count, values);
    return values;
}

/* A new block: its columns. */
static double *columns_of(const hb_operator *op)
{
    g_autofree double *units = hb_unit_vectors(op->columns, 0, op->columns);
    double *columns = g_new(double, op->rows * op->columns);
    hb_operator_apply(op, false, op->columns, units, columns);
    return columns;
}

static hb_operator *leaf(const hb_grid *grid, hb_rng *rng)
{
    const size_t kind = below(rng, 6);
    if (kind == 0)
        return hb_operator_identity(SIZE);
    if (kind <= 2) {
        double *gains = hb_grid_spectrum(grid);
        for (int k = 0; kind == 2 && k < SIZE; k++)
            gains[k] = cos(3 * gains[k]);
        return hb_filter_new((hb_filter){(hb_grid *)grid, gains, .from_modes = kind == 2});
    }
    g_autofree double *values = normals(rng, (size_t)SIZE * SIZE);
    if (kind == 3)
        return hb_operator_diagonal(SIZE, values);
    hb_matrix *dense = hb_matrix_dense(SIZE, SIZE);
    for (int k = 0; k < SIZE * SIZE; k++)
        dense->value[k] = values[k] > 0.5 ? values[k] : 0;
    g_autoptr(hb_operator) op = hb_operator_of_matrix(dense);
    return kind == 4 ? g_steal_pointer(&op) : hb_operator_of_matrix(hb_matrix_to_sparse(dense));
}

static void assert_same(size_t count, const double *got, const double *want)
{
    for (size_t k = 0; k < count; k++)
        ck_assert_double_eq_tol(got[k], want[k], 1e-9 * (1 + cblas_dnrm2(count, want, 1)));
}

static void assert_is(const hb_operator *op, const double *want)
{
    const size_t m = op->rows, n = op->columns;
    g_autofree double *got = columns_of(op), *units = hb_unit_vectors(m, 0, m);
    assert_same(m * n, got, want);
    g_autofree double *rows = g_new(double, (m * n)), *squares = g_new(double, m);
    hb_operator_apply(op, true, m, units, rows);
    cblas_domatcopy(CblasColMajor, CblasTrans, n, m, 1, rows, n, got, m);
    assert_same(m * n, got, want);
    hb_operator_row_squares(op, got);
    for (size_t i = 0; i < m; i++)
        squares[i] = cblas_ddot(n, want + i, m, want + i, m);
    assert_same(m, got, squares);
    hb_sparsity shape;
    if (!hb_operator_sparsity(op, &shape))
        return;
    g_autoptr(hb_operator) entries = hb_operator_of_matrix(hb_operator_to_sparse(op, NULL));
    g_autofree double *listed = columns_of(entries);
    assert_same(m * n, listed, want);
}

static hb_operator *checked_product(const hb_operator *a, const hb_operator *b)
{
    g_autofree double *left = columns_of(a), *right = columns_of(b),
                      *want = g_new(double, a->rows * b->columns);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, a->rows, b->columns, b->rows, 1, left,
                a->rows, right, b->rows, 0, want, a->rows);
    hb_operator *product = hb_operator_product(a, b);
    assert_is(product, want);
    return product;
}

static hb_operator *tree(const hb_grid *grid, int depth, hb_rng *rng)
{
    if (depth == 0 || below(rng, 3) == 0)
        return leaf(grid, rng);
    g_autoptr(hb_operator) a = tree(grid, depth - 1, rng), b = tree(grid, depth - 1, rng);
    return checked_product(a, b);
}

START_TEST(composed_operators_match_their_matrices)
{
    hb_rng rng = hb_rng_stream(1, HB_STREAM_PROBES, 0);
    for (int trial = 0; trial < 150; trial++) {
        g_autoptr(hb_grid) grid =
            hb_grid_new(1, &(hb_grid_axis){trial % HB_BOUNDARY_COUNT, SIZE, 0, SIZE});
        g_autoptr(hb_operator) a = tree(grid, trial % DEPTH, &rng), b = leaf(grid, &rng),
                               c = leaf(grid, &rng);
        g_autoptr(hb_operator) row = hb_operator_beside(a, b),
                               blocks = hb_operator_extended(c, SIZE);
        g_autofree double *left = columns_of(a), *right = columns_of(b);
        double both[2 * SIZE * SIZE];
        cblas_dcopy(SIZE * SIZE, left, 1, both, 1);
        cblas_dcopy(SIZE * SIZE, right, 1, both + (size_t)SIZE * SIZE, 1);
        assert_is(row, both);
        g_autoptr(hb_operator) fused = checked_product(row, blocks);
        hb_operator_release(checked_product(b, fused));
    }
}
END_TEST

START_TEST(a_filter_joins_the_transform_of_a_root)
{
    g_autoptr(hb_grid) grid = hb_grid_new(1, &(hb_grid_axis){HB_NEUMANN, SIZE, 0, 1});
    g_autoptr(hb_operator) root =
        hb_filter_new((hb_filter){grid, hb_grid_spectrum(grid), .from_modes = true});
    g_autoptr(hb_operator) both =
        times(filter(grid, hb_grid_spectrum(grid)), hb_operator_keep(root));
    ck_assert_ptr_nonnull(hb_filter_of(both));
    ck_assert_double_eq(both->cost, root->cost);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, composed_operators_match_their_matrices);
    tcase_add_test(tests, a_filter_joins_the_transform_of_a_root);
}
