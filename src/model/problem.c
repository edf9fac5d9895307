#include "model/problem.h"

#include <cblas.h>
#include <string.h>

hb_view hb_view_copy(const hb_view *view, size_t p)
{
    const size_t rows = view->map->rows;
    return (hb_view){hb_operator_keep(view->map),
                     g_memdup2(view->offset, rows * sizeof(double)),
                     g_memdup2(view->flat, (p * rows + 1) * sizeof(double)),
                     .K = hb_operator_keep(view->K),
                     .Z = hb_operator_keep(view->Z),
                     .sites = hb_frame_copy(&view->sites),
                     .on_nodes = view->on_nodes};
}

void hb_view_clear(hb_view *view)
{
    hb_operator_release(view->K);
    hb_operator_release(view->Z);
    hb_operator_release(view->map);
    g_free(view->offset);
    g_free(view->flat);
    g_free(view->noise);
    hb_frame_clear(&view->sites);
    *view = (hb_view){0};
}

void hb_view_evaluate(const hb_view *view, const double *w, size_t p, const double *beta,
                      double *out)
{
    const size_t rows = view->map->rows;
    hb_operator_apply(view->map, false, 1, w, out);
    cblas_daxpy(rows, 1, view->offset, 1, out, 1);
    for (size_t j = 0; j < p; j++)
        cblas_daxpy(rows, beta[j], view->flat + j * rows, 1, out, 1);
}

void hb_problem_free(hb_problem *problem)
{
    if (!problem)
        return;
    hb_grid_release(problem->grid);
    hb_gaussian_release(problem->prior);
    hb_noise_release(problem->noise);
    hb_view_clear(&problem->data);
    hb_view_clear(&problem->inner);
    for (size_t v = 0; v < HB_MAX_VIEWS; v++)
        hb_view_clear(&problem->views[v]);
    g_free(problem);
}

bool hb_problem_views_data(const hb_problem *problem)
{
    return problem->view_count && problem->views[problem->view_count - 1].is_data;
}

size_t hb_problem_targets(const hb_problem *problem)
{
    size_t rows = 0;
    for (size_t v = 0; v < problem->view_count; v++)
        rows += problem->views[v].map->rows;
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
