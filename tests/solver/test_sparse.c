#include <cblas.h>
#include <lapacke.h>

#include "base/cholesky.h"
#include "base/sparse_algebra.h"
#include "domain/polynomial.h"
#include "solver/sparse_terms.h"
#include "support/operators.h"
#include "support/test.h"

enum { SIDES = 3, THREADS = 3, CASES = 24 };

static const hb_solver_type *const backend = &hb_solver_sparse;
static const hb_workload workload = {.integrals = 25, .moments = 4, .threads = 1};
static const double weights[SIDES] = {1, -0.5, 2};

static double *on_spectrum(const hb_grid *grid, double shift, double power)
{
    double *f = hb_grid_spectrum(grid);
    for (size_t k = 0; k < grid->size; k++)
        f[k] = pow(shift + f[k], power);
    return f;
}

static double *uniforms(GRand *random, size_t count, double low, double high)
{
    double *x = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        x[i] = g_rand_double_range(random, low, high);
    return x;
}

static hb_matrix *scattered(const hb_grid *grid, GRand *random, size_t count)
{
    g_autofree double *x = uniforms(random, 3 * count, 0, 1);
    for (size_t i = 0; i < 3 * count; i++)
        x[i] *= grid->axes[i / count].upper;
    return hb_grid_interpolation(grid, count, (const double *[]){x, x + count, x + 2 * count});
}

static hb_matrix *full(GRand *random, size_t rows, size_t columns)
{
    hb_matrix *a = g_new(hb_matrix, 1);
    *a = (hb_matrix){rows, columns, .value = uniforms(random, rows * columns, -0.3, 0.3)};
    return a;
}

/* Precision (shift + A)^power, seen through `matrix` with unit noise. */
static hb_problem *plain_problem(hb_grid *grid, double shift, double power, hb_matrix *matrix)
{
    hb_problem *problem = g_new0(hb_problem, 1);
    g_autofree double *variances = on_spectrum(grid, shift, -power);
    problem->grid = grid;
    problem->prior = hb_gaussian_from_modes(grid, variances);
    problem->data.map = matrix ? hb_operator_of_matrix(matrix) : hb_operator_identity(grid->size);
    problem->noise = hb_noise_independent(problem->data.map->rows, NULL);
    problem->predictors[problem->predictor_count++].map = hb_operator_identity(grid->size);
    return problem;
}

static void give_prior_as_matrix(hb_problem *problem, const hb_matrix *Q)
{
    hb_error err;
    hb_gaussian_release(problem->prior);
    assert_ok(hb_gaussian_from_precision(Q, HB_NOWHERE, &problem->prior, &err));
}

/* Cases run through dimensions, boundaries, the forms of each part, and both kinds of factor. */
static hb_problem *random_problem(int c, bool tiny, GRand *random)
{
    const size_t dimension = 1 + c % 3, rows = tiny ? 9 : 40;
    const size_t points = (size_t[][3]){{30, 11, 5}, {7, 3, 2}}[tiny][dimension - 1];
    hb_grid_axis axes[HB_MAX_DIMENSION];
    for (size_t d = 0; d < dimension; d++)
        axes[d] =
            (hb_grid_axis){(c / 3 + (c % 2 ? d : 0)) % HB_BOUNDARY_COUNT, points + d, 0, points};
    hb_grid *grid = hb_grid_new(dimension, axes);
    const size_t size = grid->size;
    hb_matrix *matrix = c % 7 == 5   ? NULL
                        : c % 7 == 6 ? full(random, rows, size)
                                     : scattered(grid, random, rows);
    hb_problem *problem = plain_problem(grid, c % 4 == 1 ? 0.3 : 0, c < CASES / 2 ? 1 : 2, matrix);
    if (c % 5 == 2) {
        /* Fewer rows than columns leave a null space. */
        g_autoptr(hb_matrix) differences = full(random, size - c % 4, size);
        g_autoptr(hb_matrix) D = hb_matrix_to_sparse(differences), Q = hb_sparse_gram(D);
        give_prior_as_matrix(problem, Q);
    }
    if (c % 4 == 3)
        problem->data.map = times(problem->data.map, filter(grid, on_spectrum(grid, 2, 1)));
    if (c % 2) {
        g_autofree double *sd = uniforms(random, problem->data.map->rows, 0.5, 2);
        hb_noise_release(problem->noise);
        problem->noise = hb_noise_independent(problem->data.map->rows, sd);
    }
    problem->predictors[problem->predictor_count++].map =
        times(hb_operator_of_matrix(scattered(grid, random, 20)),
              filter(grid, on_spectrum(grid, 1, (double[]){0, 1, -0.5, 0}[c % 4])));
    problem->predictors[problem->predictor_count++].map =
        hb_operator_of_matrix(full(random, 2, size));
    return problem;
}

