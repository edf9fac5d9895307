#include "solver/weighted.h"

#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/cholesky.h"
#include "base/sparse_algebra.h"
#include "domain/filter.h"
#include "linalg/cg.h"

enum { DENSE, SPARSE, ITERATIVE, FORMS };
enum { MOST_DENSE = 4096, MOST_PRODUCTS = 1 << 28, TYPICAL_STEPS = 100 };

static const char *const form_names[FORMS] = {"dense", "sparse", "iterative"};
static const double rounding = 1e-14;

struct hb_weighted {
    const hb_whitened *data;
    const hb_matrix *D;
    int form;
    double cost;           /* Of a draw; infinite if the form cannot apply. */
    hb_matrix *gram;       /* What stands for J^T J; if sparse, its pattern covers D^T D. */
    hb_analysis *analysis; /* Of that pattern. */
    double *pull;          /* J^T d, if dense. */
};

/* One draw's equations. */
typedef struct {
    const hb_weighted *self;
    double sigma;
    const double *weights;
    hb_matrix matrix;    /* Has the gram's pattern; if dense, it becomes its own factor. */
    hb_cholesky *factor; /* If sparse. */
    double *edges, *nodes;
} equations;

/* J^T J, made definite along the prior's flat direction, which the data then lack. */
static hb_matrix *dense_gram(const hb_whitened *data)
{
    const hb_gaussian *prior = data->problem->prior;
    const size_t n = prior->size;
    hb_matrix *gram = hb_matrix_dense(n, n);
    for (size_t j = 0; j < n; j++) {
        g_autofree double *unit = hb_unit_vectors(n, j, 1);
        hb_whitened_normal(data, data->G, 1, unit, gram->value + j * n);
    }
    if (prior->flat_count)
        cblas_dger(CblasColMajor, n, n, cblas_dasum(n, gram->value, n + 1) / n, prior->flat, 1,
                   prior->flat, 1, gram->value, n);
    return gram;
}

/* J^T J without the projection, which changes it by a matrix of rank p; or NULL. */
static hb_matrix *sparse_gram(const hb_operator *G)
{
    hb_sparsity shape;
    if (!hb_operator_sparsity(G, &shape) || (shape.matrix && !shape.matrix->start))
        return NULL;
    const double length =
        shape.points * (shape.matrix ? (double)hb_matrix_stored(shape.matrix) / G->rows : 1);
    if (length * length * G->rows > MOST_PRODUCTS)
        return NULL;
    g_autoptr(hb_matrix) entries = hb_operator_to_sparse(G, NULL);
    return hb_sparse_gram(entries);
}

static hb_matrix *diagonal_gram(const hb_whitened *data)
{
    g_autofree double *diagonal = hb_whitened_diagonal(data, data->G);
    return hb_sparse_diagonal(data->problem->prior->size, diagonal);
}

/* Sets up one form and its cost. The dense gram is left for later. */
static hb_status prepare(hb_weighted *self, hb_error *err)
{
    const hb_problem *problem = self->data->problem;
    const double n = problem->prior->size;
    const double products = 2 * problem->data.map->cost + 2 * hb_transform_cost(n);
    self->cost =
        self->form == DENSE && n <= MOST_DENSE ? n * n * (n / 3 + 30) + products : INFINITY;
    g_autoptr(hb_matrix) gram = self->form == SPARSE      ? sparse_gram(self->data->G)
                                : self->form == ITERATIVE ? diagonal_gram(self->data)
                                                          : NULL;
    if (!gram)
        return HB_OK;
    g_autoptr(hb_matrix) links = hb_sparse_gram(self->D);
    self->gram = hb_sparse_sum(1, gram, 0, links);
    HB_TRY(hb_analysis_new(self->gram, &self->analysis, err));
    const hb_fill fill = hb_analysis_fill(self->analysis);
    const double steps = self->form == SPARSE ? 1.0 + problem->flat_count : TYPICAL_STEPS;
    self->cost = 3 * fill.operations + 500 * fill.entries + steps * (products + 80 * fill.entries);
    return HB_OK;
}

