#include "model/operator.h"

#include <math.h>
#include <string.h>

hb_operator *hb_operator_new(size_t columns, const hb_grid *grid, double *filter, hb_matrix *matrix)
{
    hb_operator *op = g_new(hb_operator, 1);
    *op = (hb_operator){matrix ? matrix->rows : columns, columns,
                        .grid = filter ? hb_grid_keep(grid) : NULL, .matrix = matrix};
    op->filter = filter;
    return op;
}

void hb_operator_free(hb_operator *op)
{
    if (!op)
        return;
    hb_grid_release(op->grid);
    g_free(op->filter);
    hb_convolution_free(op->convolution);
    hb_matrix_free(op->matrix);
    hb_synthesis_free(op->synthesis);
    g_free(op);
}

bool hb_operator_is_identity(const hb_operator *op)
{
    return !op->filter && !op->convolution && !op->matrix && !op->synthesis;
}

static void apply_matrix(const hb_operator *op, bool transposed, size_t count, const double *in,
                         double *out)
{
    if (op->matrix)
        hb_matrix_apply(op->matrix, transposed, count, in, out);
    else if (op->synthesis)
        hb_synthesis_apply(op->synthesis, transposed, count, in, out);
    else
        memcpy(out, in, count * op->columns * sizeof *out);
}

static void scale_block(const double *scale, size_t size, size_t count, double *block)
{
    for (double *x = block; scale && x < block + count * size; x += size)
#pragma omp simd
        for (size_t k = 0; k < size; k++)
            x[k] *= scale[k];
}

/* Both kinds of application; the operator's input is nodal if `scale` is NULL. */
static void apply(const hb_operator *op, const hb_grid *grid, const double *scale, bool transposed,
                  size_t count, const double *in, double *out)
{
    const size_t size = op->columns;
    /* Only dense products gain from a block; a single vector stays in cache through the stages. */
    if (count > 1 && grid && !op->synthesis && (!op->matrix || op->matrix->start)) {
        const size_t from = transposed ? op->rows : size, to = transposed ? size : op->rows;
        for (size_t j = 0; j < count; j++)
            apply(op, grid, scale, transposed, 1, in + j * from, out + j * to);
        return;
    }
    g_autofree double *between = !transposed && op->matrix ? g_new(double, (count * size)) : NULL;
    double *x = between ? between : out;
    if (transposed)
        apply_matrix(op, true, count, in, x);
    else
        memcpy(x, in, count * size * sizeof *x);
    if (transposed && op->convolution)
        hb_convolution_apply(op->convolution, true, count, x);
    if (grid && (transposed || !scale))
        hb_grid_to_modes(grid, count, x);
    scale_block(op->filter, size, count, x);
    scale_block(scale, size, count, x);
    if (grid && (!transposed || !scale))
        hb_grid_to_nodes(grid, count, x);
    if (!transposed && op->convolution)
        hb_convolution_apply(op->convolution, false, count, x);
    if (between)
        apply_matrix(op, false, count, between, out);
}

void hb_operator_apply(const hb_operator *op, bool transposed, size_t count, const double *in,
                       double *out)
{
    if (op->filter || op->convolution)
        apply(op, op->grid, NULL, transposed, count, in, out);
    else
        apply_matrix(op, transposed, count, in, out);
}

void hb_operator_apply_modes(const hb_operator *op, const hb_grid *grid, const double *scale,
                             bool transposed, size_t count, const double *in, double *out)
{
    apply(op, grid, scale, transposed, count, in, out);
}

void hb_operator_row_squares(const hb_operator *op, const double *weights, double *out)
{
    if (op->synthesis) {
        g_autoptr(hb_synthesis) squares = hb_synthesis_squared(op->synthesis);
        hb_synthesis_apply(squares, false, 1, weights, out);
        return;
    }
    for (size_t i = 0; i < op->rows; i++) {
        const hb_row row = hb_matrix_row(op->matrix, i);
        out[i] = 0;
        for (size_t k = 0; k < row.count; k++)
            out[i] += row.value[k] * row.value[k] * weights[hb_row_column(row, k)];
    }
}

double hb_transform_cost(size_t size)
{
    return 40 * size * log2(size + 1.0);
}

double hb_operator_cost(const hb_operator *op)
{
    if (op->synthesis)
        return hb_synthesis_operations(op->synthesis);
    const double per_entry = op->matrix && op->matrix->start ? 40 : 2;
    return (op->filter ? 2 * hb_transform_cost(op->columns) : 0) +
           (op->convolution ? hb_transform_cost(hb_convolution_size(op->convolution)) : 0) +
           per_entry * (op->matrix ? hb_matrix_stored(op->matrix) : op->columns);
}
