#include "model/problem.h"

void hb_view_clear(hb_view *view)
{
    hb_operator_free(view->map);
    g_free(view->offset);
    g_free(view->flat);
    g_free(view->noise);
    *view = (hb_view){0};
}

void hb_problem_free(hb_problem *problem)
{
    if (!problem)
        return;
    hb_grid_release(problem->grid);
    hb_prior_free(problem->prior);
    hb_noise_free(problem->noise);
    hb_view_clear(&problem->data);
    g_free(problem->values);
    for (size_t v = 0; v < HB_MAX_VIEWS; v++)
        hb_view_clear(&problem->views[v]);
    g_free(problem);
}

size_t hb_problem_targets(const hb_problem *problem)
{
    size_t rows = 0;
    for (size_t v = 0; v < problem->view_count; v++)
        rows += problem->views[v].map->rows;
    return rows;
}