hb_status hb_weighted_new(const hb_whitened *data, const hb_matrix *D, const char *backend,
                          hb_place place, hb_weighted **weighted, hb_error *err)
{
    g_autoptr(hb_weighted) best = NULL;
    for (int form = 0; form < FORMS; form++) {
        if (backend && !g_str_equal(backend, form_names[form]))
            continue;
        g_autoptr(hb_weighted) candidate = g_new(hb_weighted, 1);
        *candidate = (hb_weighted){data, D, .form = form};
        if (prepare(candidate, err) == HB_OK && candidate->cost < (best ? best->cost : INFINITY)) {
            hb_weighted_free(best);
            best = g_steal_pointer(&candidate);
        }
    }
    if (!best) {
        hb_reject(err, place, "prior.differences cannot run on %s back end for this problem",
                  backend ? "that" : "any");
        return hb_hint(err, "leave sampler.backend out, or use fewer unknowns");
    }
    if (best->form == DENSE) {
        best->gram = dense_gram(data);
        best->pull = g_new(double, D->columns);
        hb_whitened_apply(data, data->G, true, data->d, best->pull);
    }
    *weighted = g_steal_pointer(&best);
    return HB_OK;
}

void hb_weighted_free(hb_weighted *weighted)
{
    if (!weighted)
        return;
    hb_matrix_free(weighted->gram);
    hb_analysis_free(weighted->analysis);
    g_free(weighted->pull);
    g_free(weighted);
}

hb_weighted_plan hb_weighted_plan_of(const hb_weighted *weighted)
{
    const double factor = weighted->analysis ? hb_analysis_fill(weighted->analysis).entries : 0;
    return (hb_weighted_plan){form_names[weighted->form], weighted->cost,
                              16 * (factor + hb_matrix_stored(weighted->gram))};
}

/* An entry that is known to be stored. */
static double *entry_at(const hb_matrix *a, size_t i, int j)
{
    if (!a->start)
        return a->value + i * a->columns + j;
    size_t k = a->start[i];
    while (a->index[k] != j)
        k++;
    return a->value + k;
}

/* The diagonal is raised by a few roundings, so that no weight can make a pivot vanish. */
static hb_status factorise(equations *e, hb_error *err)
{
    const hb_weighted *self = e->self;
    const size_t n = e->matrix.rows, stored = hb_matrix_stored(self->gram);
    cblas_dcopy(stored, self->gram->value, 1, e->matrix.value, 1);
    cblas_dscal(stored, e->sigma, e->matrix.value, 1);
    for (size_t edge = 0; edge < self->D->rows; edge++) {
        const hb_row row = hb_matrix_row(self->D, edge);
        for (size_t a = 0; a < row.count; a++)
            for (size_t b = 0; b < row.count; b++)
                *entry_at(&e->matrix, hb_row_column(row, a), (int)hb_row_column(row, b)) +=
                    e->weights[edge] * (a == b ? 1 + rounding : -1);
    }
    bool definite;
    if (self->analysis)
        HB_TRY(hb_cholesky_factor(self->analysis, &e->matrix, &e->factor, &definite, err));
    else
        definite = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, e->matrix.value, n) == 0;
    if (definite)
        return HB_OK;
    hb_fail(err, HB_NOWHERE, "at sigma = %.3g, rounding hides the prior", e->sigma);
    return hb_hint(err, "give noise.sd a number or a larger lower limit");
}

static void solve_dense(const equations *e, CBLAS_TRANSPOSE side, double *x)
{
    const size_t n = e->matrix.rows;
    cblas_dtrsv(CblasColMajor, CblasLower, side, CblasNonUnit, n, e->matrix.value, n, x, 1);
}

static void precondition(const void *context, double *x)
{
    const equations *e = context;
    const size_t n = e->matrix.rows;
    if (e->factor) {
        hb_cholesky_solve(e->factor, 1, x);
    } else {
        solve_dense(e, CblasNoTrans, x);
        solve_dense(e, CblasTrans, x);
    }
    const hb_gaussian *prior = e->self->data->problem->prior;
    hb_project_out(n, prior->flat_count, prior->flat, 1, x);
}

/* out += D^T edges */
static void add_divergence(const equations *e, double *out)
{
    hb_matrix_apply(e->self->D, true, 1, e->edges, e->nodes);
    cblas_daxpy(e->matrix.rows, 1, e->nodes, 1, out, 1);
}

static void multiply(const void *context, const double *in, double *out)
{
    const equations *e = context;
    hb_whitened_normal(e->self->data, e->self->data->G, e->sigma, in, out);
    hb_matrix_apply(e->self->D, false, 1, in, e->edges);
    for (size_t edge = 0; edge < e->self->D->rows; edge++)
        e->edges[edge] *= e->weights[edge];
    add_divergence(e, out);
}

