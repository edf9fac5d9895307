/* Each distribution against GSL's density, and all that it offers against its own density. */
#include <gsl/gsl_randist.h>

#include "base/hyperprior.h"
#include "config/settings.h"
#include "support/test.h"

static const hb_distribution *distribution_at(size_t k)
{
    return hb_setting_find("noise.distribution")->distributions[k];
}

static double log_density(const hb_distribution *law, hb_datum d, double t, double *score)
{
    double value, unused;
    law->log_kernel(&(hb_data){1, &d.y, &d.trials, &d.precision, d.degrees}, &t, &value,
                    score ? score : &unused);
    return value + law->log_constant(d);
}

/* NaN for a distribution that GSL lacks. */
static double gsl_density(const hb_distribution *law, hb_datum d, double mean)
{
    const double k = d.precision, sd = 1 / sqrt(k);
    return law == &hb_normal      ? gsl_ran_gaussian_pdf(d.y - mean, sd)
           : law == &hb_student   ? gsl_ran_tdist_pdf((d.y - mean) / sd, d.degrees) / sd
           : law == &hb_lognormal ? gsl_ran_lognormal_pdf(d.y, log(mean) - sd * sd / 2, sd)
           : law == &hb_gamma     ? gsl_ran_gamma_pdf(d.y, k, mean / k)
           : law == &hb_poisson   ? gsl_ran_poisson_pdf((unsigned)d.y, mean)
           : law == &hb_negative_binomial
               ? gsl_ran_negative_binomial_pdf((unsigned)d.y, k / (k + mean), k)
           : law == &hb_binomial ? gsl_ran_binomial_pdf((unsigned)d.y, mean, (unsigned)d.trials)
                                 : NAN;
}

static const double ts[] = {-2.5, 0, 0.7, 3}, precisions[] = {0.6, 4, 90}, ys[] = {0, 1, 4, 12};

START_TEST(density_and_score_are_right)
{
    const hb_distribution *law = distribution_at(_i);
    ck_assert_str_eq(law->name, hb_setting_find("noise.distribution")->choices[_i]);
    for (size_t c = 0; c < 48; c++) {
        const hb_datum d = {ys[c % 4] + (law->whole ? 0 : 0.3), 12, precisions[c / 16], 3.5};
        const double t = ts[c / 4 % 4], h = 1e-6,
                     want = gsl_density(law, d, law->scale->inverse(t));
        double score;
        const double got = log_density(law, d, t, &score);
        if (want > 1e-300)
            ck_assert_double_eq_tol(got, log(want), 1e-10);
        ck_assert_double_eq_tol(
            score, (log_density(law, d, t + h, NULL) - log_density(law, d, t - h, NULL)) / (2 * h),
            1e-6 * (1 + fabs(score)));
        ck_assert(isfinite(law->start(d)));
    }
}

/* Whether P(Y < y), P(Y = y) and P(Y > y) fit together: each tail changes with y by the density. */
static void assert_tails_fit(const hb_distribution *law, hb_datum d, double t, double tolerance)
{
    const double density = log_density(law, d, t, NULL), below = law->log_tail(d, t, false),
                 above = law->log_tail(d, t, true);
    ck_assert_double_eq_tol(exp(below) + exp(above) + (law->whole ? exp(density) : 0), 1,
                            tolerance);
    const bool upper = above < below;
    const double tail = upper ? above : below;
    if (isinf(tail)) {
        ck_assert(law->whole && d.y == (upper ? d.trials : 0));
        return;
    }
    const double h = law->whole ? 1 : 1e-3 * fmin(exp(tail - density), d.y);
    hb_datum near = d, far = d;
    near.y -= upper ? h : -h;
    far.y += law->whole ? 0 : upper ? h : -h;
    const double change =
        exp(law->log_tail(near, t, upper) - density) - exp(law->log_tail(far, t, upper) - density);
    ck_assert_msg(fabs(change / fabs(far.y - near.y) - 1) < 1e3 * tolerance,
                  "%s at y = %g, t = %g, k = %g: %.9g", law->name, d.y, t, d.precision,
                  change / fabs(far.y - near.y));
}

START_TEST(tails_are_sums_of_the_density)
{
    const hb_distribution *law = distribution_at(_i);
    static const double far[] = {-400, -40, -2.5, 0, 0.7, 3, 8};
    for (size_t c = 0; c < 12 * G_N_ELEMENTS(far); c++)
        assert_tails_fit(
            law, (hb_datum){ys[c % 4] + (law->whole ? 0 : 0.3), 12, precisions[c / 4 % 3], 3.5},
            fmax(far[c / 12], law->whole ? -400 : -8), 1e-8);
}

