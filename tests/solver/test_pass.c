#include <gsl/gsl_statistics.h>

#include "solver/pass.h"
#include "support/test.h"

/* On both sides of the sizes of a vector, a batch of normals and a block. */
static const size_t counts[] = {1, 3, 8, 31, 33, 511, 512, 513, 1100};

/* Exactly `count` values after one that spoils the alignment, so sanitizers see any overrun. */
static double *unaligned_normals(size_t count, hb_rng *rng)
{
    double *x = g_new(double, count + 1);
    hb_rng_normals(rng, count + 1, x);
    return x;
}

typedef struct {
    double mean, variance;
} moments;

/* Adds those of (a + b e)(c + d e) for a standard normal e. */
static void add_product(moments *sum, double a, double b, double c, double d)
{
    sum->mean += a * c + b * d;
    sum->variance += pow(a * d + b * c, 2) + 2 * pow(b * d, 2);
}

static void assert_law_of_sums(size_t count, const double *s, const double *z, double sigma,
                               double delta, hb_rng *rng)
{
    enum { PASSES = 10000 };
    moments want[4] = {0};
    for (size_t k = 0; k < count; k++) {
        const double q = sigma * s[k] * s[k] + delta;
        const double w = sigma * s[k] * z[k] / q, w_sd = 1 / sqrt(q);
        const double fit = s[k] * w, fit_sd = s[k] * w_sd, r = delta * z[k] / q;
        add_product(&want[0], w, w_sd, w, w_sd);
        add_product(&want[1], r, -fit_sd, r, -fit_sd);
        add_product(&want[2], fit, fit_sd, fit, fit_sd);
        add_product(&want[3], fit, fit_sd, r, -fit_sd);
    }
    g_autofree double *errors = g_new(double, 4 * PASSES);
    for (int i = 0; i < PASSES; i++) {
        const hb_sums sums = hb_gibbs_pass(count, s, z, sigma, delta, rng);
        const double got[] = {sums.prior, sums.residual, sums.signal, sums.cross};
        for (int j = 0; j < 4; j++)
            errors[4 * i + j] = (got[j] - want[j].mean) / sqrt(want[j].variance);
    }
    /* 5 standard errors; the kurtosis is at most 15, that of one squared normal. */
    for (int j = 0; j < 4; j++) {
        ck_assert_double_eq_tol(gsl_stats_mean(errors + j, 4, PASSES), 0, 5 / sqrt(PASSES));
        ck_assert_double_eq_tol(gsl_stats_variance(errors + j, 4, PASSES), 1,
                                5 * sqrt(14.0 / PASSES));
    }
}

START_TEST(sums_have_their_means_and_variances)
{
    hb_rng rng = hb_rng_stream(1, HB_STREAM_CHAIN, _i);
    g_autofree double *s = unaligned_normals(counts[_i], &rng);
    g_autofree double *z = unaligned_normals(counts[_i], &rng);
    assert_law_of_sums(counts[_i], s + 1, z + 1, 7, 3, &rng);
}
END_TEST

/* Each of sigma, delta and s is 1e-60, 1 or 1e60, and z has the size that the model gives it. Then
 * w and r follow their priors. Computing r as z - s w would give 0 or a huge value. */
START_TEST(extreme_scales_neither_overflow_nor_cancel)
{
    enum { COUNT = 2003 };
    const double scales[] = {1e-60, 1, 1e60};
    const double sigma = scales[_i % 3], delta = scales[_i / 3 % 3], gain = scales[_i / 9];
    hb_rng rng = hb_rng_stream(2, HB_STREAM_CHAIN, _i);
    double s[COUNT], z[COUNT], data = 0;
    for (int k = 0; k < COUNT; k++) {
        s[k] = gain;
        z[k] = hb_rng_normal(&rng) * sqrt(gain * gain / delta + 1 / sigma);
        data += z[k] * z[k];
    }
    const hb_sums sums = hb_gibbs_pass(COUNT, s, z, sigma, delta, &rng);
    const double tolerance = 5 * sqrt(2.0 * COUNT); /* 5 sd of a chi-square. */
    ck_assert_double_eq_tol(sigma * sums.residual, COUNT, tolerance);
    ck_assert_double_eq_tol(delta * sums.prior, COUNT, tolerance);
    assert_relative(sums.signal, gain * gain * sums.prior, 1e-12);
    assert_relative(sums.signal + 2 * sums.cross + sums.residual, data, 1e-12);
}
END_TEST

START_TEST(unseen_modes_leave_the_data_as_residual)
{
    hb_rng rng = hb_rng_stream(3, HB_STREAM_CHAIN, 0);
    const hb_sums sums = hb_gibbs_pass(2, (double[]){0, 0}, (double[]){3, 4}, 2, 5, &rng);
    assert_relative(sums.residual, 25.0, 1e-14);
    ck_assert(sums.signal == 0 && sums.cross == 0 && sums.prior > 0);
}
END_TEST

START_TEST(no_modes_give_zeros)
{
    hb_rng rng = hb_rng_stream(4, HB_STREAM_CHAIN, 0);
    const hb_sums sums = hb_gibbs_pass(0, NULL, NULL, 1, 1, &rng);
    ck_assert(sums.prior == 0 && sums.residual == 0 && sums.signal == 0 && sums.cross == 0);
    ck_assert_double_eq(hb_modes_log_determinant(0, NULL, 1), 0);
    ck_assert_double_eq(hb_modes_product(0, NULL, 1, NULL, NULL), 0);
}
END_TEST

START_TEST(marginal_sums_match_long_double)
{
    const size_t count = counts[_i];
    hb_rng rng = hb_rng_stream(5, HB_STREAM_CHAIN, _i);
    g_autofree double *s = unaligned_normals(count, &rng), *a = unaligned_normals(count, &rng);
    g_autofree double *b = unaligned_normals(count, &rng);
    for (int exponent = -120; exponent <= 120; exponent += 10) {
        const double lambda = pow(10, exponent);
        long double determinant = 0, product = 0, size = 0;
        for (size_t k = 1; k <= count; k++) {
            const long double ratio = (long double)s[k] * s[k] / lambda;
            determinant += log1pl(ratio);
            product += a[k] * b[k] / (1 + ratio);
            size += fabs(a[k] * b[k]) / (1 + ratio);
        }
        /* The rounding of a thousand additions. */
        assert_relative(hb_modes_log_determinant(count, s + 1, lambda), (double)determinant, 1e-13);
        ck_assert_double_eq_tol(hb_modes_product(count, s + 1, lambda, a + 1, b + 1), product,
                                1e-13 * size);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, sums_have_their_means_and_variances, 0, G_N_ELEMENTS(counts));
    tcase_add_loop_test(tests, extreme_scales_neither_overflow_nor_cancel, 0, 27);
    tcase_add_test(tests, unseen_modes_leave_the_data_as_residual);
    tcase_add_test(tests, no_modes_give_zeros);
    tcase_add_loop_test(tests, marginal_sums_match_long_double, 0, G_N_ELEMENTS(counts));
}
