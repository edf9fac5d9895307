/* Given the rows already chosen, the next is row q with a probability proportional to |N^T q|^2,
 * where N is an orthonormal basis of what they do not span. Proposing by |q|^2 and rejecting takes
 * about k log k proposals, however many rows there are.
 * Barthelme, Tremblay and Amblard (2023), "A faster sampler for discrete determinantal point
 * processes". Here N shrinks by reflections, so that the many late proposals are the cheap ones. */
#include "points/projection.h"

#include <cblas.h>

#include "base/matrix.h"
#include "base/simd.h"

/* The running totals of the rows' squared lengths. */
HB_VECTORISED static void accumulate(size_t size, size_t count, const double *const *vectors,
                                     double *restrict totals)
{
    for (size_t k = 0; k < count; k++) {
        const double *v = vectors[k];
#pragma omp simd
        for (size_t i = 0; i < size; i++)
            totals[i] += v[i] * v[i];
    }
    for (size_t i = 1; i < size; i++)
        totals[i] += totals[i - 1];
}

static size_t propose(size_t size, const double *totals, hb_rng *rng)
{
    const double target = hb_rng_uniform(rng) * totals[size - 1];
    size_t low = 0;
    for (; size > 1; size -= size / 2)
        low += totals[low + size / 2 - 1] < target ? size / 2 : 0;
    return low;
}

/* Reflects N's `width` columns so that the last is along N w. Overwrites w and `scratch`. */
static void turn_last_to(size_t count, size_t width, double *N, double *w, double *scratch)
{
    w[width - 1] += copysign(sqrt(cblas_ddot(width, w, 1, w, 1)), w[width - 1]);
    cblas_dgemv(CblasColMajor, CblasNoTrans, count, width, 1, N, count, w, 1, 0, scratch, 1);
    cblas_dger(CblasColMajor, count, width - 1, -2 / cblas_ddot(width, w, 1, w, 1), scratch, 1, w,
               1, N, count);
}

void hb_draw_projection(size_t size, size_t count, const double *const *vectors, hb_rng *rng,
                        GArray *points)
{
    g_autofree double *totals = g_new0(double, size), *N = hb_unit_vectors(count, 0, count);
    g_autofree double *q = g_new0(double, count), *w = g_new0(double, count);
    accumulate(size, count, vectors, totals);
    /* A row that is spanned, such as a repeat, has a chance near 1e-32, below any uniform draw. */
    for (size_t width = count; width > 0;) {
        const size_t row = propose(size, totals, rng);
        for (size_t k = 0; k < count; k++)
            q[k] = vectors[k][row];
        cblas_dgemv(CblasColMajor, CblasTrans, count, width, 1, N, count, q, 1, 0, w, 1);
        if (hb_rng_uniform(rng) * cblas_ddot(count, q, 1, q, 1) < cblas_ddot(width, w, 1, w, 1)) {
            g_array_append_val(points, row);
            turn_last_to(count, width--, N, w, q);
        }
    }
}
