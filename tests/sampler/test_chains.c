/* The Gibbs chains on a blurred 2 x 2 image, whose four edges form a loop, against importance
 * sampling of the posterior density as the headers write it. */
#include <gsl/gsl_sf_erf.h>

#include "linalg/cg.h"
#include "map/convolution.h"
#include "prior/differences.h"
#include "sampler/diagnostics.h"
#include "summary/tally.h"
#include "support/operators.h"
#include "support/test.h"

/* The unknowns: u, a covariate's coefficient, log sigma, log delta, and the log of a parameter on
 * which the blur, one error and the covariate depend. */
enum { N = 4, M = 8, SLOPE = N, LOG_SIGMA, LOG_DELTA, LOG_A, UNKNOWNS };

static const double values[M] = {0.1, -0.2, 1.3, 0.9, 0.4, 0.1, 0.8, 1.5};
static const double errors[M] = {1, 1, 2, 1, 0.7, 1, 1, 1.5};
static const double covariate[M] = {1, -1, 0.5, 0, -1, 1, 0, 2};

typedef struct {
    const char *law; /* Of differences; or "normal". */
    const hb_solver_type *solver;
    const hb_sampler *sampler;
    hb_boundary boundary;
    enum { AS_MATRIX, BY_TRANSFORMS } form;
    enum { BY_MODES, BY_PRECISION } prior;
} example;

static const example examples[] = {
    {"normal", &hb_solver_dense, &hb_sampler_interwoven, HB_NEUMANN, AS_MATRIX, BY_MODES},
    {"normal", &hb_solver_iterative, &hb_sampler_interwoven, HB_NEUMANN, BY_TRANSFORMS, BY_MODES},
    {"normal", &hb_solver_iterative, &hb_sampler_standard, HB_DIRICHLET, AS_MATRIX, BY_MODES},
    {"normal", &hb_solver_iterative, &hb_sampler_reparametrized, HB_NEUMANN, AS_MATRIX,
     BY_PRECISION},
    {"laplace", &hb_solver_weighted_dense, &hb_sampler_interwoven, HB_NEUMANN, AS_MATRIX, BY_MODES},
    {"laplace", &hb_solver_weighted_dense, &hb_sampler_reparametrized, HB_NEUMANN, AS_MATRIX,
     BY_MODES},
    {"laplace", &hb_solver_weighted_iterative, &hb_sampler_interwoven, HB_DIRICHLET, AS_MATRIX,
     BY_MODES},
    {"laplace", &hb_solver_weighted_sparse, &hb_sampler_standard, HB_DIRICHLET, AS_MATRIX,
     BY_MODES},
    {"cauchy", &hb_solver_weighted_sparse, &hb_sampler_interwoven, HB_NEUMANN, AS_MATRIX, BY_MODES},
    {"horseshoe", &hb_solver_weighted_dense, &hb_sampler_interwoven, HB_NEUMANN, AS_MATRIX,
     BY_MODES},
};

static const hb_learned parameter = {"a", {HB_LOGNORMAL, 0, 0.5}};

static double error_of(int i, double a)
{
    return errors[i] * (i == 3 ? a : 1);
}

