/* Narrow modes, against the midpoint rule on an even grid that is finer than any of them. */
#include <gsl/gsl_cblas.h>
#include <gsl/gsl_randist.h>
#include <lapacke.h>

#include "result/parameter.h"
#include "run/job.h"
#include "sampler/joint.h"
#include "sampler/search.h"
#include "support/test.h"
#include "support/trial.h"

enum { SITES = 32 };

static const double noise_sd = 0.3;

/* A uniform hyperprior, and the number of cells in its grid. */
typedef struct {
    const char *name;
    double lower, upper;
    size_t cells;
} range;

/* The data are sines of the periods over 0 < x < 40, plus noise. */
typedef struct {
    const char *settings;
    double (*covariance)(double r, const double *p);
    range ranges[2];
    double amplitude, periods[2];
    bool regular;
    double claimed_sd; /* Of the noise in the model, if not that of the data. */
    double (*mean)(double x, const double *p);
} example;

static double periodic(double r, const double *p)
{
    return exp(-2 * pow(sin(G_PI * r / p[0]), 2));
}

static double log_periodic(double r, const double *p)
{
    return periodic(r, (double[]){exp(p[0])});
}

static double with_length(double r, const double *p)
{
    return exp(-2 * pow(sin(G_PI * r / p[0]) / p[1], 2));
}

static double with_tau(double r, const double *p)
{
    return p[1] * p[1] * periodic(r, p);
}

static double cosine(double r, const double *p)
{
    return cos(2 * G_PI * r / p[0]);
}

static double one_peak(double r, const double *p)
{
    return exp(-2 * G_PI * G_PI * 1e-5 * r * r) * cos(2 * G_PI * p[0] * r);
}

static double two_peaks(double r, const double *p)
{
    return one_peak(r, p) + one_peak(r, p + 1);
}

static double rough(double r, G_GNUC_UNUSED const double *p)
{
    return 0.01 * exp(-fabs(r));
}

static double wave(double x, const double *p)
{
    return sin(2 * G_PI * x / p[0]);
}

#define PRIOR(kernel) "prior = { mean = 0; tau = 1; kernel = { " kernel " }; };"
#define PERIODIC PRIOR("type = \"periodic\"; period = \"a\"; length = 1;")

static const example examples[] = {
    {PERIODIC, periodic, {{"a", 1, 10, 9000}}, 1, .periods = {2.83}},
    {PERIODIC, periodic, {{"a", 1, 10, 9000}}, 1, .periods = {1.02}},
    /* A weak signal leaves dozens of modes, and regular sites leave aliases of like mass. */
    {PERIODIC, periodic, {{"a", 1, 10, 9000}}, 0.2, .periods = {3.7}},
    {PERIODIC, periodic, {{"a", 0.7, 5, 9000}}, 1, .periods = {3.3}, .regular = true},
    {PRIOR("type = \"periodic\"; period = \"exp(a)\"; length = 1;"),
     log_periodic,
     {{"a", -1, 6, 20000}},
     1,
     .periods = {1.9}},
    {PRIOR("formula = \"cos(2 * pi * r / a)\";"),
     cosine,
     {{"a", 1, 10, 9000}},
     1,
     .periods = {1.6}},
    {PRIOR("type = \"spectral_mixture\"; means = [\"a\"]; variances = [1e-5];"),
     one_peak,
     {{"a", 0.05, 2, 4000}},
     1,
     .periods = {0.8}},
    {"prior = { mean = \"sin(2 * pi * x / a)\"; tau = 0.1; kernel = { type = \"exponential\"; "
     "length = 1; }; };",
     rough,
     {{"a", 1, 10, 18000}},
     1,
     .periods = {2.2},
     .mean = wave},
    {PRIOR("type = \"periodic\"; period = \"a\"; length = \"b\";"),
     with_length,
     {{"a", 1.5, 7, 2000}, {"b", 0.5, 3, 24}},
     1,
     .periods = {2.1}},
    {"prior = { mean = 0; tau = { distribution = \"uniform\"; lower = 0.01; upper = 1; }; kernel = "
     "{ type = \"periodic\"; period = \"a\"; length = 1; }; };",
     with_tau,
     {{"a", 2, 8, 800}, {"tau", 0.01, 1, 40}},
     0.35,
     .periods = {2.9}},
    {PRIOR("type = \"spectral_mixture\"; weights = [1, 1]; means = [\"a\", \"b\"]; variances = "
           "[1e-5, 1e-5];"),
     two_peaks,
     {{"a", 0.1, 0.5, 200}, {"b", 0.1, 0.5, 200}},
     1,
     .periods = {2.3, 6.1}},
};

