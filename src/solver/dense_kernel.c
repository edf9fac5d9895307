/* The dense back end under a kernel prior. It works with G = whiten Cov(data, data) whiten^T and
 * never inverts the kernel, so one that is singular to rounding needs no jitter. It factorises no
 * further than its use calls for: Cholesky for one lambda, a band for many, and eigenvectors
 * for the field. Covariances with the targets are made a block at a time. */
#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/norm.h"
#include "linalg/band.h"
#include "model/covariance.h"
#include "solver/modes.h"
#include "solver/simulation.h"

enum { BLOCK = 256, PANEL = 128 };

/* The most by which a variance may be off, relative to itself, once the weakest modes are pooled.
 */
static const double variance_tolerance = 1e-3;

typedef struct {
    hb_modes modes;
    const hb_system *system;
    const hb_kernel *kernel;
    size_t size;
    double *matrix; /* G, or U for HB_EVERYTHING: its last modes.count vectors are the modes. */
    hb_band band;
    hb_matrix *root; /* Of the prior at the data's sites and perhaps the nodes, once needed. */
} dense_kernel;

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    const double size = problem->data.map->rows, sites = problem->data.sites.rows;
    const bool simulates = workload->draws && hb_simulation_pays(problem, workload->learns);
    const double targets = hb_problem_targets(problem),
                 nodes =
                     simulates || problem->data.on_nodes ? 0 : problem->predictors[0].sites.rows,
                 joint = workload->draws ? sites + nodes : 0;
    const double mapping =
        hb_operator_is_identity(problem->data.map) ? 0 : sites * sites * (2 * size + 80);
    const double operations =
        1.6 * pow(size, 3) + mapping + joint * joint * (joint / 2 + HB_KERNEL_VALUE_COST) +
        workload->draws * 20 * (joint * joint + size * size) +
        (workload->moments > 0) * (2.5 * pow(size, 3) + (2 * size + 80) * size * targets + mapping);
    return (hb_estimate){
        .decisive = size <= 1000 ? "the prior is a kernel, and the data are few" : NULL,
        .seconds = operations / HB_OPERATIONS_A_SECOND + hb_modes_seconds(problem, workload, size) +
                   (simulates ? workload->draws * hb_simulation_seconds(problem) : 0),
        .bytes = sizeof(double) *
                 (3 * size * size + 2 * joint * joint + workload->threads * 3.0 * BLOCK * sites),
    };
}

static void whiten_block(const dense_kernel *self, bool transposed, size_t count, double *block)
{
    const hb_operator *whiten = self->system->problem->noise->whiten;
    if (hb_operator_is_identity(whiten))
        return;
    g_autofree double *raw = g_memdup2(block, count * self->size * sizeof *block);
    hb_operator_apply(whiten, transposed, count, raw, block);
}

/* Eigenvalues within rounding of zero are zero. */
static hb_status find_modes(dense_kernel *self, double rounding, hb_traits *traits, hb_error *err)
{
    const size_t n = self->size, nrhs = self->system->nrhs;
    g_autofree double *reflectors = self->matrix, *s = g_new(double, n);
    self->matrix = g_new0(double, (n * n));
    HB_TRY(
        hb_band_diagonalise(&self->band, reflectors, self->system->threads, s, self->matrix, err));
    for (size_t k = 0; k < n; k++)
        s[k] = s[k] > rounding ? sqrt(s[k]) : 0;
    double *z = g_new(double, (nrhs * n));
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, n, nrhs, n, 1, self->matrix, n,
                self->system->data, n, 0, z, n);
    hb_modes_init(&self->modes, self->system, n, g_steal_pointer(&s), z, traits);
    return HB_OK;
}

static bool has_one_lambda(const hb_system *system)
{
    return system->use == HB_ONE_LAMBDA || system->use == HB_ONE_DRAW;
}

