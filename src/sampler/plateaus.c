/* An update of tau for fields of plateaus and jumps. There the many small differences stall the
 * centred update, and the few jumps, which the data fix, stall the non-centred one. So cut the
 * weakest edges, and scale with tau only the ripples about the level of each piece. */
#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "sampler/chain.h"
#include "sampler/update.h"

static size_t find_root(size_t *parent, size_t node)
{
    while (parent[node] != node)
        node = parent[node] = parent[parent[node]];
    return node;
}

/* Joins nodes along edges of weight `least` or more, and fills `ripple` with w less the mean of its
 * piece. The boundary is one more node, whose piece has level 0. Returns the ripples' dimension. */
static size_t find_ripples(const hb_matrix *D, const double *weights, double least, const double *w,
                           double *ripple)
{
    const size_t n = D->columns;
    g_autofree size_t *parent = g_new(size_t, n + 1);
    for (size_t i = 0; i <= n; i++)
        parent[i] = i;
    size_t joins = 0;
    for (size_t e = 0; e < D->rows; e++) {
        if (weights[e] < least)
            continue;
        const hb_row row = hb_matrix_row(D, e);
        const size_t a = find_root(parent, hb_row_column(row, 0));
        const size_t b = find_root(parent, row.count > 1 ? hb_row_column(row, 1) : n);
        parent[MIN(a, b)] = MAX(a, b);
        joins += a != b;
    }
    g_autofree double *sums = g_new0(double, n + 1), *sizes = g_new0(double, n + 1);
    for (size_t i = 0; i < n; i++) {
        parent[i] = find_root(parent, i);
        sums[parent[i]] += w[i];
        sizes[parent[i]]++;
    }
    for (size_t i = 0; i < n; i++)
        ripple[i] = w[i] - (parent[i] == n ? 0 : sums[parent[i]] / sizes[parent[i]]);
    return joins;
}

/* With tau' = c tau and w' = level + c ripple, the log density of c is
 *
 *     (dimension - rank) log c - sum W (D level / c + D ripple)^2 / 2 - sigma |d - J w'|^2 / 2,
 *
 * whose second and third terms are quadratics in 1/c - 1 and in c - 1. */
typedef struct {
    double log_delta, power;
    double prior_linear_term, prior_precision, data_linear_term, data_precision;
} stretch;

static double stretch_likelihood(const void *context, double log_delta)
{
    const stretch *s = context;
    const double log_c = (s->log_delta - log_delta) / 2, more = expm1(log_c),
                 less = -more / (1 + more);
    return s->power * log_c + less * (s->prior_linear_term - s->prior_precision * less / 2) +
           more * (s->data_linear_term - s->data_precision * more / 2);
}

static void add_prior_terms(const hb_matrix *D, const double *weights, const hb_state *state,
                            const double *ripple, stretch *s)
{
    g_autofree double *whole = g_new(double, D->rows), *small = g_new(double, D->rows);
    hb_matrix_apply(D, false, 1, state->w, whole);
    hb_matrix_apply(D, false, 1, ripple, small);
    for (size_t e = 0; e < D->rows; e++) {
        const double jump = whole[e] - small[e];
        s->prior_linear_term -= state->delta * weights[e] * jump * whole[e];
        s->prior_precision += state->delta * weights[e] * jump * jump;
    }
}

static void add_data_terms(const hb_whitened *data, const hb_state *state, const double *ripple,
                           stretch *s)
{
    g_autofree double *whole = g_new(double, data->rows), *small = g_new(double, data->rows);
    hb_whitened_apply(data, data->G, false, state->w, whole);
    hb_whitened_apply(data, data->G, false, ripple, small);
    for (size_t i = 0; i < data->rows; i++) {
        s->data_linear_term += state->sigma * small[i] * (data->d[i] - whole[i]);
        s->data_precision += state->sigma * small[i] * small[i];
    }
}

/* The pieces depend only on the weights omega, which the move holds. How many edges are best
 * cut is not known, so that is drawn evenly on a log scale. */
void hb_update_by_plateaus(hb_chain *chain)
{
    const hb_problem *problem = chain->solver->problem;
    const hb_matrix *D = problem->prior->D;
    const double *weights = chain->weights;
    hb_state *state = chain->state;
    const size_t cuts = (size_t)pow(D->rows, hb_rng_uniform(&state->rng)) % D->rows;
    g_autofree double *shuffled = g_memdup2(weights, D->rows * sizeof *weights);
    g_autofree double *ripple = g_new(double, D->columns);
    const double dimension =
        find_ripples(D, weights, gsl_stats_select(shuffled, 1, D->rows, cuts), state->w, ripple);
    stretch s = {log(state->delta), .power = dimension - problem->prior->rank};
    add_prior_terms(D, weights, state, ripple, &s);
    add_data_terms(&chain->solver->data, state, ripple, &s);
    const double delta = hb_update_by_slice(&problem->delta, state->delta, stretch_likelihood, &s,
                                            1 / sqrt(cuts + 1.0), &state->rng);
    cblas_daxpy(D->columns, sqrt(state->delta / delta) - 1, ripple, 1, state->w, 1);
    hb_state_set_delta(state, delta);
}
