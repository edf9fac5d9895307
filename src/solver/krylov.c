/* A prior in A under any map, with no factor. With w = R xi and B = G R, conjugate gradients solve
 * lambda I + B^T B, whose diagonal in the prior's modes preconditions them. What that diagonal
 * leaves of the determinant comes from fixed probes, and the variances from fixed draws. */
#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "domain/filter.h"
#include "linalg/krylov.h"
#include "solver/type.h"

enum { PROBES = 5, BLOCK = 8, BLOCKS = 16, USUAL_STEPS = 100, MOST_STEPS = 5000 };

/* Of the log density; of a probe's energy; and of a draw's, as a share of it. */
static const double tolerance = 0.02, probe_tolerance = 0.3, draw_tolerance = 2e-4;

typedef struct {
    const hb_system *system;
    hb_operator *B;
    double *b; /* The diagonal of B^T B. */
} krylov;

typedef struct {
    const krylov *self;
    double lambda;
} equations;

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    if (!hb_filter_of(problem->prior->root))
        return (hb_estimate){.obstacle = "the prior is not a formula in A"};
    const hb_operator *H = problem->data.map;
    const bool long_rows = H->cost > 10 * H->rows * sqrt(H->columns);
    const double nrhs = problem->flat_count + 1,
                 cost = H->cost / (long_rows ? 8 : 1) + problem->prior->root->cost;
    const double solves = workload->integrals * (nrhs + PROBES) + 4 * workload->draws +
                          fmin(workload->moments, 1) * (nrhs + BLOCK * BLOCKS / 2.0);
    const double seconds =
        (HB_DIAGONAL_PROBES + 2 * USUAL_STEPS * solves) * cost / HB_OPERATIONS_A_SECOND;
    /* Data that leave gaps take many more steps. An exact back end is worth some wait. */
    return (hb_estimate){.seconds = seconds,
                         .bytes = 64 * (nrhs + PROBES) * (H->rows + H->columns) * workload->threads,
                         .handicap = (long_rows || H->rows == H->columns ? 2 : 30) +
                                     0.1 * workload->integrals / seconds,
                         .climbs = true};
}

/* The steps grow as lambda^-1/2, once most modes are either well seen or not at all. */
static hb_status create(const hb_system *system, void **created, hb_traits *traits,
                        G_GNUC_UNUSED hb_error *err)
{
    krylov *self = *created = g_new(krylov, 1);
    hb_operator *B = hb_problem_whitened_root(system->problem);
    *self = (krylov){system, B, hb_whitened_diagonal(system->whitened, B)};
    g_autofree double *b = g_memdup2(self->b, B->columns * sizeof *b);
    const double typical =
        gsl_stats_select(b, 1, B->columns, B->columns - 1 - MIN(B->rows, B->columns) / 8);
    *traits = (hb_traits){system->problem->prior->rank, typical > 0 ? typical : 1, 1e-5 * typical};
    return HB_OK;
}

static void destroy(void *solver)
{
    krylov *self = solver;
    hb_operator_release(self->B);
    g_free(self->b);
    g_free(self);
}

static void multiply(const void *context, size_t count, const double *in, double *out)
{
    const equations *e = context;
    const hb_operator *B = e->self->B;
    g_autofree double *image = g_new(double, count * B->rows);
    hb_operator_apply(B, false, count, in, image);
    hb_operator_apply(B, true, count, image, out);
    cblas_daxpy(count * B->columns, e->lambda, in, 1, out, 1);
}

static void precondition(const void *context, const double *in, double *out)
{
    const equations *e = context;
    const double *b = e->self->b, lambda = e->lambda;
    const size_t n = e->self->B->columns;
#pragma omp simd
    for (size_t k = 0; k < n; k++)
        out[k] = in[k] / (lambda + b[k]);
}

static hb_status solve(const krylov *self, double lambda, size_t count, double *r, double *xi,
                       hb_descent *descents, hb_error *err)
{
    const hb_krylov A = {self->B->columns, MOST_STEPS, &(equations){self, lambda}, multiply,
                         precondition};
    if (hb_krylov_solve(&A, count, r, xi, descents))
        return HB_OK;
    hb_fail(err, HB_NOWHERE, "at delta/sigma = %.3g, conjugate gradients do not converge", lambda);
    return hb_hint(err, "give noise.sd a number or a larger lower limit, or use fewer unknowns");
}

