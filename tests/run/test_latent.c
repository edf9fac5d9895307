/* The hamiltonian sampler against importance sampling from the prior, with GSL's densities. */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "result/parameter.h"
#include "run/job.h"
#include "support/program.h"
#include "support/test.h"
#include "support/trial.h"

enum { NODES = 4, DATA = 6, TAU = NODES, NOISE, QUANTITIES, PROPOSALS = 60000 };
static const int node_of[DATA] = {0, 1, 1, 2, 2, 3};

static double poisson(double y, double u, G_GNUC_UNUSED double sd)
{
    return gsl_ran_poisson_pdf((unsigned)y, exp(u));
}

static double binomial(double y, double u, G_GNUC_UNUSED double sd)
{
    return gsl_ran_binomial_pdf((unsigned)y, 1 / (1 + exp(-u)), 4);
}

static double negative_binomial(double y, double u, double sd)
{
    return gsl_ran_negative_binomial_pdf((unsigned)y, 1 / (1 + sd * sd * exp(u)), 1 / (sd * sd));
}

static double student(double y, double u, double sd)
{
    return gsl_ran_tdist_pdf((y - u) / sd, 3) / sd;
}

static double normal(double y, double u, double sd)
{
    return gsl_ran_gaussian_pdf(y - u, sd);
}

static double below_one(double y, double u, double sd)
{
    return y < 1 ? gsl_cdf_gaussian_P(1 - u, sd) : normal(y, u, sd);
}

static double cut(double w)
{
    return fmax(w, 0);
}

#define SD " noise.sd={distribution=\"lognormal\";meanlog=-0.3;sdlog=0.4;}"
#define KERNEL " prior.kernel={type=\"matern\";nu=0.5;length=0.5;}"
#define WHITE " prior.precision=0.25" /* Each node has the variance 1 / (0.25 times its width). */

static const struct recipe {
    const char *sets;
    double (*density)(double y, double u, double sd);
    double (*transform)(double w);
} recipes[] = {
    {"noise.distribution=poisson" KERNEL, poisson},
    {"noise.distribution=poisson sampler.backend=vecchia" KERNEL, poisson},
    {"noise.distribution=binomial data.trials=4 sampler.backend=sparse" WHITE, binomial},
    {"noise.distribution=negative_binomial" SD KERNEL, negative_binomial},
    {"noise.distribution=student noise.degrees=3" SD KERNEL, student},
    {"data.value=limited" SD KERNEL, below_one},
    {"prior.transform=exp(w) sampler.backend=vecchia" SD KERNEL, normal, exp},
    {"prior.nonnegative=true forward.operator=1 sampler.backend=dense" SD WHITE, normal, cut},
    {"prior.nonnegative=true forward.operator=1 sampler.backend=sparse" SD WHITE, normal, cut},
    {"sampler.method=hamiltonian sampler.backend=spectral" SD WHITE, normal},
};

static const double values[DATA] = {0, 1, 0, 4, 2, 0};

static const char *write_case(void)
{
    g_autoptr(GString) table = g_string_new("x,y,limited,g\n");
    for (int i = 0; i < DATA; i++)
        g_string_append_printf(table, "%g,%g,%s%g,%c\n", (node_of[i] + 0.5) / NODES, values[i],
                               values[i] < 1 ? "<" : "", fmax(values[i], 1), "abc"[i % 3]);
    scratch_file("data.csv", table->str);
    return scratch_file("case.cfg",
                        "domain = { points = 4; lower = 0; upper = 1; boundary = \"neumann\"; };\n"
                        "prior = { mean = 0; tau = { distribution = \"lognormal\"; meanlog = -0.5; "
                        "sdlog = 0.6; }; };\n"
                        "data = { file = \"data.csv\"; coordinates = [\"x\"]; value = \"y\"; };\n");
}

