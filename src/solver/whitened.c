#include "solver/whitened.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

hb_whitened hb_whitened_of(const hb_problem *problem)
{
    const size_t rows = problem->data.map->rows, p = problem->flat_count, nrhs = p + 1;
    hb_whitened data = {problem, rows, rows - p, .flat_count = p};
    data.Q = g_new(double, (nrhs * rows));
    data.R = g_new(double, (nrhs * nrhs));
    data.d = data.Q + p * rows;
    g_autofree double *raw = hb_problem_rhs(problem);
    hb_operator_apply(problem->noise->whiten, false, nrhs, raw, data.Q);
    hb_orthonormalise(rows, nrhs, data.Q, 0, data.R);
    cblas_dscal(rows, data.R[nrhs * nrhs - 1], data.d, 1);
    data.log_constant = (problem->flat_log_volume - problem->noise->log_determinant -
                         data.freedom * log(2 * G_PI)) /
                        2;
    for (size_t j = 0; j < p; j++)
        data.log_constant -= log(data.R[j * nrhs + j]);
    return data;
}

void hb_whitened_add_maps(hb_whitened *data)
{
    data->G = hb_problem_whitened_map(data->problem);
    data->B = hb_operator_product(data->G, data->problem->prior->root);
}

void hb_whitened_clear(hb_whitened *data)
{
    hb_operator_release(data->G);
    hb_operator_release(data->B);
    g_free(data->Q);
    g_free(data->R);
}

void hb_whitened_apply(const hb_whitened *data, const hb_operator *G, bool transposed,
                       const double *in, double *out)
{
    if (!transposed) {
        hb_operator_apply(G, false, 1, in, out);
        hb_project_out(data->rows, data->flat_count, data->Q, 1, out);
        return;
    }
    g_autofree double *projected = g_memdup2(in, data->rows * sizeof *in);
    hb_project_out(data->rows, data->flat_count, data->Q, 1, projected);
    hb_operator_apply(G, true, 1, projected, out);
}

void hb_whitened_normal(const hb_whitened *data, const hb_operator *G, double weight,
                        const double *in, double *out)
{
    g_autofree double *image = g_new(double, data->rows);
    hb_operator_apply(G, false, 1, in, image);
    cblas_dscal(data->rows, weight, image, 1);
    hb_whitened_apply(data, G, true, image, out);
}

/* Papandreou and Yuille (2010); Orieux, Feron and Giovannelli (2012). */
void hb_whitened_perturbed(const hb_whitened *data, const hb_operator *G, double sigma,
                           const double *x, hb_rng *rng, double *out)
{
    g_autofree double *image = g_new(double, data->rows), *z = g_new(double, data->rows);
    hb_operator_apply(G, false, 1, x, image);
    hb_rng_normals(rng, data->rows, z);
    const double root = sqrt(sigma);
    for (size_t i = 0; i < data->rows; i++)
        z[i] = sigma * (data->d[i] - image[i]) + root * z[i];
    hb_whitened_apply(data, G, true, z, out);
}

/* (J^T J)_kk = E (J^T z)_k^2 for white z; with few data, the sum over all unit vectors z. */
double *hb_whitened_diagonal(const hb_whitened *data, const hb_operator *G)
{
    enum { BLOCK = 8 };
    const size_t n = G->columns, rows = data->rows, count = MIN(rows, HB_DIAGONAL_PROBES);
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 0);
    g_autofree double *z = g_new(double, (BLOCK * rows)), *image = g_new(double, (BLOCK * n));
    double *diagonal = g_new0(double, n);
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t some = MIN(BLOCK, count - first);
        for (size_t i = 0; i < some * rows; i++)
            z[i] = count == rows ? i % rows == first + i / rows
                                 : copysign(1 / sqrt(count), hb_rng_uniform(&rng) - 0.5);
        hb_project_out(rows, data->flat_count, data->Q, some, z);
        hb_operator_apply(G, true, some, z, image);
        for (const double *x = image; x < image + some * n; x += n)
            for (size_t k = 0; k < n; k++)
                diagonal[k] += x[k] * x[k];
    }
    return diagonal;
}

/* R beta | w ~ N(c - Q^T whiten H w, I / sigma) */
void hb_whitened_draw_flat(const hb_whitened *data, const double *w, double sigma, hb_rng *rng,
                           double *beta)
{
    const size_t p = data->flat_count, rows = data->rows;
    if (p == 0)
        return;
    g_autofree double *image = g_new(double, rows);
    hb_operator_apply(data->G, false, 1, w, image);
    for (size_t j = 0; j < p; j++)
        beta[j] = data->R[p * (p + 1) + j] - cblas_ddot(rows, data->Q + j * rows, 1, image, 1) +
                  hb_rng_normal(rng) / sqrt(sigma);
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, p, data->R, p + 1, beta, 1);
}
