#include "base/random.h"
#include "sampler/diagnostics.h"
#include "support/test.h"

/* x_i = memory x_(i-1) + a centred Lehmer uniform; chain c then moves by c shift, and a step above
 * 0 rounds values down to its multiples. */
typedef struct {
    size_t chains, draws;
    double memory, shift, step;
} recipe;

/* From ArviZ 1.3 with prob=(0.05, 0.95); a single chain's R-hat is from its internal functions. */
static const struct {
    recipe recipe;
    hb_diagnostics arviz;
} cases[] = {
    {{4, 200, 0, 0, 0},
     {-0.001877309747, 0.2879164235, -0.4489608642, -0.00664372952, 0.4488738651, 0.01039794875,
      748.4015577, 736.4061444, 1.000921506, 0.01129874658, 0.04125793048}},
    {{3, 1001, 0.98, 0, 0},
     {0.002298642978, 1.234495976, -1.980072473, -0.03999011865, 2.216883041, 0.2296011235,
      27.09451205, 89.37315762, 1.113673812, 0.9711862976, 0.5659954478}},
    {{2, 150, -0.7, 0, 0},
     {0.002451550073, 0.4050033019, -0.6573669942, 0.00242297837, 0.6460588292, 0.0148567667,
      743.1363764, 207.1552509, 1.002232892, -0.6828990884, -0.09417827262}},
    {{4, 101, 0.5, 0, 0.25},
     {-0.1305693069, 0.3461950893, -0.75, -0.25, 0.5, 0.02841763085, 146.2900767, 216.1120845,
      1.009255339, 0.4645130339, 0.004426972898}},
    {{2, 100, 0.3, 0.5, 0},
     {0.2588313916, 0.3933638791, -0.4102910044, 0.2398606856, 0.8867052959, 0.1737897705,
      5.296088163, 44.70959647, 1.360063897, 0.258640197, 0.03634208638}},
    {{1, 400, 0.6, 0, 0},
     {-0.01098517969, 0.3625749707, -0.6086827418, -0.01772843064, 0.6387819904, 0.03928056941,
      83.09001337, 174.2549604, 1.003781311, 0.6071467311, -0.01252534903}},
    {{2, 5, 0, 0, 0},
     {-0.03449328874, 0.3358774256, -0.461723035, -0.04350789382, 0.4336007108, 0.1249597964,
      7.224719896, 7.224719896, 2.318010917, 0.05542024419, NAN}},
};

static double *follow(const recipe *r, double scale)
{
    double *values = g_new(double, r->chains * r->draws), x = 0;
    uint64_t state = 1;
    for (size_t i = 0; i < r->chains * r->draws; i++) {
        state = state * 48271 % 2147483647;
        x = r->memory * x + (state / 2147483647.0 - 0.5);
        const size_t chain = i / r->draws;
        const double y = x + r->shift * chain;
        values[i] = scale * (r->step > 0 ? r->step * floor(y / r->step) : y);
    }
    return values;
}

static void assert_digits(double got, double want)
{
    ck_assert_msg(isnan(want) ? isnan(got) : fabs(got - want) <= 1e-9 * fabs(want),
                  "%.10g is not %.10g", got, want);
}

/* Powers of two near 1e-30 and 1e30 leave every tie as it is. */
START_TEST(results_equal_arviz_at_any_scale)
{
    const recipe *r = &cases[_i / 3].recipe;
    const hb_diagnostics arviz = cases[_i / 3].arviz;
    const double scale = ldexp(1, 100 * (_i % 3 - 1));
    g_autofree double *values = follow(r, scale);
    const hb_diagnostics d = hb_diagnose(r->chains, r->draws, values);
    assert_digits(d.mean / scale, arviz.mean);
    assert_digits(d.sd / scale, arviz.sd);
    assert_digits(d.q05 / scale, arviz.q05);
    assert_digits(d.q50 / scale, arviz.q50);
    assert_digits(d.q95 / scale, arviz.q95);
    assert_digits(d.mcse_mean / scale, arviz.mcse_mean);
    assert_digits(d.ess_bulk, arviz.ess_bulk);
    assert_digits(d.ess_tail, arviz.ess_tail);
    assert_digits(d.rhat, arviz.rhat);
    assert_digits(d.lag1, arviz.lag1);
    assert_digits(d.lag20, arviz.lag20);
}
END_TEST

/* Stationary standard normals whose correlation at lag t is memory^t. */
static double *autoregression(size_t count, double memory)
{
    hb_rng rng = hb_rng_stream(1, HB_STREAM_CHAIN, 0);
    double *x = g_new(double, count);
    hb_rng_normals(&rng, count, x);
    for (size_t i = 1; i < count; i++)
        x[i] = memory * x[i - 1] + sqrt(1 - memory * memory) * x[i];
    return x;
}

