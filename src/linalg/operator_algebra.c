/* Operators that are made of others. */
#include <cblas.h>

#include "base/sparse_algebra.h"
#include "linalg/operator.h"

typedef struct {
    hb_operator *a, *b;
} pair;

static const hb_operator_type product, beside, block_diagonal;

static hb_operator *join(const hb_operator_type *type, size_t rows, size_t columns,
                         const hb_operator *a, const hb_operator *b)
{
    const pair both = {hb_operator_keep(a), hb_operator_keep(b)};
    return hb_operator_new((hb_operator){type, rows, columns, a->cost + b->cost,
                                         g_memdup2(&both, sizeof both), a->blocked || b->blocked});
}

static void destroy(void *self)
{
    pair *both = self;
    hb_operator_release(both->a);
    hb_operator_release(both->b);
    g_free(both);
}

/* In a product A B, B is never a product itself. */
hb_operator *hb_operator_product(const hb_operator *a, const hb_operator *b)
{
    g_assert(a->columns == b->rows);
    if (hb_operator_is_identity(a) || hb_operator_is_identity(b))
        return hb_operator_keep(hb_operator_is_identity(a) ? b : a);
    if (b->type == &product) {
        const pair *inner = b->self;
        g_autoptr(hb_operator) first = hb_operator_product(a, inner->a);
        return hb_operator_product(first, inner->b);
    }
    const pair *outer = a->type == &product ? a->self : NULL;
    g_autoptr(hb_operator) fused = b->type->fuse ? b->type->fuse(outer ? outer->b : a, b) : NULL;
    if (fused)
        return outer ? hb_operator_product(outer->a, fused) : g_steal_pointer(&fused);
    return join(&product, a->rows, b->columns, a, b);
}

hb_operator *hb_operator_times(const hb_operator *op, double factor)
{
    if (factor == 1)
        return hb_operator_keep(op);
    g_autofree double *factors = g_new(double, op->rows);
    for (size_t i = 0; i < op->rows; i++)
        factors[i] = factor;
    g_autoptr(hb_operator) diagonal = hb_operator_diagonal(op->rows, factors);
    return hb_operator_product(diagonal, op);
}

static void apply_transposed(const hb_operator *op, bool transposed, size_t count, const double *in,
                             double *out)
{
    hb_operator_apply(((const pair *)op->self)->a, !transposed, count, in, out);
}

hb_operator *hb_operator_transposed(const hb_operator *op)
{
    static const hb_operator_type type = {apply_transposed, destroy};
    const pair one = {hb_operator_keep(op)};
    return hb_operator_new((hb_operator){&type, op->columns, op->rows, op->cost,
                                         g_memdup2(&one, sizeof one), op->blocked});
}

const hb_operator *hb_operator_last_factor(const hb_operator *op, const hb_operator **rest)
{
    const pair *p = op->type == &product ? op->self : NULL;
    *rest = p ? p->a : NULL;
    return p ? p->b : op;
}

static void apply_product(const hb_operator *op, bool transposed, size_t count, const double *in,
                          double *out)
{
    const pair *p = op->self;
    g_autofree double *between = g_new(double, count * p->b->rows + 1);
    hb_operator_apply(transposed ? p->a : p->b, transposed, count, in, between);
    hb_operator_apply(transposed ? p->b : p->a, transposed, count, between, out);
}

static bool sparsity(const hb_operator *op, hb_sparsity *shape)
{
    const pair *p = op->self;
    const bool sparse = p->b->type->sparsity && p->b->type->sparsity(p->b, shape) &&
                        p->a->type->sparsity && p->a->type->sparsity(p->a, shape);
    shape->irregular |= op->type != &product;
    return sparse;
}

static hb_matrix *sparse_product(const hb_operator *op, const hb_matrix *needed)
{
    const pair *p = op->self;
    g_autoptr(hb_matrix) a = hb_operator_to_sparse(p->a, NULL);
    g_autoptr(hb_matrix) b = hb_operator_to_sparse(p->b, needed);
    return hb_sparse_product(a, b);
}

static bool product_row_squares(const hb_operator *outer, const hb_operator *op,
                                const double *weights, double *out)
{
    const pair *p = op->self;
    g_autoptr(hb_operator) rest = hb_operator_product(outer, p->a);
    return p->b->type->row_squares && p->b->type->row_squares(rest, p->b, weights, out);
}