static hb_status factorise(dense_kernel *self, hb_traits *traits, hb_error *err)
{
    const hb_system *system = self->system;
    const size_t n = self->size;
    hb_covariance_matrix(self->kernel, &system->problem->data, self->matrix);
    if (!hb_operator_is_identity(system->problem->noise->whiten)) {
        whiten_block(self, false, n, self->matrix);
        cblas_dimatcopy(CblasColMajor, CblasTrans, n, n, 1, self->matrix, n, n);
        whiten_block(self, false, n, self->matrix);
    }
    *traits = (hb_traits){.rank = n, .typical = hb_norm1(n, self->matrix, n + 1) / n};
    if (!(traits->typical > 0 && isfinite(traits->typical)))
        return hb_not_definite(err);
    if (has_one_lambda(system))
        return HB_OK;
    const size_t width = system->use == HB_MANY_LAMBDAS && n > 1000 ? 48 : 1;
    self->band = hb_band_of(n, width, self->matrix, system->nrhs, system->data);
    const double rounding = DBL_EPSILON * hb_band_norm(&self->band);
    traits->lowest = hb_band_exceeds(&self->band, 16 * rounding) ? 0 : 16 * rounding;
    while (!hb_band_exceeds(&self->band, -traits->lowest / 2))
        if ((traits->lowest *= 2) > 1e6 * rounding)
            return hb_not_definite(err);
    return system->use == HB_EVERYTHING ? find_modes(self, rounding, traits, err) : HB_OK;
}

static void destroy(void *backend)
{
    dense_kernel *self = backend;
    hb_modes_clear(&self->modes);
    hb_band_clear(&self->band);
    hb_matrix_free(self->root);
    g_free(self->matrix);
    g_free(self);
}

static hb_status create(const hb_system *system, void **created, hb_traits *traits, hb_error *err)
{
    const size_t n = system->problem->data.map->rows;
    dense_kernel *self = *created = g_new(dense_kernel, 1);
    *self = (dense_kernel){.system = system,
                           .kernel = system->problem->prior->kernel,
                           .size = n,
                           .matrix = g_new(double, (n * n))};
    return factorise(self, traits, err);
}

/* A new Cholesky factor of G + lambda I, or NULL. */
static double *cholesky(const dense_kernel *self, double lambda)
{
    const size_t n = self->size;
    g_autofree double *L = g_memdup2(self->matrix, n * n * sizeof *L);
    cblas_daxpy(n, 1, &lambda, 0, L, n + 1);
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, L, n) ? NULL : g_steal_pointer(&L);
}

static bool integrate_by_cholesky(const dense_kernel *self, double lambda, double *gram,
                                  double *log_determinant)
{
    const size_t n = self->size, nrhs = self->system->nrhs;
    g_autofree double *L = cholesky(self, lambda);
    g_autofree double *solved = g_memdup2(self->system->data, nrhs * n * sizeof *solved);
    if (!L)
        return false;
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, n, nrhs, 1, L, n,
                solved, n);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, nrhs, nrhs, n, lambda, solved, n, solved,
                n, 0, gram, nrhs);
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += log(L[i * n + i] * L[i * n + i] / lambda);
    if (log_determinant)
        *log_determinant = sum;
    return true;
}

static hb_status integrate(void *backend, int thread, double lambda, const double *weights,
                           double *gram, double *log_determinant, hb_error *err)
{
    dense_kernel *self = backend;
    if (self->system->use == HB_EVERYTHING)
        return hb_modes_integrate(self, thread, lambda, weights, gram, log_determinant, err);
    const bool definite = has_one_lambda(self->system)
                              ? integrate_by_cholesky(self, lambda, gram, log_determinant)
                              : hb_band_integrate(&self->band, lambda, gram, log_determinant);
    return definite ? HB_OK : hb_not_definite(err);
}

static const double *mode_vectors(const dense_kernel *self)
{
    return self->matrix + (self->size - self->modes.count) * self->size;
}

