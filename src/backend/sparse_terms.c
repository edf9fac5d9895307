#include "backend/sparse_terms.h"

#include <float.h>
#include <math.h>

#include "base/sparse_algebra.h"
#include "domain/polynomial.h"
#include "model/psf.h"

/* The precision of each mode, 0 for a flat one. Some are infinite if a mode has no variance. */
static double *mode_precisions(const hb_prior *prior)
{
    const bool zeros_are_flat = prior->rank + prior->flat_count == prior->size;
    double *precisions = g_new(double, prior->size);
    for (size_t k = 0; k < prior->size; k++) {
        const double sd = prior->mode_sd[k];
        precisions[k] = sd == 0 && zeros_are_flat ? 0 : 1 / (sd * sd);
    }
    return precisions;
}

/* The degree of an operator's filter, or -1 if it is no polynomial. */
static int filter_degree(const hb_operator *op)
{
    hb_polynomial polynomial = {0};
    return !op->filter || hb_polynomial_fit(op->grid, op->filter, &polynomial) ? polynomial.degree
                                                                               : -1;
}

static bool is_diagonal(const hb_operator *op)
{
    for (size_t i = 0; op->matrix && i < op->rows; i++) {
        const hb_row row = hb_matrix_row(op->matrix, i);
        for (size_t k = 0; k < row.count; k++)
            if (row.value[k] != 0 && hb_row_column(row, k) != i)
                return false;
    }
    return filter_degree(op) == 0;
}

/* As hb_precision_sensitivity: the mean of Q's diagonal times the trace of its inverse. */
static double mode_sensitivity(const hb_prior *prior, const double *precisions)
{
    double trace = 0, inverse_trace = 0;
    for (size_t k = 0; k < prior->size; k++) {
        trace += precisions[k];
        inverse_trace += prior->mode_sd[k] * prior->mode_sd[k];
    }
    return trace / prior->size * inverse_trace;
}

const char *hb_sparse_obstacle(const hb_problem *problem, int *steps, int *filter_steps)
{
    const hb_prior *prior = problem->prior;
    if (prior->root)
        return "the prior is given by its covariance, not by a sparse precision";
    if (prior->rank == 0)
        return "the prior has no direction of finite, positive variance";
    *filter_steps = filter_degree(problem->data.map);
    if (*filter_steps < 0)
        return "the forward operator is not a polynomial in A of degree 4 or less";
    if (!is_diagonal(problem->noise->whiten))
        return "the noise is correlated";
    hb_polynomial polynomial = {0};
    g_autofree double *precisions = prior->mode_sd ? mode_precisions(prior) : NULL;
    if (precisions && !hb_polynomial_fit(prior->grid, precisions, &polynomial))
        return "the prior's precision is not a polynomial in A of degree 4 or less";
    *steps = polynomial.degree;
    const double sensitivity = precisions ? mode_sensitivity(prior, precisions)
                                          : hb_precision_sensitivity(prior->precision);
    if (!(DBL_EPSILON * sensitivity <= HB_SPARSE_TOLERANCE))
        return "the prior's precision is so ill-conditioned that rounding would spoil its sparse "
               "factors";
    return NULL;
}

size_t hb_longest_row(const hb_operator *op)
{
    size_t longest = 1;
    for (size_t i = 0; op->matrix && i < op->rows; i++)
        longest = MAX(longest, hb_matrix_row(op->matrix, i).count);
    return longest * (op->convolution ? hb_psf_nonzeros(hb_convolution_psf(op->convolution)) : 1);
}

/* Rows like those of an interpolation, or of the data's own map, add little to the factor. */
bool hb_sparse_view_is_short(const hb_problem *problem, size_t view)
{
    const hb_operator *map = problem->views[view].map;
    const size_t longest = hb_longest_row(map);
    return (longest <= 1 << HB_MAX_DIMENSION || longest <= hb_longest_row(problem->data.map)) &&
           filter_degree(map) >= 0;
}