static const hb_operator_type product = {apply_product, destroy, sparsity, sparse_product,
                                         .row_squares = product_row_squares};

/* Adds one part's share to a block of zeros; the part lies from that row and column on. */
static void add_part(const hb_operator *op, const hb_operator *part, size_t row, size_t column,
                     bool transposed, size_t count, const double *in, double *out)
{
    const size_t sizes[] = {op->columns, op->rows}, lengths[] = {part->columns, part->rows},
                 firsts[] = {column, row}, from = transposed, to = !transposed;
    g_autofree double *taken = g_new(double, count *lengths[from]),
                      *image = g_new(double, count *lengths[to]);
    for (size_t j = 0; j < count; j++)
        cblas_dcopy(lengths[from], in + j * sizes[from] + firsts[from], 1,
                    taken + j * lengths[from], 1);
    hb_operator_apply(part, transposed, count, taken, image);
    for (size_t j = 0; j < count; j++)
        cblas_daxpy(lengths[to], 1, image + j * lengths[to], 1, out + j * sizes[to] + firsts[to],
                    1);
}

static void apply_blocks(const hb_operator *op, bool transposed, size_t count, const double *in,
                         double *out)
{
    const pair *p = op->self;
    for (size_t i = 0; i < count * (transposed ? op->columns : op->rows); i++)
        out[i] = 0;
    add_part(op, p->a, 0, 0, transposed, count, in, out);
    add_part(op, p->b, op->rows - p->b->rows, p->a->columns, transposed, count, in, out);
}

static void add_entries(const hb_operator *part, size_t row, size_t column, GArray *entries)
{
    g_autoptr(hb_matrix) a = hb_operator_to_sparse(part, NULL);
    for (size_t i = 0; i < a->rows; i++)
        for (size_t k = a->start[i]; k < a->start[i + 1]; k++)
            g_array_append_vals(
                entries, &(hb_entry){(int)(row + i), (int)column + a->index[k], a->value[k]}, 1);
}

static hb_matrix *sparse_blocks(const hb_operator *op, G_GNUC_UNUSED const hb_matrix *needed)
{
    const pair *p = op->self;
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(hb_entry));
    add_entries(p->a, 0, 0, entries);
    add_entries(p->b, op->rows - p->b->rows, p->a->columns, entries);
    return hb_matrix_sparse(op->rows, op->columns, entries->len, (hb_entry *)entries->data);
}

static bool beside_row_squares(const hb_operator *outer, const hb_operator *op,
                               const double *weights, double *out)
{
    const pair *p = op->self;
    if (weights)
        return false;
    g_autoptr(hb_operator) a = hb_operator_product(outer, p->a),
                           b = hb_operator_product(outer, p->b);
    g_autofree double *more = g_new(double, outer->rows);
    hb_operator_row_squares(a, out);
    hb_operator_row_squares(b, more);
    cblas_daxpy(outer->rows, 1, more, 1, out, 1);
    return true;
}

/* [A B] [C 0; 0 I] = [AC B] */
static hb_operator *fuse_blocks(const hb_operator *outer, const hb_operator *op)
{
    const pair *left = outer->self, *right = op->self;
    if (outer->type != &beside || left->a->columns != right->a->rows)
        return NULL;
    g_autoptr(hb_operator) a = hb_operator_product(left->a, right->a);
    return hb_operator_beside(a, left->b);
}

static const hb_operator_type beside = {apply_blocks, destroy, sparsity, sparse_blocks,
                                        .row_squares = beside_row_squares};
static const hb_operator_type block_diagonal = {apply_blocks, destroy, sparsity, sparse_blocks,
                                                .fuse = fuse_blocks};

hb_operator *hb_operator_beside(const hb_operator *a, const hb_operator *b)
{
    g_assert(a->rows == b->rows);
    return join(&beside, a->rows, a->columns + b->columns, a, b);
}

hb_operator *hb_operator_extended(const hb_operator *a, size_t size)
{
    g_autoptr(hb_operator) identity = hb_operator_identity(size);
    return size ? join(&block_diagonal, a->rows + size, a->columns + size, a, identity)
                : hb_operator_keep(a);
}
