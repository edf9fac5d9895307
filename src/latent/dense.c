/* A dense root in white coordinates, from the smaller of two Cholesky factors. With
 * B = sqrt(W / delta) G,
 *
 *     L L^T = I + B^T B    gives    sqrt(delta) R = L^-T,
 *     L L^T = I + B B^T    gives    sqrt(delta) R = I - B^T L^-T (L + I)^-1 B    (Andrews, 1968),
 *
 * and either way its determinant is 1 / det L. */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "latent/coordinates.h"

typedef struct {
    bool by_data;
    size_t size;
    double *gram;    /* The lower triangle of G G^T or G^T G, by columns. */
    double *columns; /* G's, for the latter. */
} analysis;

typedef struct {
    const hb_coordinates *coordinates;
    double scale, *gains; /* delta^(-1/2), and the diagonal of sqrt(W / delta). */
    double *L, *shifted;  /* And L + I. */
} root;

static void destroy_analysis(void *self)
{
    analysis *a = self;
    g_free(a->gram);
    g_free(a->columns);
    g_free(a);
}

static bool sees_kernel_itself(const hb_problem *problem)
{
    return problem->prior->kernel && !problem->data.Z &&
           hb_operator_is_diagonal(problem->data.map) &&
           hb_operator_is_diagonal(problem->noise->whiten);
}

/* out = D a D in the lower triangle, for the diagonal d. */
static void scale_both_ways(size_t n, const double *d, const double *a, double *out)
{
    for (size_t j = 0; j < n; j++)
#pragma omp simd
        for (size_t i = j; i < n; i++)
            out[j * n + i] = d[i] * d[j] * a[j * n + i];
}

static hb_status analyse(hb_coordinates *c, G_GNUC_UNUSED const hb_coordinates *like,
                         G_GNUC_UNUSED hb_error *err)
{
    const size_t rows = c->G->rows, n = MIN(rows, c->size), other = MAX(rows, c->size);
    analysis *a = c->self = g_new(analysis, 1);
    *a = (analysis){rows <= c->size, n};
    c->destroy = destroy_analysis;
    if (sees_kernel_itself(c->problem) && c->kernel->gram) {
        g_autoptr(hb_operator) D = hb_problem_whitened_map(c->problem);
        g_autofree double *diagonal = hb_operator_sums(D, false);
        a->gram = g_steal_pointer(&c->kernel->gram);
        scale_both_ways(n, diagonal, a->gram, a->gram);
        return HB_OK;
    }
    g_autoptr(hb_matrix) block = hb_matrix_dense(n, other);
    a->gram = hb_unit_vectors(n, 0, n);
    hb_operator_apply(c->G, a->by_data, n, a->gram, block->value);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, n, other, 1, block->value, other, 0, a->gram,
                n);
    if (!a->by_data) {
        a->columns = g_steal_pointer(&block->value);
    } else if (2.0 * n * other < c->G->cost) { /* Each step takes four products with G. */
        hb_operator_release(c->G);
        c->G = hb_operator_of_matrix(g_steal_pointer(&block));
    }
    return HB_OK;
}

static hb_status factor(const hb_coordinates *c, double sigma, const double *gains, double delta,
                        void **created, double *log_determinant, hb_error *err)
{
    const analysis *a = c->self;
    const size_t rows = c->G->rows, n = a->size;
    root *r = *created = g_new(root, 1);
    *r = (root){c, 1 / sqrt(delta), g_new0(double, rows), g_new(double, (n * n))};
    for (size_t i = 0; i < rows; i++)
        r->gains[i] = sqrt(sigma * (gains ? gains[i] : 1) / delta);
    if (a->by_data || !gains) {
        scale_both_ways(n, r->gains, a->gram, r->L);
    } else {
        g_autofree double *B = g_new(double, (rows * n));
        for (size_t j = 0; j < n; j++)
            for (size_t i = 0; i < rows; i++)
                B[j * rows + i] = r->gains[i] * a->columns[j * rows + i];
        cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, n, rows, 1, B, rows, 0, r->L, n);
    }
    cblas_daxpy(n, 1, &(double){1}, 0, r->L, n + 1);
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, r->L, n) != 0)
        return hb_no_root(err);
    *log_determinant = c->size * log(r->scale);
    for (size_t i = 0; i < n; i++)
        *log_determinant -= log(r->L[i * (n + 1)]);
    if (a->by_data) {
        r->shifted = g_new(double, (n * n));
        LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'L', n, n, r->L, n, r->shifted, n);
        cblas_daxpy(n, 1, &(double){1}, 0, r->shifted, n + 1);
    }
    return HB_OK;
}

