/* Flat directions by generalised least squares. Write the flat part of the whitened data as
 * Q (c + gamma), and the back end's gram matrix of the right-hand sides (Q, y) as [A b; b^T e].
 * Then
 *
 *     gamma | y ~ N(A^-1 b, A^-1 / sigma),    f = e - b^T A^-1 b,    g = log det S + log det A,
 *
 * and given gamma, w has the posterior of the right-hand side y - Q gamma. */
#include "solver/solver.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

hb_status hb_solver_new(const hb_problem *problem, const hb_solver_type *type, hb_use use,
                        int threads, hb_solver **created, hb_error *err)
{
    const hb_gaussian *prior = problem->prior;
    const hb_whitened data = hb_whitened_of(problem);
    const size_t nrhs = data.flat_count + 1;
    g_autoptr(hb_solver) solver = g_new(hb_solver, 1);
    *solver = (hb_solver){problem,
                          threads,
                          data.rows,
                          data.freedom,
                          type->move ? data.freedom : data.rows,
                          hb_problem_targets(problem) + problem->flat_count,
                          .log_constant = data.log_constant,
                          .f_limit = pow(data.R[nrhs * nrhs - 1], 2),
                          .type = type,
                          .data = data,
                          .system = {problem, nrhs, data.Q, threads, use, &solver->data}};
    if (type->move)
        hb_whitened_add_maps(&solver->data);
    if (type->integrate || use == HB_EVERYTHING)
        HB_TRY(type->create(&solver->system, &solver->state, &solver->traits, err));
    solver->carried = type->move ? prior->size + solver->traits.latent_count : 0;
    *created = g_steal_pointer(&solver);
    return HB_OK;
}

hb_status hb_solver_under(const hb_solver *lender, hb_gaussian *prior, int threads,
                          hb_solver **created, hb_error *err)
{
    g_autoptr(hb_solver) solver = g_memdup2(lender, sizeof *lender);
    solver->borrows = true;
    solver->threads = solver->system.threads = threads;
    solver->owned = g_memdup2(lender->problem, sizeof *lender->problem);
    solver->owned->prior = hb_gaussian_keep(prior);
    solver->problem = solver->system.problem = solver->owned;
    HB_TRY(
        solver->type->borrow(lender->state, &solver->system, &solver->state, &solver->traits, err));
    *created = g_steal_pointer(&solver);
    return HB_OK;
}

void hb_solver_free(hb_solver *solver)
{
    if (!solver)
        return;
    if (solver->state)
        solver->type->destroy(solver->state);
    if (solver->borrows) {
        hb_gaussian_release(solver->owned->prior);
        g_free(solver->owned);
    } else {
        hb_whitened_clear(&solver->data);
        hb_problem_free(solver->owned);
    }
    g_free(solver);
}

/* Leaves in `gram` the upper Cholesky factor U of A, beside it U^-T b, and in the corner f. */
static hb_status factor_gram(const hb_solver *solver, int thread, double lambda,
                             const double *weights, double *gram, double *g, hb_error *err)
{
    const size_t nrhs = solver->system.nrhs, p = nrhs - 1;
    HB_TRY(solver->type->integrate(solver->state, thread, lambda, weights, gram, g, err));
    if (p == 0)
        return HB_OK;
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', p, gram, nrhs) != 0) {
        hb_fail(err, HB_NOWHERE, "at delta/sigma = %.3g, rounding hides a trend or covariate",
                lambda);
        return hb_hint(err, "drop a covariate that is nearly a combination of the others, or give "
                            "the noise a larger lower limit");
    }
    double *b = gram + p * nrhs;
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, p, gram, nrhs, b, 1);
    b[p] = fmax(b[p] - cblas_ddot(p, b, 1, b, 1), DBL_EPSILON * b[p]);
    for (size_t j = 0; g && j < p; j++)
        *g += 2 * log(gram[j * nrhs + j]);
    return HB_OK;
}

static hb_status integrate(const hb_solver *solver, int thread, double lambda,
                           const double *weights, double *f, double *g, hb_error *err)
{
    const size_t entries = solver->system.nrhs * solver->system.nrhs;
    g_autofree double *gram = g_new(double, entries);
    HB_TRY(factor_gram(solver, thread, lambda, weights, gram, g, err));
    *f = gram[entries - 1];
    return HB_OK;
}

hb_status hb_solver_integrate(const hb_solver *solver, int thread, double lambda, double *f,
                              double *g, hb_error *err)
{
    return integrate(solver, thread, lambda, NULL, f, g, err);
}

