#include "base/sparse_algebra.h"

#include <stdlib.h>

/* Builds a matrix row by row, each a combination of other rows (Gustavson, 1978). */
typedef struct {
    hb_matrix *matrix;
    size_t row, filled, room;
    size_t *last_row; /* For each column, one more than the last row that had it. */
    double *sums;
} builder;

static builder builder_for(size_t rows, size_t columns)
{
    hb_matrix *a = g_new(hb_matrix, 1);
    *a = (hb_matrix){rows, columns, g_new0(size_t, rows + 1), g_new(int, 1), g_new(double, 1)};
    return (builder){a, .room = 1, .last_row = g_new0(size_t, columns + 1),
                     .sums = g_new0(double, columns + 1)};
}

static void resize(builder *b, size_t room)
{
    b->room = room;
    b->matrix->index = g_renew(int, b->matrix->index, room);
    b->matrix->value = g_renew(double, b->matrix->value, room);
}

static void add_row(builder *b, double weight, hb_row row)
{
    if (b->filled + row.count > b->room)
        resize(b, 2 * (b->filled + row.count));
    for (size_t k = 0; k < row.count; k++) {
        const size_t column = hb_row_column(row, k);
        if (b->last_row[column] != b->row + 1)
            b->matrix->index[b->filled++] = (int)column;
        b->last_row[column] = b->row + 1;
        b->sums[column] += weight * row.value[k];
    }
}

static int compare_columns(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void end_row(builder *b)
{
    hb_matrix *a = b->matrix;
    const size_t first = a->start[b->row];
    size_t ascending = first + 1;
    while (ascending < b->filled && a->index[ascending - 1] < a->index[ascending])
        ascending++;
    if (ascending < b->filled)
        qsort(a->index + first, b->filled - first, sizeof *a->index, compare_columns);
    for (size_t k = first; k < b->filled; k++) {
        a->value[k] = b->sums[a->index[k]];
        b->sums[a->index[k]] = 0;
    }
    a->start[++b->row] = b->filled;
}

static hb_matrix *finish(builder *b)
{
    resize(b, b->filled + 1);
    g_free(b->last_row);
    g_free(b->sums);
    return b->matrix;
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
    builder sum = builder_for(a->rows, a->columns);
    for (size_t i = 0; i < a->rows; i++) {
        add_row(&sum, alpha, hb_matrix_row(a, i));
        add_row(&sum, beta, hb_matrix_row(b, i));
        end_row(&sum);
    }
    return finish(&sum);
}

hb_matrix *hb_sparse_product(const hb_matrix *a, const hb_matrix *b)
{
    builder product = builder_for(a->rows, b->columns);
    for (size_t i = 0; i < a->rows; i++) {
        const hb_row row = hb_matrix_row(a, i);
        for (size_t k = 0; k < row.count; k++)
            add_row(&product, row.value[k], hb_matrix_row(b, hb_row_column(row, k)));
        end_row(&product);
    }
    return finish(&product);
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