START_TEST(autoregressions_have_their_closed_forms)
{
    enum { CHAINS = 4, DRAWS = 50000 };
    const double memory = (double[]){-0.5, 0, 0.5, 0.97}[_i];
    g_autofree double *x = autoregression(CHAINS * DRAWS, memory);
    const hb_diagnostics d = hb_diagnose(CHAINS, DRAWS, x);
    const double ess = CHAINS * DRAWS * (1 - memory) / (1 + memory);
    /* An ESS summed over L lags has relative sd sqrt(4 L / draws): 6% at most here, with L = 180.
     */
    assert_relative(d.ess_bulk, ess, memory > 0.9 ? 0.25 : 0.07);
    assert_relative(d.mcse_mean, 1 / sqrt(ess), memory > 0.9 ? 0.13 : 0.04);
    /* 5 standard errors; Bartlett's formula gives that of lag 1. */
    ck_assert_double_eq_tol(d.mean, 0, 5 / sqrt(ess));
    ck_assert_double_eq_tol(d.lag1, memory, 5 * sqrt((1 - memory * memory) / (CHAINS * DRAWS)));
    ck_assert_double_eq_tol(d.rhat, 1, 0.01);
}
END_TEST

START_TEST(autocorrelation_is_its_definition_at_every_lag)
{
    enum { CHAINS = 2 };
    const size_t draws = (size_t[]){2, 64, 65, 128, 129}[_i];
    g_autofree double *values = autoregression(CHAINS * draws, 0.9),
                      *got = g_new(double, draws + 1);
    hb_autocorrelation(CHAINS, draws, values, draws, got);
    for (size_t lag = 0; lag < draws; lag++) {
        double want = 0;
        for (const double *x = values; x < values + CHAINS * draws; x += draws) {
            double mean = 0, products = 0, squares = 0;
            for (size_t i = 0; i < draws; i++)
                mean += x[i] / draws;
            for (size_t i = 0; i < draws; i++) {
                squares += (x[i] - mean) * (x[i] - mean);
                products += i < lag ? 0 : (x[i] - mean) * (x[i - lag] - mean);
            }
            want += products / squares / CHAINS;
        }
        ck_assert_double_eq_tol(got[lag], want, 1e-13);
    }
    ck_assert_double_nan(got[draws]);
}
END_TEST

START_TEST(folding_reveals_a_chain_of_another_spread)
{
    g_autofree double *x = autoregression(2000, 0);
    for (int i = 0; i < 1000; i++)
        x[i] *= 5;
    ck_assert_double_gt(hb_diagnose(2, 1000, x).rhat, 1.2);
}
END_TEST

START_TEST(stuck_chains_have_an_infinite_rhat)
{
    double x[200];
    for (int i = 0; i < 200; i++)
        x[i] = i < 100 ? 0.1 : 0.7;
    const hb_diagnostics d = hb_diagnose(2, 100, x);
    ck_assert_double_infinite(d.rhat);
    ck_assert_double_lt(d.ess_bulk, 3);
    ck_assert_double_nan(d.lag1);
}
END_TEST

static void assert_undiagnosed(hb_diagnostics d)
{
    ck_assert(isnan(d.mcse_mean) && isnan(d.ess_bulk) && isnan(d.ess_tail) && isnan(d.rhat));
}

START_TEST(short_constant_and_broken_chains_give_nan)
{
    const hb_diagnostics constant = hb_diagnose(1, 6, (double[]){0.1, 0.1, 0.1, 0.1, 0.1, 0.1});
    assert_undiagnosed(constant);
    ck_assert(constant.mean == 0.1 && constant.sd == 0 && constant.q05 == 0.1);

    const hb_diagnostics brief = hb_diagnose(2, 3, (double[]){6, 1, 5, 2, 4, 3});
    assert_undiagnosed(brief);
    ck_assert(brief.mean == 3.5 && brief.q05 == 1.25 && brief.q50 == 3.5 && brief.q95 == 5.75);

    const hb_diagnostics single = hb_diagnose(1, 1, (double[]){2});
    ck_assert(single.mean == 2 && single.q95 == 2 && isnan(single.sd) && isnan(single.lag1));

    ck_assert_double_nan(hb_diagnose(4, 0, NULL).mean);
    ck_assert_double_nan(hb_diagnose(1, 5, (double[]){1, 2, NAN, 4, 5}).q50);
    assert_undiagnosed(hb_diagnose(1, 5, (double[]){1, 2, 3, 4, INFINITY}));
}
END_TEST

START_TEST(threads_plan_transforms_safely)
{
    enum { JOBS = 24, STRIDE = 100 };
    g_autofree double *x = autoregression(2 * (JOBS + 3) * STRIDE, 0.999);
    double ess[JOBS];
#pragma omp parallel for num_threads(4) schedule(static, 1)
    for (int job = 0; job < JOBS; job++)
        ess[job] = hb_diagnose(2, (job + 3) * STRIDE, x).ess_bulk;
    for (int job = 0; job < JOBS; job++)
        ck_assert_double_eq(ess[job], hb_diagnose(2, (job + 3) * STRIDE, x).ess_bulk);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, results_equal_arviz_at_any_scale, 0, 3 * G_N_ELEMENTS(cases));
    tcase_add_loop_test(tests, autoregressions_have_their_closed_forms, 0, 4);
    tcase_add_loop_test(tests, autocorrelation_is_its_definition_at_every_lag, 0, 5);
    tcase_add_test(tests, folding_reveals_a_chain_of_another_spread);
    tcase_add_test(tests, stuck_chains_have_an_infinite_rhat);
    tcase_add_test(tests, short_constant_and_broken_chains_give_nan);
    tcase_add_test(tests, threads_plan_transforms_safely);
}
