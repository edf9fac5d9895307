/* A datum's place in its predictive law, against closed forms and against simulation. */
#include "likelihood/predictive.h"

#include <gsl/gsl_cdf.h>

#include "config/settings.h"
#include "support/test.h"

static hb_surprise surprise_at(const hb_distribution *law, double y, double side, double precision,
                               double eta, double sd, double chance)
{
    const hb_likelihood likelihood = {law, law->scale, {"degrees", 4}};
    const hb_sites sites = {.count = 1,
                            .values = &y,
                            .trials = law == &hb_binomial ? &(double){7} : NULL,
                            .censoring = &side};
    g_auto(hb_observed) o =
        hb_observed_at(&likelihood, &sites, (double[]){precision, 1}, NULL, NULL);
    return hb_observed_surprise(&o, 0, eta, sd, chance);
}

/* Whichever of the two is the wider, and far into the tails. */
START_TEST(normal_noise_gives_a_normal_law)
{
    const double sd = (double[]){0, 1e-3, 0.7, 1.3, 30, 1e6}[_i], total = hypot(sd, 1);
    for (const double *z = (double[]){-3.5, -0.4, 1, 4.5, 0}; *z; z++) {
        const hb_surprise s = surprise_at(&hb_normal, 2 + *z * total, 0, 1, 2, sd, 0.5);
        ck_assert_double_eq_tol(s.score, *z, 0.01);
        ck_assert_double_eq_tol(s.log_density, -*z * *z / 2 - log(total * sqrt(2 * G_PI)), 0.03);
    }
    assert_relative(surprise_at(&hb_normal, 2 + 300 * total, 0, 1, 2, sd, 0.5).score, 300.0, 0.03);
}

/* The scores of data drawn from the law are standard normal, counts and limits included. The bound
 * is Dvoretzky, Kiefer and Wolfowitz's at 1e-4. */
START_TEST(scores_of_simulated_data_are_standard_normal)
{
    enum { COUNT = 2000 };
    const hb_distribution *law = hb_setting_find("noise.distribution")->distributions[_i / 2];
    const double sd = _i % 2 ? 1.5 : 0.2;
    hb_rng rng = hb_rng_stream(_i, HB_STREAM_NOISE, 0);
    double below[9] = {0};
    for (int i = 0; i < COUNT; i++) {
        const double y = law->draw((hb_datum){0, 7, 9, 4}, 0.5 + sd * hb_rng_normal(&rng), &rng);
        const double side = i % 3 == 1 && y < 2 ? -1 : i % 3 == 2 && y > 2 ? 1 : 0;
        const double z =
            surprise_at(law, side ? 2 : y, side, 9, 0.5, sd, hb_rng_uniform(&rng)).score;
        for (int k = 0; k < 9; k++)
            below[k] += gsl_cdf_ugaussian_P(z) < (k + 1) / 10.0;
    }
    for (int k = 0; k < 9; k++)
        ck_assert_double_eq_tol(below[k] / COUNT, (k + 1) / 10.0, sqrt(log(2e4) / (2 * COUNT)));
}

START_TEST(the_probabilities_of_counts_and_limits_add_up)
{
    double sum = exp(surprise_at(&hb_binomial, 2, -1, 1, -1, 2, 0.5).log_density) +
                 exp(surprise_at(&hb_binomial, 5, 1, 1, -1, 2, 0.5).log_density);
    for (int y = 2; y <= 5; y++)
        sum += exp(surprise_at(&hb_binomial, y, 0, 1, -1, 2, 0.5).log_density);
    ck_assert_double_eq_tol(sum, 1, 1e-3);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, normal_noise_gives_a_normal_law, 0, 6);
    tcase_add_loop_test(tests, scores_of_simulated_data_are_standard_normal, 0, 14);
    tcase_add_test(tests, the_probabilities_of_counts_and_limits_add_up);
}