typedef struct {
    double x[SITES], y[SITES];
} series;

static double model_sd(const example *e)
{
    return e->claimed_sd > 0 ? e->claimed_sd : noise_sd;
}

static const char *write_example(const example *e, unsigned long seed, series *data)
{
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(rng, seed);
    g_autoptr(GString) text = g_string_new("x,v\n");
    for (size_t i = 0; i < SITES; i++) {
        data->x[i] = 40 * (e->regular ? (double)i / SITES : gsl_rng_uniform(rng));
        data->y[i] = gsl_ran_gaussian(rng, noise_sd);
        for (int k = 0; k < 2 && e->periods[k]; k++)
            data->y[i] += e->amplitude * wave(data->x[i], &e->periods[k]);
        g_string_append_printf(text, "%.17g,%.17g\n", data->x[i], data->y[i]);
    }
    gsl_rng_free(rng);
    scratch_file("data.csv", text->str);
    g_string_printf(text,
                    "data = { file = \"data.csv\"; coordinates = [\"x\"]; value = \"v\"; };\n"
                    "domain = { points = 7; }; noise = { sd = %g; };\n%s\nparameters = {",
                    model_sd(e), e->settings);
    for (const range *r = e->ranges; r < e->ranges + 2; r++)
        if (r->name && !g_str_equal(r->name, "tau"))
            g_string_append_printf(text,
                                   "%s = { distribution = \"uniform\"; lower = %g; upper = %g; };",
                                   r->name, r->lower, r->upper);
    return scratch_file("case.cfg", g_string_append(text, "};")->str);
}

/* Gives p(y | parameters), and the field's mean at x. */
static double likelihood(const example *e, const series *data, const double *p, double x,
                         double *field)
{
    double L[SITES * SITES], white[SITES], cross[SITES], log_density = -SITES * log(2 * G_PI) / 2;
    for (size_t i = 0; i < SITES; i++) {
        white[i] = data->y[i] - (e->mean ? e->mean(data->x[i], p) : 0);
        cross[i] = e->covariance(data->x[i] - x, p);
        for (size_t j = i; j < SITES; j++)
            L[i * SITES + j] =
                e->covariance(data->x[i] - data->x[j], p) + (i == j) * pow(model_sd(e), 2);
    }
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', SITES, L, SITES) != 0)
        return *field = 0;
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, SITES, L, SITES, white, 1);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, SITES, L, SITES, cross, 1);
    for (size_t i = 0; i < SITES; i++)
        log_density -= log(L[i * SITES + i]) + white[i] * white[i] / 2;
    *field = (e->mean ? e->mean(x, p) : 0) + cblas_ddot(SITES, cross, 1, white, 1);
    return exp(log_density);
}

/* Of the first parameter, and of the field at the result's third node. */
typedef struct {
    double log_evidence, mean, sd, field;
} reference;

static reference integrate(const example *e, const series *data, const hb_result *result)
{
    const size_t across = MAX(e->ranges[1].cells, 1), count = e->ranges[0].cells * across;
    double mass = 0, sum = 0, squares = 0, fields = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t cell[] = {i / across, i % across};
        double p[2] = {0}, field;
        for (int d = 0; d < 2 && e->ranges[d].name; d++)
            p[d] = e->ranges[d].lower +
                   (e->ranges[d].upper - e->ranges[d].lower) * (cell[d] + 0.5) / e->ranges[d].cells;
        const double weight =
            likelihood(e, data, p, hb_result_table(result, "field")->columns[0].values[2], &field);
        mass += weight;
        sum += weight * p[0];
        squares += weight * p[0] * p[0];
        fields += weight * field;
    }
    return (reference){log(mass / count), sum / mass, sqrt(squares / mass - pow(sum / mass, 2)),
                       fields / mass};
}

