#include "latent/kernel.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/simd.h"
#include "solver/ordering.h"

static const double relative_nugget = 1e-10;
enum { TARGET_NEIGHBOURS = 23 };

/* Sites are known by their ranks. */
struct hb_graph {
    hb_ordering *ordering;
    size_t count, m;
    double *axes[HB_TREE_AXES];
    uint32_t *neighbours; /* Ascending, so that those which are missing come last. */
    hb_operator *select;
    uint32_t *of_predictors[HB_MAX_PREDICTORS]; /* Their sites' neighbours, once they are needed. */
};

size_t hb_graph_neighbours(size_t sites)
{
    return sites > 3000 ? 15 : 23;
}

double hb_kernel_factor_seconds(double n, bool conditional)
{
    return conditional ? n * hb_conditional_seconds(hb_graph_neighbours((size_t)n))
                       : n * n * (2e-9 + n * 1e-11);
}

double hb_kriging_seconds(double n, bool conditional)
{
    return conditional ? hb_conditional_seconds(TARGET_NEIGHBOURS) : n * (4e-9 + n * 2.5e-11);
}

static void rank_and_sort(const hb_tree *tree, size_t m, const uint32_t *positions, uint32_t *ranks)
{
    for (size_t j = 0; j < m; j++) {
        const uint32_t rank = positions[j] < tree->count ? tree->rank[positions[j]] : tree->count;
        size_t k = j;
        for (; k > 0 && ranks[k - 1] > rank; k--)
            ranks[k] = ranks[k - 1];
        ranks[k] = rank;
    }
}

static hb_graph *graph_new(const hb_problem *problem)
{
    const size_t rows = problem->data.sites.rows, m = hb_graph_neighbours(rows);
    hb_graph *g = g_atomic_rc_box_new0(hb_graph);
    const hb_ordering *o = g->ordering = hb_ordering_new(problem, problem, NAN, m, 1);
    const uint32_t *rank = o->tree->rank;
    g->count = o->sites.count;
    g->m = m;
    g->neighbours = g_new(uint32_t, (g->count * m));
    for (size_t s = 0; s < g->count; s++)
        rank_and_sort(o->tree, m, o->neighbours + s * m, g->neighbours + rank[s] * m);
    for (size_t d = 0; d < o->sites.dimension; d++) {
        g->axes[d] = g_new(double, g->count + 1);
        for (size_t s = 0; s <= g->count; s++)
            g->axes[d][s < g->count ? rank[s] : s] = o->sites.axes[d][s];
    }
    g_autofree hb_entry *entries = g_new(hb_entry, rows);
    for (size_t i = 0; i < rows; i++)
        entries[i] = (hb_entry){(int)i, (int)rank[o->site_of[i]], 1};
    g->select = hb_operator_of_matrix(hb_matrix_sparse(rows, g->count, rows, entries));
    return g;
}

static void graph_clear(void *graph)
{
    hb_graph *g = graph;
    hb_ordering_release(g->ordering);
    for (size_t d = 0; d < HB_TREE_AXES; d++)
        g_free(g->axes[d]);
    for (size_t v = 0; v < HB_MAX_PREDICTORS; v++)
        g_free(g->of_predictors[v]);
    g_free(g->neighbours);
    hb_operator_release(g->select);
}

static hb_points sites_of(const hb_graph *g)
{
    return (hb_points){g->count, g->ordering->sites.dimension, (const double *const *)g->axes};
}

/* A row for each place: its weights on those of its m neighbours that there are, and then room for
 * `more` entries. */