/* A back end beside the same system in dense matrices, all stored by columns. */
typedef struct {
    hb_problem *problem;
    hb_system system;
    void *self;
    hb_traits traits;
    int N, M, targets;
    double *D, *G, *T, *Q, *pinned;
} pair;

static double *product(bool transposed, int rows, int columns, int inner, const double *a,
                       const double *b)
{
    double *c = g_new(double, (rows * columns));
    cblas_dgemm(CblasColMajor, transposed ? CblasTrans : CblasNoTrans, CblasNoTrans, rows, columns,
                inner, 1, a, transposed ? inner : rows, b, inner, 0, c, rows);
    return c;
}

/* Inverts in place, and returns the log determinant from before. */
static double invert(int n, double *a)
{
    g_autofree double *inverse = hb_unit_vectors(n, 0, n);
    ck_assert_int_eq(LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', n, n, a, n, inverse, n), 0);
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += 2 * log(a[i * n + i]);
    memcpy(a, inverse, sizeof *a * n * n);
    return sum;
}

/* Q = (R R^T + F F^T)^-1 - F F^T, and the same with the back end's choice of pins. */
static void set_dense_prior(pair *p, const double *identity)
{
    const hb_gaussian *prior = p->problem->prior;
    const int N = p->N;
    g_autofree double *root = g_new(double, (N * N));
    hb_operator_apply(prior->root, true, N, identity, root);
    p->Q = product(true, N, N, N, root, root);
    for (int sign = 1; sign >= -1; sign -= 2) {
        for (size_t j = 0; j < prior->flat_count; j++)
            cblas_dger(CblasColMajor, N, N, sign, prior->flat + j * N, 1, prior->flat + j * N, 1,
                       p->Q, N);
        if (sign > 0)
            invert(N, p->Q);
    }
    double log_gain;
    g_auto(hb_precision) precision = prior->precision(prior);
    g_autoptr(hb_matrix) Q = hb_operator_to_sparse(precision.Q, NULL);
    g_autoptr(hb_matrix) pinned = hb_pinned(Q, prior->flat_count, prior->flat, &log_gain);
    g_autoptr(hb_matrix) pins = hb_sparse_sum(1, pinned, -1, Q);
    p->pinned = g_new(double, (N * N));
    hb_matrix_apply(pins, false, N, identity, p->pinned);
    cblas_daxpy(N * N, 1, p->Q, 1, p->pinned, 1);
}

static pair *pair_new(int c, bool tiny)
{
    hb_error err;
    g_autoptr(GRand) random = g_rand_new_with_seed(c);
    pair *p = g_new0(pair, 1);
    const hb_problem *problem = p->problem = random_problem(c, tiny, random);
    const int N = p->N = (int)problem->prior->size, M = p->M = (int)problem->data.map->rows;
    p->targets = (int)hb_problem_targets(problem);
    p->D = uniforms(random, SIDES * M, -1, 1);
    p->system = (hb_system){problem, SIDES, p->D, THREADS, HB_EVERYTHING, NULL};
    ck_assert_pstr_eq(backend->estimate(problem, &workload).obstacle, NULL);
    assert_ok(backend->create(&p->system, &p->self, &p->traits, &err));

    g_autofree double *identity = hb_unit_vectors(N, 0, N), *H = g_new(double, (M * N));
    p->G = g_new(double, (M * N));
    p->T = g_new(double, (p->targets * N));
    hb_operator_apply(problem->data.map, false, N, identity, H);
    hb_operator_apply(problem->noise->whiten, false, N, H, p->G);
    for (size_t j = 0, filled = 0; j < (size_t)N; j++)
        for (size_t v = 0; v < problem->predictor_count;
             filled += problem->predictors[v++].map->rows)
            hb_operator_apply(problem->predictors[v].map, false, 1, identity + j * N,
                              p->T + filled);
    set_dense_prior(p, identity);
    return p;
}

static void pair_free(pair *p)
{
    backend->destroy(p->self);
    hb_problem_free(p->problem);
    double *arrays[] = {p->D, p->G, p->T, p->Q, p->pinned};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++)
        g_free(arrays[k]);
    g_free(p);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pair, pair_free)