/* The posterior's means and sds. Returns the effective number of proposals. */
static double weigh_the_prior(const struct recipe *r, double *means, double *sds)
{
    const bool white = strstr(r->sets, WHITE);
    const double rho = white ? 0 : exp(-1.0 / NODES / 0.5), size = white ? sqrt(NODES / 0.25) : 1;
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    double total = 0, squares = 0;
    for (int k = 0; k < PROPOSALS; k++) {
        double q[QUANTITIES] = {[TAU] = gsl_ran_lognormal(rng, -0.5, 0.6)}, w = 0, weight = 1;
        q[NOISE] = gsl_ran_lognormal(rng, -0.3, 0.4);
        for (int j = 0; j < NODES; j++) {
            w = rho * w + gsl_ran_gaussian(rng, size * q[TAU] * (j ? sqrt(1 - rho * rho) : 1));
            q[j] = r->transform ? r->transform(w) : w;
        }
        for (int i = 0; i < DATA; i++)
            weight *= r->density(values[i], q[node_of[i]], q[NOISE]);
        total += weight;
        squares += weight * weight;
        for (int j = 0; weight > 0 && j < QUANTITIES; j++) {
            means[j] += weight * q[j];
            sds[j] += weight * q[j] * q[j];
        }
    }
    gsl_rng_free(rng);
    for (int j = 0; j < QUANTITIES; j++) {
        means[j] /= total;
        sds[j] = sqrt(sds[j] / total - means[j] * means[j]);
    }
    return total * total / squares;
}

static const double *field(const hb_result *result, const char *name)
{
    return hb_frame_find(hb_result_table(result, "field"), name);
}

/* Four standard errors of the two methods together; those of an sd are wider, for long tails. */
START_TEST(the_posterior_is_that_of_importance_sampling)
{
    const struct recipe *r = &recipes[_i];
    double means[QUANTITIES] = {0}, sds[QUANTITIES] = {0};
    const double effective = weigh_the_prior(r, means, sds), ess = SANITIZED ? 100 : 1500;
    g_autoptr(hb_result) result = run_config(write_case(), "sampler.ess=%g %s", ess, r->sets);
    const double tolerance = 4 * sqrt(1 / effective + 1 / ess);
    ck_assert_double_gt(effective, 200);
    ck_assert_str_eq(hb_fact_text(result, "method"), "hamiltonian");
    ck_assert_double_ge(hb_fact(result, "field.ess"), ess);
    for (int j = 0; j < NODES; j++) {
        ck_assert_double_eq_tol(field(result, "mean")[j], means[j], tolerance * sds[j]);
        assert_relative(field(result, "sd")[j], sds[j], 1.5 * tolerance);
    }
    for (size_t k = 0; k < hb_parameter_count(result); k++) {
        const hb_parameter p = hb_parameter_at(result, k);
        const int j = g_str_equal(p.name, "tau") ? TAU : NOISE;
        ck_assert_double_ge(fmin(p.ess_bulk, p.ess_tail), ess);
        ck_assert_double_eq_tol(p.mean, means[j], tolerance * sds[j]);
    }
}
END_TEST

static const char *write_counts(void)
{
    return scratch_file("counts.cfg", "prior = { precision = \"(4 + A / 9)^2\"; };\n"
                                      "noise = { distribution = \"poisson\"; };\n"
                                      "data = { truth = \"1 + sin(5 * x)\"; };\n"
                                      "sampler = { chains = 2; draws = 300; burn_in = 100; };\n");
}

/* About 0.6 effective draws an iteration, where one parametrisation alone would give under 0.05. */
START_TEST(mixing_holds_on_fine_grids_and_large_counts)
{
    static const char *const ways[] = {"domain.points=16", "domain.points=512",
                                       "domain.points=64 data.exposure=1e6"};
    g_autoptr(hb_result) result = run_config(write_counts(), "%s", ways[_i]);
    ck_assert_double_gt(hb_parameter_at(result, 0).ess_bulk, 0.2 * 600);
}
END_TEST

/* Far from the data, the nodes of a draw are as unlike as the kernel says. */
START_TEST(kept_draws_are_whole_fields)
{
    g_autoptr(hb_result) result = run_config(
        write_case(), "noise.distribution=poisson domain.points=200 domain.upper=50 prior.tau=1 "
                      "sampler.draws=20 output.field_draws=8" KERNEL);
    const hb_frame *draws = hb_result_table(result, "field_draws");
    double squares = 0;
    for (size_t k = 0; k < draws->count; k++)
        for (size_t j = 100; j < 200; j++)
            squares += pow(draws->columns[k].values[j] - draws->columns[k].values[j - 1], 2) / 800;
    assert_relative(squares, 2 * (1 - exp(-0.25 / 0.5)), 4 * sqrt(2.0 / 800));
}
END_TEST