hb_status hb_solver_log_likelihood(const hb_solver *solver, int thread, double sigma, double delta,
                                   const double *weights, double *value, hb_error *err)
{
    double f, g;
    HB_TRY(integrate(solver, thread, delta / sigma, weights, &f, &g, err));
    *value = solver->log_constant + (solver->freedom * log(sigma) - g - sigma * f) / 2;
    return HB_OK;
}

/* E: how each target moves with gamma while w stands still; a block of p vectors. */
static double *flat_responses(const hb_solver *solver)
{
    const hb_problem *problem = solver->problem;
    const size_t p = problem->flat_count;
    double *responses = g_new0(double, p * solver->targets);
    for (size_t j = 0; j < p; j++) {
        double *next = responses + j * solver->targets;
        for (size_t v = 0; v < problem->predictor_count && !problem->predictors[v].is_data; v++) {
            const size_t rows = problem->predictors[v].map->rows;
            next = mempcpy(next, problem->predictors[v].flat + j * rows, rows * sizeof *next);
        }
        responses[(j + 1) * solver->targets - p + j] = 1;
    }
    cblas_dtrsm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, solver->targets,
                p, 1, solver->data.R, p + 1, responses, solver->targets);
    return responses;
}

/* With m_Q and m_y the back end's means for the right-hand sides, and Z = (E - m_Q) U^-1:
 *     mean = m_y + E c + Z U^-T b,    variance += the squared length of each row of Z.
 * For the data's residuals E is 0, and that length is taken from 1 - leverage. */
static hb_status add_flat_part(const hb_solver *solver, double lambda, const double *rhs_means,
                               double *mean, double *variance, hb_error *err)
{
    const size_t nrhs = solver->system.nrhs, p = nrhs - 1, n = solver->targets;
    g_autofree double *gram = g_new(double, (nrhs * nrhs)), *Z = flat_responses(solver);
    HB_TRY(factor_gram(solver, 0, lambda, NULL, gram, NULL, err));
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, p, 1, Z, n, solver->data.R + p * nrhs, 1, 1, mean,
                1);
    for (size_t j = 0; j < p; j++)
        cblas_daxpy(n - p, -1, rhs_means + j * (n - p), 1, Z + j * n, 1);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, n, p, 1, gram,
                nrhs, Z, n);
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, p, 1, Z, n, gram + p * nrhs, 1, 1, mean, 1);
    const size_t data =
        n - p - (hb_problem_predicts_data(solver->problem) ? solver->observations : 0);
    for (size_t j = 0; j < p; j++)
        for (size_t i = 0; i < n; i++)
            variance[i] += (i >= data && i < n - p ? -1 : 1) * Z[j * n + i] * Z[j * n + i];
    return HB_OK;
}

static void add_offsets_and_noise(const hb_problem *problem, double *mean, double *variance)
{
    for (const hb_predictor *predictor = problem->predictors;
         predictor < problem->predictors + problem->predictor_count; predictor++) {
        for (size_t i = 0; i < predictor->map->rows; i++, mean++, variance++) {
            *mean += predictor->is_data ? 0 : predictor->offset[i];
            *variance = MAX(*variance, 0) + (predictor->noise ? predictor->noise[i] : 0);
        }
    }
}

hb_status hb_solver_moments(const hb_solver *solver, size_t count, const double *lambdas,
                            double *means, double *variances, hb_error *err)
{
    const size_t nrhs = solver->system.nrhs, p = nrhs - 1, n = solver->targets, rows = n - p;
    /* Without flat directions, the back end's layout is already ours. */
    g_autofree double *rhs_means = p ? g_new(double, (count * nrhs * rows)) : NULL;
    g_autofree double *rhs_variances = p ? g_new(double, (count * rows)) : NULL;
    HB_TRY(solver->type->moments(solver->state, count, lambdas, p ? rhs_means : means,
                                 p ? rhs_variances : variances, err));
    for (size_t j = 0; j < count; j++) {
        double *mean = means + j * n, *variance = variances + j * n;
        if (p) {
            const double *of_rhs = rhs_means + j * nrhs * rows;
            memset(mempcpy(mean, of_rhs + p * rows, rows * sizeof *mean), 0, p * sizeof *mean);
            memset(mempcpy(variance, rhs_variances + j * rows, rows * sizeof *mean), 0,
                   p * sizeof *mean);
            HB_TRY(add_flat_part(solver, lambdas[j], of_rhs, mean, variance, err));
        }
        add_offsets_and_noise(solver->problem, mean, variance);
    }
    return HB_OK;
}

