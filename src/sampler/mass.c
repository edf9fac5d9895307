#include "sampler/mass.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/matrix.h"

enum { MOST_RANK = 128, DRAWS_AN_AXIS = 3, RECORDED_VALUES = 1 << 20 };

/* The values that come before a draw. */
static size_t before(const hb_mass *m, size_t draw, size_t chain)
{
    return m->size + MIN(m->size, MOST_RANK) * (m->size + 1) +
           2 * m->size * (draw * m->chains + chain);
}

hb_mass *hb_mass_in(hb_checkpoint *checkpoint, size_t size, size_t chains, size_t iterations)
{
    const size_t most = CLAMP(RECORDED_VALUES / size, 100, 4000),
                 stride = 1 + iterations * chains / most;
    const hb_mass empty = {size, 0, chains, stride, iterations / stride};
    hb_mass *m = hb_checkpoint_entry(checkpoint, "mass",
                                     sizeof empty + before(&empty, empty.room, 0) * sizeof(double));
    if (m->size == 0)
        *m = empty;
    return m;
}

void hb_mass_record(hb_mass *m, size_t chain, size_t iteration, const double *z, const double *kick)
{
    if (iteration / m->stride >= m->room)
        return;
    double *draw = m->values + before(m, iteration / m->stride, chain);
    memcpy(draw, z, m->size * sizeof *z);
    memcpy(draw + m->size, kick, m->size * sizeof *z);
}

/* Replaces a matrix, stored by columns, with its left singular vectors. */
static bool decompose(size_t rows, size_t columns, double *a, double *values)
{
    g_autofree double *work = g_new(double, MIN(rows, columns));
    return LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'O', 'N', rows, columns, a, rows, values, NULL, 1, NULL,
                          1, work) == 0;
}

/* The upper triangle of the covariance within chains, which need not share a mode. It leans a
 * little towards I. */
static double *covariance(size_t rank, size_t chains, size_t length, double *draws)
{
    for (size_t k = 0; k < rank * chains; k++) {
        double mean = 0;
        for (size_t i = 0; i < length; i++)
            mean += draws[i * rank * chains + k] / length;
        for (size_t i = 0; i < length; i++)
            draws[i * rank * chains + k] -= mean;
    }
    double *C = hb_unit_vectors(rank, 0, rank);
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, rank, chains * length,
                1.0 / (chains * length), draws, rank, 1e-6, C, rank);
    return C;
}

/* With A the covariance of the draws and B that of the gradients, S^2 lies between A and B^-1,
 * which are equal under a normal law. Near their geometric mean, a power of 1/4 below, the errors
 * of few draws cancel; a little more suits long tails. */
void hb_mass_fit(hb_mass *mass, size_t done)
{
    const size_t n = mass->size, chains = mass->chains, last = MIN(done / mass->stride, mass->room),
                 length = last - last / 5, count = chains * length;
    if (length < 10)
        return;
    const size_t rank = MIN(MIN(n, MOST_RANK), (count - chains) / DRAWS_AN_AXIS);
    const double *draws = mass->values + before(mass, last - length, 0);
    g_autofree double *V = g_new(double, (n * count)), *values = g_new(double, count),
                      *z = g_new(double, 2 * rank * count);
    for (size_t i = 0; i < count; i++)
        memcpy(V + i * n, draws + (2 * i + 1) * n, n * sizeof *V);
    if (!decompose(n, count, V, values))
        return;
    double *gradients = z + rank * count, mean[MOST_RANK] = {0};
    for (int k = 0; k < 2; k++)
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, rank, count, n, 1, V, n, draws + k * n,
                    2 * n, 0, z + k * rank * count, rank);
    cblas_daxpy(rank * count, -1, z, 1, gradients, 1);
    for (size_t i = 0; i < count; i++)
        cblas_daxpy(rank, 1.0 / count, z + i * rank, 1, mean, 1);
    g_autofree double *A = covariance(rank, chains, length, z),
                      *B = covariance(rank, chains, length, gradients);
    /* A B X = X diag(values), with X X^T = B^-1. */
    if (LAPACKE_dsygv(LAPACK_COL_MAJOR, 2, 'V', 'U', rank, A, rank, B, rank, values) != 0 ||
        !(values[0] > 0))
        return;
    for (size_t k = 0; k < rank; k++)
        cblas_dscal(rank, pow(values[k], 0.3), A + k * rank, 1);
    if (!decompose(rank, rank, A, values))
        return;
    mass->rank = rank;
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, rank, 1, V, n, mean, 1, 0, mass->values, 1);
    memcpy(mass->values + n, values, rank * sizeof *values);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, rank, rank, 1, V, n, A, rank, 0,
                mass->values + n + rank, n);
}

void hb_mass_stretch(const hb_mass *mass, int power, double *v)
{
    const size_t n = mass->size, rank = mass->rank;
    const double *scales = mass->values + n, *U = scales + rank;
    double along[MOST_RANK];
    cblas_dgemv(CblasColMajor, CblasTrans, n, rank, 1, U, n, v, 1, 0, along, 1);
    for (size_t k = 0; k < rank; k++)
        along[k] *= (power > 0 ? scales[k] : 1 / scales[k]) - 1;
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, rank, 1, U, n, along, 1, 1, v, 1);
}
