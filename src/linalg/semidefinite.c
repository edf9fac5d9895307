#include "linalg/semidefinite.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/cholesky.h"
#include "base/norm.h"
#include "base/sparse_algebra.h"
#include "linalg/null_space.h"

/* Each pin is as stiff as its node already is, W_j = Q_jj. Pivoted QR of F^T W^(1/2) picks the
 * nodes that hold the null vectors most firmly, and the determinant gains det(R)^2. */
hb_matrix *hb_pinned(const hb_matrix *Q, size_t count, const double *F, double *log_gain)
{
    const size_t size = Q->rows;
    g_autofree double *stiffness = hb_sparse_diagonal_of(Q), *R = g_new(double, (count * size));
    const double mean = hb_norm1(size, stiffness, 1) / size;
    for (size_t i = 0; i < size; i++) {
        stiffness[i] = stiffness[i] > 0 ? stiffness[i] : mean;
        for (size_t j = 0; j < count; j++)
            R[i * count + j] = F[j * size + i] * sqrt(stiffness[i]);
    }
    g_autofree int *pivots = g_new0(int, size);
    g_autofree double *reflectors = g_new(double, count), *work = g_new(double, 3 * size + 1);
    if (count > 0)
        LAPACKE_dgeqp3_work(LAPACK_COL_MAJOR, count, size, R, count, pivots, reflectors, work,
                            3 * size + 1);
    g_autofree hb_entry *entries = g_new(hb_entry, count);
    *log_gain = 0;
    for (size_t j = 0; j < count; j++) {
        const int node = pivots[j] - 1;
        entries[j] = (hb_entry){node, node, stiffness[node]};
        *log_gain += 2 * log(fabs(R[j * count + j]));
    }
    g_autoptr(hb_matrix) pins = hb_matrix_sparse(size, size, count, entries);
    return hb_sparse_sum(1, Q, 1, pins);
}

void hb_project_out(size_t size, size_t flat_count, const double *F, size_t count, double *block)
{
    for (double *x = block; x < block + count * size; x += size)
        for (size_t j = 0; j < flat_count; j++)
            cblas_daxpy(size, -cblas_ddot(size, F + j * size, 1, x, 1), F + j * size, 1, x, 1);
}

void hb_precision_clear(hb_precision *precision)
{
    g_clear_pointer(&precision->Q, hb_operator_release);
}

/* R = (I - F F^T) P^T L^-T, F being the null space and L the factor of the pinned matrix. */
typedef struct {
    size_t nullity;
    double *null_space;
    hb_cholesky *factor;
} root;

static void apply(const hb_operator *op, bool transposed, size_t count, const double *in,
                  double *out)
{
    const root *R = op->self;
    memcpy(out, in, count * op->rows * sizeof *out);
    if (!transposed)
        hb_cholesky_backward(R->factor, count, out);
    hb_project_out(op->rows, R->nullity, R->null_space, count, out);
    if (transposed)
        hb_cholesky_forward(R->factor, count, out);
}

static void destroy(void *self)
{
    root *R = self;
    g_free(R->null_space);
    hb_cholesky_free(R->factor);
    g_free(R);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(root, destroy)

hb_status hb_semidefinite_factor(const hb_matrix *Q, hb_place place, hb_semidefinite *factored,
                                 hb_error *err)
{
    static const hb_operator_type type = {apply, .destroy = destroy};
    g_autoptr(hb_matrix) matrix = hb_matrix_to_sparse(Q);
    if (hb_matrix_stored(matrix) == 0) {
        hb_reject(err, place, "the precision matrix is zero");
        return hb_hint(err, "a prior must constrain something; check that this is the right file");
    }
    g_autoptr(root) R = g_new0(root, 1);
    HB_TRY(hb_null_space(matrix, place, &R->nullity, &R->null_space, err));
    double log_gain;
    g_autoptr(hb_matrix) pinned = hb_pinned(matrix, R->nullity, R->null_space, &log_gain);

    g_autoptr(hb_analysis) analysis = NULL;
    bool definite = false;
    HB_TRY(hb_analysis_new(pinned, &analysis, err));
    HB_TRY(hb_cholesky_factor(analysis, pinned, &R->factor, &definite, err));
    if (!definite)
        return hb_reject_blurred_rank(place, err);
    g_autofree double *diagonal = hb_sparse_diagonal_of(pinned);
    g_autofree double *variances = hb_cholesky_rough_diagonal(R->factor);
    const double cost =
        10 * hb_analysis_fill(analysis).entries + (200 + 10.0 * R->nullity) * Q->rows;
    *factored = (hb_semidefinite){{hb_operator_of_matrix(g_steal_pointer(&matrix)),
                                   hb_cholesky_log_determinant(R->factor) - log_gain,
                                   cblas_ddot(Q->rows, diagonal, 1, variances, 1)},
                                  .nullity = R->nullity,
                                  .null_space = R->null_space};
    factored->root = hb_operator_new(
        (hb_operator){&type, Q->rows, Q->rows, cost, g_steal_pointer(&R), .blocked = true});
    return HB_OK;
}
