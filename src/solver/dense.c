/* Any problem whose data or unknowns number up to several thousand. With B = G R, one
 * eigendecomposition of the smaller of B B^T and B^T B gives B = U diag(s) V^T. B itself is only
 * ever applied, by fast transforms where there are some, so memory is the square of the smaller
 * size. */
#include <cblas.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "linalg/band.h"
#include "solver/modes.h"

/* LAPACK counts its workspace, 2 n^2, in an int. */
enum { LARGEST = 32000 };

typedef struct {
    hb_modes modes;
    const hb_system *system;
    hb_operator *B;
    bool in_data_space; /* Whether `vectors` is U, or else V. */
    size_t size, other; /* The smaller and the larger side of B. */
    double *vectors; /* By rising s: the last modes.count are the modes, the others have s = 0. */
} dense;

/* How many vectors go through B at once: enough for matrix products, and at most 16 MB. */
static size_t block_size(size_t length)
{
    return CLAMP((1 << 21) / length, 1, 128);
}

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    const hb_gaussian *prior = problem->prior;
    const double size = MIN(problem->data.map->rows, prior->root->columns);
    if (size > LARGEST)
        return (hb_estimate){.obstacle = "both the data and the unknowns number over 32000"};
    g_autoptr(hb_operator) B = hb_problem_whitened_root(problem);
    const double product = B->cost, block = fmin(size * MAX(B->rows, prior->size), 1 << 21);
    const double operations = 4 * pow(size, 3) + (2 * size + 2 * workload->draws) * product +
                              (workload->moments > 0) * 2 * size * product;
    return (hb_estimate){
        .seconds = operations / HB_OPERATIONS_A_SECOND + hb_modes_seconds(problem, workload, size),
        .bytes = sizeof(double) * (3 * size * size + workload->threads * 2 * block),
    };
}

static double *gram_matrix(const dense *self)
{
    double *gram = g_new(double, self->size * self->size);
    const size_t block = block_size(MAX(self->other, self->system->problem->prior->size));
#pragma omp parallel for schedule(dynamic) num_threads(self->system->threads)
    for (size_t first = 0; first < self->size; first += block) {
        const size_t count = MIN(block, self->size - first);
        g_autofree double *units = hb_unit_vectors(self->size, first, count);
        g_autofree double *images = g_new(double, count * self->other);
        hb_operator_apply(self->B, self->in_data_space, count, units, images);
        hb_operator_apply(self->B, !self->in_data_space, count, images, gram + first * self->size);
    }
    return gram;
}

static hb_status diagonalise(const dense *self, double *values, hb_error *err)
{
    g_autofree double *gram = gram_matrix(self);
    hb_band band = hb_band_of(self->size, 1, gram, 0, NULL);
    const hb_status status =
        hb_band_diagonalise(&band, gram, self->system->threads, values, self->vectors, err);
    hb_band_clear(&band);
    return status;
}

static const double *mode_vectors(const dense *self)
{
    return self->vectors + (self->size - self->modes.count) * self->size;
}

/* xi = V diag(s) c = B^T U c, for a block c of modal coefficients, which may be overwritten. */
static void from_modes(const dense *self, size_t count, double *c, double *xi)
{
    const size_t n = self->modes.count;
    g_autofree double *data = self->in_data_space ? g_new(double, count * self->size) : NULL;
    for (size_t k = 0; !data && k < n; k++)
        cblas_dscal(count, self->modes.s[k], c + k, n);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, self->size, count, n, 1,
                mode_vectors(self), self->size, c, MAX(n, 1), 0, data ? data : xi, self->size);
    if (data)
        hb_operator_apply(self->B, true, count, data, xi);
}

/* U^T d for a block of data vectors; from V, it is diag(1/s) V^T B^T d, and 0 where s is. */
static double *to_modes(const dense *self, const double *s, size_t count, const double *d)
{
    const size_t n = self->size;
    g_autofree double *pulled = self->in_data_space ? NULL : g_new(double, (count * n));
    if (pulled)
        hb_operator_apply(self->B, true, count, d, pulled);
    double *z = g_new(double, (count * n));
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, n, count, n, 1, self->vectors, n,
                pulled ? pulled : d, n, 0, z, n);
    for (size_t k = 0; pulled && k < n; k++)
        cblas_dscal(count, s[k] > 0 ? 1 / s[k] : 0, z + k, n);
    return z;
}

/* With more data than unknowns, D - U z = D - B V diag(1/s) z lies outside every mode. */
static void find_rest(dense *self)
{
    const size_t n = self->modes.count, nrhs = self->modes.nrhs, rows = self->other;
    g_autofree double *c = g_new(double, (nrhs * n + 1)), *xi = g_new(double, nrhs * self->size);
    g_autofree double *residuals = g_new(double, (nrhs * rows));
    for (size_t i = 0; i < nrhs * n; i++)
        c[i] = self->modes.z[i] / (self->modes.s[i % n] * self->modes.s[i % n]);
    from_modes(self, nrhs, c, xi);
    hb_operator_apply(self->B, false, nrhs, xi, residuals);
    cblas_daxpy(nrhs * rows, -1, self->system->data, 1, residuals, 1);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, nrhs, nrhs, rows, 1, residuals, rows,
                residuals, rows, 0, self->modes.rest, nrhs);
}

