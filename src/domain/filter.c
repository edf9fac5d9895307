#include "domain/filter.h"

#include <math.h>
#include <string.h>

#include "domain/polynomial.h"

static void apply(const hb_operator *op, bool transposed, size_t count, const double *in,
                  double *out)
{
    const hb_filter *f = op->self;
    memcpy(out, in, count * op->rows * sizeof *out);
    if (transposed || !f->from_modes)
        hb_grid_to_modes(f->grid, count, out);
    for (double *x = out; x < out + count * op->rows; x += op->rows)
#pragma omp simd
        for (size_t k = 0; k < op->rows; k++)
            x[k] *= f->gains[k];
    if (!transposed || !f->from_modes)
        hb_grid_to_nodes(f->grid, count, out);
}

static void destroy(void *self)
{
    hb_filter *f = self;
    hb_grid_release(f->grid);
    hb_operator_release(f->stencil);
    g_free(f->gains);
    g_free(f);
}

static bool sparsity(const hb_operator *op, hb_sparsity *shape)
{
    const hb_filter *f = op->self;
    hb_polynomial polynomial;
    if (f->stencil)
        return f->stencil->type->sparsity(f->stencil, shape);
    if (f->from_modes || !hb_polynomial_fit(f->grid, f->gains, &polynomial))
        return false;
    const size_t dimension = f->grid->dimension;
    double points = 1; /* The nodes within `degree` steps of one. */
    for (int s = 1; s <= polynomial.degree; s++)
        points += dimension == 1 ? 2 : dimension == 2 ? 4 * s : 4 * s * s + 2;
    shape->points *= points;
    for (size_t d = 0; d < dimension; d++)
        shape->reach[d] += 2 * polynomial.degree;
    return true;
}

static hb_matrix *to_sparse(const hb_operator *op, const hb_matrix *needed)
{
    const hb_filter *f = op->self;
    if (f->stencil)
        return hb_operator_to_sparse(f->stencil, needed);
    hb_polynomial polynomial;
    hb_polynomial_fit(f->grid, f->gains, &polynomial);
    return hb_polynomial_matrix(f->grid, &polynomial);
}

/* Where each row of `outer` touches few nodes, looking up entries of the filter's square is quick.
 */
static bool row_squares(const hb_operator *outer, const hb_operator *op, const double *weights,
                        double *out)
{
    const hb_filter *f = op->self;
    hb_sparsity shape;
    if (weights || !hb_operator_sparsity(outer, &shape) || shape.points > 1 || shape.irregular ||
        (shape.matrix && hb_matrix_stored(shape.matrix) > 8 * outer->rows))
        return false;
    g_autoptr(hb_matrix) rows =
        hb_operator_is_identity(outer) ? NULL : hb_operator_to_sparse(outer, NULL);
    g_autofree double *squares = g_new(double, op->rows);
    for (size_t k = 0; k < op->rows; k++)
        squares[k] = f->gains[k] * f->gains[k];
    g_auto(hb_grid_entries) entries = hb_grid_entries_of(f->grid, squares);
#pragma omp parallel for num_threads(f->grid->threads) if (outer->rows >= 1 << 18)
    for (size_t i = 0; i < outer->rows; i++) {
        const hb_row row =
            rows ? hb_matrix_row(rows, i) : (hb_row){1, &(int){(int)i}, &(double){1}};
        out[i] = 0;
        for (size_t a = 0; a < row.count; a++)
            for (size_t b = 0; b <= a; b++)
                out[i] += (a == b ? 1 : 2) * row.value[a] * row.value[b] *
                          hb_grid_entry(&entries, hb_row_column(row, a), hb_row_column(row, b));
    }
    return true;
}

/* Only a root is fused, which spares two transforms and has no sparse matrix to lose. */
static hb_operator *fuse(const hb_operator *outer, const hb_operator *op)
{
    const hb_filter *first = op->self, *second = hb_filter_of(outer);
    if (!second || second->from_modes || !first->from_modes || second->grid != first->grid)
        return NULL;
    double *gains = g_new(double, op->rows);
    for (size_t k = 0; k < op->rows; k++)
        gains[k] = first->gains[k] * second->gains[k];
    return hb_filter_new((hb_filter){first->grid, gains, .from_modes = true});
}

static const hb_operator_type type = {apply, destroy, sparsity, to_sparse, row_squares, fuse};

hb_operator *hb_filter_new(hb_filter filter)
{
    const size_t size = filter.grid->size;
    hb_grid_keep(filter.grid);
    hb_operator_keep(filter.stencil);
    return hb_operator_new((hb_operator){&type, size, size,
                                         (2 - filter.from_modes) * hb_transform_cost(size),
                                         .self = g_memdup2(&filter, sizeof filter)});
}

const hb_filter *hb_filter_of(const hb_operator *op)
{
    return op && op->type == &type ? op->self : NULL;
}

double hb_transform_cost(size_t size)
{
    return 40 * size * log2(size + 1.0);
}
