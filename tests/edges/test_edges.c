/* The single-site sampler and the mode on a 2 x 2 picture, whose four edges form a loop, against
 * the posterior density as the manual writes it; and on larger ones, against their truths. */
#include <gsl/gsl_pow_int.h>
#include <gsl/gsl_sf_erf.h>

#include "base/random.h"
#include "io/image.h"
#include "run/job.h"
#include "support/program.h"
#include "support/trial.h"

/* The unknowns: w, a covariate's coefficient, and the logs of noise_sd, tau and a parameter. */
enum { N = 4, M = 8, SLOPE = N, SD, TAU, A, UNKNOWNS };
enum {
    CUT = 1,
    COUNTS = 2,
    WALLED = 4,
    COVARIATE = 8,
    LEARNS = 16,
    SHIFTED = 32,
    SPARSE = 64,
    SHARP = 128
};

static const struct {
    const char *law;
    int has;
} examples[] = {
    {"laplace", COVARIATE},
    {"laplace", CUT | SPARSE},
    {"laplace", CUT | WALLED | SHIFTED | COVARIATE | LEARNS},
    {"laplace", CUT | COUNTS | SPARSE},
    {"cauchy", CUT | COUNTS | COVARIATE | SHIFTED | WALLED},
    {"cauchy", SHARP | SPARSE},
    {"horseshoe", CUT | WALLED},
};

static const double values[M] = {0.1, -0.4, 1.3, 0.5, 0.4, -0.1, 0.8, 1.5},
                    counts[M] = {1, 0, 6, 2, 0, 0, 3, 7}, errors[M] = {1, 1, 2, 1, 0.7, 1, 1, 1.5},
                    covariate[M] = {1, 0.2, 0.5, 0, 1, 1, 0, 2};

static double entry(int has, int i, int j)
{
    return i % N == j ? 0.8 : has & SPARSE ? 0 : 0.05 * (1 + (i + 2 * j) % 4);
}

static double typical_tau(int has)
{
    return has & SHARP ? 0.05 : 0.5;
}

/* The nodes lie at x = 1/4 and 3/4, or between walls at 1/2 and 1. */
static double field_at(int has, const double *w, int j)
{
    const double x = has & WALLED ? (1 + j % 2) / 2.0 : 0.25 + j % 2 * 0.5;
    const double u = has & SHIFTED ? 0.5 - x + (1 + x) * w[j] : w[j];
    return has & CUT ? fmax(u, 0) : u;
}

static double log_phi(const char *law, double a)
{
    return g_str_equal(law, "laplace")  ? -fabs(a)
           : g_str_equal(law, "cauchy") ? -log1p(a * a) / 2
                                        : a * a / 2 + gsl_sf_log_erfc(fabs(a) / G_SQRT2);
}

static double log_posterior(int k, const double *x)
{
    const int has = examples[k].has, round_the_loop[N] = {1, 3, 0, 2};
    const double tau = exp(x[TAU]), a = exp(x[A]);
    double sum = -2 * (pow(x[SD] + 1, 2) + pow(x[TAU] - log(typical_tau(has)), 2) + x[A] * x[A]) -
                 (has & WALLED ? N : N - 1) * x[TAU];
    if (!(has & WALLED) && !field_at(has, x, 0) && !field_at(has, x, 1) && !field_at(has, x, 2) &&
        !field_at(has, x, 3))
        return -INFINITY;
    for (int j = 0; j < N; j++)
        sum += log_phi(examples[k].law, (x[j] - x[round_the_loop[j]]) / tau) +
               (has & WALLED ? 2 * log_phi(examples[k].law, x[j] / tau) : 0);
    for (int i = 0; i < M; i++) {
        double mean = x[SLOPE] * covariate[i] * sqrt(a);
        for (int j = 0; j < N; j++)
            mean += entry(has, i, j) * field_at(has, x, j);
        const double sd = exp(x[SD]) * errors[i] * (i == 3 ? a : 1);
        if (!(has & COUNTS))
            sum -= pow((values[i] - mean) / sd, 2) / 2 + log(sd);
        else
            sum += mean < 0 ? -INFINITY
                            : (counts[i] ? counts[i] * log(mean) : 0) - 2 * errors[i] * mean;
    }
    return sum;
}