static hb_matrix *matrix_of_modes(const hb_grid *grid, const double *f)
{
    hb_polynomial polynomial;
    hb_polynomial_fit(grid, f, &polynomial);
    return hb_polynomial_matrix(grid, &polynomial);
}

/* The operator's matrix times `spread`, if that is not NULL. */
static hb_matrix *matrix_of(const hb_operator *op, const hb_matrix *spread)
{
    g_autoptr(hb_matrix) matrix =
        op->matrix ? hb_matrix_to_sparse(op->matrix) : hb_sparse_diagonal(op->rows, NULL);
    const hb_convolution *c = op->convolution;
    if (op->filter || c) {
        g_autoptr(hb_matrix) last = matrix;
        g_autoptr(hb_matrix) first =
            c ? hb_psf_matrix(hb_convolution_psf(c), hb_convolution_grid(c), spread)
              : matrix_of_modes(op->grid, op->filter);
        matrix = hb_sparse_product(last, first);
    }
    return spread ? hb_sparse_product(matrix, spread) : g_steal_pointer(&matrix);
}

hb_matrix *hb_sparse_mode_precision(const hb_prior *prior)
{
    g_autofree double *precisions = mode_precisions(prior);
    return matrix_of_modes(prior->grid, precisions);
}

static void set_prior(hb_sparse_terms *terms, const hb_prior *prior)
{
    if (prior->precision) {
        terms->Q = hb_matrix_to_sparse(hb_precision_matrix(prior->precision));
        terms->pinned = hb_matrix_to_sparse(hb_precision_pinned(prior->precision));
        terms->log_determinant = hb_precision_pinned_log_determinant(prior->precision);
        return;
    }
    g_autofree double *precisions = mode_precisions(prior);
    terms->Q = matrix_of_modes(prior->grid, precisions);
    terms->pinned = hb_pinned(terms->Q, prior->flat_count, prior->flat, &terms->log_determinant);
    long double sum = 0;
    for (size_t k = 0; k < prior->size; k++)
        sum += precisions[k] > 0 ? log(precisions[k]) : 0;
    terms->log_determinant += (double)sum;
}

/* Stores zeros in *a wherever only b has entries. */
static void widen(hb_matrix **a, const hb_matrix *b)
{
    g_autoptr(hb_matrix) narrow = *a;
    *a = hb_sparse_sum(1, narrow, 0, b);
}

hb_matrix *hb_sparse_whitened_map(const hb_problem *problem, const hb_matrix *spread)
{
    g_autoptr(hb_matrix) whiten = matrix_of(problem->noise->whiten, NULL);
    g_autoptr(hb_matrix) H = matrix_of(problem->data.map, spread);
    return hb_sparse_product(whiten, H);
}

hb_sparse_terms hb_sparse_terms_of(const hb_problem *problem)
{
    hb_sparse_terms terms = {.G = hb_sparse_whitened_map(problem, NULL)};
    set_prior(&terms, problem->prior);
    terms.data_term = hb_sparse_gram(terms.G);
    for (size_t v = 0; v < problem->view_count; v++) {
        if (!problem->views[v].is_data && hb_sparse_view_is_short(problem, v)) {
            terms.views[v] = matrix_of(problem->views[v].map, NULL);
            g_autoptr(hb_matrix) pairs = hb_sparse_gram(terms.views[v]);
            widen(&terms.data_term, pairs);
        }
    }
    widen(&terms.data_term, terms.pinned);
    g_autoptr(hb_matrix) prior_term = hb_sparse_sum(0, terms.data_term, 1, terms.pinned);
    terms.prior_term = g_steal_pointer(&prior_term->value);
    return terms;
}

void hb_sparse_terms_clear(hb_sparse_terms *terms)
{
    hb_matrix_free(terms->G);
    hb_matrix_free(terms->Q);
    hb_matrix_free(terms->pinned);
    for (size_t v = 0; v < HB_MAX_VIEWS; v++)
        hb_matrix_free(terms->views[v]);
    hb_matrix_free(terms->data_term);
    g_free(terms->prior_term);
}