/* Where the results for some lambdas go, and their weights on the modes, a vector each. */
typedef struct {
    size_t count, targets;
    const double *lambdas;
    double *means, *variances;
    double *mean_weights, *variance_weights;
} request;

/* variance += a^2 . variance_weights, for a block of vectors a over modes from..to-1. Squares a. */
static void add_variances(const dense_kernel *self, const request *r, size_t first, size_t count,
                          size_t from, size_t to, double *a)
{
    const size_t n = to - from;
#pragma omp simd
    for (size_t i = 0; i < count * n; i++)
        a[i] *= a[i];
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, count, r->count, n, 1, a, n,
                r->variance_weights + from, self->modes.count, 1, r->variances + first, r->targets);
}

/* With a = U^T whiten Cov(data, target), the covariances with the modes:
 *     mean = sum a z / (s^2 + lambda),    variance = (prior - sum a^2 / (s^2 + lambda)) / lambda.
 */
static void set_weights(const dense_kernel *self, const request *r)
{
    const hb_modes *modes = &self->modes;
    for (size_t j = 0; j < r->count; j++) {
        for (size_t k = 0; k < modes->count; k++) {
            const double weight = 1 / (modes->s[k] * modes->s[k] + r->lambdas[j]);
            r->variance_weights[j * modes->count + k] = -weight / r->lambdas[j];
            for (size_t rhs = 0; rhs < modes->nrhs; rhs++)
                r->mean_weights[(j * modes->nrhs + rhs) * modes->count + k] =
                    weight * modes->z[rhs * modes->count + k];
        }
    }
}

/* U is orthogonal, so the modes not yet met share what is left of |a|^2, and their weights lie
 * between those of s and of 0. If that pins every variance down, takes the middle and returns true.
 */
static bool pool_rest(const request *r, size_t first, size_t count, double s, const double *whole,
                      const double *left)
{
    for (int apply = 0; apply < 2; apply++) {
        for (size_t j = 0; j < r->count; j++) {
            const double lambda = r->lambdas[j], most = 1 / (lambda * lambda),
                         least = 1 / (lambda * (s * s + lambda));
            double *variances = r->variances + j * r->targets + first;
            for (size_t i = 0; i < count; i++) {
                const double error_bound = left[i] * (most - least) / 2 + 1e-13 * whole[i] * most;
                if (apply)
                    variances[i] -= left[i] * (most + least) / 2;
                else if (!(error_bound <= variance_tolerance * (variances[i] - left[i] * most)))
                    return false;
            }
        }
    }
    return true;
}

/* From a block of whitened covariances with the data, through the strongest modes first. */
static void explain_variances(const dense_kernel *self, const request *r, size_t first,
                              size_t count, const double *cross)
{
    const size_t n = self->size;
    g_autofree double *a = g_new(double, (count * PANEL));
    double whole[BLOCK], left[BLOCK];
    for (size_t i = 0; i < count; i++)
        whole[i] = left[i] = cblas_ddot(n, cross + i * n, 1, cross + i * n, 1);
    for (size_t to = self->modes.count; to > 0;) {
        const size_t width = MIN(PANEL, to), from = to - width;
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, width, count, n, 1,
                    mode_vectors(self) + from * n, n, cross, n, 0, a, width);
        for (size_t i = 0; i < count; i++)
            left[i] -= cblas_ddot(width, a + i * width, 1, a + i * width, 1);
        add_variances(self, r, first, count, from, to, a);
        to = from;
        if (to > 0 && pool_rest(r, first, count, self->modes.s[to - 1], whole, left))
            return;
    }
}