/* Gaussian priors have the precision D^T D / 2. Each pixel is measured twice. */
static hb_problem *problem_of(const example *e, double a)
{
    hb_error err = {0};
    hb_problem *problem = g_new0(hb_problem, 1);
    const hb_grid_axis axis = {e->boundary, 2, 0, 1};
    problem->grid = hb_grid_new(2, (hb_grid_axis[]){axis, axis});
    if (e->prior == BY_MODES) {
        problem->prior = hb_differences_prior(problem->grid, hb_scale_mixture_named(e->law));
    } else { /* Under Neumann. */
        g_autoptr(hb_matrix) Q = hb_matrix_dense(N, N);
        for (int i = 0; i < N; i++) {
            Q->value[i * N + i] = 1;
            Q->value[i * N + (i ^ 1)] = Q->value[i * N + (i ^ 2)] = -0.5;
        }
        assert_ok(hb_gaussian_from_precision(Q, HB_NOWHERE, &problem->prior, &err));
    }
    double sds[M];
    for (int i = 0; i < M; i++)
        sds[i] = error_of(i, a);
    problem->noise = hb_noise_independent(M, sds);
    problem->sigma = (hb_precision_prior){"sigma", {HB_GAMMA, 9, 1}, 1};
    problem->delta = (hb_precision_prior){"tau", {HB_LOGNORMAL, -0.7, 0.5}, -0.5};
    problem->values = values;

    hb_entry twice[M];
    for (int i = 0; i < M; i++)
        twice[i] = (hb_entry){i, i % N, 1};
    const hb_psf psf = {{2, 2, 1}, (double[]){0.05, 0.4 * a, 0.1, 0.8}};
    const size_t flats = problem->prior->flat_count, p = problem->flat_count = flats + 1;
    problem->data = (hb_predictor){
        times(hb_operator_of_matrix(hb_matrix_sparse(M, N, M, twice)),
              e->form == AS_MATRIX ? hb_operator_of_matrix(hb_psf_matrix(&psf, problem->grid, NULL))
                                   : hb_convolution(&psf, problem->grid)),
        g_new0(double, M), g_new0(double, (p * M)), .noise = NULL};
    problem->predictors[problem->predictor_count++] = (hb_predictor){
        hb_operator_identity(N), g_new0(double, N), g_new0(double, (p * N)), .noise = NULL};
    if (flats) {
        memcpy(problem->predictors[0].flat, problem->prior->flat, N * sizeof(double));
        hb_operator_apply(problem->data.map, false, 1, problem->prior->flat, problem->data.flat);
    }
    for (int i = 0; i < M; i++)
        problem->data.flat[flats * M + i] = covariate[i] * sqrt(a);
    return problem;
}

static double log_phi(const char *law, double a)
{
    return g_str_equal(law, "laplace")     ? -fabs(a)
           : g_str_equal(law, "cauchy")    ? -log1p(a * a) / 2
           : g_str_equal(law, "horseshoe") ? a * a / 2 + gsl_sf_log_erfc(fabs(a) / G_SQRT2)
                                           : -a * a / 4;
}

/* H is a block of N columns at a = 0, and then at a = 1. */
static double log_posterior(const example *e, const double *H, const double *x)
{
    const double sigma = exp(x[LOG_SIGMA]), log_tau = -x[LOG_DELTA] / 2, tau = exp(log_tau);
    const bool walled = e->boundary == HB_DIRICHLET;
    double sum = (9 + M / 2.0) * x[LOG_SIGMA] - sigma - pow((log_tau + 0.7) / 0.5, 2) / 2 -
                 (walled ? N : N - 1) * log_tau;
    for (int j = 0; j < N; j++) {
        const int round_the_loop[N] = {1, 3, 0, 2};
        sum += log_phi(e->law, (x[j] - x[round_the_loop[j]]) / tau) +
               (walled ? 2 * log_phi(e->law, x[j] / tau) : 0);
    }
    const double a = exp(x[LOG_A]);
    sum -= pow(x[LOG_A] / 0.5, 2) / 2 + x[LOG_A];
    for (int i = 0; i < M; i++) {
        double residual = values[i] - x[SLOPE] * covariate[i] * sqrt(a);
        for (int j = 0; j < N; j++)
            residual -= ((1 - a) * H[j * M + i] + a * H[(N + j) * M + i]) * x[j];
        sum -= sigma * pow(residual / error_of(i, a), 2) / 2;
    }
    return sum;
}

/* Improves the moments, by logistic proposals a little wider than they are. Returns the ESS. */
static double weigh(const example *e, const double *H, size_t count, double *mean, double *sd)
{
    hb_rng rng = hb_rng_stream(1, HB_STREAM_TRUTH, count);
    double total = 0, squares = 0, first[UNKNOWNS] = {0}, second[UNKNOWNS] = {0};
    for (size_t i = 0; i < count; i++) {
        double x[UNKNOWNS], density = 1;
        for (int k = 0; k < UNKNOWNS; k++) {
            const double v = hb_rng_uniform(&rng);
            x[k] = mean[k] + 0.7 * sd[k] * log(v / (1 - v));
            density *= sd[k] > 0 ? v * (1 - v) : 1;
        }
        const double weight = exp(log_posterior(e, H, x)) / density;
        total += weight;
        squares += weight * weight;
        for (int k = 0; k < UNKNOWNS; k++) {
            first[k] += weight * x[k];
            second[k] += weight * x[k] * x[k];
        }
    }
    for (int k = 0; k < UNKNOWNS; k++) {
        mean[k] = first[k] / total;
        sd[k] = sqrt(second[k] / total - mean[k] * mean[k]);
    }
    return total * total / squares;
}

