#include "base/sparse_algebra.h"

#include <errno.h>
#include <suitesparse/cholmod.h>

/* Memory, or CHOLMOD's integers, have run out. It ends as g_new would. */
G_NORETURN static void too_large(void)
{
    errno = ENOMEM;
    abort();
}

/* CHOLMOD stores by columns, so to it this is A^T. The caller frees `p`. */
static cholmod_sparse view_of(const hb_matrix *a)
{
    if (a->start[a->rows] > INT_MAX)
        too_large();
    int *start = g_new(int, a->rows + 1);
    for (size_t i = 0; i <= a->rows; i++)
        start[i] = (int)a->start[i];
    return (cholmod_sparse){.nrow = a->columns,
                            .ncol = a->rows,
                            .nzmax = hb_matrix_stored(a),
                            .p = start,
                            .i = a->index,
                            .x = a->value,
                            .xtype = CHOLMOD_REAL,
                            .sorted = true,
                            .packed = true};
}

/* Takes over the arrays. Sorting is dear, and most results need none. */
static hb_matrix *adopted(cholmod_sparse *t, cholmod_common *common)
{
    bool ascending = true;
    for (size_t j = 0; t && j < t->ncol; j++)
        for (int *k = (int *)t->i + ((int *)t->p)[j] + 1; k < (int *)t->i + ((int *)t->p)[j + 1];
             k++)
            ascending &= k[-1] < k[0];
    if (!t || !(ascending || cholmod_sort(t, common)))
        too_large();
    hb_matrix *a = g_new(hb_matrix, 1);
    *a = (hb_matrix){t->ncol, t->nrow, g_new(size_t, t->ncol + 1), g_steal_pointer(&t->i),
                     g_steal_pointer(&t->x)};
    for (size_t i = 0; i <= a->rows; i++)
        a->start[i] = ((int *)t->p)[i];
    cholmod_free_sparse(&t, common);
    return a;
}

/* weights[0] A + weights[1] B, or A B if there are no weights. */
static hb_matrix *combined(const hb_matrix *a, const hb_matrix *b, double (*weights)[2])
{
    cholmod_common common;
    cholmod_start(&common);
    common.print = 0;
    cholmod_sparse at = view_of(a), bt = view_of(b);
    hb_matrix *c =
        adopted(weights ? cholmod_add(&at, &bt, weights[0], weights[1], true, false, &common)
                        : cholmod_ssmult(&bt, &at, 0, true, false, &common),
                &common);
    g_free(at.p);
    g_free(bt.p);
    cholmod_finish(&common);
    return c;
}

hb_matrix *hb_sparse_diagonal(size_t size, const double *values)
{
    g_autofree hb_entry *entries = g_new(hb_entry, size);
    for (size_t i = 0; i < size; i++)
        entries[i] = (hb_entry){(int)i, (int)i, values ? values[i] : 1};
    return hb_matrix_sparse(size, size, size, entries);
}

double *hb_sparse_diagonal_of(const hb_matrix *a)
{
    double *diagonal = g_new(double, a->rows);
    for (size_t i = 0; i < a->rows; i++)
        diagonal[i] = hb_matrix_entry(a, i, i);
    return diagonal;
}

hb_matrix *hb_sparse_sum(double alpha, const hb_matrix *a, double beta, const hb_matrix *b)
{
    return combined(a, b, (double[][2]){{alpha}, {beta}});
}

hb_matrix *hb_sparse_product(const hb_matrix *a, const hb_matrix *b)
{
    return combined(a, b, NULL);
}

hb_matrix *hb_sparse_gram(const hb_matrix *a)
{
    g_autoptr(hb_matrix) transposed = hb_matrix_transposed(a);
    return hb_sparse_product(transposed, a);
}

void hb_sparse_apply_precisely(const hb_matrix *a, size_t count, const double *in, double *out)
{
    for (const double *x = in; x < in + count * a->columns; x += a->columns) {
        for (size_t i = 0; i < a->rows; i++) {
            long double sum = 0;
            for (size_t k = a->start[i]; k < a->start[i + 1]; k++)
                sum += (long double)a->value[k] * x[a->index[k]];
            *out++ = (double)sum;
        }
    }
}
