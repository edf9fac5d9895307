#include "linalg/operator.h"

#include <cblas.h>
#include <string.h>

#include "base/norm.h"
#include "base/random.h"
#include "base/sparse_algebra.h"

enum { BLOCK = 64, PROBES = 64 };

hb_operator *hb_operator_new(hb_operator fields)
{
    return g_atomic_rc_box_dup(sizeof fields, &fields);
}

hb_operator *hb_operator_keep(const hb_operator *op)
{
    return op ? g_atomic_rc_box_acquire((hb_operator *)op) : NULL;
}

static void destroy(void *box)
{
    const hb_operator *op = box;
    if (op->type->destroy)
        op->type->destroy(op->self);
}

void hb_operator_release(hb_operator *op)
{
    if (op)
        g_atomic_rc_box_release_full(op, destroy);
}

void hb_operator_apply(const hb_operator *op, bool transposed, size_t count, const double *in,
                       double *out)
{
    /* A single vector stays in cache through the stages. */
    const size_t step = op->blocked ? count : 1;
    const size_t from = transposed ? op->rows : op->columns, to = op->rows + op->columns - from;
    for (size_t j = 0; j < count; j += step)
        op->type->apply(op, transposed, step, in + j * from, out + j * to);
}

double *hb_operator_sums(const hb_operator *op, bool transposed)
{
    const size_t from = transposed ? op->rows : op->columns;
    g_autofree double *ones = g_new(double, from);
    for (size_t i = 0; i < from; i++)
        ones[i] = 1;
    double *sums = g_new(double, op->rows + op->columns - from);
    hb_operator_apply(op, transposed, 1, ones, sums);
    return sums;
}

bool hb_operator_sparsity(const hb_operator *op, hb_sparsity *shape)
{
    *shape = (hb_sparsity){.points = 1};
    return op->type->sparsity && op->type->sparsity(op, shape);
}

bool hb_operator_is_diagonal(const hb_operator *op)
{
    hb_sparsity shape;
    return hb_operator_sparsity(op, &shape) && !shape.matrix && shape.points == 1 &&
           !shape.irregular && shape.reach[0] + shape.reach[1] + shape.reach[2] == 0;
}

hb_matrix *hb_operator_to_sparse(const hb_operator *op, const hb_matrix *needed)
{
    return op->type->to_sparse(op, needed);
}

size_t hb_sparsity_longest_row(const hb_sparsity *shape)
{
    size_t longest = 1;
    for (size_t i = 0; shape->matrix && i < shape->matrix->rows; i++)
        longest = MAX(longest, hb_matrix_row(shape->matrix, i).count);
    return longest * (size_t)shape->points;
}

static void copy(const hb_operator *op, G_GNUC_UNUSED bool transposed, size_t count,
                 const double *in, double *out)
{
    memcpy(out, in, count * op->rows * sizeof *out);
}

static bool stays_sparse(G_GNUC_UNUSED const hb_operator *op, G_GNUC_UNUSED hb_sparsity *shape)
{
    return true;
}

static hb_matrix *ones(const hb_operator *op, G_GNUC_UNUSED const hb_matrix *needed)
{
    return hb_sparse_diagonal(op->rows, NULL);
}

static bool copy_weights(G_GNUC_UNUSED const hb_operator *outer, const hb_operator *op,
                         const double *weights, double *out)
{
    for (size_t i = 0; i < op->rows; i++)
        out[i] = weights ? weights[i] : 1;
    return true;
}

static const hb_operator_type identity = {copy, .sparsity = stays_sparse, .to_sparse = ones,
                                          .row_squares = copy_weights};

hb_operator *hb_operator_identity(size_t size)
{
    return hb_operator_new((hb_operator){&identity, size, size, .cost = 2.0 * size});
}

bool hb_operator_is_identity(const hb_operator *op)
{
    return op->type == &identity;
}

bool hb_operator_quick_row_squares(const hb_operator *op, const double *weights, double *out)
{
    g_autoptr(hb_operator) outer = hb_operator_identity(op->rows);
    return op->type->row_squares && op->type->row_squares(outer, op, weights, out);
}

/* Otherwise from its rows or its columns, whichever are fewer. */
void hb_operator_row_squares(const hb_operator *op, double *out)
{
    if (hb_operator_quick_row_squares(op, NULL, out))
        return;
    const bool by_rows = op->rows < op->columns;
    const size_t few = MIN(op->rows, op->columns), many = MAX(op->rows, op->columns);
    g_autofree double *images = g_new(double, (BLOCK * many));
    memset(out, 0, op->rows * sizeof *out);
    for (size_t first = 0; first < few; first += BLOCK) {
        const size_t count = MIN(BLOCK, few - first);
        g_autofree double *units = hb_unit_vectors(few, first, count);
        hb_operator_apply(op, by_rows, count, units, images);
        for (size_t j = 0; j < count; j++)
            for (size_t i = 0; i < many; i++)
                out[by_rows ? first + j : i] += images[j * many + i] * images[j * many + i];
    }
}

/* E |H z|^2 = tr H H^T for white z (Hutchinson, 1989). */
static double probed_norm(const hb_operator *op)
{
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 0);
    g_autofree double *probe = g_new(double, op->columns), *image = g_new(double, op->rows);
    double sum = 0;
    for (int j = 0; j < PROBES; j++) {
        for (size_t k = 0; k < op->columns; k++)
            probe[k] = hb_rng_uniform(&rng) < 0.5 ? -1 : 1;
        hb_operator_apply(op, false, 1, probe, image);
        sum += cblas_ddot(op->rows, image, 1, image, 1);
    }
    return sum / PROBES;
}

static bool is_probed(const hb_operator *op)
{
    const size_t products = MIN(op->rows, op->columns);
    return products > PROBES && products * op->cost > HB_OPERATIONS_A_SECOND;
}

double hb_operator_squared_norm(const hb_operator *op)
{
    g_autofree double *squares = g_new(double, op->rows);
    if (!hb_operator_quick_row_squares(op, NULL, squares)) {
        if (is_probed(op))
            return probed_norm(op);
        hb_operator_row_squares(op, squares);
    }
    return hb_norm1(op->rows, squares, 1);
}

double hb_operator_squared_norm_cost(const hb_operator *op)
{
    const double products = MIN(op->rows, op->columns);
    return (is_probed(op) ? PROBES : products) * op->cost;
}