/* With 1e9 counts, or a precision of 1e9, each is all but normal; its skewness is 1e-4 or less. */
START_TEST(huge_counts_and_precisions_reach_the_normal_limit)
{
    const hb_distribution *law = distribution_at(_i);
    const hb_datum d = {1e9, 4e9, 1e9, 1e9};
    const double centre = law->scale->of(law == &hb_binomial ? 0.25 : d.y);
    const double sd = 1 / sqrt(law->information(d, centre));
    const double spread =
        sd * law->scale->slope(law->scale->inverse(centre)) * (law == &hb_binomial ? d.trials : 1);
    static const int scores[] = {-60, -3, -1, 0, 1, 3, 60};
    for (size_t k = 0; k < G_N_ELEMENTS(scores); k++) {
        const int z = scores[k];
        const double t = centre + z * sd, slack = 2e-3 * (1 + abs(z)) + 1e-4 * abs(z * z * z);
        ck_assert_double_eq_tol(log_density(law, d, t, NULL),
                                -z * z / 2.0 - log(spread * sqrt(2 * G_PI)), slack);
        for (int upper = 0; upper < 2; upper++)
            ck_assert_double_eq_tol(law->log_tail(d, t, upper),
                                    hb_normal.log_tail((hb_datum){.precision = 1}, z, upper),
                                    slack);
    }
    hb_rng rng = hb_rng_stream(1, HB_STREAM_NOISE, 0);
    for (int side = -1; side <= 1;
         side += 2) { /* Of the count at which the draws' method changes. */
        enum { N = 2000 };
        double squares = 0;
        for (int k = 0; k < N; k++)
            squares += pow((law->draw(d, centre + side * sd, &rng) - d.y) / spread - side, 2) / N;
        ck_assert_double_eq_tol(squares, 1, 5 * sqrt(2.0 / N));
    }
}

START_TEST(a_negative_binomial_of_great_precision_is_poisson)
{
    for (size_t c = 0; c < 16; c++) {
        const hb_datum d = {ys[c % 4], 1, 1e12, 0};
        const double t = ts[c / 4];
        ck_assert_double_eq_tol(log_density(&hb_negative_binomial, d, t, NULL),
                                log_density(&hb_poisson, d, t, NULL), 1e-8);
        ck_assert_double_eq_tol(hb_negative_binomial.log_tail(d, t, true),
                                hb_poisson.log_tail(d, t, true), 1e-4);
    }
}

/* The randomised probability integral transform of the draws is uniform. The bound is Dvoretzky,
 * Kiefer and Wolfowitz's, at a risk of 1e-6; the moments get five standard errors. */
START_TEST(draws_follow_the_law_and_give_its_information)
{
    enum { N = 8000, BINS = 20 };
    const hb_distribution *law = distribution_at(_i / 2);
    const double t = _i % 2 ? 2.8 : -0.4;
    hb_rng rng = hb_rng_stream(2, HB_STREAM_NOISE, _i);
    hb_datum d = {0, _i % 2 ? 900 : 3, _i % 2 ? 9 : 1.5, 5};
    double shares[BINS] = {0}, sums[4] = {0};
    for (int k = 0; k < N; k++) {
        d.y = law->draw(d, t, &rng);
        ck_assert(!law->objection || !law->objection(d));
        double score;
        const double mass = exp(log_density(law, d, t, &score));
        const double p =
            exp(law->log_tail(d, t, false)) + (law->whole ? hb_rng_uniform(&rng) * mass : 0);
        shares[MIN((int)(p * BINS), BINS - 1)] += 1.0 / N;
        const double miss = d.y - law->scale->inverse(t) * (law == &hb_binomial ? d.trials : 1),
                     excess = score * score - law->information(d, t);
        sums[0] += miss, sums[1] += miss * miss, sums[2] += excess, sums[3] += excess * excess;
    }
    double below = 0;
    for (int b = 0; b < BINS; b++) {
        below += shares[b];
        ck_assert_double_eq_tol(below, (b + 1.0) / BINS, sqrt(log(2e6) / (2 * N)));
    }
    ck_assert_double_lt(fabs(sums[0]), 5 * sqrt(sums[1]));
    ck_assert_double_lt(fabs(sums[2]), 5 * sqrt(sums[3]));
}

/* Three data, of which the second lies below its value and the third above, with and without
 * exposures. The mean is exposure link^-1(eta). */