START_TEST(the_stand_in_alone_is_near_the_posterior_of_large_counts)
{
    const char *sets = "domain.points=32 data.exposure=50";
    g_autoptr(hb_result) exact = run_config(write_counts(), "%s", sets),
                         near = run_config(write_counts(), "%s sampler.method=approximate", sets);
    for (int j = 0; j < 32; j++) {
        const double sd = field(exact, "sd")[j];
        ck_assert_double_eq_tol(field(near, "mean")[j], field(exact, "mean")[j], 0.3 * sd);
        assert_relative(field(near, "sd")[j], sd, 0.25);
    }
}
END_TEST

/* The columns year and year^2 nearly cancel, so their coefficients are far larger than the data. */
START_TEST(the_prior_of_coefficients_is_the_same_however_their_columns_are_written)
{
    g_autoptr(GString) table = g_string_new("x,year,y\n");
    for (int i = 0; i < 21; i++)
        g_string_append_printf(table, "%g,%d,%.0f\n", (i % NODES + 0.5) / NODES, 2000 + i,
                               exp(7 - 0.03 * pow(i - 10, 2)));
    const char *path = write_case();
    scratch_file("data.csv", table->str);
    g_autoptr(hb_result) result = run_config(
        path, "noise.distribution=poisson prior.mean=constant sampler.draws=100 %s" KERNEL,
        _i ? "data.covariates=[\"year\",\"year^2\"]"
           : "data.covariates=[\"year-2010\",\"(year-2010)^2\"]");
    const band curvature = coefficient_at(result, 2);
    ck_assert_double_lt(curvature.sd, 0.001);
    ck_assert_double_eq_tol(curvature.mean, -0.03, curvature.sd);
}
END_TEST

/* In each way the model is linear and Gaussian in all but name, so `exact` has the answer. */
START_TEST(limits_and_a_diagonal_covariance_are_taken_as_the_exact_sampler_takes_them)
{
    g_autofree char *matrix =
        g_strconcat("prior.transform=1*w noise.sd=1 noise.covariance_matrix=",
                    scratch_file("C.mtx", "%%MatrixMarket matrix coordinate real general\n6 6 6\n"
                                          "1 1 0.01\n2 2 9\n3 3 9\n4 4 4\n5 5 0.04\n6 6 1\n"),
                    NULL);
    const char *ways[] = {
        "noise.sd=0.3 prior.tau={distribution=\"uniform\";lower=0.05;upper=0.1;}",
        "noise.sd={distribution=\"uniform\";lower=0;upper=0.2;}",
        "noise.sd={distribution=\"exponential\";lower=4;mean=1;}",
        "noise.sd=0.3 data.groups=g prior.group_sd={distribution=\"uniform\";lower=0;upper=0.3;}",
        matrix};
    const double ess = SANITIZED ? 100 : 1000;
    const char *path = write_case(),
               *gaussian = ways[_i] == matrix ? strchr(matrix, ' ') + 1 : ways[_i];
    g_autoptr(hb_result) exact = run_config(path, "sampler.method=exact %s" WHITE, gaussian),
                         chain =
                             run_config(path, "sampler.method=hamiltonian sampler.ess=%g %s" WHITE,
                                        ess, ways[_i]);
    for (size_t k = 0; k < hb_parameter_count(exact); k++) {
        const hb_parameter wanted = hb_parameter_at(exact, k), got = hb_parameter_at(chain, k);
        ck_assert_double_eq_tol(got.mean, wanted.mean, 4.5 / sqrt(ess) * wanted.sd);
    }
    for (int j = 0; j < NODES; j++)
        ck_assert_double_eq_tol(field(chain, "mean")[j], field(exact, "mean")[j],
                                4 / sqrt(ess) * field(exact, "sd")[j]);
}
END_TEST

