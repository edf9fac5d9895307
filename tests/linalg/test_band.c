#include <cblas.h>
#include <lapacke.h>

#include "linalg/band.h"
#include "support/test.h"

/* More than one panel of reflectors and of columns, and a multiple of no width. */
enum { SIZE = 271, SIDES = 2 };

static const size_t widths[] = {1, 7, 48};

static double *gram_matrix(double shift)
{
    double *G = g_new(double, ((size_t)SIZE * SIZE));
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++)
            G[i * SIZE + j] = exp(-fabs(sin(i) - sin(j))) + shift * (i == j);
    return G;
}

START_TEST(the_marginal_is_that_of_the_full_matrix)
{
    const double lambda = 0.03;
    double data[SIDES * SIZE], solved[SIDES * SIZE], gram[SIDES * SIDES], log_determinant, want = 0;
    for (int i = 0; i < SIDES * SIZE; i++)
        data[i] = solved[i] = cos(i * i);
    g_autofree double *G = gram_matrix(0), *L = gram_matrix(lambda);
    hb_band band = hb_band_of(SIZE, widths[_i], G, SIDES, data);
    ck_assert(hb_band_integrate(&band, lambda, gram, &log_determinant));
    ck_assert(hb_band_exceeds(&band, 0) && !hb_band_exceeds(&band, 0.1));
    hb_band_clear(&band);

    ck_assert_int_eq(LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', SIZE, SIDES, L, SIZE, solved, SIZE), 0);
    for (size_t i = 0; i < SIZE; i++)
        want += log(pow(L[i * SIZE + i], 2) / lambda);
    assert_relative(log_determinant, want, 1e-11);
    for (size_t k = 0; k < G_N_ELEMENTS(gram); k++)
        assert_relative(
            gram[k],
            lambda * cblas_ddot(SIZE, data + k / SIDES * SIZE, 1, solved + k % SIDES * SIZE, 1),
            1e-9);
}
END_TEST

START_TEST(the_eigenvectors_are_the_matrixs)
{
    g_autofree double *G = gram_matrix(0), *reflectors = gram_matrix(0), *vectors = gram_matrix(0);
    double values[SIZE] = {0}, image[SIZE];
    hb_error err;
    hb_band band = hb_band_of(SIZE, 1, reflectors, 1, values);
    assert_ok(hb_band_diagonalise(&band, reflectors, 2, values, vectors, &err));
    ck_assert_double_ge(hb_band_norm(&band), values[SIZE - 1]);
    hb_band_clear(&band);
    for (size_t k = 0; k < SIZE; k++) {
        cblas_dsymv(CblasColMajor, CblasLower, SIZE, 1, G, SIZE, vectors + k * SIZE, 1, 0, image,
                    1);
        cblas_daxpy(SIZE, -values[k], vectors + k * SIZE, 1, image, 1);
        ck_assert_double_lt(cblas_dnrm2(SIZE, image, 1), 1e-11);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_marginal_is_that_of_the_full_matrix, 0, G_N_ELEMENTS(widths));
    tcase_add_test(tests, the_eigenvectors_are_the_matrixs);
}