static const char *write_example(int k)
{
    const int has = examples[k].has;
    g_autoptr(GString) text = g_string_new("v,e,c,odd\n");
    for (int i = 0; i < M; i++)
        g_string_append_printf(text, "%g,%g,%g,%d\n", (has & COUNTS ? counts : values)[i],
                               errors[i], covariate[i], i == 3);
    scratch_file("y.csv", text->str);
    g_string_assign(text, "");
    for (int i = 0; i < M * N; i++)
        g_string_append_printf(text, "%g%c", entry(has, i / N, i % N), i % N == N - 1 ? '\n' : ',');
    scratch_file("K.csv", text->str);
#define LOGNORMAL(meanlog) \
    "{ distribution = \"lognormal\"; meanlog = " meanlog "; sdlog = 0.5; };\n"
    g_string_printf(
        text,
        "domain = { points = [2, 2]; boundary = \"%s\"; }; forward.matrix = \"K.csv\";\n"
        "data = { file = \"y.csv\"; value = \"v\"; }; output.plots = \"none\";\n"
        "sampler.method = \"single_site\"; prior.differences = \"%s\"; prior.nonnegative = %s;\n"
        "prior.tau = " LOGNORMAL("%.17g") "%s%s%s%s",
        has & WALLED ? "dirichlet" : "neumann", examples[k].law, has & CUT ? "true" : "false",
        log(typical_tau(has)),
        has & COUNTS ? "noise = { distribution = \"poisson\"; link = \"identity\"; }; "
                       "data.exposure = \"2 * e\";\n"
                     : "noise.sd = " LOGNORMAL("-1"),
        has & LEARNS   ? "data.error = \"e * a^odd\"; parameters.a = " LOGNORMAL("0")
        : has & COUNTS ? ""
                       : "data.error = \"e\";\n",
        has & LEARNS      ? "data.covariates = [\"c * sqrt(a)\"];\n"
        : has & COVARIATE ? "data.covariates = [\"c\"];\n"
                          : "",
        has & SHIFTED ? "prior.mean = \"0.5 - x\"; prior.scale = \"1 + x\";\n" : "");
    return scratch_file("a.cfg", text->str);
}

/* Importance sampling by logistic proposals, in asinh w as w can sink far. It improves the mean,
 * sd and fourth moment of those coordinates, and finds them with u in place of w. Returns the ESS.
 */
static double weigh(int k, size_t count, double moments[2][3][UNKNOWNS])
{
    hb_rng rng = hb_rng_stream(1, HB_STREAM_TRUTH, count);
    double total = 0, squares = 0, sums[2][3][UNKNOWNS] = {0};
    for (size_t i = 0; i < count; i++) {
        double x[UNKNOWNS], density = 1;
        for (int d = 0; d < UNKNOWNS; d++) {
            const double v = hb_rng_uniform(&rng), sd = moments[0][1][d];
            x[d] = moments[0][0][d] + 0.7 * sd * log(v / (1 - v));
            density *= sd > 0 ? v * (1 - v) : 1;
            if (d < N) {
                density /= cosh(x[d]);
                x[d] = sinh(x[d]);
            }
        }
        const double weight = exp(log_posterior(k, x)) / density;
        total += weight;
        squares += weight * weight;
        for (int d = 0; d < 2 * UNKNOWNS; d++) {
            const int j = d / 2;
            const double value = j >= N  ? x[j]
                                 : d % 2 ? field_at(examples[k].has, x, j)
                                         : asinh(x[j]);
            sums[d % 2][0][j] += weight * value;
            sums[d % 2][1][j] += weight * value * value;
            sums[d % 2][2][j] += weight * gsl_pow_4(value - moments[d % 2][0][j]);
        }
    }
    for (int d = 0; d < 2 * UNKNOWNS; d++) {
        const double mean = moments[d % 2][0][d / 2] = sums[d % 2][0][d / 2] / total;
        moments[d % 2][1][d / 2] = sqrt(sums[d % 2][1][d / 2] / total - mean * mean);
        moments[d % 2][2][d / 2] = sums[d % 2][2][d / 2] / total;
    }
    return total * total / squares;
}

static const char *const names[UNKNOWNS] = {[SD] = "noise_sd", [TAU] = "tau", [A] = "a"};

/* Returns the ESS. */
static double moments_of(const hb_result *result, int d, double *mean, double *sd)
{
    if (d < N) {
        *mean = hb_result_column(result, "field", "mean")[d];
        *sd = hb_result_column(result, "field", "sd")[d];
    } else if (d == SLOPE) {
        const json_t *slope =
            json_object_iter_value(json_object_iter(hb_json_at(result->facts, "coefficients")));
        *mean = hb_json_number(slope, "mean");
        *sd = hb_json_number(slope, "sd");
    } else {
        const size_t total = hb_result_table(result, "draws")->rows;
        g_autofree double *logs = g_new(double, total);
        for (size_t i = 0; i < total; i++)
            logs[i] = log(hb_result_column(result, "draws", names[d])[i]);
        const hb_diagnostics found = hb_diagnose(1, total, logs);
        *mean = found.mean;
        *sd = found.sd;
        return found.ess_bulk;
    }
    return hb_fact(result, "field.ess");
}