static void destroy(void *backend)
{
    dense *self = backend;
    hb_modes_clear(&self->modes);
    hb_operator_release(self->B);
    g_free(self->vectors);
    g_free(self);
}

static hb_status create(const hb_system *system, void **created, hb_traits *traits, hb_error *err)
{
    const size_t rows = system->problem->data.map->rows,
                 columns = system->problem->prior->root->columns;
    const size_t n = MIN(rows, columns);
    dense *self = *created = g_new(dense, 1);
    *self = (dense){.system = system,
                    .B = hb_problem_whitened_root(system->problem),
                    .in_data_space = rows < columns,
                    .size = n,
                    .other = MAX(rows, columns),
                    .vectors = g_new(double, (n * n))};
    g_autofree double *s = g_new(double, n);
    HB_TRY(diagonalise(self, s, err));
    /* Eigenvalues within rounding of zero are zero; a lambda as small could tell the difference. */
    const double rounding = 2 * fmax(DBL_EPSILON * s[n - 1], -s[0]);
    traits->lowest = s[0] > rounding ? 0 : rounding;
    for (size_t k = 0; k < n; k++)
        s[k] = s[k] > rounding ? sqrt(s[k]) : 0;

    double *z = to_modes(self, s, system->nrhs, system->data);
    hb_modes_init(&self->modes, system, n, g_steal_pointer(&s), z, traits);
    if (!self->in_data_space)
        find_rest(self);
    return HB_OK;
}

/* T R xi for a block of xi: each predictor fills its rows of every vector of `targets`. The
 * predictors share R xi, unless T R is cheaper than T. The data's rows are whitened. */
static void to_targets(const dense *self, size_t count, const double *xi, double *targets)
{
    const hb_problem *problem = self->system->problem;
    const size_t stride = hb_problem_targets(problem);
    g_autofree double *w = g_new(double, count * problem->prior->size);
    hb_operator_apply(problem->prior->root, false, count, xi, w);
    for (const hb_predictor *predictor = problem->predictors;
         predictor < problem->predictors + problem->predictor_count; predictor++) {
        g_autoptr(hb_operator) T = predictor->is_data ? hb_problem_whitened_map(problem)
                                                      : hb_operator_keep(predictor->map);
        g_autoptr(hb_operator) TR = hb_operator_product(T, problem->prior->root);
        const bool fused = TR->cost < T->cost;
        g_autofree double *part =
            hb_operator_is_identity(T) ? NULL : g_new(double, count * T->rows);
        if (part)
            hb_operator_apply(fused ? TR : T, false, count, fused ? xi : w, part);
        for (size_t j = 0; j < count; j++)
            memcpy(targets + j * stride, (part ? part : w) + j * T->rows, T->rows * sizeof *w);
        targets += T->rows;
    }
}

/* E[xi | z] = V diag(s / (s^2 + lambda)) z */
static void find_means(const dense *self, size_t count, const double *lambdas, double *means)
{
    const hb_modes *modes = &self->modes;
    const size_t vectors = count * modes->nrhs, n = modes->count;
    g_autofree double *c = g_new(double, (vectors * n + 1));
    g_autofree double *xi = g_new(double, vectors * self->system->problem->prior->root->columns);
    for (size_t j = 0; j < vectors; j++)
        for (size_t k = 0; k < n; k++)
            c[j * n + k] = modes->z[j % modes->nrhs * n + k] /
                           (modes->s[k] * modes->s[k] + lambdas[j / modes->nrhs]);
    from_modes(self, vectors, c, xi);
    to_targets(self, vectors, xi, means);
}

/* Adds the terms of `width` eigenvectors, from `first` on, to the variances at every lambda:
 *     Cov[xi | z] = V diag(1 / (s^2 + lambda)) V^T
 *                 = (I - B^T U diag(1 / (s^2 + lambda)) U^T B) / lambda. */
static double *variance_terms(const dense *self, size_t first, size_t width, size_t count,
                              const double *lambdas)
{
    const size_t targets = hb_problem_targets(self->system->problem);
    const size_t unseen = self->size - self->modes.count;
    const double *vectors = self->vectors + first * self->size;
    g_autofree double *xi = self->in_data_space ? g_new(double, width * self->other) : NULL;
    g_autofree double *images = g_new0(double, (width * targets)),
                      *weights = g_new(double, (width * count));
    if (xi)
        hb_operator_apply(self->B, true, width, vectors, xi);
    to_targets(self, width, xi ? xi : vectors, images);
    for (size_t i = 0; i < width * targets; i++)
        images[i] *= images[i];
    for (size_t j = 0; j < count; j++) {
        for (size_t k = first; k < first + width; k++) {
            const double s = k < unseen ? 0 : self->modes.s[k - unseen];
            weights[j * width + k - first] = (xi ? -1 / lambdas[j] : 1) / (s * s + lambdas[j]);
        }
    }
    double *terms = g_new(double, (count * targets));
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, targets, count, width, 1, images,
                targets, weights, width, 0, terms, targets);
    return terms;
}