static hb_matrix *regress(const hb_kernel_factor *k, const hb_points *places, size_t m,
                          const uint32_t *neighbours, size_t more, double *variances)
{
    const hb_graph *g = k->graph;
    g_autofree double *noise = g_new(double, g->count + 1),
                      *weights = g_new(double, (places->count * m));
    for (size_t s = 0; s <= g->count; s++)
        noise[s] = s < g->count ? k->nugget : HB_SILENCE * k->nugget;
    hb_conditionals(&(hb_evidence){k->problem->prior->kernel, sites_of(g), noise, 1, m}, places,
                    neighbours, places->count, NULL, weights, variances);
    hb_matrix *a = g_new(hb_matrix, 1);
    *a = (hb_matrix){places->count, g->count, g_new0(size_t, places->count + 1),
                     g_new(int, places->count *(m + more)),
                     g_new(double, places->count *(m + more))};
    for (size_t i = 0, at = 0; i < places->count; a->start[++i] = at += more) {
        for (size_t j = i * m; j < (i + 1) * m && neighbours[j] < g->count; j++, at++) {
            a->index[at] = (int)neighbours[j];
            a->value[at] = weights[j];
        }
    }
    return a;
}

void hb_triangular_solve(const hb_matrix *U, bool transposed, double *x)
{
    for (size_t step = 0; step < U->rows; step++) {
        const size_t i = transposed ? U->rows - 1 - step : step, last = U->start[i + 1] - 1;
        double sum = 0;
        if (transposed) {
            const double value = x[i] /= U->value[last];
            for (size_t k = U->start[i]; k < last; k++)
                x[U->index[k]] -= U->value[k] * value;
            continue;
        }
#pragma omp simd reduction(+ : sum)
        for (size_t k = U->start[i]; k < last; k++)
            sum += U->value[k] * x[U->index[k]];
        x[i] = (x[i] - sum) / U->value[last];
    }
}

static void apply_inverse(const hb_operator *op, bool transposed, size_t count, const double *in,
                          double *out)
{
    memcpy(out, in, count * op->rows * sizeof *out);
    for (size_t j = 0; j < count; j++)
        hb_triangular_solve(op->self, transposed, out + j * op->rows);
}

static void apply_precision(const hb_operator *op, G_GNUC_UNUSED bool transposed, size_t count,
                            const double *in, double *out)
{
    g_autofree double *white = g_new(double, (count * op->rows));
    hb_matrix_apply(op->self, false, count, in, white);
    hb_matrix_apply(op->self, true, count, white, out);
}

static void apply_lower(const hb_operator *op, bool transposed, size_t count, const double *in,
                        double *out)
{
    const size_t n = op->rows;
    const CBLAS_TRANSPOSE side = transposed ? CblasTrans : CblasNoTrans;
    memcpy(out, in, count * n * sizeof *out);
    if (count == 1)
        cblas_dtrmv(CblasColMajor, CblasLower, side, CblasNonUnit, n, op->self, n, out, 1);
    else
        cblas_dtrmm(CblasColMajor, CblasLeft, CblasLower, side, CblasNonUnit, n, count, 1, op->self,
                    n, out, n);
}

static const hb_operator_type inverse = {apply_inverse, (GDestroyNotify)hb_matrix_free},
                              precision = {apply_precision}, lower = {apply_lower, g_free};

static hb_status by_conditionals(hb_kernel_factor *k, hb_error *err)
{
    const hb_graph *g = k->graph;
    const hb_points sites = sites_of(g);
    const size_t n = g->count;
    g_autofree double *variances = g_new(double, n);
    hb_matrix *U = regress(k, &sites, g->m, g->neighbours, 1, variances);
    for (size_t i = 0; i < n; i++) {
        const size_t last = U->start[i + 1] - 1;
        const double scale = U->value[last] = 1 / sqrt(variances[i] + k->nugget);
        U->index[last] = (int)i;
        for (size_t j = U->start[i]; j < last; j++)
            U->value[j] *= -scale;
        k->log_determinant += 2 * log(scale);
    }
    k->U = U;
    k->select = hb_operator_keep(g->select);
    k->root = hb_operator_new((hb_operator){&inverse, n, n, 30.0 * n * g->m, U});
    k->precision = hb_operator_new((hb_operator){&precision, n, n, 60.0 * n * g->m, U});
    return isfinite(k->log_determinant) ? HB_OK : hb_not_definite(err);
}