/* Draws gamma, and returns the combination (-gamma, 1) of the right-hand sides. */
static hb_status draw_combination(const hb_solver *solver, int thread, double sigma, double delta,
                                  hb_rng *rng, double *combination, hb_error *err)
{
    const size_t nrhs = solver->system.nrhs, p = nrhs - 1;
    combination[p] = 1;
    if (p == 0)
        return HB_OK;
    g_autofree double *gram = g_new(double, (nrhs * nrhs));
    HB_TRY(factor_gram(solver, thread, delta / sigma, NULL, gram, NULL, err));
    for (size_t j = 0; j < p; j++)
        combination[j] = hb_rng_normal(rng) / sqrt(sigma) - gram[p * nrhs + j];
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, p, gram, nrhs, combination,
                1);
    return HB_OK;
}

hb_status hb_solver_draw(const hb_solver *solver, int thread, double sigma, double delta,
                         hb_rng *rng, double *field, hb_error *err)
{
    const hb_problem *problem = solver->problem;
    const size_t p = problem->flat_count;
    double combination[HB_MAX_FLAT + 1], beta[HB_MAX_FLAT + 1];
    g_autofree double *w = g_new(double, problem->predictors[0].map->columns);
    HB_TRY(draw_combination(solver, thread, sigma, delta, rng, combination, err));
    HB_TRY(solver->type->draw(solver->state, thread, sigma, delta, combination, rng, w, err));
    for (size_t j = 0; j < p; j++)
        beta[j] = solver->data.R[p * (p + 1) + j] - combination[j];
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, p, solver->data.R, p + 1,
                beta, 1);
    hb_predictor_evaluate(&problem->predictors[0], w, p, beta, field);
    return HB_OK;
}

hb_status hb_solver_centre(const hb_solver *solver, int thread, double centre[HB_PRECISIONS],
                           hb_error *err)
{
    double f = solver->f_limit / 2, lambda = solver->traits.typical;
    if (solver->type->move) {
        const hb_operator *root = solver->problem->prior->root;
        g_autofree double *xi = g_new(double, root->columns), *w = g_new(double, root->rows);
        hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 0);
        hb_rng_normals(&rng, root->columns, xi);
        hb_operator_apply(root, false, 1, xi, w);
        hb_sums sums;
        hb_solver_data_sums(solver, w, &sums);
        lambda = sums.signal > 0 ? sums.signal / solver->freedom : 1;
    } else {
        HB_TRY(hb_solver_integrate(solver, thread, lambda, &f, NULL, err));
    }
    centre[HB_SIGMA] = f > 0 ? log(solver->freedom / f) : 0;
    centre[HB_DELTA] = centre[HB_SIGMA] + log(lambda);
    return HB_OK;
}

void hb_solver_data_sums(const hb_solver *solver, const double *w, hb_sums *sums)
{
    const hb_whitened *data = &solver->data;
    g_autofree double *fit = g_new(double, data->rows);
    hb_whitened_apply(data, data->G, false, w, fit);
    double residual = 0, signal = 0, cross = 0;
    for (size_t i = 0; i < data->rows; i++) {
        const double r = data->d[i] - fit[i];
        residual += r * r;
        signal += fit[i] * fit[i];
        cross += fit[i] * r;
    }
    sums->residual = residual;
    sums->signal = signal;
    sums->cross = cross;
}

hb_status hb_solver_update(const hb_solver *solver, int thread, hb_state *state,
                           const double *weights, hb_error *err)
{
    if (solver->type->move) {
        HB_TRY(solver->type->move(solver->state, state, weights, err));
        hb_solver_data_sums(solver, state->w, &state->sums);
        return HB_OK;
    }
    double combination[HB_MAX_FLAT + 1];
    HB_TRY(draw_combination(solver, thread, state->sigma, state->delta, &state->rng, combination,
                            err));
    return solver->type->pass(solver->state, thread, state->sigma, state->delta, combination,
                              &state->rng, &state->sums, err);
}

void hb_solver_draw_targets(const hb_solver *solver, hb_state *state, double *targets)
{
    const hb_problem *problem = solver->problem;
    double *beta = targets + solver->targets - problem->flat_count;
    hb_whitened_draw_flat(&solver->data, state->w, state->sigma, &state->rng, beta);
    for (const hb_predictor *predictor = problem->predictors;
         predictor < problem->predictors + problem->predictor_count; predictor++) {
        hb_predictor_evaluate(predictor, state->w, problem->flat_count, beta, targets);
        for (size_t i = 0; predictor->noise && i < predictor->map->rows; i++)
            targets[i] += sqrt(predictor->noise[i] / state->sigma) * hb_rng_normal(&state->rng);
        targets += predictor->map->rows;
    }
}