START_TEST(chains_follow_the_posterior)
{
    const int has = examples[_i].has;
    double moments[2][3][UNKNOWNS] = {{{0.5, 0.5, 0.5, 0.5, 0, -1, log(typical_tau(has)), 0},
                                       {0.6, 0.6, 0.6, 0.6, has & COVARIATE ? 0.5 : 0,
                                        has & COUNTS ? 0 : 0.5, 0.5, has & LEARNS ? 0.5 : 0}}};
    for (size_t count = 10000; count <= 30000; count += 10000)
        weigh(_i, count, moments);
    const double weighed = weigh(_i, 300000, moments);
    g_autoptr(hb_result) result =
        run_config(write_example(_i), "sampler.chains=1 sampler.burn_in=100 sampler.draws=%d",
                   has & LEARNS ? 8000 : 6000);
    for (int d = 0; d < UNKNOWNS; d++) {
        const double want_mean = moments[1][0][d], want_sd = moments[1][1][d];
        if (!(want_sd > 1e-4))
            continue;
        double mean, sd;
        /* Four standard errors of the difference; an sd's grow with the kurtosis, which zeros
         * raise. */
        const double ess = moments_of(result, d, &mean, &sd),
                     tolerance = 4 * sqrt(1 / ess + 1 / weighed);
        ck_assert_msg(tolerance < 0.2, "ESS %g and %g", ess, weighed);
        ck_assert_double_eq_tol(mean, want_mean, tolerance * want_sd);
        const double kurtosis = moments[1][2][d] / gsl_pow_4(want_sd);
        ck_assert_double_eq_tol(sd, want_sd,
                                fmax(1.5, sqrt(kurtosis - 1) / 2) * tolerance * want_sd);
    }
}
END_TEST

/* No step of any set of pixels, the flat coefficient being at its best, raises the density. */
START_TEST(the_mode_is_a_maximum)
{
    const int has = examples[_i].has;
    g_autoptr(hb_result) result =
        run_config(write_example(_i), "sampler.chains=1 sampler.burn_in=50 sampler.draws=51");
    double x[UNKNOWNS] = {0}, floors[N];
    for (int d = SD; d < UNKNOWNS; d++) {
        g_autofree char *key = g_strdup_printf("parameters.%s.q50", names[d]);
        x[d] = isnan(hb_fact(result, key)) ? 0 : log(hb_fact(result, key));
    }
    for (int j = 0; j < N; j++) {
        const double at_0 = field_at(has & ~CUT, (double[N]){0}, j),
                     scale = field_at(has & ~CUT, (double[N]){1, 1, 1, 1}, j) - at_0;
        x[j] = (hb_result_column(result, "field", "mode")[j] - at_0) / scale;
        floors[j] = has & CUT ? -at_0 / scale : -INFINITY;
    }
    double best[2] = {-INFINITY, -INFINITY};
    for (int move = 0; move < 2 << N; move++) {
        double moved[UNKNOWNS];
        memcpy(moved, x, sizeof x);
        for (int j = 0; j < N; j++)
            moved[j] = fmax(x[j] + (move >> j & 1) * (move >> N ? -0.02 : 0.02), floors[j]);
        for (int k = -500; k <= 500; k++) {
            moved[SLOPE] = has & COVARIATE ? k / 500.0 : 0;
            best[move > 0] = fmax(best[move > 0], log_posterior(_i, moved));
        }
    }
    ck_assert_double_eq_tol(best[1], best[0], 1e-3); /* What 0.045 sd from the top costs. */
}
END_TEST

static bool stop_at(void *share, const char *stage, double done)
{
    return !g_str_equal(stage, "sampling") || done < *(double *)share;
}

/* It is stopped within the burn-in, and again after it. */
START_TEST(threads_and_stops_change_no_bit)
{
    const char *path = write_example(_i),
               *sets[] = {"sampler.burn_in=30", "sampler.draws=40", NULL};
    g_autoptr(hb_result) want = run_config(path, "%s %s", sets[0], sets[1]);
    g_autoptr(hb_checkpoint) checkpoint = hb_checkpoint_new();
    for (int leg = 0; leg < 3; leg++) {
        hb_error err;
        g_autoptr(hb_config) config = NULL;
        g_autoptr(hb_job) job = NULL;
        assert_ok(hb_config_load(path, sets, &config, &err));
        assert_ok(hb_job_prepare(config, 3 - leg, &job, &err));
        job->sampling.seed += leg; /* A chain that started anew would show it. */
        const hb_progress progress = {stop_at, (double[]){0.2, 0.7, 2} + leg, checkpoint};
        ck_assert_int_eq(hb_job_run(job, &progress, &err), leg < 2 ? HB_FAILED : HB_OK);
        static const char *const columns[] = {"mean", "upper", "mode"};
        for (size_t c = 0; leg == 2 && c < G_N_ELEMENTS(columns); c++)
            ck_assert_mem_eq(hb_result_column(job->result, "field", columns[c]),
                             hb_result_column(want, "field", columns[c]), N * sizeof(double));
    }
}
END_TEST

