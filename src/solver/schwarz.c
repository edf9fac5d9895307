#include "solver/schwarz.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/sparse_algebra.h"
#include "domain/filter.h"
#include "solver/sparse_terms.h"

/* Entries in a row of a matrix that may be a blur, and in a row of the prior; and in all. */
enum { LONGEST = 32, SHORTEST = 13, MOST_LINKS = 5000000 };

struct hb_schwarz {
    const hb_filter *root; /* The prior's. */
    hb_matrix *pick;       /* Takes the border's values from a field. */
    hb_matrix *data_term, *prior_term;
    hb_analysis *analysis;
};

/* The rows of the identity for those nodes, or NULL. */
static hb_matrix *find_border(const hb_problem *problem, size_t *links)
{
    const hb_operator *H = problem->data.map;
    const size_t n = H->columns;
    hb_sparsity shape;
    if (!hb_filter_of(problem->prior->root) || H->rows >= n || !hb_operator_sparsity(H, &shape))
        return NULL;
    const size_t length = hb_sparsity_longest_row(&shape);
    if (length > LONGEST * shape.points || hb_sparse_obstacle(problem))
        return NULL;
    g_autofree double *seen = hb_operator_sums(H, true);
    g_autofree double *shuffled = g_memdup2(seen, n * sizeof *seen);
    const double usual = gsl_stats_median(shuffled, 1, n);
    g_autofree hb_entry *entries = g_new(hb_entry, n);
    int count = 0;
    for (size_t j = 0; j < n; j++) {
        if (fabs(seen[j]) < 0.9 * fabs(usual)) {
            entries[count] = (hb_entry){count, (int)j, 1};
            count++;
            *links += fabs(seen[j]) > 1e-9 * fabs(usual) ? MAX(length, SHORTEST) : SHORTEST;
        }
    }
    return count > 0 && *links <= MOST_LINKS ? hb_matrix_sparse(count, n, count, entries) : NULL;
}

size_t hb_schwarz_entries(const hb_problem *problem)
{
    size_t links = 0;
    g_autoptr(hb_matrix) pick = find_border(problem, &links);
    return pick ? links : 0;
}

hb_status hb_schwarz_new(const hb_problem *problem, hb_schwarz **schwarz, hb_error *err)
{
    g_autoptr(hb_schwarz) self = g_new(hb_schwarz, 1);
    *self = (hb_schwarz){hb_filter_of(problem->prior->root),
                         .pick = find_border(problem, &(size_t){0})};
    *schwarz = NULL;
    if (!self->pick)
        return HB_OK;
    g_autoptr(hb_matrix) spread = hb_matrix_transposed(self->pick);
    g_autoptr(hb_operator) whitened = hb_problem_whitened_map(problem);
    g_auto(hb_precision) precision = problem->prior->precision(problem->prior);
    g_autoptr(hb_matrix) wide = hb_operator_to_sparse(whitened, spread),
                         G = hb_sparse_product(wide, spread),
                         Q = hb_operator_to_sparse(precision.Q, NULL);
    g_autoptr(hb_matrix) gram = hb_sparse_gram(G), columns = hb_sparse_product(Q, spread);
    self->prior_term = hb_sparse_product(self->pick, columns);
    self->data_term = hb_sparse_sum(1, gram, 0, self->prior_term);
    HB_TRY(hb_analysis_new(self->data_term, &self->analysis, err));
    *schwarz = g_steal_pointer(&self);
    return HB_OK;
}

void hb_schwarz_free(hb_schwarz *schwarz)
{
    if (!schwarz)
        return;
    hb_matrix_free(schwarz->pick);
    hb_matrix_free(schwarz->data_term);
    hb_matrix_free(schwarz->prior_term);
    hb_analysis_free(schwarz->analysis);
    g_free(schwarz);
}

hb_status hb_schwarz_factor(const hb_schwarz *schwarz, double sigma, double delta,
                            hb_cholesky **factor, hb_error *err)
{
    g_autoptr(hb_matrix) B = hb_sparse_sum(sigma, schwarz->data_term, delta, schwarz->prior_term);
    g_autoptr(hb_cholesky) made = NULL;
    bool definite;
    HB_TRY(hb_cholesky_factor(schwarz->analysis, B, &made, &definite, err));
    *factor = definite ? g_steal_pointer(&made) : NULL;
    return HB_OK;
}

void hb_schwarz_add(const hb_schwarz *schwarz, const hb_cholesky *factor, const double *in,
                    double *out)
{
    const hb_grid *grid = schwarz->root->grid;
    const double *sd = schwarz->root->gains;
    g_autofree double *field = g_new(double, grid->size);
    g_autofree double *values = g_new(double, schwarz->pick->rows);
    for (size_t k = 0; k < grid->size; k++)
        field[k] = sd[k] > 0 ? in[k] / sd[k] : 0;
    hb_grid_to_nodes(grid, 1, field);
    hb_matrix_apply(schwarz->pick, false, 1, field, values);
    hb_cholesky_solve(factor, 1, values);
    hb_matrix_apply(schwarz->pick, true, 1, values, field);
    hb_grid_to_modes(grid, 1, field);
    for (size_t k = 0; k < grid->size; k++)
        out[k] += sd[k] > 0 ? field[k] / sd[k] : 0;
}