START_TEST(the_stand_in_alone_refuses_what_it_would_get_wrong)
{
    static const char *const ways[][2] = {
        {"--set sampler.backend=spectral", "only a chain can correct"},
        {"--set 'noise.degrees={distribution=\"gamma\";shape=2;rate=0.1;}'",
         "cannot learn noise.degrees"}};
    write_case();
    g_autofree char *command =
        g_strconcat("check case.cfg --set noise.distribution=student --set prior.precision=1 "
                    "--set sampler.method=approximate ",
                    ways[_i][0], NULL);
    const program_run run = run_hibis(2, command);
    assert_contains(run.err, ways[_i][1]);
}
END_TEST

START_TEST(doubt_about_the_degrees_names_their_setting)
{
    write_case();
    const program_run run =
        run_hibis(0, "run case.cfg --out out --set output.plots=none --set prior.precision=1 "
                     "--set noise.distribution=student --set noise.sd=1 "
                     "--set 'noise.degrees={distribution=\"uniform\";lower=20;upper=30;}'");
    assert_contains(run.err, "say what you know in noise.degrees");
}
END_TEST

START_TEST(every_sampler_goes_on_to_the_ess_that_is_asked)
{
    static const char *const methods[] = {"exact", "marginal", "standard", "interwoven"};
    g_autoptr(hb_result) result = run_config(
        write_case(), "sampler.method=%s sampler.chains=2 sampler.ess=2500" SD WHITE, methods[_i]);
    for (size_t k = 0; k < hb_parameter_count(result); k++)
        ck_assert_double_ge(hb_parameter_at(result, k).ess_bulk, 2500);
    ck_assert_double_lt(
        fmin(hb_parameter_at(result, 0).ess_tail, hb_parameter_at(result, 1).ess_bulk), 2 * 2500);
}
END_TEST

static hb_result *run_for_steps(double steps)
{
    hb_error err;
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_job) job = NULL;
    const char *path =
        scratch_file("a.cfg", "domain.points = 8; data.truth = \"1 + x\";"
                              "prior.precision = \"A\"; noise.distribution = poisson;"
                              "sampler = { chains = 1; burn_in = 20; ess = 1e5; };");
    assert_ok(hb_config_load(path, (const char *[]){NULL}, &config, &err));
    assert_ok(hb_job_prepare(config, 1, &job, &err));
    ck_assert_double_gt(job->sampling.most_steps, steps);
    job->sampling.least_draws = 20, job->sampling.assured_draws = 30, job->sampling.draws = 5000;
    job->sampling.most_steps = steps;
    assert_ok(hb_job_run(job, NULL, &err));
    return g_steal_pointer(&job->result);
}

/* A path has from 2 to 30 steps. */
START_TEST(chains_that_would_not_end_give_up_by_their_steps)
{
    g_autoptr(hb_result) at_once = run_for_steps(1), later = run_for_steps(3000);
    ck_assert_double_eq(hb_fact(at_once, "draws"), 30);
    ck_assert(hb_fact(later, "draws") > 80 && hb_fact(later, "draws") < 1500);
    ck_assert(
        !g_regex_match_simple("(vecchia [^;]*); \\1", hb_fact_text(later, "backend_reason"), 0, 0));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, chains_that_would_not_end_give_up_by_their_steps);
    tcase_add_loop_test(tests, the_posterior_is_that_of_importance_sampling, 0,
                        G_N_ELEMENTS(recipes));
    tcase_add_loop_test(tests, mixing_holds_on_fine_grids_and_large_counts, 0, 3);
    tcase_add_loop_test(tests, every_sampler_goes_on_to_the_ess_that_is_asked, 0, 4);
    tcase_add_loop_test(
        tests, the_prior_of_coefficients_is_the_same_however_their_columns_are_written, 0, 2);
    tcase_add_loop_test(tests, the_stand_in_alone_refuses_what_it_would_get_wrong, 0, 2);
    tcase_add_loop_test(
        tests, limits_and_a_diagonal_covariance_are_taken_as_the_exact_sampler_takes_them, 0, 5);
    tcase_add_test(tests, kept_draws_are_whole_fields);
    tcase_add_test(tests, the_stand_in_alone_is_near_the_posterior_of_large_counts);
    tcase_add_test(tests, doubt_about_the_degrees_names_their_setting);
}
