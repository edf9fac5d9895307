/* K, C0 and C1 are all functions of A and the data cover the grid: one transform diagonalises all.
 */
#include <math.h>

#include "domain/filter.h"
#include "solver/modes.h"

typedef struct {
    hb_modes modes;
    const hb_system *system;
    const hb_filter *root, *forward, *whiten; /* The last two are NULL for the identity. */
    double negligible; /* A smaller gain counts as zero, which also keeps s^2 from underflowing. */
} spectral;

static bool is_diagonal(const hb_operator *op)
{
    return hb_operator_is_identity(op) || hb_filter_of(op);
}

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    if (!hb_filter_of(problem->prior->root))
        return (hb_estimate){.obstacle = "the prior is not a formula in A"};
    if (!is_diagonal(problem->data.map))
        return (hb_estimate){.obstacle = "the data are not a function of A applied to the field "
                                         "and observed at every node"};
    if (!is_diagonal(problem->noise->whiten))
        return (hb_estimate){.obstacle = "the noise covariance is not a formula in A"};
    const double size = problem->prior->size, nrhs = problem->flat_count + 1;
    const double transforms = nrhs + workload->moments * (nrhs + 1) + workload->draws;
    return (hb_estimate){
        .decisive = "one fast transform diagonalises K, C0 and C1",
        .seconds = transforms * hb_transform_cost(size) / HB_OPERATIONS_A_SECOND +
                   hb_modes_seconds(problem, workload, size),
        .bytes = sizeof(double) * size * (1 + nrhs + 5 * workload->threads),
    };
}

/* s_k = kappa_k sqrt(c0_k / c1_k) */
static double gain(const spectral *self, size_t k)
{
    const double s = self->root->gains[k] * (self->forward ? self->forward->gains[k] : 1) *
                     (self->whiten ? self->whiten->gains[k] : 1);
    return fabs(s) > self->negligible ? s : 0;
}

static hb_status create(const hb_system *system, void **created, hb_traits *traits,
                        G_GNUC_UNUSED hb_error *err)
{
    const hb_problem *problem = system->problem;
    spectral *self = *created = g_new(spectral, 1);
    *self = (spectral){.system = system,
                       hb_filter_of(problem->prior->root),
                       hb_filter_of(problem->data.map),
                       hb_filter_of(problem->noise->whiten)};
    const hb_grid *grid = self->root->grid;
    double largest = 0;
    for (size_t k = 0; k < grid->size; k++)
        largest = MAX(largest, fabs(gain(self, k)));
    self->negligible = 1e-40 * largest;

    double *s = g_new(double, grid->size);
    for (size_t k = 0; k < grid->size; k++)
        s[k] = gain(self, k);
    double *z = g_memdup2(system->data, system->nrhs * grid->size * sizeof *z);
    hb_grid_to_modes(grid, system->nrhs, z);
    hb_modes_init(&self->modes, system, grid->size, s, z, traits);
    return HB_OK;
}

static void destroy(void *self)
{
    hb_modes_clear(self);
    g_free(self);
}

/* E[xi_k | z] = s_k z_k / (s_k^2 + lambda) */
static void mean_coefficients(const spectral *self, double lambda, const double *z, double *xi)
{
    for (size_t k = 0; k < self->system->problem->prior->size; k++) {
        const double s = gain(self, k);
        xi[k] = s == 0 ? 0 : s * *z++ / (s * s + lambda);
    }
}

/* Mode k keeps the share lambda / (s_k^2 + lambda) of the data as its residual. */
static void find_residuals(const spectral *self, double lambda, double *means, double *variances)
{
    const hb_problem *problem = self->system->problem;
    const size_t size = problem->prior->size, targets = hb_problem_targets(problem);
    double *shares = g_new(double, size);
    for (size_t k = 0; k < size; k++)
        shares[k] = lambda / (pow(gain(self, k), 2) + lambda);
    g_autoptr(hb_operator) filter = hb_filter_new((hb_filter){self->root->grid, .gains = shares});
    for (size_t rhs = 0; rhs < self->modes.nrhs; rhs++)
        hb_operator_apply(filter, false, 1, self->system->data + rhs * size, means + rhs * targets);
    g_auto(hb_grid_entries) entries = hb_grid_entries_of(self->root->grid, shares);
    for (size_t i = 0; i < size; i++)
        variances[i] = hb_grid_entry(&entries, i, i);
}

/* Var[xi_k | z] = 1 / (s_k^2 + lambda), so the posterior has the form of a prior in A. */
static void moments_at(const spectral *self, double lambda, double *means, double *variances)
{
    const hb_problem *problem = self->system->problem;
    const size_t targets = hb_problem_targets(problem), size = problem->prior->size;
    const hb_predictor *end =
        problem->predictors + problem->predictor_count - hb_problem_predicts_data(problem);
    if (hb_problem_predicts_data(problem))
        find_residuals(self, lambda, means + targets - size, variances + targets - size);
    double *modal = g_new(double, size);
    for (size_t rhs = 0; rhs < self->modes.nrhs; rhs++) {
        mean_coefficients(self, lambda, self->modes.z + rhs * self->modes.count, modal);
        double *next = means + rhs * targets;
        for (const hb_predictor *predictor = problem->predictors; predictor < end;
             next += predictor++->map->rows) {
            g_autoptr(hb_operator) TR = hb_operator_product(predictor->map, problem->prior->root);
            hb_operator_apply(TR, false, 1, modal, next);
        }
    }
    for (size_t k = 0; k < size; k++) {
        const double s = gain(self, k);
        modal[k] = self->root->gains[k] / sqrt(s * s + lambda);
    }
    g_autoptr(hb_operator) root =
        hb_filter_new((hb_filter){self->root->grid, modal, .from_modes = true});
    for (const hb_predictor *predictor = problem->predictors; predictor < end;
         variances += predictor++->map->rows)
        hb_gaussian_variances(&(hb_gaussian){.root = root}, predictor->map, variances);
}

static hb_status moments(void *backend, size_t count, const double *lambdas, double *means,
                         double *variances, G_GNUC_UNUSED hb_error *err)
{
    const spectral *self = backend;
    const size_t targets = hb_problem_targets(self->system->problem);
#pragma omp parallel for num_threads(self->system->threads) if (count > 1)
    for (size_t j = 0; j < count; j++)
        moments_at(self, lambdas[j], means + j * self->modes.nrhs * targets,
                   variances + j * targets);
    return HB_OK;
}

static hb_status draw(void *backend, int thread, double sigma, double delta,
                      const double *combination, hb_rng *rng, double *w,
                      G_GNUC_UNUSED hb_error *err)
{
    const spectral *self = backend;
    const hb_problem *problem = self->system->problem;
    g_autofree double *xi = g_new(double, problem->prior->size);
    mean_coefficients(self, delta / sigma, hb_modes_combine(&self->modes, thread, combination), xi);
    hb_rng_normals(rng, problem->prior->size, w);
    for (size_t k = 0; k < problem->prior->size; k++) {
        const double s = gain(self, k);
        w[k] = self->root->gains[k] * (xi[k] + w[k] / sqrt(sigma * s * s + delta));
    }
    hb_grid_to_nodes(self->root->grid, 1, w);
    return HB_OK;
}

const hb_solver_type hb_solver_spectral = {
    .name = "spectral",
    .estimate = estimate,
    .create = create,
    .destroy = destroy,
    .integrate = hb_modes_integrate,
    .moments = moments,
    .pass = hb_modes_pass,
    .draw = draw,
};