/* Of each right-hand side d: the mean xi, and d - B xi. Unless its pointer is NULL, log det S. */
static hb_status fit(const krylov *self, double lambda, double **xi, double **residuals,
                     double *log_determinant, hb_error *err)
{
    const hb_operator *B = self->B;
    const double *D = self->system->data;
    const size_t n = B->columns, rows = B->rows, nrhs = self->system->nrhs,
                 count = nrhs + (log_determinant ? PROBES : 0);
    g_autofree double *r = g_new(double, (count * n));
    g_autofree hb_descent *descents = g_new(hb_descent, count);
    hb_operator_apply(B, true, nrhs, D, r);
    if (log_determinant)
        hb_grid_probes(self->system->problem->grid, PROBES, r + nrhs * n);
    for (size_t j = 0; j < count; j++) {
        const double energy = j < nrhs ? pow(cblas_dnrm2(rows, D + j * rows, 1), 2) : 0;
        descents[j] =
            (hb_descent){energy, tolerance / rows, j < nrhs ? 1e-20 * energy : probe_tolerance};
        for (size_t k = 0; j >= nrhs && k < n; k++)
            r[j * n + k] *= sqrt(lambda + self->b[k]);
    }
    *xi = g_new(double, (count * n));
    *residuals = g_new(double, (nrhs * rows));
    HB_TRY(solve(self, lambda, count, r, *xi, descents, err));
    hb_operator_apply(B, false, nrhs, *xi, *residuals);
    cblas_daxpby(nrhs * rows, 1, D, 1, -1, *residuals, 1);
    if (!log_determinant)
        return HB_OK;
    *log_determinant = 0;
    for (size_t k = 0; k < n; k++)
        *log_determinant += log1p(self->b[k] / lambda);
    for (size_t j = nrhs; j < count; j++)
        *log_determinant += descents[j].log_form;
    return HB_OK;
}

/* d^T S^-1 d is the least |d - B xi|^2 + lambda |xi|^2, so the searches' errors multiply. */
static hb_status integrate(void *solver, G_GNUC_UNUSED int thread, double lambda,
                           G_GNUC_UNUSED const double *weights, double *gram,
                           double *log_determinant, hb_error *err)
{
    const krylov *self = solver;
    const size_t n = self->B->columns, rows = self->B->rows, nrhs = self->system->nrhs;
    g_autofree double *xi = NULL, *residuals = NULL;
    HB_TRY(fit(self, lambda, &xi, &residuals, log_determinant, err));
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, nrhs, nrhs, rows, 1, residuals, rows,
                residuals, rows, 0, gram, nrhs);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, nrhs, nrhs, n, lambda, xi, n, xi, n, 1,
                gram, nrhs);
    return HB_OK;
}

/* Draws of w less its mean, at sigma = 1: xi solves the equations for B^T e + lambda^1/2 z, with e
 * and z white. */
static hb_status perturb(const krylov *self, double lambda, size_t count, hb_rng *rng, double *e,
                         double *w, hb_error *err)
{
    const size_t n = self->B->columns;
    g_autofree double *r = g_new(double, (2 * count * n));
    double *xi = r + count * n;
    hb_descent descents[BLOCK];
    for (size_t j = 0; j < count; j++)
        descents[j] = (hb_descent){.least = draw_tolerance * n};
    hb_rng_normals(rng, count * self->B->rows, e);
    hb_rng_normals(rng, count * n, xi);
    hb_operator_apply(self->B, true, count, e, r);
    cblas_daxpy(count * n, sqrt(lambda), xi, 1, r, 1);
    HB_TRY(solve(self, lambda, count, r, xi, descents, err));
    hb_operator_apply(self->system->problem->prior->root, false, count, xi, w);
    return HB_OK;
}

/* Adds the squares of a block's vectors. */
static void add_squares(size_t size, const double *block, double *sums)
{
    for (size_t j = 0; j < BLOCK; j++)
        for (size_t i = 0; i < size; i++)
            sums[i] += block[j * size + i] * block[j * size + i];
}

