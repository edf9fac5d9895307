#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>

#include "base/random.h"
#include "support/test.h"

enum { BATCH = 2 * HB_RNG_LANES, SAMPLE = 100000 };

/* Dvoretzky-Kiefer-Wolfowitz: uniform values exceed this bound with probability under 1e-6. */
static void assert_uniform(double *u)
{
    gsl_sort(u, 1, SAMPLE);
    double distance = 0;
    for (int i = 0; i < SAMPLE; i++)
        distance = fmax(distance, fabs(u[i] - (i + 0.5) / SAMPLE));
    ck_assert_double_lt(distance, sqrt(log(2 / 1e-6) / (2 * SAMPLE)));
    ck_assert(u[0] > 0 && u[SAMPLE - 1] < 1);
}

/* Rows of normals are uncorrelated, and so are their squares, which a shared radius would tie.
 * Among a few thousand pairs, one passes 6 standard errors with probability 1e-5. */
static void assert_independent_rows(size_t rows, size_t length, double *x)
{
    for (int power = 1; power <= 2; power++) {
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < i; j++)
                ck_assert_double_lt(
                    fabs(gsl_stats_correlation(x + i * length, 1, x + j * length, 1, length)),
                    6 / sqrt(length));
        for (size_t k = 0; k < rows * length; k++)
            x[k] *= x[k];
    }
}

START_TEST(single_draws_follow_their_laws)
{
    hb_rng rng = hb_rng_stream(1, HB_STREAM_CHAIN, 0);
    g_autofree double *u = g_new(double, SAMPLE);
    for (int i = 0; i < SAMPLE; i++)
        u[i] = _i ? gsl_cdf_ugaussian_P(hb_rng_normal(&rng)) : hb_rng_uniform(&rng);
    assert_uniform(u);
}
END_TEST

START_TEST(gamma_takes_a_shape_and_a_rate)
{
    const double shape = (double[]){0.3, 1, 65}[_i], rate = (double[]){4, 1e-30, 1e30}[_i];
    hb_rng rng = hb_rng_stream(2, HB_STREAM_CHAIN, _i);
    g_autofree double *u = g_new(double, SAMPLE);
    for (int i = 0; i < SAMPLE; i++)
        u[i] = gsl_cdf_gamma_P(hb_rng_gamma(&rng, shape, rate), shape, 1 / rate);
    assert_uniform(u);
}
END_TEST

START_TEST(vector_normals_follow_their_law)
{
    const int call = (int[]){1, 25, SAMPLE}[_i];
    hb_rng rng = hb_rng_stream(3, HB_STREAM_NOISE, _i);
    g_autofree double *x = g_new0(double, SAMPLE);
    for (int i = 0; i < SAMPLE; i += call)
        hb_rng_normals(&rng, call, x + i);
    for (int i = 0; i < SAMPLE; i++)
        x[i] = gsl_cdf_ugaussian_P(x[i]);
    assert_uniform(x);
}
END_TEST

/* Counts beyond a threshold are nearly Poisson; the least has mean 68. Allow 5 sd. */
START_TEST(vector_normals_fill_both_tails)
{
    enum { CALLS = 200, STEPS = 4 };
    hb_rng rng = hb_rng_stream(4, HB_STREAM_NOISE, 0);
    g_autofree double *x = g_new(double, SAMPLE);
    double beyond[2][STEPS] = {0};
    for (int call = 0; call < CALLS; call++) {
        hb_rng_normals(&rng, SAMPLE, x);
        for (int i = 0; i < SAMPLE; i++)
            for (int step = 0; step < STEPS && fabs(x[i]) > 3 + step / 2.0; step++)
                beyond[x[i] > 0][step]++;
    }
    for (int step = 0; step < STEPS; step++) {
        const double expected = gsl_cdf_ugaussian_Q(3 + step / 2.0) * CALLS * SAMPLE;
        ck_assert_double_eq_tol(beyond[0][step], expected, 5 * sqrt(expected));
        ck_assert_double_eq_tol(beyond[1][step], expected, 5 * sqrt(expected));
    }
}
END_TEST

/* Replays each lane's uniforms through the single generator and libm. Lane 0 starts from a state
 * that gives 64 zero bits, the farthest tail, and lane 1 from one that gives 64 ones. */