static const char *rectangles(void)
{
    g_autoptr(GString) psf = g_string_new("");
    for (int j = 0; j < 49; j++)
        g_string_append_printf(psf, "%g%c",
                               exp(-(pow(floor(j / 7.0) - 3, 2) + pow(j % 7 - 3, 2)) / 4) / 12.3,
                               j % 7 == 6 ? '\n' : ',');
    scratch_file("psf.csv", psf->str);
    return scratch_file(
        "a.cfg",
        "domain = { points = [32, 32]; boundary = \"neumann\"; }; forward.psf = \"psf.csv\";\n"
        "data.truth = \"50 * (abs(x - 0.35) < 0.2 && abs(y - 0.6) < 0.15) + 25 * (x > 0.6 && y < "
        "0.3)\";\n"
        "output.plots = \"none\";\n");
}

/* A Gaussian prior's error is 5 in the first, whose noise is a seventh of the counts', and 1.9 in
 * the second. Forty draws leave the third near 5. A blur of zeros falls just below 0, which a
 * simulation of counts must bear. */
static const struct {
    const char *sets;
    double most_error;
} pictures[] = {
    {"prior.differences=cauchy data.sigma=1", 1},
    {"prior.differences=horseshoe data.sigma=1e4", 0.02},
    {"prior.differences=cauchy prior.nonnegative=true noise.distribution=poisson", 6},
};

START_TEST(a_learned_strength_keeps_the_edges)
{
    g_autoptr(hb_result) result =
        run_config(rectangles(), "%s sampler.chains=1 sampler.burn_in=160 sampler.draws=40",
                   pictures[_i].sets);
    assert_contains(result->config, "single_site");
    ck_assert_double_lt(hb_fact(result, "field.rmse"), pictures[_i].most_error);
    ck_assert_double_gt(hb_fact(result, "field.coverage"), 0.85);
}
END_TEST

START_TEST(a_picture_gets_its_mode_alone)
{
    rectangles();
    double pixels[12 * 8];
    for (int i = 0; i < 12 * 8; i++)
        pixels[i] = 100 * (i % 12 > 5) + 20 + 9 * sin(i * i);
    hb_error err;
    g_autoptr(GBytes) png = NULL;
    assert_ok(hb_image_encode(&(hb_image){12, 8, 8, pixels}, &png, &err));
    ck_assert(g_file_set_contents(scratch_path("y.png"), g_bytes_get_data(png, NULL),
                                  (gssize)g_bytes_get_size(png), NULL));
    scratch_file("b.cfg",
                 "data.file = \"y.png\"; forward.psf = \"psf.csv\"; output.plots = \"none\";\n"
                 "prior.differences = \"laplace\"; sampler.method = \"approximate\";\n");
    const program_run run = run_hibis(0, "run b.cfg --out out");
    assert_contains(run.out, "approximate");
    ck_assert(!strstr(run.err, "mix poorly") && scratch_has("out/mode.png"));
}
END_TEST

START_TEST(an_outlier_brings_no_advice_that_would_be_refused)
{
    g_autoptr(GString) text = g_string_new("t,v\n");
    for (int i = 0; i < 200; i++)
        g_string_append_printf(text, "%d,%g\n", i, (i > 99) + sin(i * i) / 20 + 3 * (i == 50));
    scratch_file("y.csv", text->str);
    scratch_file("a.cfg", "data = { file = \"y.csv\"; coordinates = t; }; domain.points = 20;"
                          "prior.differences = laplace; output.plots = none; sampler.draws = 100;");
    const program_run run = run_hibis(0, "run a.cfg --out out");
    assert_contains(run.err, "gross error");
    ck_assert(!strstr(run.err, "student"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_outlier_brings_no_advice_that_would_be_refused);
    tcase_add_loop_test(tests, chains_follow_the_posterior, 0, G_N_ELEMENTS(examples));
    tcase_add_loop_test(tests, the_mode_is_a_maximum, 0, G_N_ELEMENTS(examples));
    tcase_add_loop_test(tests, threads_and_stops_change_no_bit, 2, 5);
    tcase_add_loop_test(tests, a_learned_strength_keeps_the_edges, 0, G_N_ELEMENTS(pictures));
    tcase_add_test(tests, a_picture_gets_its_mode_alone);
}