/* Returns P^-1, and sets *means to P^-1 G^T D. */
static double *dense_posterior(const pair *p, double lambda, double **means)
{
    double *covariance = product(true, p->N, p->N, p->M, p->G, p->G);
    cblas_daxpy(p->N * p->N, lambda, p->pinned, 1, covariance, 1);
    invert(p->N, covariance);
    g_autofree double *pulled = product(true, p->N, SIDES, p->M, p->G, p->D);
    *means = product(false, p->N, SIDES, p->N, covariance, pulled);
    return covariance;
}

/* The tolerance allows for the reference, which inverts the prior twice. */
static void assert_close(int count, const double *got, const double *want)
{
    const double largest = fabs(want[cblas_idamax(count, want, 1)]);
    for (int k = 0; k < count; k++)
        ck_assert_double_eq_tol(got[k], want[k], 1e-7 * largest);
}

START_TEST(the_marginal_matches_data_space_algebra)
{
    hb_error err;
    g_autoptr(pair) p = pair_new(_i, false);
    const int N = p->N, M = p->M;
    const double lambda = 0.7;
    g_autofree double *C = g_memdup2(p->pinned, sizeof *C * N * N), *S = hb_unit_vectors(M, 0, M);
    invert(N, C);
    g_autofree double *GC = product(false, M, N, N, p->G, C);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, M, M, N, 1 / lambda, GC, M, p->G, M, 1, S,
                M);
    const double want = invert(M, S);
    g_autofree double *SD = product(false, M, SIDES, M, S, p->D);
    g_autofree double *want_gram = product(true, SIDES, SIDES, M, p->D, SD);
    double gram[SIDES * SIDES], log_determinant;
    assert_ok(
        backend->integrate(p->self, _i % THREADS, lambda, NULL, gram, &log_determinant, &err));
    assert_close(SIDES * SIDES, gram, want_gram);
    assert_close(1, &log_determinant, &want);
    ck_assert_uint_eq(p->traits.rank, N - p->problem->prior->flat_count);
}
END_TEST

START_TEST(moments_match_the_dense_inverse)
{
    hb_error err;
    g_autoptr(pair) p = pair_new(_i, false);
    const int N = p->N, targets = p->targets;
    const double lambdas[] = {0.1, 3, 3, 0.1};
    g_autofree double *means = g_new(double, 4 * SIDES * targets);
    g_autofree double *variances = g_new(double, 4 * targets);
    assert_ok(backend->moments(p->self, 4, lambdas, means, variances, &err));
    for (int k = 0; k < 2; k++) {
        g_autofree double *W = NULL, *covariance = dense_posterior(p, lambdas[k], &W);
        g_autofree double *want = product(false, targets, SIDES, N, p->T, W);
        g_autofree double *TC = product(false, targets, N, N, p->T, covariance);
        assert_close(SIDES * targets, means + k * SIDES * targets, want);
        for (int i = 0; i < targets; i++)
            assert_relative(variances[k * targets + i],
                            cblas_ddot(N, TC + i, targets, p->T + i, targets), 1e-7);
        /* The repeats ran on another thread, or in a factor that had been inverted. */
        ck_assert_mem_eq(variances + k * targets, variances + (3 - k) * targets,
                         targets * sizeof *variances);
    }
}
END_TEST

/* Five standard errors: the 1,800 comparisons of all cases pass together with probability 0.999. */
START_TEST(draws_have_the_posterior_mean_and_covariance)
{
    enum { DRAWS = 10000 };
    hb_error err;
    g_autoptr(pair) p = pair_new(_i, true);
    const int N = p->N;
    const double sigma = 4, delta = 2;
    g_autofree double *W = NULL, *C = dense_posterior(p, delta / sigma, &W);
    g_autofree double *mean = product(false, N, 1, SIDES, W, weights), *w = g_new(double, N);
    g_autofree double *sum = g_new0(double, N), *squares = g_new0(double, (N * N));
    hb_rng rng = hb_rng_stream(_i, HB_STREAM_CHAIN, 0);
    int failures = 0;
    for (int k = 0; k < DRAWS; k++) {
        failures += backend->draw(p->self, 0, sigma, delta, weights, &rng, w, &err) != HB_OK;
        cblas_daxpy(N, -1, mean, 1, w, 1);
        cblas_daxpy(N, sqrt(sigma) / DRAWS, w, 1, sum, 1);
        cblas_dger(CblasColMajor, N, N, sigma / DRAWS, w, 1, w, 1, squares, N);
    }
    ck_assert_int_eq(failures, 0);
    for (int i = 0; i < N; i++) {
        ck_assert_double_eq_tol(sum[i], 0, 5 * sqrt(C[i * N + i] / DRAWS));
        for (int j = 0; j <= i; j++)
            ck_assert_double_eq_tol(
                squares[i * N + j], C[i * N + j],
                5 * sqrt((C[i * N + i] * C[j * N + j] + C[i * N + j] * C[i * N + j]) / DRAWS));
    }
}
END_TEST

