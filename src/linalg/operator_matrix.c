/* Operators that are given by their entries. */
#include <math.h>

#include "base/sparse_algebra.h"
#include "linalg/operator.h"

static void multiply(const hb_operator *op, bool transposed, size_t count, const double *in,
                     double *out)
{
    hb_matrix_apply(op->self, transposed, count, in, out);
}

static bool is_diagonal(const hb_matrix *a)
{
    bool diagonal = a->rows == a->columns;
    for (size_t i = 0; diagonal && i < a->rows; i++) {
        const hb_row row = hb_matrix_row(a, i);
        for (size_t k = 0; k < row.count; k++)
            diagonal &= row.value[k] == 0 || hb_row_column(row, k) == i;
    }
    return diagonal;
}

static bool sparsity(const hb_operator *op, hb_sparsity *shape)
{
    if (is_diagonal(op->self))
        return true;
    shape->irregular |= shape->matrix != NULL;
    shape->points = hb_sparsity_longest_row(shape);
    shape->matrix = op->self;
    return true;
}

static hb_matrix *to_sparse(const hb_operator *op, G_GNUC_UNUSED const hb_matrix *needed)
{
    return hb_matrix_to_sparse(op->self);
}

static void weigh_squares(const hb_matrix *a, const double *weights, double *out)
{
    for (size_t i = 0; i < a->rows; i++) {
        const hb_row row = hb_matrix_row(a, i);
        double sum = 0;
        for (size_t k = 0; k < row.count; k++)
            sum += row.value[k] * row.value[k] * (weights ? weights[hb_row_column(row, k)] : 1);
        out[i] = sum;
    }
}

/* Squares pass through a product if either factor is diagonal. */
static bool row_squares(const hb_operator *outer, const hb_operator *op, const double *weights,
                        double *out)
{
    if (hb_operator_is_identity(outer)) {
        weigh_squares(op->self, weights, out);
        return true;
    }
    if (!is_diagonal(op->self) && !hb_operator_is_diagonal(outer))
        return false;
    g_autofree double *between = g_new(double, op->rows + 1);
    weigh_squares(op->self, weights, between);
    return hb_operator_quick_row_squares(outer, between, out);
}

static const hb_operator_type entries = {multiply, (GDestroyNotify)hb_matrix_free, sparsity,
                                         to_sparse, .row_squares = row_squares};

hb_operator *hb_operator_of_matrix(hb_matrix *matrix)
{
    return hb_operator_new((hb_operator){&entries, matrix->rows, matrix->columns,
                                         (matrix->start ? 40.0 : 2.0) * hb_matrix_stored(matrix),
                                         matrix, .blocked = !matrix->start});
}

hb_operator *hb_operator_stand_in(size_t rows, size_t columns)
{
    static const hb_operator_type opaque = {multiply, .destroy = (GDestroyNotify)hb_matrix_free};
    const size_t count = MAX(rows, columns);
    g_autofree hb_entry *some = g_new(hb_entry, count);
    for (size_t k = 0; k < count; k++)
        some[k] = (hb_entry){(int)(k % rows), (int)(k % columns), 2 + sin(k)};
    return hb_operator_new((hb_operator){&opaque, rows, columns, 2.0 * rows * columns,
                                         hb_matrix_sparse(rows, columns, count, some), true});
}

hb_operator *hb_operator_diagonal(size_t size, const double *values)
{
    return hb_operator_of_matrix(hb_sparse_diagonal(size, values));
}

const hb_matrix *hb_operator_matrix(const hb_operator *op)
{
    return op->type == &entries ? op->self : NULL;
}
