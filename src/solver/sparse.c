/* The sparse back end. With Q the prior's precision, made definite, and P = G^T G + lambda Q:
 *
 *     w | d ~ N(P^-1 G^T d, P^-1 / sigma),    log det S = log det P - log det (lambda Q).
 *
 * So one Cholesky factor of P answers every question about one lambda. */
#include <cblas.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "base/selected_inverse.h"
#include "base/sparse_algebra.h"
#include "solver/sparse_terms.h"

enum { PROBES = 4, ROWS_A_SOLVE = 16, MOST_REDONE = 256 };

/* What one thread works in. */
typedef struct {
    hb_cholesky *factor;
    double lambda;  /* That of the factor, or 0. */
    double *values; /* P's */
} workspace;

typedef struct {
    const hb_system *system;
    size_t size, rows; /* N and M. */
    hb_sparse_terms terms;
    hb_analysis *analysis;
    double *pulled_back; /* G^T D */
    workspace *threads;
    /* The integrals at the latest lambdas of `moments`, which the flat directions ask for next. */
    size_t kept;
    double *kept_lambdas, *kept_grams;
} sparse;

static void destroy(void *self)
{
    sparse *s = self;
    for (int t = 0; t < s->system->threads; t++) {
        hb_cholesky_free(s->threads[t].factor);
        g_free(s->threads[t].values);
    }
    g_free(s->threads);
    g_free(s->kept_lambdas);
    g_free(s->kept_grams);
    g_free(s->pulled_back);
    hb_analysis_free(s->analysis);
    hb_sparse_terms_clear(&s->terms);
    g_free(s);
}

static hb_status factor_at(const sparse *s, workspace *work, double lambda, hb_error *err)
{
    if (work->lambda == lambda && lambda > 0)
        return HB_OK;
    hb_matrix P = *s->terms.data_term;
    const size_t stored = hb_matrix_stored(&P);
    const double *data_term = P.value, *prior_term = s->terms.prior_term;
    P.value = work->values = work->values ? work->values : g_new(double, stored);
#pragma omp simd
    for (size_t k = 0; k < stored; k++)
        P.value[k] = data_term[k] + lambda * prior_term[k];
    bool definite = false;
    work->lambda = 0;
    HB_TRY(hb_cholesky_factor(s->analysis, &P, &work->factor, &definite, err));
    if (!definite) {
        hb_fail(err, HB_NOWHERE,
                "rounding left the posterior precision without a sparse Cholesky factor at "
                "delta / sigma = %.3g",
                lambda);
        return hb_hint(err, "set sampler.backend = \"dense\", or keep the noise away from zero "
                            "with its hyperprior");
    }
    work->lambda = lambda;
    return HB_OK;
}

/* From a few draws of the prior, sets each node's variance and returns the mean of G C0 G^T's
 * diagonal. */
static double probe_prior(const sparse *s, double *variances)
{
    const hb_gaussian *prior = s->system->problem->prior;
    g_autofree double *white = g_new(double, prior->root->columns), *w = g_new(double, s->size);
    g_autofree double *image = g_new(double, s->rows);
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 0);
    double signal = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        hb_rng_normals(&rng, prior->root->columns, white);
        hb_operator_apply(prior->root, false, 1, white, w);
        hb_matrix_apply(s->terms.G, false, 1, w, image);
        signal += cblas_ddot(s->rows, image, 1, image, 1) / PROBES;
        for (size_t j = 0; j < s->size; j++)
            variances[j] += w[j] * w[j] / PROBES;
    }
    return signal / s->rows;
}

/* Let b be the diagonal of G^T G. Rounding it moves log det P by about
 *     epsilon sum b_j (P^-1)_jj,
 * and for data that the prior could have made, it moves sigma d^T S^-1 d by about
 *     epsilon^2 sum b_j^2 (C0)_jj (P^-1)_jj / lambda.
 * Putting C0 / lambda for P^-1 overstates both, and so gives a lambda that is safe to factor at.
 * There the sums are measured; below it, P^-1 grows no faster than 1 / lambda. */
