#include "model/problem.h"

#include <cblas.h>
#include <string.h>

hb_predictor hb_predictor_copy(const hb_predictor *predictor, size_t p)
{
    const size_t rows = predictor->map->rows;
    return (hb_predictor){hb_operator_keep(predictor->map),
                          g_memdup2(predictor->offset, rows * sizeof(double)),
                          g_memdup2(predictor->flat, (p * rows + 1) * sizeof(double)),
                          .K = hb_operator_keep(predictor->K),
                          .Z = hb_operator_keep(predictor->Z),
                          .sites = hb_frame_copy(&predictor->sites),
                          .on_nodes = predictor->on_nodes};
}

hb_predictor hb_predictor_through(const hb_operator *L, const hb_predictor *predictor, size_t p)
{
    hb_predictor image = {hb_operator_product(L, predictor->map), g_new(double, L->rows),
                          g_new(double, (p * L->rows + 1)),
                          .sites = hb_frame_copy(&predictor->sites)};
    hb_operator_apply(L, false, 1, predictor->offset, image.offset);
    for (size_t j = 0; j < p; j++)
        hb_operator_apply(L, false, 1, predictor->flat + j * L->columns, image.flat + j * L->rows);
    return image;
}

void hb_predictor_clear(hb_predictor *predictor)
{
    hb_operator_release(predictor->K);
    hb_operator_release(predictor->Z);
    hb_operator_release(predictor->map);
    g_free(predictor->offset);
    g_free(predictor->flat);
    g_free(predictor->noise);
    hb_frame_clear(&predictor->sites);
    *predictor = (hb_predictor){0};
}

void hb_predictor_evaluate(const hb_predictor *predictor, const double *w, size_t p,
                           const double *beta, double *out)
{
    const size_t rows = predictor->map->rows;
    hb_operator_apply(predictor->map, false, 1, w, out);
    cblas_daxpy(rows, 1, predictor->offset, 1, out, 1);
    for (size_t j = 0; j < p; j++)
        cblas_daxpy(rows, beta[j], predictor->flat + j * rows, 1, out, 1);
}

void hb_problem_free(hb_problem *problem)
{
    if (!problem)
        return;
    hb_grid_release(problem->grid);
    hb_gaussian_release(problem->prior);
    hb_noise_release(problem->noise);
    hb_predictor_clear(&problem->data);
    hb_predictor_clear(&problem->inner);
    for (size_t v = 0; v < HB_MAX_PREDICTORS; v++)
        hb_predictor_clear(&problem->predictors[v]);
    g_free(problem);
}

bool hb_problem_predicts_data(const hb_problem *problem)
{
    return problem->predictor_count && problem->predictors[problem->predictor_count - 1].is_data;
}

size_t hb_problem_targets(const hb_problem *problem)
{
    size_t rows = 0;
    for (size_t v = 0; v < problem->predictor_count; v++)
        rows += problem->predictors[v].map->rows;
    return rows;
}

hb_operator *hb_problem_whitened_map(const hb_problem *problem)
{
    return hb_operator_product(problem->noise->whiten, problem->data.map);
}

hb_operator *hb_problem_whitened_root(const hb_problem *problem)
{
    g_autoptr(hb_operator) G = hb_problem_whitened_map(problem);
    return hb_operator_product(G, problem->prior->root);
}

double *hb_problem_rhs(const hb_problem *problem)
{
    const size_t rows = problem->data.map->rows, p = problem->flat_count;
    double *rhs = g_new(double, (p + 1) * rows);
    if (p > 0)
        memcpy(rhs, problem->data.flat, p * rows * sizeof *rhs);
    for (size_t i = 0; i < rows; i++)
        rhs[p * rows + i] = problem->values[i] - problem->data.offset[i];
    return rhs;
}