/* A sweep uses its stream as a draw does, so the test above gives the law of its sums too. */
START_TEST(a_sweep_returns_the_sums_of_a_draw)
{
    hb_error err;
    g_autoptr(pair) p = pair_new(_i, false);
    const hb_gaussian *prior = p->problem->prior;
    const int N = p->N, M = p->M;
    hb_rng rng = hb_rng_stream(_i, HB_STREAM_CHAIN, 0), same = rng;
    g_autofree double *w = g_new(double, N), *r = product(false, M, 1, SIDES, p->D, weights);
    hb_sums sums;
    assert_ok(backend->draw(p->self, 0, 4, 2, weights, &rng, w, &err));
    assert_ok(backend->pass(p->self, 1, 4, 2, weights, &same, &sums, &err));
    cblas_dgemv(CblasColMajor, CblasNoTrans, M, N, -1, p->G, M, w, 1, 1, r, 1);
    hb_project_out(N, prior->flat_count, prior->flat, 1, w);
    g_autofree double *Gw = product(false, M, 1, N, p->G, w),
                      *Qw = product(false, N, 1, N, p->Q, w);
    assert_close(4, (double[]){sums.prior, sums.residual, sums.signal, sums.cross},
                 (double[]){cblas_ddot(N, w, 1, Qw, 1), cblas_ddot(M, r, 1, r, 1),
                            cblas_ddot(M, Gw, 1, Gw, 1), cblas_ddot(M, Gw, 1, r, 1)});
}
END_TEST

static hb_grid *line(size_t points)
{
    return hb_grid_new(1, &(hb_grid_axis){HB_DIRICHLET, points, 0, 1});
}

static void assert_obstacle(hb_problem *problem, const char *cause)
{
    const char *obstacle = backend->estimate(problem, &workload).obstacle;
    ck_assert_ptr_nonnull(obstacle);
    assert_contains(obstacle, cause);
    hb_problem_free(problem);
}

START_TEST(obstacles_are_named)
{
    assert_obstacle(plain_problem(line(20), 0, 1.5, NULL), "precision is not a polynomial");
    assert_obstacle(plain_problem(line(10000), 0, 2, NULL), "ill-conditioned");

    hb_problem *problem = plain_problem(line(20), 0, 1, NULL);
    hb_gaussian_release(problem->prior);
    problem->prior = hb_gaussian_from_modes(problem->grid, (double[20]){1});
    assert_obstacle(problem, "not by a sparse precision");

    problem = plain_problem(line(20), 0, 1, NULL);
    problem->data.map =
        times(problem->data.map, filter(problem->grid, on_spectrum(problem->grid, 1, -1)));
    assert_obstacle(problem, "forward operator");

    problem = plain_problem(line(20), 0, 1, NULL);
    g_autofree double *variances = on_spectrum(problem->grid, 0, -2);
    hb_noise_release(problem->noise);
    problem->noise = hb_noise_from_modes(problem->grid, variances);
    assert_obstacle(problem, "correlated");
}
END_TEST

/* With few data, S is small and well-conditioned, so it serves as the truth at any lambda. */
START_TEST(answers_hold_down_to_the_lowest_lambda)
{
    enum { M = 30 };
    hb_error err;
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    const hb_grid_axis axes[] = {{HB_DIRICHLET, _i % 2 ? 40 : 1000, 0, 1}, {HB_NEUMANN, 40, 0, 1}};
    hb_grid *grid = hb_grid_new(1 + _i % 2, axes);
    g_autoptr(hb_problem) problem =
        plain_problem(grid, 10, _i < 2 ? 1 : 2, scattered(grid, random, M));
    g_autofree double *units = hb_unit_vectors(M, 0, M), *root = g_new(double, M * grid->size);
    g_autofree double *white = uniforms(random, grid->size, -1.7, 1.7);
    g_autoptr(hb_operator) B = hb_problem_whitened_root(problem);
    hb_operator_apply(B, true, M, units, root);
    g_autofree double *d = product(true, M, 1, (int)grid->size, root, white);
    const hb_system system = {problem, 1, d, 1, HB_EVERYTHING, NULL};
    void *self = NULL;
    hb_traits traits;
    assert_ok(backend->create(&system, &self, &traits, &err));
    ck_assert_double_lt(traits.lowest, 1e-9 * traits.typical);

    const double lambda = traits.lowest;
    g_autofree double *S = product(true, M, M, (int)grid->size, root, root);
    cblas_daxpy(M * M, lambda, units, 1, S, 1);
    const double want = invert(M, S) - M * log(lambda);
    g_autofree double *Sd = product(false, M, 1, M, S, d);
    double gram, log_determinant;
    assert_ok(backend->integrate(self, 0, lambda, NULL, &gram, &log_determinant, &err));
    ck_assert_double_eq_tol(log_determinant, want, 2e-3);
    ck_assert_double_eq_tol(gram / lambda, cblas_ddot(M, d, 1, Sd, 1), 2e-3);

    ck_assert_int_eq(backend->integrate(self, 0, 1e-12 * lambda, NULL, &gram, NULL, &err),
                     HB_FAILED);
    assert_contains(err.cause, "rounding");
    backend->destroy(self);
}
END_TEST