/* G w and e - G w have the variances 1 - diag S^-1 and diag S^-1. */
static void tally(const krylov *self, double *e, const double *w, double *squares, double *fits)
{
    const hb_problem *problem = self->system->problem;
    g_autoptr(hb_operator) G = hb_problem_whitened_map(problem);
    for (const hb_predictor *predictor = problem->predictors;
         predictor < problem->predictors + problem->predictor_count;
         squares += predictor++->map->rows) {
        const size_t rows = predictor->map->rows;
        g_autofree double *image = g_new(double, (BLOCK * rows));
        hb_operator_apply(predictor->is_data ? G : predictor->map, false, BLOCK, w, image);
        add_squares(rows, image, predictor->is_data ? fits : squares);
        if (predictor->is_data) {
            cblas_daxpy(BLOCK * rows, -1, image, 1, e, 1);
            add_squares(rows, e, squares);
        }
    }
}

static hb_status find_variances(const krylov *self, double lambda, double *variances, hb_error *err)
{
    const hb_problem *problem = self->system->problem;
    const size_t rows = self->B->rows, targets = hb_problem_targets(problem),
                 data = targets - rows * hb_problem_predicts_data(problem);
    g_autofree double *fits = g_new0(double, rows);
    memset(variances, 0, targets * sizeof *variances);
    hb_status status = HB_OK;
#pragma omp parallel for ordered schedule(static, 1) num_threads(self->system->threads)
    for (size_t block = 0; block < BLOCKS; block++) {
        g_autofree double *e = g_new(double, BLOCK *(rows + problem->prior->size));
        hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 1 + block);
        hb_error fault;
        const hb_status drawn = perturb(self, lambda, BLOCK, &rng, e, e + BLOCK * rows, &fault);
#pragma omp ordered
        if (drawn == HB_OK)
            tally(self, e, e + BLOCK * rows, variances, fits);
        else
            status = (*err = fault).status;
    }
    for (size_t i = 0; i < targets; i++)
        variances[i] /= i < data ? BLOCK * BLOCKS : variances[i] + fits[i - data];
    return status;
}

static hb_status moments(void *solver, size_t count, const double *lambdas, double *means,
                         double *variances, hb_error *err)
{
    const krylov *self = solver;
    const hb_problem *problem = self->system->problem;
    const size_t n = self->B->columns, rows = self->B->rows;
    g_autofree double *w = g_new(double, n);
    for (size_t k = 0; k < count; k++) {
        g_autofree double *xi = NULL, *residuals = NULL;
        HB_TRY(fit(self, lambdas[k], &xi, &residuals, NULL, err));
        for (size_t j = 0; j < self->system->nrhs; j++) {
            hb_operator_apply(problem->prior->root, false, 1, xi + j * n, w);
            for (const hb_predictor *predictor = problem->predictors;
                 predictor < problem->predictors + problem->predictor_count;
                 means += predictor++->map->rows) {
                if (predictor->is_data)
                    memcpy(means, residuals + j * rows, rows * sizeof *means);
                else
                    hb_operator_apply(predictor->map, false, 1, w, means);
            }
        }
        HB_TRY(find_variances(self, lambdas[k], variances + k * hb_problem_targets(problem), err));
    }
    return HB_OK;
}

static hb_status draw(void *solver, G_GNUC_UNUSED int thread, double sigma, double delta,
                      const double *combination, hb_rng *rng, double *w, hb_error *err)
{
    const krylov *self = solver;
    const size_t n = self->B->columns;
    g_autofree double *xi = NULL, *residuals = NULL, *mean = g_new(double, 2 * n);
    HB_TRY(fit(self, delta / sigma, &xi, &residuals, NULL, err));
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, self->system->nrhs, 1, xi, n, combination, 1, 0,
                mean + n, 1);
    hb_operator_apply(self->system->problem->prior->root, false, 1, mean + n, mean);
    HB_TRY(perturb(self, delta / sigma, 1, rng, residuals, w, err));
    cblas_daxpby(n, 1, mean, 1, 1 / sqrt(sigma), w, 1);
    return HB_OK;
}

const hb_solver_type hb_solver_krylov = {"krylov", HB_GAUSSIAN, estimate, create,
                                         destroy,  integrate,   moments,  .draw = draw};