static void moments_elsewhere(const dense_kernel *self, const request *r,
                              const hb_predictor *predictor, size_t first)
{
    const size_t rows = predictor->map->rows;
    const size_t n = self->size, columns = r->count * self->modes.nrhs;
    g_autofree double *prior = g_new(double, rows), *on_data = g_new(double, (columns * n));
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, columns, self->modes.count, 1,
                mode_vectors(self), n, r->mean_weights, self->modes.count, 0, on_data, n);
    hb_covariance_diagonal(self->kernel, predictor, prior);
    for (size_t j = 0; j < r->count; j++)
        cblas_daxpy(rows, 1 / r->lambdas[j], prior, 1, r->variances + j * r->targets + first, 1);
#pragma omp parallel for schedule(dynamic) num_threads(self->system->threads)
    for (size_t row = 0; row < rows; row += BLOCK) {
        const size_t count = MIN(BLOCK, rows - row);
        g_autofree double *cross = g_new(double, (count * n));
        hb_covariance_block(self->kernel, &self->system->problem->data, predictor, row, count,
                            cross);
        whiten_block(self, false, count, cross);
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, count, columns, n, 1, cross, n,
                    on_data, n, 0, r->means + first + row, r->targets);
        explain_variances(self, r, first + row, count, cross);
    }
}

/* A new measurement of the field itself differs from the predictor before it only by what the
 * solver adds. */
static bool repeats(const hb_predictor *predictor, const hb_predictor *before)
{
    return !predictor->Z && hb_operator_is_identity(predictor->map) &&
           hb_operator_is_identity(before->map) && predictor->on_nodes == before->on_nodes &&
           hb_share_sites(predictor, before);
}

static void repeat_moments(const dense_kernel *self, const request *r, size_t first, size_t rows)
{
    LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'A', rows, r->count * self->modes.nrhs,
                        r->means + first - rows, r->targets, r->means + first, r->targets);
    LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'A', rows, r->count, r->variances + first - rows,
                        r->targets, r->variances + first, r->targets);
}

static hb_status moments(void *backend, size_t count, const double *lambdas, double *means,
                         double *variances, G_GNUC_UNUSED hb_error *err)
{
    const dense_kernel *self = backend;
    const hb_problem *problem = self->system->problem;
    g_autofree double *weights =
        g_new(double, (count * (self->modes.nrhs + 1) * self->modes.count));
    request r = {count, hb_problem_targets(problem), lambdas, .variance_weights = weights,
                 .mean_weights = weights + count * self->modes.count};
    r.means = means;
    r.variances = memset(variances, 0, count * r.targets * sizeof *variances);
    set_weights(self, &r);
    for (size_t v = 0, first = 0; v < problem->predictor_count;
         first += problem->predictors[v++].map->rows) {
        const hb_predictor *predictor = &problem->predictors[v];
        if (predictor->is_data)
            hb_modes_residuals(&self->modes, self->system, self->matrix, count, lambdas, means,
                               variances);
        else if (v > 0 && repeats(predictor, predictor - 1))
            repeat_moments(self, &r, first, predictor->map->rows);
        else
            moments_elsewhere(self, &r, predictor, first);
    }
    return HB_OK;
}

/* A pivoted Cholesky factor of the kernel at the data's sites, followed by the nodes unless they
 * are the same or are left to a path. */
static hb_matrix *prior_root(const hb_problem *problem)
{
    const hb_frame *sites = &problem->data.sites, *nodes = &problem->predictors[0].sites;
    const bool joint = !problem->path && !problem->data.on_nodes &&
                       !hb_kernel_traits_of(problem->prior->kernel).nodes;
    const size_t n = sites->rows + joint * nodes->rows;
    g_autofree double *places = g_new(double, (sites->count * n)), *C = g_new(double, (n * n));
    const double *axes[HB_TREE_AXES];
    for (size_t d = 0; d < sites->count; d++) {
        axes[d] = memcpy(places + d * n, sites->columns[d].values, sites->rows * sizeof *places);
        cblas_dcopy(n - sites->rows, nodes->columns[d].values, 1, places + d * n + sites->rows, 1);
    }
    hb_kernel_gram(problem->prior->kernel, &(hb_points){n, sites->count, axes}, C);
    return hb_matrix_pivoted_root(n, C);
}