START_TEST(every_link_gives_the_density_of_its_mean)
{
    const hb_distribution *law = distribution_at(_i / 6);
    const hb_link *link = hb_setting_find("noise.link")->links[_i % 3];
    double y[] = {2, 2, 1}, exposures[] = {1.5, 0.8, 2}, trials[] = {5, 6, 7}, sides[] = {0, -1, 1};
    const double rates[] = {0.4, 0.7, 0.3}, variances[] = {1, 2, 0.5}, theta[] = {3, 1, 6};
    const hb_likelihood likelihood = {law, link, {"degrees", 4, HB_PRECISIONS}};
    const hb_sites sites = {.count = 3,
                            .values = y,
                            .exposures = _i / 3 % 2 ? exposures : NULL,
                            .trials = law == &hb_binomial ? trials : NULL,
                            .censoring = sides};
    g_auto(hb_observed) observed = hb_observed_at(&likelihood, &sites, theta, variances, NULL);
    double eta[3][3], values[3][3], scores[3][3];
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < 3; i++)
            eta[k][i] = link->of(rates[i]) + (k - 1) * 1e-6;
        const double sum = hb_observed_log_density(&observed, eta[k], values[k], scores[k]);
        assert_relative(sum, values[k][0] + values[k][1] + values[k][2], 1e-14);
    }
    for (int i = 0; i < 3; i++) {
        const hb_datum d = {y[i], sites.trials ? trials[i] : 1, 3 / variances[i], 6};
        const double mean = rates[i] * (sites.exposures ? exposures[i] : 1),
                     t = law->scale->of(mean);
        ck_assert_double_eq_tol(
            values[1][i], i ? law->log_tail(d, t, i == 2) : log_density(law, d, t, NULL), 1e-12);
        /* A censored datum's score only steers, and is a coarse difference. */
        ck_assert_double_eq_tol(scores[1][i], (values[2][i] - values[0][i]) / 2e-6,
                                (i ? 5e-3 : 1e-6) * (fabs(scores[1][i]) + 0.1));
        assert_relative(hb_observed_mean(&observed, i, eta[1][i]), d.trials * mean, 1e-12);
        ck_assert_double_eq_tol(hb_observed_eta(&observed, i, t), eta[1][i], 1e-12);
    }
}

START_TEST(wild_predictors_give_no_nan_and_no_infinite_gain)
{
    const hb_distribution *law = distribution_at(_i / 3);
    const hb_likelihood likelihood = {law, hb_setting_find("noise.link")->links[_i % 3], {"", 4}};
    static const double wild[] = {-1e300, -1e4, -50, -1, 0, 1, 50, 700, 1e4, 1e300, INFINITY, NAN};
    for (size_t c = 0; c < 3 * G_N_ELEMENTS(wild); c++) {
        double y = 2, trials = 5, side = (double)(c % 3) - 1, value, score;
        const hb_sites sites = {.count = 1, .values = &y, .trials = &trials, .censoring = &side};
        g_auto(hb_observed) o = hb_observed_at(&likelihood, &sites, (double[]){3}, NULL, NULL);
        const double sum = hb_observed_log_density(&o, &wild[c / 3], &value, &score);
        ck_assert_msg(sum < 1 && (sum < -1e100 || isfinite(score)),
                      "%s, %s, eta %g, side %g: %g, %g", law->name, likelihood.link->name,
                      wild[c / 3], side, sum, score);
    }
}

/* Integrating the weight out of the normal and its gamma law leaves Student's density. */
START_TEST(students_weights_mix_to_his_density)
{
    const hb_likelihood likelihood = {&hb_student, &hb_link_identity, {"degrees", 5}};
    double y = 1.7, eta = 0.2, value, score, sum = 0;
    for (int k = -300; k < 100; k++) {
        const double weight = exp(k / 20.0);
        const hb_sites sites = {.count = 1, .values = &y};
        g_auto(hb_observed) o = hb_observed_at(&likelihood, &sites, (double[]){4}, NULL, &weight);
        sum += exp(hb_observed_log_density(&o, &eta, &value, &score)) * weight / 20;
    }
    assert_relative(sum, 2 * gsl_ran_tdist_pdf(2 * (y - eta), 5), 1e-9);
}

void add_tests(TCase *tests)
{
    int count = 0;
    while (distribution_at(count))
        count++;
    tcase_add_loop_test(tests, density_and_score_are_right, 0, count);
    tcase_add_loop_test(tests, tails_are_sums_of_the_density, 0, count);
    tcase_add_loop_test(tests, huge_counts_and_precisions_reach_the_normal_limit, 0, 7);
    tcase_add_test(tests, a_negative_binomial_of_great_precision_is_poisson);
    tcase_add_loop_test(tests, draws_follow_the_law_and_give_its_information, 0, 2 * count);
    tcase_add_loop_test(tests, every_link_gives_the_density_of_its_mean, 0, 6 * count);
    tcase_add_loop_test(tests, wild_predictors_give_no_nan_and_no_infinite_gain, 0, 3 * count);
    tcase_add_test(tests, students_weights_mix_to_his_density);
}