/* r^T A^-1 r <= r^T (D^T W D)^+ r <= sum f^2 / W for any flow f with D^T f = r (Thomson's
 * principle), such as D (D^T D)^+ r = D C0 r / 2. */
static double bound(const void *context, const double *r)
{
    const equations *e = context;
    const hb_gaussian *prior = e->self->data->problem->prior;
    g_autofree double *half = g_new(double, prior->size);
    hb_operator_apply(prior->root, true, 1, r, half);
    hb_operator_apply(prior->root, false, 1, half, e->nodes);
    hb_matrix_apply(e->self->D, false, 1, e->nodes, e->edges);
    double sum = 0;
    for (size_t edge = 0; edge < e->self->D->rows; edge++)
        sum += e->edges[edge] * e->edges[edge] / e->weights[edge];
    return sum / 4;
}

/* The dense factor is that of A + E, with |E| below about rounding trace(A). That moves a draw by
 * at most |E| |A^-1| sqrt(sigma |d|^2 + n) standard deviations. Off the flat direction A^-1 is at
 * most (D^T D)^+ / min W, and along it about n / trace(sigma J^T J). */
static double factor_error(const equations *e)
{
    const hb_whitened *data = e->self->data;
    const hb_gaussian *prior = data->problem->prior;
    const size_t n = prior->size, count = e->self->D->rows;
    const double seen = e->sigma * cblas_dasum(n, e->self->gram->value, n + 1);
    const double trace = seen + 2 * cblas_dasum(count, e->weights, 1);
    const double sd = gsl_stats_max(hb_filter_of(prior->root)->gains, 1, n);
    const double variance =
        fmax(sd * sd / 2 / gsl_stats_min(e->weights, 1, count), prior->flat_count * n / seen);
    return rounding * trace * variance *
           sqrt(e->sigma * cblas_ddot(data->rows, data->d, 1, data->d, 1) + n);
}

/* w = L^-T (L^-1 sigma J^T d + z), for the dense factor L and white z. */
static void draw_from_factor(const equations *e, hb_rng *rng, double *w)
{
    const hb_gaussian *prior = e->self->data->problem->prior;
    const size_t n = prior->size;
    memcpy(e->nodes, e->self->pull, n * sizeof *w);
    solve_dense(e, CblasNoTrans, e->nodes);
    hb_rng_normals(rng, n, w);
    cblas_daxpy(n, e->sigma, e->nodes, 1, w, 1);
    solve_dense(e, CblasTrans, w);
    hb_project_out(n, prior->flat_count, prior->flat, 1, w);
}

hb_status hb_weighted_draw(const hb_weighted *weighted, double sigma, const double *weights,
                           hb_rng *rng, double *w, double *steps, hb_error *err)
{
    const size_t n = weighted->D->columns, count = weighted->D->rows;
    g_autofree double *values = g_new(double, hb_matrix_stored(weighted->gram));
    g_autofree double *edges = g_new(double, count), *z = g_new(double, count);
    g_autofree double *nodes = g_new(double, n), *residual = g_new(double, n);
    equations e = {weighted, sigma, weights, *weighted->gram, NULL, edges, nodes};
    e.matrix.value = values;
    const hb_status status = factorise(&e, err);
    g_autoptr(hb_cholesky) factor G_GNUC_UNUSED = e.factor;
    HB_TRY(status);
    if (weighted->form == DENSE && factor_error(&e) <= HB_CG_TOLERANCE) {
        draw_from_factor(&e, rng, w);
        ++*steps;
        return HB_OK;
    }

    /* Nothing else holds w's flat part, which would grow from rounding as w is rescaled. */
    const hb_gaussian *prior = weighted->data->problem->prior;
    hb_project_out(n, prior->flat_count, prior->flat, 1, w);
    hb_whitened_perturbed(weighted->data, weighted->data->G, sigma, w, rng, residual);
    hb_matrix_apply(weighted->D, false, 1, w, edges);
    hb_rng_normals(rng, count, z);
    for (size_t edge = 0; edge < count; edge++)
        edges[edge] = sqrt(weights[edge]) * z[edge] - weights[edge] * edges[edge];
    add_divergence(&e, residual);
    return hb_cg_solve(&(hb_cg_system){n, &e, multiply, precondition, bound}, residual, w, steps,
                       err);
}