/* The bound behind the obstacle above, just inside its limit. Data on every node make S diagonal in
 * the modes; the bound is a typical error, and measured ones reach three times it. */
START_TEST(an_ill_conditioned_prior_that_is_accepted_is_accurate)
{
    enum { N = 2500 };
    hb_error err;
    hb_grid *grid = hb_grid_new(1, &(hb_grid_axis){_i, N, 0, 1.1});
    g_autoptr(hb_problem) problem = plain_problem(grid, 10, 2, NULL);
    ck_assert_pstr_eq(backend->estimate(problem, &workload).obstacle, NULL);
    g_autofree double *d = g_new0(double, N);
    const hb_system system = {problem, 1, d, 1, HB_EVERYTHING, NULL};
    void *self = NULL;
    hb_traits traits;
    assert_ok(backend->create(&system, &self, &traits, &err));
    for (int decade = -12; decade <= 4; decade++) {
        const double lambda = pow(10, decade);
        double gram, log_determinant;
        assert_ok(backend->integrate(self, 0, lambda, NULL, &gram, &log_determinant, &err));
        ck_assert_double_eq_tol(
            log_determinant,
            hb_modes_log_determinant(N, hb_filter_of(problem->prior->root)->gains, lambda), 3e-3);
    }
    backend->destroy(self);
}
END_TEST

/* Memory decides whether a problem is refused, so its estimate must follow the true factor. */
START_TEST(the_estimate_covers_the_factor)
{
    hb_error err;
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    const size_t dimension = 1 + _i % 3, points = (size_t[]){1000, 60, 12}[_i % 3];
    const hb_grid_axis axis = {_i / 3 % HB_BOUNDARY_COUNT, points, 0, 1};
    hb_grid *grid = hb_grid_new(dimension, (hb_grid_axis[]){axis, axis, axis});
    g_autoptr(hb_problem) problem =
        plain_problem(grid, 10, 1 + _i % 2, scattered(grid, random, 999));
    g_auto(hb_sparse_terms) terms = hb_sparse_terms_of(problem);
    if (_i >= 9) {
        give_prior_as_matrix(problem, terms.Q);
        g_clear_pointer(&problem->grid, hb_grid_release);
    }
    g_autoptr(hb_analysis) analysis = NULL;
    assert_ok(hb_analysis_new(terms.data_term, &analysis, &err));
    const double least =
        8 * hb_analysis_fill(analysis).entries + 28.0 * hb_matrix_stored(terms.data_term);
    const double bytes = backend->estimate(problem, &workload).bytes;
    ck_assert_double_gt(bytes, least);
    ck_assert_double_lt(bytes, 8 * least);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_marginal_matches_data_space_algebra, 0, CASES);
    tcase_add_loop_test(tests, moments_match_the_dense_inverse, 0, CASES);
    tcase_add_loop_test(tests, draws_have_the_posterior_mean_and_covariance, 0, CASES / 2);
    tcase_add_loop_test(tests, a_sweep_returns_the_sums_of_a_draw, 0, CASES);
    tcase_add_test(tests, obstacles_are_named);
    tcase_add_loop_test(tests, answers_hold_down_to_the_lowest_lambda, 0, 4);
    tcase_add_loop_test(tests, an_ill_conditioned_prior_that_is_accepted_is_accurate, 0,
                        HB_BOUNDARY_COUNT);
    tcase_add_loop_test(tests, the_estimate_covers_the_factor, 0, 12);
}