typedef struct {
    hb_posterior posterior;
    hb_field_summary summary;
    double rhat, ess;
} findings;

static void findings_clear(findings *found)
{
    hb_posterior_clear(&found->posterior);
    hb_field_summary_clear(&found->summary);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(findings, findings_clear)

static hb_status build(const hb_models *models, const double *a, hb_use use, int threads,
                       hb_solver **solver, hb_error *err)
{
    const example *e = models->context;
    g_autoptr(hb_problem) problem = problem_of(e, *a);
    HB_TRY(hb_solver_new(problem, e->solver, use, threads, solver, err));
    (*solver)->owned = g_steal_pointer(&problem);
    return HB_OK;
}

static hb_status sample(const example *e, const hb_problem *problem, bool learns, int threads,
                        hb_sampling sampling, findings *found, hb_error *err)
{
    g_autoptr(hb_solver) solver = NULL;
    HB_TRY(hb_solver_new(problem, e->solver, HB_EVERYTHING, threads, &solver, err));
    g_autoptr(hb_checkpoint) own = hb_checkpoint_new();
    hb_tally tally = {sampling, N, solver->targets, 0.9, .threads = threads};
    if (e->solver->move)
        sampling.field =
            hb_tally_begin(&tally, sampling.progress ? sampling.progress->checkpoint : own);
    const hb_models models = {problem,        learns ? NULL : solver, learns, &parameter, threads,
                              .build = build, .context = (void *)e};
    HB_TRY(hb_sample(e->sampler, &models, &sampling, &found->posterior, err));
    if (e->solver->move)
        found->summary = hb_tally_summarise(&tally, &found->rhat, &found->ess);
    return HB_OK;
}

/* Each example comes twice: with a = 1, and with a learned. */
START_TEST(chains_follow_the_posterior)
{
    hb_error err = {0};
    const example *e = &examples[_i / 2];
    const bool learns = _i % 2;
    g_autoptr(hb_problem) problem = problem_of(e, 1), sharp = problem_of(e, 0);
    if (!is_judged(_i, 0)) /* The next test runs each case briefly. */
        return;
    g_autofree double *units = hb_unit_vectors(N, 0, N);
    double H[2 * N * M], mean[UNKNOWNS] = {0.5, 0.5, 0.5, 0.5, 0, 2, 2, 0},
                         sd[UNKNOWNS] = {0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 1, learns * 0.5};
    hb_operator_apply(sharp->data.map, false, N, units, H);
    hb_operator_apply(problem->data.map, false, N, units, H + (size_t)N * M);
    for (size_t count = 10000; count <= 30000; count += 10000)
        weigh(e, H, count, mean, sd);
    const double weighed = weigh(e, H, learns ? 400000 : 150000, mean, sd);

    const hb_sampling sampling = {1, 2, 12000, 300, .start = {NAN, NAN}};
    g_auto(findings) found = {0};
    assert_ok(sample(e, problem, learns, 1, sampling, &found, &err));
    ck_assert_double_lt(found.rhat, 1.01);
    for (size_t i = 0; learns && i < sampling.chains * sampling.draws; i++)
        found.posterior.draws[HB_PRECISIONS][i] = log(found.posterior.draws[HB_PRECISIONS][i]);
    for (int k = e->solver->move ? 0 : LOG_SIGMA; k < LOG_A + learns; k++) {
        hb_diagnostics got = {.ess_bulk = found.ess};
        if (k >= LOG_SIGMA) {
            got =
                hb_diagnose(sampling.chains, sampling.draws, found.posterior.draws[k - LOG_SIGMA]);
        } else {
            const size_t target = k == SLOPE ? N + problem->flat_count - 1 : (size_t)k;
            got.mean = found.summary.columns[HB_MEAN][target];
            got.sd = found.summary.columns[HB_SD][target];
        }
        /* Four standard errors of the difference, which must come to under 0.15 sd. */
        const double tolerance = 4 * sqrt(1 / got.ess_bulk + 1 / weighed);
        ck_assert_msg(tolerance < 0.15, "ESS %g and %g", got.ess_bulk, weighed);
        ck_assert_double_eq_tol(got.mean, mean[k], tolerance * sd[k]);
        ck_assert_double_eq_tol(got.sd, sd[k], tolerance * sd[k]);
    }
}
END_TEST

static bool stop_at(void *share, G_GNUC_UNUSED const char *stage, double done)
{
    return done < *(double *)share;
}

/* It is stopped within the burn-in, whose parameters adapt at iteration 64, and again after it. */
START_TEST(threads_and_stops_change_no_bit)
{
    hb_error err = {0};
    const example *e = &examples[_i / 2];
    const bool learns = _i % 2;
    g_autoptr(hb_problem) problem = problem_of(e, 1);
    hb_sampling sampling = {7, 3, 100, 70, .start = {NAN, NAN}};
    g_auto(findings) want = {0}, got = {0};
    assert_ok(sample(e, problem, learns, 1, sampling, &want, &err));
    g_autoptr(GBytes) saved = NULL;
    for (int leg = 0; leg < 3; leg++) {
        g_autoptr(hb_checkpoint) checkpoint = hb_checkpoint_new();
        if (saved)
            assert_ok(hb_checkpoint_load(checkpoint, saved, "", HB_NOWHERE, &err));
        sampling.progress = &(hb_progress){stop_at, (double[]){0.1, 0.45, 2} + leg, checkpoint};
        findings_clear(&got);
        ck_assert_int_eq(sample(e, problem, learns, 2 - leg % 2, sampling, &got, &err),
                         leg < 2 ? HB_FAILED : HB_OK);
        g_clear_pointer(&saved, g_bytes_unref);
        saved = hb_checkpoint_save(checkpoint, "");
        sampling.seed++; /* A chain that started anew would show it. */
    }
    for (int k = 0; k < HB_PRECISIONS + learns; k++)
        ck_assert_mem_eq(got.posterior.draws[k], want.posterior.draws[k],
                         sampling.chains * sampling.draws * sizeof(double));
    for (int s = 0; e->solver->move && s < HB_STATISTICS; s++)
        ck_assert_mem_eq(got.summary.columns[s], want.summary.columns[s], N * sizeof(double));
}
END_TEST

/* The two predictors differ by noise of variance 3 / sigma. */
START_TEST(a_new_measurement_has_its_noise)
{
    g_autoptr(hb_problem) problem = problem_of(&examples[2], 1);
    problem->sigma.law = (hb_hyperprior){HB_KNOWN, 4, 0};
    problem->predictors[problem->predictor_count++] =
        (hb_predictor){hb_operator_identity(N), g_new0(double, N), g_new0(double, N),
                       .noise = g_memdup2((double[]){3, 3, 3, 3}, N * sizeof(double))};
    hb_error err = {0};
    g_auto(findings) found = {0};
    assert_ok(sample(&examples[2], problem, false, 1,
                     (hb_sampling){1, 1, 4000, 10, .start = {NAN, NAN}}, &found, &err));
    const double *sd = found.summary.columns[HB_SD];
    for (int j = 0; j < N; j++) /* To four standard errors. */
        assert_relative(sd[N + j], sqrt(sd[j] * sd[j] + 0.75), 4 / sqrt(2 * 4000));
}
END_TEST

static void identity(const void *context G_GNUC_UNUSED, const double *in, double *out)
{
    *out = *in;
}

static void halve(const void *context G_GNUC_UNUSED, double *x)
{
    *x /= 2;
}

static double never_small(const void *context G_GNUC_UNUSED, const double *r)
{
    return 1 + *r * *r;
}

START_TEST(a_solve_that_misses_its_tolerance_is_an_error)
{
    hb_error err = {0};
    double residual = 1, x = 0, steps = 0;
    ck_assert_int_eq(hb_cg_solve(&(hb_cg_system){1, NULL, identity, halve, never_small}, &residual,
                                 &x, &steps, &err),
                     HB_FAILED);
    assert_contains(err.cause, "did not converge");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, chains_follow_the_posterior, 0, 2 * G_N_ELEMENTS(examples));
    tcase_add_loop_test(tests, threads_and_stops_change_no_bit, 0, 2 * G_N_ELEMENTS(examples));
    tcase_add_test(tests, a_new_measurement_has_its_noise);
    tcase_add_test(tests, a_solve_that_misses_its_tolerance_is_an_error);
}
