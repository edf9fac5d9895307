#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <math.h>

#include "sampler/update.h"
#include "support/test.h"

enum { DRAWS = 20000 };

/* precision^2 exp(-precision) */
static double likelihood(G_GNUC_UNUSED const void *context, double x)
{
    return 2 * x - exp(x);
}

/* The mode of the log precision is 0. From the last mirror, next to nothing can be reflected. */
static const double mirrors[] = {0, -0.5, 0.4, 5};

static const hb_precision_prior gamma_prior = {"delta", {HB_GAMMA, 1, 2}, 1};
static const double shape = 3, rate = 3; /* 1 + 2 and 2 + 1 */

/* Dvoretzky-Kiefer-Wolfowitz: correct code exceeds the tolerance with probability under 1e-6. */
static void assert_posterior(double *draws)
{
    const double tolerance = sqrt(log(2 / 1e-6) / (2 * DRAWS));
    gsl_sort(draws, 1, DRAWS);
    for (int k = 0; k < DRAWS; k += 20)
        ck_assert_double_eq_tol(gsl_cdf_gamma_P(draws[k], shape, 1 / rate), (k + 1.0) / DRAWS,
                                tolerance);
}

START_TEST(reflection_keeps_the_law_wherever_the_mirror_is)
{
    hb_rng rng = hb_rng_stream(1, HB_STREAM_CHAIN, _i);
    g_autofree double *draws = g_new(double, DRAWS);
    int reflected = 0;
    for (int k = 0; k < DRAWS; k++) {
        const double before = hb_rng_gamma(&rng, shape, rate);
        draws[k] =
            hb_update_by_reflection(&gamma_prior, before, likelihood, NULL, 1, mirrors[_i], &rng);
        ck_assert_double_ne(draws[k], before);
        reflected += fabs(log(before * draws[k]) - 2 * mirrors[_i]) < 1e-12;
    }
    ck_assert(_i > 0 || reflected > DRAWS / 2);
    assert_posterior(draws);
}
END_TEST

/* Independent draws would cross the median half of the time. */
START_TEST(overrelaxation_keeps_the_law_and_crosses_it)
{
    hb_rng rng = hb_rng_stream(1, HB_STREAM_CHAIN, 0);
    g_autofree double *draws = g_new(double, DRAWS);
    const double median = gsl_cdf_gamma_Pinv(0.5, shape, 1 / rate);
    int crossed = 0, moved = 0;
    for (int k = 0; k < DRAWS; k++) {
        const double before = hb_rng_gamma(&rng, shape, rate);
        draws[k] = hb_update_by_overrelaxation(&gamma_prior, before, likelihood, NULL, 0.5, &rng);
        moved += draws[k] != before;
        crossed += (draws[k] < median) != (before < median);
    }
    ck_assert(moved > DRAWS / 4 && crossed > 0.55 * moved);
    assert_posterior(draws);
}
END_TEST

/* The data ask for a scale 10^4 times what its hyperprior allows. */
START_TEST(a_chain_from_far_in_a_tail_stays_finite)
{
    const hb_precision_prior prior = {"tau", {HB_NORMAL, 0, 1}, -0.5};
    hb_rng rng = hb_rng_stream(1, HB_STREAM_CHAIN, 0);
    for (int k = 0; k < 100; k++) {
        ck_assert_double_gt(hb_starting_precision(&prior, NAN, log(1e-8), &rng), 1 / 50.0);
        ck_assert(isnormal(pow(hb_update_positive_scale(&prior, 1e4, 1, 1, &rng), 2)));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_chain_from_far_in_a_tail_stays_finite);
    tcase_add_test(tests, overrelaxation_keeps_the_law_and_crosses_it);
    tcase_add_loop_test(tests, reflection_keeps_the_law_wherever_the_mirror_is, 0,
                        G_N_ELEMENTS(mirrors));
}