static hb_status find_traits(const sparse *s, hb_traits *traits, hb_error *err)
{
    g_autofree double *b = hb_sparse_diagonal_of(s->terms.data_term), *c = g_new0(double, s->size);
    const double signal = probe_prior(s, c), bound = cblas_ddot(s->size, b, 1, c, 1);
    const double unit = DBL_EPSILON / HB_SPARSE_TOLERANCE;
    const double safe = 100 * unit * (bound > 0 ? bound : 1);
    HB_TRY(factor_at(s, s->threads, safe, err));
    g_autofree double *inverse = hb_cholesky_rough_diagonal(s->threads->factor);
    double first = 0, second = 0;
    for (size_t j = 0; j < s->size; j++) {
        first += safe * b[j] * inverse[j];
        second += safe * b[j] * inverse[j] * b[j] * c[j];
    }
    *traits = (hb_traits){.rank = s->system->problem->prior->rank,
                          .typical = signal > 0 ? signal : 1,
                          .lowest = fmax(unit * first, 3 * sqrt(unit * DBL_EPSILON * second))};
    return HB_OK;
}

static hb_status create(const hb_system *system, void **self, hb_traits *traits, hb_error *err)
{
    const hb_operator *H = system->problem->data.map;
    sparse *s = *self = g_new(sparse, 1);
    *s = (sparse){system,
                  H->columns,
                  H->rows,
                  hb_sparse_terms_of(system->problem),
                  .pulled_back = g_new(double, system->nrhs * H->columns),
                  .threads = g_new0(workspace, system->threads)};
    hb_matrix_apply(s->terms.G, true, system->nrhs, system->data, s->pulled_back);
    HB_TRY(hb_analysis_new(s->terms.data_term, &s->analysis, err));
    return find_traits(s, traits, err);
}

/* A new block: E[w | d] for each right-hand side d. */
static double *posterior_means(const sparse *s, const workspace *work)
{
    double *W = g_memdup2(s->pulled_back, s->system->nrhs * s->size * sizeof *W);
    hb_cholesky_solve(work->factor, s->system->nrhs, W);
    return W;
}

/* d_i^T S^-1 d_j = r_i . r_j + lambda w_i^T Q w_j, with w the mean and r = d - G w. Nothing cancels
 * in this form, and an error in w enters only squared. Leaves the residuals in R. */
static void find_gram(const sparse *s, double lambda, size_t nrhs, const double *D, const double *W,
                      double *R, double *gram)
{
    const size_t size = s->size, rows = s->rows;
    g_autofree double *Qw = g_new(double, size);
    hb_matrix_apply(s->terms.G, false, nrhs, W, R);
    for (size_t i = 0; i < nrhs * rows; i++)
        R[i] = D[i] - R[i];
    for (size_t i = 0; i < nrhs; i++) {
        hb_matrix_apply(s->terms.pinned, false, 1, W + i * size, Qw);
        for (size_t j = 0; j <= i; j++)
            gram[i * nrhs + j] = gram[j * nrhs + i] =
                cblas_ddot(rows, R + i * rows, 1, R + j * rows, 1) +
                lambda * cblas_ddot(size, Qw, 1, W + j * size, 1);
    }
}

static hb_status integrate(void *self, int thread, double lambda,
                           G_GNUC_UNUSED const double *weights, double *gram,
                           double *log_determinant, hb_error *err)
{
    const sparse *s = self;
    const size_t entries = s->system->nrhs * s->system->nrhs;
    for (size_t k = 0; k < s->kept && !log_determinant; k++)
        if (s->kept_lambdas[k] == lambda) {
            memcpy(gram, s->kept_grams + k * entries, entries * sizeof *gram);
            return HB_OK;
        }
    workspace *work = &s->threads[thread];
    HB_TRY(factor_at(s, work, lambda, err));
    g_autofree double *W = posterior_means(s, work);
    g_autofree double *R = g_new(double, s->system->nrhs * s->rows);
    find_gram(s, lambda, s->system->nrhs, s->system->data, W, R, gram);
    if (log_determinant)
        *log_determinant = hb_cholesky_log_determinant(work->factor) - s->size * log(lambda) -
                           s->terms.log_determinant;
    return HB_OK;
}