static hb_parameter parameter_a(const hb_result *result)
{
    size_t i = 0;
    while (!g_str_equal(hb_parameter_at(result, i).name, "a"))
        i++;
    return hb_parameter_at(result, i);
}

START_TEST(the_exact_sampler_finds_every_mode)
{
    series data;
    g_autoptr(hb_result) result = run_config(write_example(&examples[_i], _i + 1, &data), "seed=1");
    ck_assert_double_lt(hb_fact(result, "interpolation_error"), 3e-3);
    if (!is_judged(_i, 0))
        return;
    const reference want = integrate(&examples[_i], &data, result);
    const hb_parameter a = parameter_a(result);
    ck_assert_double_eq_tol(hb_fact(result, "log_evidence"), want.log_evidence, 0.005);
    ck_assert_double_eq_tol(a.mean, want.mean, 0.01 * want.sd);
    assert_relative(a.sd, want.sd, 0.02);
    ck_assert_double_eq_tol(hb_result_column(result, "field", "mean")[2], want.field,
                            0.01 * hb_result_column(result, "field", "sd")[2]);
}
END_TEST

/* The evidence has a standard error under 0.1, and misses the mass of any mode that is missed. */
START_TEST(the_marginal_sampler_finds_every_mode)
{
    series data;
    g_autoptr(hb_result) result =
        run_config(write_example(&examples[_i], _i + 1, &data),
                   "sampler.method=marginal sampler.draws=300 sampler.burn_in=300");
    const reference want = integrate(&examples[_i], &data, result);
    const hb_parameter a = parameter_a(result);
    ck_assert_double_gt(a.ess_bulk, 200);
    ck_assert_double_eq_tol(a.mean, want.mean, 4 * want.sd / sqrt(a.ess_bulk));
    ck_assert_double_eq_tol(hb_fact(result, "log_evidence"), want.log_evidence, 0.3);
}
END_TEST

/* The period's multiples lie in the prior's bulk. */
START_TEST(a_period_is_found_among_three_parameters)
{
    const example e = {PRIOR("product = ({ type = \"periodic\"; period = \"a\"; length = \"b\"; }, "
                             "{ type = \"rbf\"; });"),
                       NULL,
                       {{"a", 0.1, 10, 0}, {"b", 1.5, 3, 0}},
                       1,
                       .periods = {0.17 + 0.04 * _i}};
    g_autoptr(hb_result) result = run_config(write_example(&e, _i + 1, &(series){0}),
                                             "sampler.draws=200 sampler.burn_in=200");
    ck_assert_str_eq(hb_fact_text(result, "method"), "marginal");
    assert_relative(parameter_a(result).q50, e.periods[0], 0.01);
}
END_TEST

static const example aimless = {PRIOR("type = \"periodic\"; period = \"a\"; length = \"b\";"),
                                with_length,
                                {{"a", 0.3, 3, 4000}, {"b", 1.5, 3, 4}},
                                .claimed_sd = 1};

START_TEST(too_many_modes_go_to_the_marginal_sampler)
{
    series data;
    g_autoptr(hb_result) result =
        run_config(write_example(&aimless, 1, &data), "sampler.draws=300");
    ck_assert_str_eq(hb_fact_text(result, "method"), "marginal");
    ck_assert_ptr_nonnull(strstr(result->config, "\"marginal\""));
    ck_assert_double_eq_tol(hb_fact(result, "log_evidence"),
                            integrate(&aimless, &data, result).log_evidence, 0.1);
}
END_TEST

static double forecast(double shortest_period)
{
    example e = aimless;
    e.ranges[0].lower = shortest_period;
    hb_error err;
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_job) job = NULL;
    assert_ok(
        hb_config_load(write_example(&e, 1, &(series){0}), (const char *[]){NULL}, &config, &err));
    assert_ok(hb_job_rehearse(config, 1, &job, &err));
    return job->seconds;
}