static hb_status exactly(hb_kernel_factor *k, const hb_points *sites, hb_error *err)
{
    const size_t n = sites->count;
    hb_kernel_gram(k->problem->prior->kernel, sites, k->gram = g_new(double, (n * n)));
    cblas_daxpy(n, 1, &k->nugget, 0, k->gram, n + 1);
    double *L = g_memdup2(k->gram, n * n * sizeof *L);
    k->select = hb_operator_identity(n);
    k->root = hb_operator_new((hb_operator){&lower, n, n, 4.0 * n * n, L, true});
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, L, n) == 0 && isfinite(L[n * n - 1])
               ? HB_OK
               : hb_not_definite(err);
}

hb_status hb_kernel_factor_new(const hb_problem *problem, bool conditional,
                               const hb_kernel_factor *like, hb_kernel_factor **factor,
                               hb_error *err)
{
    const hb_kernel *kernel = problem->prior->kernel;
    const double *axes[HB_TREE_AXES];
    const hb_points sites = hb_points_of(&problem->data.sites, 0, problem->data.sites.rows, axes);
    hb_points some = sites;
    some.count = hb_kernel_traits_of(kernel).drifts ? sites.count : 1;
    g_autofree double *variances = g_new(double, some.count);
    hb_kernel_diagonal(kernel, &some, variances);
    hb_kernel_factor *k = *factor = g_new(hb_kernel_factor, 1);
    *k = (hb_kernel_factor){problem, .nugget = relative_nugget *
                                               variances[cblas_idamax(some.count, variances, 1)]};
    if (!conditional)
        return exactly(k, &sites, err);
    k->graph = like ? g_atomic_rc_box_acquire(like->graph) : graph_new(problem);
    return by_conditionals(k, err);
}

void hb_kernel_factor_free(hb_kernel_factor *k)
{
    if (!k)
        return;
    hb_operator_release(k->select);
    hb_operator_release(k->precision);
    hb_operator_release(k->root);
    if (k->graph)
        g_atomic_rc_box_release_full(k->graph, graph_clear);
    g_free(k->gram);
    g_free(k);
}

static const uint32_t *neighbours_of(hb_graph *g, const hb_points *places, size_t predictor)
{
    const size_t m = TARGET_NEIGHBOURS;
    if (g_once_init_enter(&g->of_predictors[predictor])) {
        g_autofree uint32_t *positions = g_new(uint32_t, (places->count * m));
        uint32_t *ranks = g_new(uint32_t, (places->count * m));
        hb_ordering_search(g->ordering, places, m, positions);
        for (size_t i = 0; i < places->count; i++)
            rank_and_sort(g->ordering->tree, m, positions + i * m, ranks + i * m);
        g_once_init_leave(&g->of_predictors[predictor], ranks);
    }
    return g->of_predictors[predictor];
}

/* In the exact form, a place with the covariances c has the row L^-1 c. */
hb_operator *hb_kriging(const hb_kernel_factor *k, const hb_frame *sites, size_t predictor,
                        double *sds)
{
    const hb_kernel *kernel = k->problem->prior->kernel;
    const size_t n = k->root->rows;
    const double *axes[2][HB_TREE_AXES];
    const hb_points places = hb_points_of(sites, 0, sites->rows, axes[0]);
    hb_matrix *map;
    if (k->graph) {
        map = regress(k, &places, TARGET_NEIGHBOURS, neighbours_of(k->graph, &places, predictor), 0,
                      sds);
    } else {
        const hb_points data = hb_points_of(&k->problem->data.sites, 0, n, axes[1]);
        map = hb_matrix_dense(places.count, n);
        hb_kernel_cross(kernel, &data, &places, map->value);
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, n,
                    places.count, 1, k->root->self, n, map->value, n);
        hb_kernel_diagonal(kernel, &places, sds);
        for (size_t i = 0; i < places.count; i++)
            sds[i] -= cblas_ddot(n, map->value + i * n, 1, map->value + i * n, 1);
    }
    for (size_t i = 0; i < places.count; i++)
        sds[i] = sqrt(fmax(sds[i], 0));
    return hb_operator_of_matrix(map);
}
