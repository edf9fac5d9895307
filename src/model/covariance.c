#include "model/covariance.h"

#include <cblas.h>
#include <math.h>

enum { BLOCK = 256 };

bool hb_covariance_has_white(const hb_kernel *kernel, const hb_frame *sites)
{
    g_autofree const double **axes = g_new(const double *, sites->count);
    const hb_points site = hb_points_of(sites, 0, 1, axes);
    double alone, twice;
    hb_kernel_diagonal(kernel, &site, &alone);
    hb_kernel_cross(kernel, &site, &site, &twice);
    return alone > twice;
}

/* Some columns of the kernel between two predictors' sites. A site meets itself, which matters to a
 * white kernel, only within one predictor or among the nodes. */
static void kernel_columns(const hb_kernel *kernel, const hb_predictor *left,
                           const hb_predictor *right, size_t first, size_t count, double *out)
{
    g_autofree const double **axes = g_new(const double *, 2 * left->sites.count);
    const hb_points rows = hb_points_of(&left->sites, 0, left->sites.rows, axes);
    const hb_points columns = hb_points_of(&right->sites, first, count, axes + rows.dimension);
    hb_kernel_cross(kernel, &rows, &columns, out);
    if (left == right || (left->on_nodes && right->on_nodes)) {
        g_autofree double *diagonal = g_new(double, count);
        hb_kernel_diagonal(kernel, &columns, diagonal);
        cblas_dcopy(count, diagonal, 1, out + first, rows.count + 1);
    }
}

/* The kernel between the predictors' sites, times some rows of the right predictor's map. */
static void kernel_product(const hb_kernel *kernel, const hb_predictor *left,
                           const hb_predictor *right, size_t first, size_t count, double *out)
{
    const size_t rows = left->sites.rows, inner = right->sites.rows;
    g_autofree double *units = hb_unit_vectors(right->map->rows, first, count);
    g_autofree double *weights = g_new(double, (count * inner)),
                      *part = g_new(double, (BLOCK * rows));
    hb_operator_apply(right->map, true, count, units, weights);
    for (size_t from = 0; from < inner; from += BLOCK) {
        const size_t width = MIN(BLOCK, inner - from);
        kernel_columns(kernel, left, right, from, width, part);
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, rows, count, width, 1, part, rows,
                    weights + from, inner, from > 0, out, rows);
    }
}

/* out += those columns of Z_left Z_right^T */
static void add_groups(const hb_predictor *left, const hb_predictor *right, size_t first,
                       size_t count, double *out)
{
    if (!left->Z)
        return;
    const hb_matrix *Z = hb_operator_matrix(right->Z);
    g_autofree double *effects = g_new0(double, Z->columns), *image = g_new(double, left->Z->rows);
    for (size_t j = 0; j < count; j++) {
        const hb_row row = hb_matrix_row(Z, first + j);
        if (row.count == 0)
            continue;
        for (size_t k = 0; k < row.count; k++)
            effects[hb_row_column(row, k)] = row.value[k];
        hb_operator_apply(left->Z, false, 1, effects, image);
        cblas_daxpy(left->Z->rows, 1, image, 1, out + j * left->Z->rows, 1);
        for (size_t k = 0; k < row.count; k++)
            effects[hb_row_column(row, k)] = 0;
    }
}

void hb_covariance_block(const hb_kernel *kernel, const hb_predictor *left,
                         const hb_predictor *right, size_t first, size_t count, double *out)
{
    g_autofree double *at_sites =
        hb_operator_is_identity(left->map) ? NULL : g_new(double, count * left->sites.rows);
    const bool diagonal = hb_operator_is_diagonal(right->map);
    (diagonal ? kernel_columns : kernel_product)(kernel, left, right, first, count,
                                                 at_sites ? at_sites : out);
    g_autoptr(hb_matrix) entries = diagonal && !hb_operator_is_identity(right->map)
                                       ? hb_operator_to_sparse(right->map, NULL)
                                       : NULL;
    for (size_t j = 0; entries && j < count; j++)
        cblas_dscal(left->sites.rows, hb_matrix_entry(entries, first + j, first + j),
                    (at_sites ? at_sites : out) + j * left->sites.rows, 1);
    if (at_sites)
        hb_operator_apply(left->map, false, count, at_sites, out);
    add_groups(left, right, first, count, out);
}

void hb_covariance_matrix(const hb_kernel *kernel, const hb_predictor *predictor, double *out)
{
    const size_t rows = predictor->map->rows;
    g_autofree const double **axes = g_new(const double *, predictor->sites.count);
    const hb_points sites = hb_points_of(&predictor->sites, 0, predictor->sites.rows, axes);
    if (hb_operator_is_identity(predictor->map)) {
        hb_kernel_gram(kernel, &sites, out);
        add_groups(predictor, predictor, 0, rows, out);
        return;
    }
    for (size_t first = 0; first < rows; first += BLOCK)
        hb_covariance_block(kernel, predictor, predictor, first, MIN(BLOCK, rows - first),
                            out + first * rows);
}

void hb_covariance_diagonal(const hb_kernel *kernel, const hb_predictor *predictor, double *out)
{
    const size_t rows = predictor->map->rows;
    g_autofree const double **axes = g_new(const double *, predictor->sites.count);
    const hb_points sites = hb_points_of(&predictor->sites, 0, predictor->sites.rows, axes);
    if (hb_operator_is_diagonal(predictor->map)) {
        g_autofree double *variances = g_new(double, rows);
        hb_kernel_diagonal(kernel, &sites, variances);
        hb_operator_quick_row_squares(predictor->map, variances, out);
        if (predictor->Z) {
            hb_operator_row_squares(predictor->Z, variances);
            cblas_daxpy(rows, 1, variances, 1, out, 1);
        }
        return;
    }
    g_autofree double *block = g_new(double, (BLOCK * rows));
    for (size_t first = 0; first < rows; first += BLOCK) {
        const size_t count = MIN(BLOCK, rows - first);
        hb_covariance_block(kernel, predictor, predictor, first, count, block);
        cblas_dcopy(count, block + first, rows + 1, out + first, 1);
    }
}

double hb_covariance_cost(const hb_predictor *left, const hb_predictor *right)
{
    const double columns = right->map->rows, pairs = (double)left->sites.rows * right->sites.rows;
    const double mapping = hb_operator_is_identity(left->map) ? 0 : columns * left->map->cost;
    if (hb_operator_is_diagonal(right->map))
        return pairs * HB_KERNEL_VALUE_COST + mapping;
    return pairs * (ceil(columns / BLOCK) * HB_KERNEL_VALUE_COST + 2 * columns) +
           columns * right->map->cost + mapping;
}

double hb_covariance_diagonal_cost(const hb_predictor *predictor)
{
    return hb_operator_is_diagonal(predictor->map)
               ? (double)predictor->map->rows * HB_KERNEL_VALUE_COST
               : hb_covariance_cost(predictor, predictor);
}