/* x = (G + lambda I)^-1 x, but for directions that the field does not reach. */
static hb_status solve(const dense_kernel *self, double lambda, double *x, hb_error *err)
{
    const size_t n = self->size, count = self->modes.count;
    if (has_one_lambda(self->system)) {
        g_autofree double *L = cholesky(self, lambda);
        if (!L)
            return hb_not_definite(err);
        LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', n, 1, L, n, x, n);
        return HB_OK;
    }
    g_autofree double *c = g_new(double, count);
    cblas_dgemv(CblasColMajor, CblasTrans, n, count, 1, mode_vectors(self), n, x, 1, 0, c, 1);
    for (size_t k = 0; k < count; k++)
        c[k] /= self->modes.s[k] * self->modes.s[k] + lambda;
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, count, 1, mode_vectors(self), n, c, 1, 0, x, 1);
    return HB_OK;
}

/* out += op z / sqrt(precision), for white z. */
static void add_random(const hb_operator *op, double precision, hb_rng *rng, double *out)
{
    g_autofree double *z = g_new(double, op->columns), *image = g_new(double, op->rows);
    hb_rng_normals(rng, op->columns, z);
    hb_operator_apply(op, false, 1, z, image);
    cblas_daxpy(op->rows, 1 / sqrt(precision), image, 1, out, 1);
}

/* Corrects a prior draw R xi by the misfit of its own noisy data (Matheron's rule):
 *     xi += (whiten H R)^T (G + lambda I)^-1 misfit. */
static hb_status draw(void *backend, G_GNUC_UNUSED int thread, double sigma, double delta,
                      const double *combination, hb_rng *rng, double *w, hb_error *err)
{
    dense_kernel *self = backend;
    const hb_problem *problem = self->system->problem;
    const hb_predictor *data = &problem->data;
    if (g_once_init_enter(&self->root))
        g_once_init_leave(&self->root, prior_root(problem));
    const hb_matrix *R = self->root;
    const size_t n = self->size, nodes = problem->predictors[0].sites.rows;
    g_autofree double *xi = g_new(double, R->columns + 1), *prior = g_new0(double, R->rows),
                      *change = g_new0(double, R->rows), *misfit = g_new(double, n);
    hb_rng_normals(rng, R->columns, xi);
    cblas_dscal(R->columns, 1 / sqrt(delta), xi, 1);
    hb_matrix_apply(R, false, 1, xi, prior);
    hb_operator_apply(data->map, false, 1, prior, misfit);
    if (data->Z)
        add_random(data->Z, delta, rng, misfit);
    whiten_block(self, false, 1, misfit);
    g_autoptr(hb_operator) white = hb_operator_identity(n);
    add_random(white, sigma, rng, misfit);
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, self->system->nrhs, 1, self->system->data, n,
                combination, 1, -1, misfit, 1);
    HB_TRY(solve(self, delta / sigma, misfit, err));
    whiten_block(self, true, 1, misfit);
    hb_operator_apply(data->map, true, 1, misfit, change);
    hb_matrix_apply(R, true, 1, change, xi);
    hb_matrix_apply(R, false, 1, xi, change);
    cblas_daxpy(R->rows, 1, change, 1, prior, 1);
    if (problem->path)
        return hb_simulate(problem->path, problem, prior, NULL, delta, rng, w, err);
    memcpy(w, prior + R->rows - nodes, nodes * sizeof *w);
    return HB_OK;
}

const hb_solver_type hb_solver_dense_kernel = {
    .name = "dense",
    .prior = HB_KERNEL,
    .estimate = estimate,
    .create = create,
    .destroy = destroy,
    .integrate = integrate,
    .moments = moments,
    .pass = hb_modes_pass,
    .draw = draw,
};