static void find_variances(const dense *self, size_t count, const double *lambdas,
                           double *variances)
{
    const hb_problem *problem = self->system->problem;
    const size_t targets = hb_problem_targets(problem);
    memset(variances, 0, count * targets * sizeof *variances);
    if (self->in_data_space) {
        g_autofree double *prior = g_new(double, targets);
        for (size_t v = 0, filled = 0; v < problem->predictor_count;
             filled += problem->predictors[v++].map->rows)
            hb_gaussian_variances(problem->prior, problem->predictors[v].map, prior + filled);
        for (size_t j = 0; j < count; j++)
            cblas_daxpy(targets, 1 / lambdas[j], prior, 1, variances + j * targets, 1);
    }
    const size_t block = block_size(MAX(self->other, targets));
    const size_t start = self->in_data_space ? self->size - self->modes.count : 0;
#pragma omp parallel for ordered schedule(static, 1) num_threads(self->system->threads)
    for (size_t first = start; first < self->size; first += block) {
        g_autofree double *terms =
            variance_terms(self, first, MIN(block, self->size - first), count, lambdas);
#pragma omp ordered
        cblas_daxpy(count * targets, 1, terms, 1, variances, 1);
    }
}

/* Without U, the residuals are the data less the fit. Rounding B^T B by e moves 1 - leverage by at
 * most e / lambda of itself, and by at most e / (s^2 + lambda) for the least s. */
static void subtract_fit(const dense *self, double lambda, double *means, double *variances)
{
    const size_t targets = hb_problem_targets(self->system->problem), n = self->modes.count;
    const size_t rows = self->other, first = targets - rows;
    const double *s = self->modes.s, error_bound = n ? 100 * DBL_EPSILON * s[n - 1] * s[n - 1] : 0;
    const double least = lambda < error_bound ? error_bound / (s[0] * s[0] + lambda) : 0;
    for (size_t i = first; i < targets; i++) {
        for (size_t j = 0; j < self->modes.nrhs; j++)
            means[j * targets + i] =
                self->system->data[j * rows + i - first] - means[j * targets + i];
        variances[i] = 1 - variances[i] > least ? 1 - variances[i] : 0;
    }
}

static hb_status moments(void *backend, size_t count, const double *lambdas, double *means,
                         double *variances, G_GNUC_UNUSED hb_error *err)
{
    const dense *self = backend;
    const size_t targets = hb_problem_targets(self->system->problem);
    find_means(self, count, lambdas, means);
    find_variances(self, count, lambdas, variances);
    if (!hb_problem_predicts_data(self->system->problem))
        return HB_OK;
    if (self->in_data_space)
        hb_modes_residuals(&self->modes, self->system, self->vectors, count, lambdas, means,
                           variances);
    for (size_t j = 0; !self->in_data_space && j < count; j++)
        subtract_fit(self, lambdas[j], means + j * self->modes.nrhs * targets,
                     variances + j * targets);
    return HB_OK;
}

/* Corrects a prior draw xi0 by the misfit of its own noisy data (Matheron's rule):
 *     xi = xi0 + V diag(s / (s^2 + lambda)) (z - U^T B xi0 - noise). */
static hb_status draw(void *backend, int thread, double sigma, double delta,
                      const double *combination, hb_rng *rng, double *w,
                      G_GNUC_UNUSED hb_error *err)
{
    const dense *self = backend;
    const hb_problem *problem = self->system->problem;
    const size_t n = self->modes.count, columns = problem->prior->root->columns;
    const double *s = self->modes.s, *z = hb_modes_combine(&self->modes, thread, combination);
    g_autofree double *xi = g_new(double, columns), *correction = g_new(double, columns);
    g_autofree double *seen = g_new0(double, n + 1), *c = g_new(double, n + 1);
    hb_rng_normals(rng, columns, xi);
    cblas_dscal(columns, 1 / sqrt(delta), xi, 1);
    g_autofree double *data = self->in_data_space ? g_new(double, self->size) : NULL;
    if (data)
        hb_operator_apply(self->B, false, 1, xi, data);
    cblas_dgemv(CblasColMajor, CblasTrans, self->size, n, 1, mode_vectors(self), self->size,
                data ? data : xi, 1, 0, seen, 1);
    hb_rng_normals(rng, n, c);
    for (size_t k = 0; k < n; k++)
        c[k] = (z[k] - (data ? 1 : s[k]) * seen[k] - c[k] / sqrt(sigma)) /
               (s[k] * s[k] + delta / sigma);
    from_modes(self, 1, c, correction);
    cblas_daxpy(columns, 1, correction, 1, xi, 1);
    hb_operator_apply(problem->prior->root, false, 1, xi, w);
    return HB_OK;
}

const hb_solver_type hb_solver_dense = {
    .name = "dense",
    .estimate = estimate,
    .create = create,
    .destroy = destroy,
    .integrate = hb_modes_integrate,
    .moments = moments,
    .pass = hb_modes_pass,
    .draw = draw,
};
