/* The library calls that a back end cannot do without, on one thread. Each prints CPU seconds.
 *     floor cholmod SIDE      factorises (10 + A)^2 on SIDE x SIDE nodes, after its analysis
 *     floor dsyevd SIZE       finds the eigenvalues and vectors of a random symmetric matrix */
#include <cholmod.h>
#include <glib.h>
#include <lapacke.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>

#include "base/libraries.h"

static void add_entry(cholmod_triplet *entries, int row, int column, double value)
{
    ((int *)entries->i)[entries->nnz] = row;
    ((int *)entries->j)[entries->nnz] = column;
    ((double *)entries->x)[entries->nnz++] = value;
}

/* Bilinear interpolation at any sites adds no entry to this pattern. */
static cholmod_sparse *precision(int side, cholmod_common *common)
{
    const int nodes = side * side;
    const double link = -nodes; /* -1 / h^2 */
    cholmod_triplet *entries =
        cholmod_allocate_triplet(nodes, nodes, 3 * (size_t)nodes, -1, CHOLMOD_REAL, common);
    for (int k = 0; k < nodes; k++) {
        add_entry(entries, k, k, 10 - 4 * link);
        if (k % side > 0)
            add_entry(entries, k, k - 1, link);
        if (k >= side)
            add_entry(entries, k, k - side, link);
    }
    cholmod_sparse *root = cholmod_triplet_to_sparse(entries, 0, common);
    cholmod_sparse *square = cholmod_ssmult(root, root, 1, true, true, common);
    cholmod_free_triplet(&entries, common);
    cholmod_free_sparse(&root, common);
    return square;
}

static clock_t time_cholmod(int side)
{
    omp_set_max_active_levels(0); /* Else CHOLMOD starts four threads. */
    cholmod_common common;
    cholmod_start(&common);
    cholmod_sparse *q = precision(side, &common);
    cholmod_factor *factor = cholmod_analyze(q, &common);
    cholmod_factorize(q, factor, &common); /* The first also pays for fresh memory. */
    const clock_t start = clock();
    cholmod_factorize(q, factor, &common);
    const clock_t taken = clock() - start;
    g_assert(common.status == CHOLMOD_OK);
    cholmod_free_factor(&factor, &common);
    cholmod_free_sparse(&q, &common);
    cholmod_finish(&common);
    return taken;
}

static clock_t time_dsyevd(int size)
{
    const size_t count = (size_t)size * size;
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    g_autofree double *matrix = g_new(double, count), *values = g_new(double, size);
    for (size_t k = 0; k < count; k++)
        matrix[k] = g_rand_double_range(rng, -1, 1);
    const clock_t start = clock();
    const int status = LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', size, matrix, size, values);
    g_assert(status == 0);
    return clock() - start;
}

int main(int argc, char **argv)
{
    g_assert(argc == 3);
    hb_libraries_start();
    const int size = (int)g_ascii_strtoll(argv[2], NULL, 10);
    const clock_t taken = g_str_equal(argv[1], "cholmod") ? time_cholmod(size) : time_dsyevd(size);
    printf("%g\n", (double)taken / CLOCKS_PER_SEC);
    return 0;
}