/* t^T P^-1 t = |L^-1 t|^2 for each row t of the map. */
static void variances_by_solves(const hb_cholesky *factor, const hb_operator *map,
                                double *variances)
{
    const size_t size = map->columns;
    g_autofree double *T = g_new(double, (ROWS_A_SOLVE * size));
    for (size_t first = 0; first < map->rows; first += ROWS_A_SOLVE) {
        const size_t count = MIN(ROWS_A_SOLVE, map->rows - first);
        g_autofree double *units = hb_unit_vectors(map->rows, first, count);
        hb_operator_apply(map, true, count, units, T);
        hb_cholesky_forward(factor, count, T);
        for (size_t j = 0; j < count; j++)
            variances[first + j] = cblas_ddot(size, T + j * size, 1, T + j * size, 1);
    }
}

/* 1 - g^T P^-1 g for each row g of G. In small noise the entries of P^-1 grow as 1 / lambda and
 * cancel in that sum; it is then 0. Returns how many are. */
static size_t complements_from_entries(const sparse *s, const hb_selected_inverse *inverse,
                                       double *complements)
{
    size_t lost = 0;
    for (size_t i = 0; i < s->rows; i++) {
        const hb_row g = hb_matrix_row(s->terms.G, i);
        double terms = 0;
        for (size_t a = 0; a < g.count; a++)
            terms += hb_selected_inverse_form(
                inverse, (hb_row){1, &(int){(int)hb_row_column(g, a)}, g.value + a});
        const double complement = 1 - hb_selected_inverse_form(inverse, g);
        complements[i] = complement > 1e4 * DBL_EPSILON * terms ? complement : 0;
        lost += complements[i] == 0;
    }
    return lost;
}

/* Those that are 0 once more, each as the gram matrix of a unit vector. */
static void complements_by_solves(const sparse *s, const workspace *work, double *complements)
{
    g_autofree double *w = g_new(double, s->size), *r = g_new(double, s->rows);
    for (size_t i = 0; i < s->rows; i++) {
        if (complements[i] > 0)
            continue;
        g_autofree double *unit = hb_unit_vectors(s->rows, i, 1);
        hb_matrix_apply(s->terms.G, true, 1, unit, w);
        hb_cholesky_solve(work->factor, 1, w);
        find_gram(s, work->lambda, 1, unit, w, r, &complements[i]);
    }
}

typedef struct {
    const sparse *s;
    const double *lambdas;
    double *means, *variances;
} moments_request;

static hb_status moments_at(void *context, size_t k, int thread, hb_error *err)
{
    const moments_request *request = context;
    const sparse *s = request->s;
    const hb_problem *problem = s->system->problem;
    const size_t targets = hb_problem_targets(problem), nrhs = s->system->nrhs;
    const double lambda = request->lambdas[k];
    double *means = request->means + k * nrhs * targets;
    double *variances = request->variances + k * targets;
    workspace *work = &s->threads[thread];
    HB_TRY(factor_at(s, work, lambda, err));
    g_autofree double *W = posterior_means(s, work);
    g_autofree double *R = g_new(double, nrhs * s->rows);
    find_gram(s, lambda, nrhs, s->system->data, W, R, s->kept_grams + k * nrhs * nrhs);
    const size_t predictors = problem->predictor_count - hb_problem_predicts_data(problem);
    for (size_t v = 0, first = 0; v < predictors; first += problem->predictors[v++].map->rows) {
        const hb_operator *map = problem->predictors[v].map;
        for (size_t j = 0; j < nrhs; j++)
            hb_operator_apply(map, false, 1, W + j * s->size, means + j * targets + first);
        if (!s->terms.predictors[v])
            variances_by_solves(work->factor, map, variances + first);
    }
    work->lambda = 0;
    g_autoptr(hb_selected_inverse) inverse = hb_selected_inverse_new(work->factor);
    for (size_t v = 0; v < predictors; variances += problem->predictors[v++].map->rows) {
        const hb_matrix *T = s->terms.predictors[v];
        for (size_t i = 0; T && i < T->rows; i++)
            variances[i] = fmax(0, hb_selected_inverse_form(inverse, hb_matrix_row(T, i)));
    }
    if (predictors == problem->predictor_count)
        return HB_OK;
    for (size_t j = 0; j < nrhs; j++)
        memcpy(means + (j + 1) * targets - s->rows, R + j * s->rows, s->rows * sizeof *R);
    const size_t lost = complements_from_entries(s, inverse, variances);
    if (lost == 0 || lost > MOST_REDONE)
        return HB_OK;
    HB_TRY(factor_at(s, work, lambda, err));
    complements_by_solves(s, work, variances);
    return HB_OK;
}