/* The data gain 20 cycles over the first range of periods, and 4,000 over the second. */
START_TEST(the_forecast_counts_the_search)
{
    ck_assert_double_gt(forecast(0.01), 1.3 * forecast(1.2));
}
END_TEST

/* A model of one parameter, uniform on (0, 1), whose features are cos(k frequency value). */
typedef struct {
    double frequency;
    hb_status above_half; /* What the density returns there. */
    int *evaluations;
} toy;

static const hb_learned unit_uniform = {"a", {HB_UNIFORM, 0, 1}};

static hb_status toy_features(const void *context, const double *x, double *features,
                              G_GNUC_UNUSED hb_error *err)
{
    for (int k = 1; k <= 20; k++)
        features[k] =
            cos(k * ((const toy *)context)->frequency * hb_learned_value(&unit_uniform, *x));
    return HB_OK;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static hb_status toy_density(const void *context, double *x, double *value, hb_error *err)
{
    const toy *model = context;
    ++*model->evaluations;
    if (*x > 0 && model->above_half != HB_OK)
        return err->status = model->above_half;
    *value = -pow((hb_learned_value(&unit_uniform, *x) - 0.3) / 1e-4, 2) / 2;
    return HB_OK;
}

static hb_status search_toy(toy model, hb_search *search)
{
    const hb_target target = {1,      1,    &unit_uniform, toy_density, toy_features,
                              &model, 1000, .threads = 1};
    return hb_search_modes(&target, search, &(hb_error){0});
}

START_TEST(a_smooth_model_costs_no_evaluation)
{
    int evaluations = 0;
    g_auto(hb_search) search = {0};
    ck_assert_int_eq(search_toy((toy){0.1, HB_OK, &evaluations}, &search), HB_OK);
    ck_assert_int_eq(evaluations, 0);
}
END_TEST

/* The first needs about 200 points, and the second a thousand times as many. */
START_TEST(a_scan_owns_up_to_what_it_cannot_resolve)
{
    g_auto(hb_search) slow = {0}, fast = {0};
    ck_assert_int_eq(search_toy((toy){10, HB_OK, &(int){0}}, &slow), HB_OK);
    ck_assert_double_le(slow.unsearched, 1e-4);
    ck_assert_int_eq(search_toy((toy){12345, HB_OK, &(int){0}}, &fast), HB_OK);
    ck_assert_double_gt(fast.unsearched, 0.5);
}
END_TEST

static bool warns(const hb_result *result, const char *part)
{
    bool found = false;
    for (size_t i = 0; i < result->warnings->len; i++)
        found |= strstr(g_array_index(result->warnings, hb_warning, i).cause, part) != NULL;
    return found;
}

START_TEST(an_unresolved_prior_is_reported)
{
    const example e = {PERIODIC, NULL, {{"a", 0, 0.01, 0}}, 1, .periods = {0.005}};
    g_autoptr(hb_result) result =
        run_config(write_example(&e, 1, &(series){0}),
                   "sampler.method=marginal sampler.draws=10 sampler.burn_in=10");
    ck_assert(warns(result, "a narrow mode may have been missed"));
}
END_TEST

START_TEST(a_search_passes_over_invalid_values_but_not_failures)
{
    g_auto(hb_search) invalid = {0}, failed = {0};
    ck_assert_int_eq(search_toy((toy){10, HB_BAD_INPUT, &(int){0}}, &invalid), HB_OK);
    ck_assert_double_eq_tol(
        hb_learned_value(&unit_uniform, g_array_index(invalid.modes, hb_mode, 0).x[0]), 0.3, 1e-4);
    ck_assert_int_eq(search_toy((toy){10, HB_FAILED, &(int){0}}, &failed), HB_FAILED);
}
END_TEST

/* The solver of number `calls` fails. */
typedef struct {
    hb_setup *setup;
    int calls;
} faulty;

static hb_status pose(const hb_models *models, const double *values, hb_problem **problem,
                      hb_error *err)
{
    return hb_model_at_ratios(((faulty *)models->context)->setup->model, values, false, problem,
                              err);
}

static hb_status build(const hb_models *models, const double *values, hb_use use, int threads,
                       hb_solver **solver, hb_error *err)
{
    faulty *fault = models->context;
    if (--fault->calls == 0)
        return hb_fail(err, HB_NOWHERE, "the planted failure");
    g_autoptr(hb_problem) problem = NULL;
    HB_TRY(pose(models, values, &problem, err));
    HB_TRY(hb_solver_new(problem, &hb_solver_dense_kernel, use, threads, solver, err));
    (*solver)->owned = g_steal_pointer(&problem);
    return HB_OK;
}

/* In the lattice, in a climb, and in a chain. */
START_TEST(one_failed_solver_stops_a_sampler)
{
    const hb_sampler *samplers[] = {&hb_sampler_exact, &hb_sampler_marginal, &hb_sampler_marginal};
    const int calls[] = {3, 30, 2000};
    const example e = {PRIOR("length = \"a\";"), NULL, {{"a", 1, 10, 0}}, 1, .periods = {20}};
    hb_error err = {0};
    g_autoptr(hb_config) config = NULL;
    assert_ok(
        hb_config_load(write_example(&e, 1, &(series){0}), (const char *[]){NULL}, &config, &err));
    g_autoptr(hb_job) job = NULL;
    assert_ok(hb_job_prepare(config, 1, &job, &err));
    faulty fault = {&job->setup, calls[_i]};
    const hb_models models = {job->setup.model->typical,
                              NULL,
                              1,
                              job->setup.model->learned,
                              1,
                              1e-3,
                              build,
                              &fault,
                              pose};
    g_auto(hb_posterior) posterior = {0};
    ck_assert_int_eq(hb_sample(samplers[_i], &models, &job->sampling, &posterior, &err), HB_FAILED);
    ck_assert_str_eq(err.cause, "the planted failure");
}
END_TEST

static double gaussian(double r, const double *p)
{
    return exp(-r * r / (2 * p[0] * p[0]));
}

/* At the longer lengths the log density is below -10^18, where subtracting 100 changes nothing. */
START_TEST(tiny_noise_leaves_the_moments_right)
{
    const example e = {PRIOR("type = \"rbf\"; length = \"a\";"),
                       gaussian,
                       {{"a", 0.1, 20, 4000}},
                       1,
                       .periods = {9},
                       .regular = true,
                       .claimed_sd = _i ? 1e-30 : 1e-8};
    series data;
    g_autoptr(hb_result) result = run_config(write_example(&e, 1, &data), "seed=1");
    const reference want = integrate(&e, &data, result);
    ck_assert_double_eq_tol(parameter_a(result).mean, want.mean, 0.01 * want.sd);
    assert_relative(parameter_a(result).sd, want.sd, 0.01);
}
END_TEST

/* Noiseless data call for lengths at which the kernel is singular to rounding. */
START_TEST(a_posterior_cut_off_by_rounding_claims_no_error)
{
    g_autoptr(GString) text = g_string_new("x,v\n");
    for (int i = 0; i < 20; i++)
        g_string_append_printf(text, "%d,%.17g\n", i, sin(i / 3.0));
    scratch_file("data.csv", text->str);
    g_autoptr(hb_result) result = run_config(
        scratch_file("case.cfg", "data = { file = \"data.csv\"; coordinates = [\"x\"]; };"),
        "prior.kernel.type=rbf noise.sd=1e-8 domain.points=7");
    ck_assert(warns(result, "lost in rounding"));
    ck_assert_double_nan(hb_fact(result, "interpolation_error"));
}
END_TEST

/* The data say nothing against a prior this weak, so delta keeps its lognormal law, whose sd is
 * sqrt(e^0.25 - 1) = 0.533 of its mean. Its squares overflow. */
START_TEST(a_huge_precision_has_moments)
{
    static const char *const settings[] = {"sampler.method=exact", "sampler.method=marginal"};
    const example e = {"prior = { mean = 0; kernel = { length = \"a\"; weight = 1e100; };\n"
                       "delta = { distribution = \"lognormal\"; meanlog = 400; sdlog = 0.5; }; };",
                       NULL,
                       {{"a", 1, 10, 0}},
                       1,
                       .periods = {20}};
    g_autoptr(hb_result) result =
        run_config(write_example(&e, 1, &(series){0}), "%s", settings[_i]);
    const hb_parameter delta = hb_parameter_at(result, 0);
    assert_relative(delta.mean, exp(400.125), 0.05);
    assert_relative(delta.sd, 0.533 * exp(400.125), 0.15);
    assert_relative(delta.mcse_mean, delta.sd / sqrt(delta.ess_bulk), 0.3);
}
END_TEST

/* Against a fine midpoint rule in a = log sigma, under hyperpriors that are weak, conjugate, tight,
 * cut off near the mode, and at odds with the data. */
START_TEST(the_weights_of_sigma_are_unbiased)
{
    static const hb_precision_prior priors[] = {{.law = {HB_EXPONENTIAL, 1, 1e-6}, .power = -0.5},
                                                {.law = {HB_GAMMA, 2, 3}, .power = 1},
                                                {.law = {HB_LOGNORMAL, 0, 0.1}, .power = -0.5},
                                                {.law = {HB_UNIFORM, 0.6, 2}, .power = -0.5},
                                                {.law = {HB_NORMAL, 5, 0.7}, .power = -0.5}};
    enum { N = 20000 };
    const hb_problem problem = {.sigma = priors[_i], .delta = priors[0]};
    const hb_solver solver = {&problem, .freedom = 12};
    const double t = -1, f = 5;
    const hb_extent extent = hb_precision_prior_extent(&problem.sigma);
    const double lower = fmax(extent.lower, -8), width = (fmin(extent.upper, 8) - lower) / N;
    double mass = 0, moment = 0, sum = 0, squares = 0, first = 0;
    hb_rng rng = hb_rng_stream(1, HB_STREAM_CHAIN, 0);
    for (int i = 0; i < N; i++) {
        double a = lower + (i + 0.5) * width;
        const double cell =
            width * exp(6 * a - exp(a) * f / 2 + hb_precision_prior_log_shape(&problem.sigma, a) +
                        hb_precision_prior_log_shape(&problem.delta, a + t));
        mass += cell;
        moment += cell * a;
        const double weight = exp(hb_joint_weigh(&solver, t, f, &rng, &a)) / N;
        sum += weight;
        squares += weight * weight * N;
        first += weight * a;
    }
    ck_assert_double_lt(squares / (sum * sum), 1.05); /* So the standard error is under 0.0016. */
    assert_relative(sum, mass, 0.007);
    ck_assert_double_eq_tol(first / sum, moment / mass, 0.02);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_exact_sampler_finds_every_mode, 0, G_N_ELEMENTS(examples));
    tcase_add_loop_test(tests, the_marginal_sampler_finds_every_mode, 0,
                        SANITIZED ? 1 : G_N_ELEMENTS(examples));
    tcase_add_loop_test(tests, a_period_is_found_among_three_parameters, 0, SANITIZED ? 1 : 2);
    tcase_add_loop_test(tests, the_weights_of_sigma_are_unbiased, 0, 5);
    tcase_add_test(tests, too_many_modes_go_to_the_marginal_sampler);
    tcase_add_test(tests, the_forecast_counts_the_search);
    tcase_add_test(tests, a_smooth_model_costs_no_evaluation);
    tcase_add_test(tests, a_scan_owns_up_to_what_it_cannot_resolve);
    tcase_add_test(tests, an_unresolved_prior_is_reported);
    tcase_add_test(tests, a_search_passes_over_invalid_values_but_not_failures);
    tcase_add_loop_test(tests, one_failed_solver_stops_a_sampler, 0, 3);
    tcase_add_loop_test(tests, tiny_noise_leaves_the_moments_right, 0, 2);
    tcase_add_test(tests, a_posterior_cut_off_by_rounding_claims_no_error);
    tcase_add_loop_test(tests, a_huge_precision_has_moments, 0, 2);
}