static void destroy(void *self)
{
    root *r = self;
    g_free(r->gains);
    g_free(r->L);
    g_free(r->shifted);
    g_free(r);
}

static void solve(size_t n, const double *L, bool transposed, double *x)
{
    cblas_dtrsv(CblasColMajor, CblasLower, transposed ? CblasTrans : CblasNoTrans, CblasNonUnit, n,
                L, n, x, 1);
}

static void apply(const void *self, bool transposed, double *x)
{
    const root *r = self;
    const hb_coordinates *c = r->coordinates;
    const size_t n = ((analysis *)c->self)->size;
    cblas_dscal(c->size, r->scale, x, 1);
    if (!r->shifted) {
        solve(n, r->L, !transposed, x);
        return;
    }
    g_autofree double *v = g_new(double, n + c->size);
    hb_operator_apply(c->G, false, 1, x, v);
    for (size_t i = 0; i < n; i++)
        v[i] *= r->gains[i];
    solve(n, transposed ? r->L : r->shifted, false, v);
    solve(n, transposed ? r->shifted : r->L, true, v);
    for (size_t i = 0; i < n; i++)
        v[i] *= r->gains[i];
    hb_operator_apply(c->G, true, 1, v, v + n);
    cblas_daxpy(c->size, -1, v + n, 1, x, 1);
}

static hb_estimate estimate_with(const hb_problem *problem, const hb_workload *workload,
                                 bool conditional)
{
    const bool kernel = problem->prior->kernel;
    const double rows = problem->data.map->rows, sites = problem->data.sites.rows;
    const double size = !kernel ? problem->prior->root->columns
                                : sites + (problem->data.Z ? problem->data.Z->columns : 0),
                 n = fmin(rows, size);
    const double root_cost =
        !kernel ? problem->prior->root->cost : sites * (conditional ? 500 : 4 * sites);
    const double once = (problem->data.map->cost + root_cost) / HB_OPERATIONS_A_SECOND + 3e-7;
    const double forming = (sees_kernel_itself(problem) && !conditional
                                ? 0
                                : n * (once / 2 + rows * size / HB_OPERATIONS_A_SECOND)) +
                           (kernel ? hb_kernel_factor_seconds(sites, conditional) : 0);
    const double kriged = kernel && !conditional ? hb_problem_targets(problem) * sites : 0;
    const double seconds = workload->learns * forming + n * n * (1e-9 + n * 1e-11) +
                           workload->moves * (3 * once + 3e-10 * n * n) +
                           workload->learns * kriged * (4e-9 + sites * 2.5e-11) / 25;
    return (hb_estimate){.obstacle = conditional && !kernel ? "the prior is not a kernel" : NULL,
                         .decisive = seconds < 3e-3 && kernel && !conditional
                                         ? "the prior is a kernel, and the data are few"
                                         : NULL,
                         .seconds = seconds + forming / 1000,
                         .bytes = 8 * (6 * n * n + 2 * rows * size + kriged +
                                       (kernel && !conditional) * 2 * sites * sites)};
}

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    return estimate_with(problem, workload, false);
}

static hb_estimate estimate_conditional(const hb_problem *problem, const hb_workload *workload)
{
    return estimate_with(problem, workload, true);
}

static const hb_root_type exact = {true, false, analyse, factor, destroy, apply},
                          conditional = {true, true, analyse, factor, destroy, apply};

const hb_solver_type hb_latent_dense = {"dense", .estimate = estimate, .root = &exact},
                     hb_latent_vecchia_dense = {"vecchia", .estimate = estimate_conditional,
                                                .root = &conditional};