START_TEST(vector_normals_are_box_muller_to_rounding)
{
    enum { BATCHES = 1000 };
    hb_rng rng = hb_rng_stream(5, HB_STREAM_FIELD, 0);
    uint64_t *first_word = rng.lanes, *last_word = rng.lanes + 3 * HB_RNG_LANES;
    first_word[0] = last_word[0] = first_word[1] = 0;
    last_word[1] = UINT64_MAX;
    hb_rng replay = rng;
    g_autofree double *x = g_new(double, (size_t)BATCHES *BATCH);
    hb_rng_normals(&rng, BATCHES * BATCH, x);
    ck_assert_double_gt(hypot(x[0], x[HB_RNG_LANES]), 8.5);

    int inexact = 0;
    for (int lane = 0; lane < HB_RNG_LANES; lane++) {
        for (int w = 0; w < 4; w++)
            replay.single[w] = replay.lanes[w * HB_RNG_LANES + lane];
        for (int i = lane; i < BATCHES * BATCH; i += BATCH) {
            const double radius = sqrt(-2 * log(hb_rng_uniform(&replay)));
            const double angle = M_PI_2 * (hb_rng_uniform(&replay) - 0.5);
            const double a = fabs(x[i]) / radius, b = fabs(x[i + HB_RNG_LANES]) / radius;
            const double error = fabs(MAX(a, b) - cos(angle)) + fabs(MIN(a, b) - fabs(sin(angle)));
            inexact += !(error < 1e-15); /* A few roundings. */
        }
    }
    ck_assert_int_eq(inexact, 0);
}
END_TEST

START_TEST(lanes_and_successive_batches_are_independent)
{
    enum { ROWS = 2 * BATCH, LENGTH = 4000 };
    hb_rng rng = hb_rng_stream(6, HB_STREAM_CHAIN, 0);
    g_autofree double *x = g_new(double, (size_t)ROWS *LENGTH);
    for (int k = 0; k < LENGTH; k++) {
        double column[ROWS];
        hb_rng_normals(&rng, ROWS, column);
        for (int i = 0; i < ROWS; i++)
            x[i * LENGTH + k] = column[i];
    }
    assert_independent_rows(ROWS, LENGTH, x);
}
END_TEST

/* Includes triples that would collide if the arguments were added, or cut to 32 bits. */
START_TEST(seeds_purposes_and_chains_are_independent)
{
    enum { STREAMS = 5 * 3 * 4, LENGTH = 2000 };
    const int64_t seeds[] = {0, 1, -1, 4294967297, INT64_MIN};
    const uint64_t indices[] = {0, 1, 2, 4294967296};
    g_autofree double *x = g_new(double, (size_t)STREAMS *LENGTH);
    for (int i = 0; i < STREAMS; i++) {
        hb_rng rng = hb_rng_stream(seeds[i % 5], i % 3, indices[i % 4]);
        hb_rng_normals(&rng, LENGTH / 2, x + i * LENGTH);
        for (int k = LENGTH / 2; k < LENGTH; k++)
            x[i * LENGTH + k] = hb_rng_normal(&rng);
    }
    assert_independent_rows(STREAMS, LENGTH, x);
}
END_TEST

/* Correlations would miss a lane that repeats another later on. */
START_TEST(no_generator_of_any_chain_repeats_another)
{
    enum { CHAINS = 100, LENGTH = 10 * BATCH };
    g_autofree double *x = g_new(double, (size_t)CHAINS *LENGTH);
    for (int c = 0; c < CHAINS; c++) {
        hb_rng rng = hb_rng_stream(1, HB_STREAM_CHAIN, c);
        hb_rng_normals(&rng, LENGTH, x + c * LENGTH);
    }
    gsl_sort(x, 1, CHAINS * LENGTH);
    int repeats = 0;
    for (int i = 1; i < CHAINS * LENGTH; i++)
        repeats += x[i] == x[i - 1];
    ck_assert_int_eq(repeats, 0);
}
END_TEST

START_TEST(any_count_gives_the_start_of_the_same_stream)
{
    enum { MOST = 2 * BATCH + 2 };
    double all[MOST];
    hb_rng rng = hb_rng_stream(7, HB_STREAM_TRUTH, 0);
    hb_rng_normals(&rng, MOST, all);
    for (int count = 0; count < MOST; count++) {
        double part[MOST] = {0};
        rng = hb_rng_stream(7, HB_STREAM_TRUTH, 0);
        hb_rng_normal(&rng);
        hb_rng_normals(&rng, count, part);
        ck_assert_mem_eq(part, all, count * sizeof *all);
        ck_assert_double_eq(part[count], 0);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, single_draws_follow_their_laws, 0, 2);
    tcase_add_loop_test(tests, gamma_takes_a_shape_and_a_rate, 0, 3);
    tcase_add_loop_test(tests, vector_normals_follow_their_law, 0, 3);
    tcase_add_test(tests, vector_normals_fill_both_tails);
    tcase_add_test(tests, vector_normals_are_box_muller_to_rounding);
    tcase_add_test(tests, lanes_and_successive_batches_are_independent);
    tcase_add_test(tests, seeds_purposes_and_chains_are_independent);
    tcase_add_test(tests, no_generator_of_any_chain_repeats_another);
    tcase_add_test(tests, any_count_gives_the_start_of_the_same_stream);
}
