#include "model/precision.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/cholesky.h"
#include "base/sparse_algebra.h"
#include "model/null_space.h"

/* R = (I - F F^T) P^T L^-T, F being the null space and L the factor of the pinned matrix. */
struct hb_precision {
    hb_matrix *matrix, *pinned;
    size_t nullity;
    double *null_space;
    hb_cholesky *factor;
    hb_fill fill;
    double sensitivity;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_precision, hb_precision_free)

/* Each pin is as stiff as its node already is, W_j = Q_jj. Pivoted QR of F^T W^(1/2) picks the
 * nodes that hold the null vectors most firmly, and the determinant gains det(R)^2. */
hb_matrix *hb_pinned(const hb_matrix *Q, size_t count, const double *F, double *log_gain)
{
    const size_t size = Q->rows;
    g_autofree double *stiffness = hb_sparse_diagonal_of(Q), *R = g_new(double, (count * size));
    const double mean = cblas_dasum(size, stiffness, 1) / size;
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

hb_status hb_precision_new(const hb_matrix *Q, hb_place place, hb_precision **precision,
                           hb_error *err)
{
    g_autoptr(hb_precision) p = g_new0(hb_precision, 1);
    p->matrix = hb_matrix_to_sparse(Q);
    if (hb_matrix_stored(p->matrix) == 0) {
        hb_reject(err, place, "the precision matrix is zero");
        return hb_hint(err, "a prior must constrain something; check that this is the right file");
    }
    HB_TRY(hb_null_space(p->matrix, place, &p->nullity, &p->null_space, err));
    double log_gain;
    p->pinned = hb_pinned(p->matrix, p->nullity, p->null_space, &log_gain);

    g_autoptr(hb_analysis) analysis = NULL;
    bool definite = false;
    HB_TRY(hb_analysis_new(p->pinned, &analysis, err));
    HB_TRY(hb_cholesky_factor(analysis, p->pinned, &p->factor, &definite, err));
    if (!definite)
        return hb_reject_blurred_rank(place, err);
    g_autofree double *diagonal = hb_sparse_diagonal_of(p->pinned);
    g_autofree double *variances = hb_cholesky_rough_diagonal(p->factor);
    p->sensitivity = cblas_ddot(Q->rows, diagonal, 1, variances, 1);
    p->fill = hb_analysis_fill(analysis);
    *precision = g_steal_pointer(&p);
    return HB_OK;
}

void hb_precision_free(hb_precision *precision)
{
    if (!precision)
        return;
    hb_matrix_free(precision->matrix);
    hb_matrix_free(precision->pinned);
    g_free(precision->null_space);
    hb_cholesky_free(precision->factor);
    g_free(precision);
}

const hb_matrix *hb_precision_matrix(const hb_precision *precision)
{
    return precision->matrix;
}

const double *hb_precision_null_space(const hb_precision *precision, size_t *count)
{
    *count = precision->nullity;
    return precision->null_space;
}

void hb_precision_root(const hb_precision *precision, bool transposed, size_t count,
                       const double *in, double *out)
{
    const size_t size = precision->matrix->rows;
    memcpy(out, in, count * size * sizeof *out);
    if (!transposed)
        hb_cholesky_backward(precision->factor, count, out);
    hb_project_out(size, precision->nullity, precision->null_space, count, out);
    if (transposed)
        hb_cholesky_forward(precision->factor, count, out);
}

double hb_precision_root_cost(const hb_precision *precision)
{
    return 10 * precision->fill.entries +
           (200 + 10.0 * precision->nullity) * precision->matrix->rows;
}

const hb_matrix *hb_precision_pinned(const hb_precision *precision)
{
    return precision->pinned;
}

double hb_precision_pinned_log_determinant(const hb_precision *precision)
{
    return hb_cholesky_log_determinant(precision->factor);
}

double hb_precision_sensitivity(const hb_precision *precision)
{
    return precision->sensitivity;
}
