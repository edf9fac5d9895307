#include <cblas.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <stdlib.h>

#include "design/optimal.h"
#include "points/process.h"
#include "points/projection.h"

static int by_index(const void *a, const void *b)
{
    const size_t i = *(const size_t *)a, j = *(const size_t *)b;
    return (i > j) - (i < j);
}

/* Selection sampling: each candidate in turn, with the share of the places that is still free. */
static void draw_uniform(const hb_process *process, hb_rng *rng, GArray *points)
{
    for (size_t i = 0; points->len < process->size; i++)
        if (hb_rng_uniform(rng) < (process->size - points->len) / (process->candidates - i))
            g_array_append_val(points, i);
}

/* Draws a set of eigenvectors, and then their projection DPP. */
static void draw_determinantal(const hb_process *process, hb_rng *rng, GArray *points)
{
    const hb_spectrum *s = &process->spectrum;
    const size_t most = process->kind == HB_L_ENSEMBLE ? s->rank : (size_t)process->size;
    g_autofree const double **taken = g_new(const double *, most);
    size_t count = 0;
    for (size_t m = 0; m < s->rank && count < most; m++)
        if (hb_rng_uniform(rng) <
            (process->chances ? process->chances[m * most + most - count - 1] : process->shares[m]))
            taken[count++] = s->vectors + m * s->size;
    hb_draw_projection(s->size, count, taken, rng, points);
    g_array_sort(points, by_index);
}

/* The counts are Poisson with the means |a_i|^2, for a complex normal field a whose covariance is
 * V diag(shares) V^T. With those means laid end to end, the points are those of one Poisson process
 * of rate 1. Jahangiri, Arrazola, Quesada and Killoran (2020), Phys. Rev. E 101, 022134. */
static void draw_permanental(const hb_process *process, hb_rng *rng, GArray *points)
{
    const size_t n = process->candidates, rank = process->spectrum.rank;
    g_autofree double *weights = g_new(double, 2 * rank), *field = g_new0(double, 2 * n);
    hb_rng_normals(rng, 2 * rank, weights);
    for (size_t m = 0; m < rank; m++) {
        const double sd = sqrt(process->shares[m] / 2);
        weights[m] *= sd;
        weights[rank + m] *= sd;
    }
    for (size_t part = 0; part < 2; part++)
        cblas_dgemv(CblasColMajor, CblasNoTrans, n, rank, 1, process->spectrum.vectors, n,
                    weights + part * rank, 1, 1, field + part * n, 1);
    double gap = -log(hb_rng_uniform(rng));
    for (size_t i = 0; i < n; i++) {
        gap -= field[i] * field[i] + field[n + i] * field[n + i];
        while (gap < 0) {
            g_array_append_val(points, i);
            gap -= log(hb_rng_uniform(rng));
        }
    }
}

GArray *hb_process_draw(const hb_process *process, hb_rng *rng)
{
    GArray *points = g_array_sized_new(false, false, sizeof(size_t), process->size + 1);
    if (process->kind == HB_UNIFORM_SUBSET)
        draw_uniform(process, rng, points);
    else if (process->kind == HB_PERMANENTAL)
        draw_permanental(process, rng, points);
    else
        draw_determinantal(process, rng, points);
    return points;
}

size_t *hb_process_ranking(const hb_process *process)
{
    const size_t n = process->candidates;
    const double *expected = process->expected;
    g_autofree size_t *order = g_new(size_t, n);
    gsl_sort_index(order, expected, 1, n);
    for (size_t first = 0, end = 0; first < n; first = end) {
        while (end < n && expected[order[end]] <= (1 + HB_TIE) * expected[order[first]])
            end++;
        qsort(order + first, end - first, sizeof *order, by_index);
    }
    size_t *ranks = g_new(size_t, n);
    for (size_t r = 0; r < n; r++)
        ranks[order[r]] = r + 1;
    return ranks;
}
