/* Operators that are given by their entries. */
#include <math.h>

#include "base/sparse_algebra.h"
#include "linalg/operator.h"

typedef struct {
    hb_matrix *matrix, *transposed; /* The second is made when it is first wanted. */
} stored;

static hb_matrix *matrix_of(const hb_operator *op)
{
    return ((const stored *)op->self)->matrix;
}

static void destroy(void *self)
{
    stored *s = self;
    hb_matrix_free(s->matrix);
    hb_matrix_free(s->transposed);
    g_free(s);
}

/* A sparse product leaps about along the rows, so a block is quicker where they are short. */
static void multiply(const hb_operator *op, bool transposed, size_t count, const double *in,
                     double *out)
{
    enum { IN_CACHE = 8192 };
    stored *s = op->self;
    const bool turned = count > 1 && s->matrix->start && op->columns > MAX(op->rows, IN_CACHE);
    if (turned && g_once_init_enter(&s->transposed))
        g_once_init_leave(&s->transposed, hb_matrix_transposed(s->matrix));
    hb_matrix_apply(turned ? s->transposed : s->matrix, transposed != turned, count, in, out);
}

static stored *store(hb_matrix *matrix)
{
    return g_memdup2(&(stored){matrix, .transposed = NULL}, sizeof(stored));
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
    if (is_diagonal(matrix_of(op)))
        return true;
    shape->irregular |= shape->matrix != NULL;
    shape->points = hb_sparsity_longest_row(shape);
    shape->matrix = matrix_of(op);
    return true;
}

static hb_matrix *to_sparse(const hb_operator *op, G_GNUC_UNUSED const hb_matrix *needed)
{
    return hb_matrix_to_sparse(matrix_of(op));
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
        weigh_squares(matrix_of(op), weights, out);
        return true;
    }
    if (!is_diagonal(matrix_of(op)) && !hb_operator_is_diagonal(outer))
        return false;
    g_autofree double *between = g_new(double, op->rows + 1);
    weigh_squares(matrix_of(op), weights, between);
    return hb_operator_quick_row_squares(outer, between, out);
}

static const hb_operator_type entries = {multiply, destroy, sparsity, to_sparse,
                                         .row_squares = row_squares};

hb_operator *hb_operator_of_matrix(hb_matrix *matrix)
{
    return hb_operator_new((hb_operator){&entries, matrix->rows, matrix->columns,
                                         (matrix->start ? 40.0 : 2.0) * hb_matrix_stored(matrix),
                                         store(matrix), .blocked = hb_matrix_suits_blocks(matrix)});
}

hb_operator *hb_operator_stand_in(size_t rows, size_t columns)
{
    static const hb_operator_type opaque = {multiply, .destroy = destroy};
    const size_t count = MAX(rows, columns);
    g_autofree hb_entry *some = g_new(hb_entry, count);
    for (size_t k = 0; k < count; k++)
        some[k] = (hb_entry){(int)(k % rows), (int)(k % columns), 2 + sin(k)};
    return hb_operator_new((hb_operator){&opaque, rows, columns, 2.0 * rows * columns,
                                         store(hb_matrix_sparse(rows, columns, count, some)),
                                         true});
}

hb_operator *hb_operator_diagonal(size_t size, const double *values)
{
    return hb_operator_of_matrix(hb_sparse_diagonal(size, values));
}

const hb_matrix *hb_operator_matrix(const hb_operator *op)
{
    return op->type == &entries ? matrix_of(op) : NULL;
}