static hb_status moments(void *self, size_t count, const double *lambdas, double *means,
                         double *variances, hb_error *err)
{
    sparse *s = self;
    const size_t nrhs = s->system->nrhs;
    s->kept = 0;
    s->kept_lambdas = g_renew(double, s->kept_lambdas, count);
    s->kept_grams = g_renew(double, s->kept_grams, (count * nrhs * nrhs));
    moments_request request = {.s = s, .lambdas = lambdas};
    request.means = means;
    request.variances = variances;
    HB_TRY(hb_in_parallel(count, s->system->threads, moments_at, &request, err));
    memcpy(s->kept_lambdas, lambdas, count * sizeof *lambdas);
    s->kept = count;
    return HB_OK;
}

/* Adds to `out` a combination of a block's vectors, one for each right-hand side. */
static void add_combination(const sparse *s, const double *combination, size_t length,
                            const double *block, double *out)
{
    for (size_t j = 0; j < s->system->nrhs; j++)
        cblas_daxpy(length, combination[j], block + j * length, 1, out, 1);
}

/* w = L^-T (L^-1 G^T d + xi / sqrt(sigma)) for white xi, leaving out the permutation. */
static hb_status draw(void *self, int thread, double sigma, double delta, const double *combination,
                      hb_rng *rng, double *w, hb_error *err)
{
    const sparse *s = self;
    workspace *work = &s->threads[thread];
    HB_TRY(factor_at(s, work, delta / sigma, err));
    g_autofree double *white = g_new(double, s->size);
    hb_rng_normals(rng, s->size, white);
    memset(w, 0, s->size * sizeof *w);
    add_combination(s, combination, s->size, s->pulled_back, w);
    hb_cholesky_forward(work->factor, 1, w);
    cblas_daxpy(s->size, 1 / sqrt(sigma), white, 1, w, 1);
    hb_cholesky_backward(work->factor, 1, w);
    return HB_OK;
}

static hb_status pass(void *self, int thread, double sigma, double delta, const double *combination,
                      hb_rng *rng, hb_sums *sums, hb_error *err)
{
    const sparse *s = self;
    const hb_gaussian *prior = s->system->problem->prior;
    const size_t size = s->size, rows = s->rows;
    g_autofree double *w = g_new(double, 2 * size + 2 * rows);
    double *Qw = w + size, *Gw = Qw + size, *r = Gw + rows;
    HB_TRY(draw(self, thread, sigma, delta, combination, rng, w, err));
    hb_matrix_apply(s->terms.G, false, 1, w, Gw);
    for (size_t i = 0; i < rows; i++)
        r[i] = -Gw[i];
    add_combination(s, combination, rows, s->system->data, r);
    if (prior->flat_count > 0) {
        hb_project_out(size, prior->flat_count, prior->flat, 1, w);
        hb_matrix_apply(s->terms.G, false, 1, w, Gw);
    }
    hb_matrix_apply(s->terms.Q, false, 1, w, Qw);
    *sums = (hb_sums){.prior = cblas_ddot(size, w, 1, Qw, 1),
                      .residual = cblas_ddot(rows, r, 1, r, 1),
                      .signal = cblas_ddot(rows, Gw, 1, Gw, 1),
                      .cross = cblas_ddot(rows, Gw, 1, r, 1)};
    return HB_OK;
}

const hb_solver_type hb_solver_sparse = {.name = "sparse",
                                         .estimate = hb_sparse_estimate,
                                         .create = create,
                                         .destroy = destroy,
                                         .integrate = integrate,
                                         .moments = moments,
                                         .pass = pass,
                                         .draw = draw};
