#include "solver/modes.h"

#include <cblas.h>
#include <math.h>

enum { PANEL = 128 };

void hb_modes_init(hb_modes *modes, const hb_system *system, size_t size, double *s, double *z,
                   hb_traits *traits)
{
    const size_t nrhs = system->nrhs,
                 rank = system->problem->prior->kernel ? size : system->problem->prior->rank;
    *modes = (hb_modes){.nrhs = nrhs, .s = s, .z = z, .rest = g_new0(double, (nrhs * nrhs))};
    for (size_t k = 0; k < size; k++)
        if (s[k] == 0)
            cblas_dger(CblasColMajor, nrhs, nrhs, 1, z + k, size, z + k, size, modes->rest, nrhs);
    for (size_t from = 0, to = 0; from < nrhs * size; from += size)
        for (size_t k = 0; k < size; k++)
            if (s[k] != 0)
                z[to++] = z[from + k];
    for (size_t k = 0; k < size; k++)
        if (s[k] != 0)
            s[modes->count++] = s[k];
    modes->unseen = rank - MIN(rank, modes->count);
    modes->scratch = nrhs > 1 ? g_new(double, system->threads * modes->count) : NULL;

    traits->rank = modes->count + modes->unseen;
    traits->typical = modes->count ? cblas_ddot(modes->count, s, 1, s, 1) / modes->count : 1;
}

void hb_modes_clear(hb_modes *modes)
{
    g_free(modes->s);
    g_free(modes->z);
    g_free(modes->rest);
    g_free(modes->scratch);
}

const double *hb_modes_combine(const hb_modes *modes, int thread, const double *combination)
{
    if (!modes->scratch)
        return modes->z;
    double *z = modes->scratch + thread * modes->count;
    cblas_dgemv(CblasColMajor, CblasNoTrans, modes->count, modes->nrhs, 1, modes->z, modes->count,
                combination, 1, 0, z, 1);
    return z;
}

/* S^-1 = U diag(lambda / (s^2 + lambda)) U^T, in which nothing cancels. */
void hb_modes_residuals(const hb_modes *modes, const hb_system *system, const double *U,
                        size_t count, const double *lambdas, double *means, double *variances)
{
    const size_t n = system->problem->data.map->rows, targets = hb_problem_targets(system->problem);
    const size_t nrhs = modes->nrhs, unseen = n - modes->count;
    g_autofree double *z = g_new(double, (nrhs * n)), *c = g_new(double, (count * nrhs * n));
    g_autofree double *weights = g_new(double, (count * n)), *squares = g_new(double, (PANEL * n));
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, n, nrhs, n, 1, U, n, system->data, n, 0, z,
                n);
    for (size_t j = 0; j < count; j++) {
        for (size_t k = 0; k < n; k++) {
            const double s = k < unseen ? 0 : modes->s[k - unseen];
            weights[j * n + k] = lambdas[j] / (s * s + lambdas[j]);
            for (size_t rhs = 0; rhs < nrhs; rhs++)
                c[(j * nrhs + rhs) * n + k] = weights[j * n + k] * z[rhs * n + k];
        }
    }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, count * nrhs, n, 1, U, n, c, n, 0,
                means + targets - n, targets);
    for (size_t first = 0; first < n; first += PANEL) {
        const size_t width = MIN(PANEL, n - first);
        for (size_t i = 0; i < width * n; i++)
            squares[i] = U[first * n + i] * U[first * n + i];
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, count, width, 1, squares, n,
                    weights + first, n, first > 0, variances + targets - n, targets);
    }
}

hb_status hb_modes_integrate(void *self, G_GNUC_UNUSED int thread, double lambda,
                             G_GNUC_UNUSED const double *weights, double *gram,
                             double *log_determinant, G_GNUC_UNUSED hb_error *err)
{
    const hb_modes *modes = self;
    const size_t n = modes->count, nrhs = modes->nrhs;
    for (size_t i = 0; i < nrhs; i++)
        for (size_t j = 0; j <= i; j++)
            gram[i * nrhs + j] = gram[j * nrhs + i] =
                modes->rest[i * nrhs + j] +
                hb_modes_product(n, modes->s, lambda, modes->z + i * n, modes->z + j * n);
    if (log_determinant)
        *log_determinant = hb_modes_log_determinant(n, modes->s, lambda);
    return HB_OK;
}

hb_status hb_modes_pass(void *self, int thread, double sigma, double delta,
                        const double *combination, hb_rng *rng, hb_sums *sums,
                        G_GNUC_UNUSED hb_error *err)
{
    const hb_modes *modes = self;
    *sums = hb_gibbs_pass(modes->count, modes->s, hb_modes_combine(modes, thread, combination),
                          sigma, delta, rng);
    /* Unseen directions follow the prior, so their squares add up to chi^2 / delta. */
    if (modes->unseen)
        sums->prior += hb_rng_gamma(rng, modes->unseen / 2.0, delta / 2);
    double rest = 0;
    for (size_t i = 0; i < modes->nrhs; i++)
        for (size_t j = 0; j < modes->nrhs; j++)
            rest += combination[i] * modes->rest[i * modes->nrhs + j] * combination[j];
    sums->residual += fmax(rest, 0);
    return HB_OK;
}

double hb_modes_seconds(const hb_problem *problem, const hb_workload *workload, size_t count)
{
    const double nrhs = problem->flat_count + 1;
    return 1e-9 * count * (workload->integrals * nrhs * nrhs / 4 + workload->passes * 1.5);
}
