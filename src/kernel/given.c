/* Kernels that the user gives as a formula or a matrix. */
#include <math.h>

#include "kernel/zoo.h"

static void formula(const hb_kernel *k, const hb_pairs *p, double *out)
{
    for (size_t i = 0; i < p->count; i++) {
        double square = 0;
        for (size_t d = 0; d < p->dimension; d++)
            square += (p->x[d][i] - p->y[d][i]) * (p->x[d][i] - p->y[d][i]);
        out[i] = sqrt(square);
    }
    hb_formula_evaluate(k->formula, k->theta, p->count, (const double *[]){out, p->x[0], p->y[0]},
                        out);
}

static void matrix(const hb_kernel *k, const hb_pairs *p, double *out)
{
    for (size_t i = 0; i < p->count; i++)
        out[i] = hb_matrix_entry(k->matrix, p->row + i, p->column + i * p->step);
}

static hb_status admits_matrix(const hb_kernel *k, const hb_points *points, hb_error *err)
{
    if (points->first + points->count <= k->matrix->rows)
        return HB_OK;
    hb_reject(err, k->place, "%s.matrix has %zu rows, but there are %zu points", k->key,
              k->matrix->rows, points->first + points->count);
    return hb_hint(
        err, "a row and a column for each point; only a type or a formula has values elsewhere");
}

const hb_kernel_type hb_formula_kernel = {"formula", formula, .indefinite = true};
const hb_kernel_type hb_matrix_kernel = {"matrix", matrix, .admits = admits_matrix,
                                         .indefinite = true};
