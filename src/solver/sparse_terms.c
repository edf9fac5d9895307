#include "solver/sparse_terms.h"

#include <float.h>
#include <math.h>

#include "base/sparse_algebra.h"

const char *hb_sparse_obstacle(const hb_problem *problem)
{
    const hb_gaussian *prior = problem->prior;
    hb_sparsity shape;
    if (!prior->precision)
        return "the prior is given by its covariance, not by a sparse precision";
    if (!hb_operator_sparsity(problem->data.map, &shape))
        return "the forward operator is not a polynomial in A of degree 4 or less";
    if (!hb_operator_is_diagonal(problem->noise->whiten))
        return "the noise is correlated";
    g_auto(hb_precision) precision = prior->precision(prior);
    if (!hb_operator_sparsity(precision.Q, &shape))
        return "the prior's precision is not a polynomial in A of degree 4 or less";
    if (!(DBL_EPSILON * precision.sensitivity <= HB_SPARSE_TOLERANCE))
        return "the prior's precision is so ill-conditioned that rounding would spoil its sparse "
               "factors";
    return NULL;
}

/* Rows like those of an interpolation, or of the data's own map, add little to the factor. */
bool hb_sparse_view_is_short(const hb_problem *problem, size_t predictor)
{
    hb_sparsity own, of_data;
    return hb_operator_sparsity(problem->predictors[predictor].map, &own) &&
           hb_operator_sparsity(problem->data.map, &of_data) &&
           hb_sparsity_longest_row(&own) <=
               MAX(1 << HB_MAX_DIMENSION, hb_sparsity_longest_row(&of_data));
}

static void set_prior(hb_sparse_terms *terms, const hb_gaussian *prior)
{
    g_auto(hb_precision) precision = prior->precision(prior);
    terms->Q = hb_operator_to_sparse(precision.Q, NULL);
    terms->pinned = hb_pinned(terms->Q, prior->flat_count, prior->flat, &terms->log_determinant);
    terms->log_determinant += precision.log_determinant;
}

/* Stores zeros in *a wherever only b has entries. */
static void widen(hb_matrix **a, const hb_matrix *b)
{
    g_autoptr(hb_matrix) narrow = *a;
    *a = hb_sparse_sum(1, narrow, 0, b);
}

hb_sparse_terms hb_sparse_terms_of(const hb_problem *problem)
{
    g_autoptr(hb_operator) G = hb_problem_whitened_map(problem);
    hb_sparse_terms terms = {.G = hb_operator_to_sparse(G, NULL)};
    set_prior(&terms, problem->prior);
    terms.data_term = hb_sparse_gram(terms.G);
    for (size_t v = 0; v < problem->predictor_count; v++) {
        if (!problem->predictors[v].is_data && hb_sparse_view_is_short(problem, v)) {
            terms.predictors[v] = hb_operator_to_sparse(problem->predictors[v].map, NULL);
            g_autoptr(hb_matrix) pairs = hb_sparse_gram(terms.predictors[v]);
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
    for (size_t v = 0; v < HB_MAX_PREDICTORS; v++)
        hb_matrix_free(terms->predictors[v]);
    hb_matrix_free(terms->data_term);
    g_free(terms->prior_term);
}
