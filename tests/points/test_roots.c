#include <gsl/gsl_sf_gamma.h>

#include "points/roots_random.h"
#include "sample_mean.h"

/* Each root wanted has one found beside it; the wanted ones are far apart. */
static void assert_same_roots(size_t n, const double complex *got, const double complex *want)
{
    for (size_t i = 0; i < n; i++) {
        double nearest = INFINITY;
        for (size_t j = 0; j < n; j++)
            nearest = fmin(nearest, cabs(got[j] - want[i]));
        ck_assert_double_lt(nearest, 1e-10 * (1 + cabs(want[i] * want[i])));
    }
}

static double complex complex_normal(hb_rng *rng)
{
    const double re = hb_rng_normal(rng);
    return (re + I * hb_rng_normal(rng)) / G_SQRT2;
}

static const size_t sizes[] = {1, 2, 32, 33, 150};

/* A guess of NaN makes Aberth's iteration fail, so the second solution is the dense one. */
START_TEST(the_fast_and_dense_routes_find_the_same_eigenvalues)
{
    const size_t n = sizes[_i / 2];
    const bool with_T = _i % 2;
    hb_error err;
    hb_rng rng = hb_rng_stream(1, HB_STREAM_DESIGN, _i);
    g_auto(hb_pencil) pencil = hb_pencil_new(n, with_T);
    double ratio[151];
    double complex fast[150], dense[150] = {NAN};
    for (size_t k = 0; k < n; k++) {
        for (size_t j = 0; j <= k; j++) {
            pencil.H[k * n + j] = complex_normal(&rng);
            if (with_T)
                pencil.T[k * n + j] = j < k ? complex_normal(&rng) : sqrt(n - k);
        }
        if (k + 1 < n)
            pencil.H[k * n + k + 1] = sqrt(k + 1);
        ratio[k + 1] = sqrt((with_T ? n - k : 1) / (k + 1.0));
        fast[k] = cexp(I * k) / ratio[k + 1];
    }
    g_autofree double complex *coefficient = hb_pencil_determinant(&pencil, ratio);
    const hb_scaled_polynomial determinant = {n, ratio, coefficient};
    ck_assert(hb_aberth(&determinant, fast));
    assert_ok(hb_pencil_roots(&pencil, ratio, dense, &err));
    assert_same_roots(n, fast, dense);
    dense[0] = NAN;
    assert_ok(hb_polynomial_roots(&determinant, dense, &err));
    assert_same_roots(n, fast, dense);
}
END_TEST

/* (z - 1)(z - 2): equal guesses do not repel, and would settle on one root. */
START_TEST(a_root_found_twice_is_noticed)
{
    const hb_scaled_polynomial p = {2, (double[]){0, 1, 1}, (double complex[]){2, -3, 1}};
    ck_assert(!hb_aberth(&p, (double complex[]){1, 1}));
    ck_assert(hb_aberth(&p, (double complex[]){1, 5}));
}
END_TEST

/* The middle binomial coefficient has a square root near 10^390. Vieta gives the product. */
START_TEST(high_degrees_do_not_overflow)
{
    enum { N = 2600 };
    static double ratio[N + 1];
    static double complex coefficient[N + 1], z[N];
    hb_rng rng = hb_rng_stream(1, HB_STREAM_DESIGN, 0);
    coefficient[0] = complex_normal(&rng);
    for (int m = 1; m <= N; m++) {
        coefficient[m] = complex_normal(&rng);
        ratio[m] = sqrt((N - m + 1.0) / m);
        z[m - 1] = cexp(I * HB_GOLDEN_ANGLE * m) / ratio[m];
    }
    ck_assert(hb_aberth(&(hb_scaled_polynomial){N, ratio, coefficient}, z));
    double log_product = 0;
    for (int i = 0; i < N; i++)
        log_product += log(cabs(z[i]));
    ck_assert_double_eq_tol(log_product, log(cabs(coefficient[0] / coefficient[N])), 1e-9);
}
END_TEST

/* Kostlan: as a set, the |z|^2 are independent Gamma(1), ..., Gamma(n). */
START_TEST(ginibre_moduli_are_independent_gammas)
{
    enum { DRAWS = 20000 };
    static double inside[DRAWS], spread[DRAWS], all_inside[DRAWS], centroid[DRAWS];
    const size_t n = _i ? 100 : 4, draws = _i ? 300 : DRAWS;
    const double radius = sqrt(n) / 2, edge = sqrt(n) + 0.5;
    double mean = 0, variance = 0, chance = 1;
    for (size_t k = 1; k <= n; k++) {
        const double p = gsl_sf_gamma_inc_P(k, radius * radius);
        mean += p;
        variance += p * (1 - p);
        chance *= gsl_sf_gamma_inc_P(k, edge * edge);
    }
    if (n == 100) {
        assert_relative(mean, 25.0, 1e-9);
        assert_relative(variance, 2.813868764, 1e-9);
        assert_relative(chance, 0.4005208641, 1e-9);
    }
    hb_error err;
    hb_rng rng = hb_rng_stream(2, HB_STREAM_DESIGN, 0);
    for (size_t s = 0; s < draws; s++) {
        double complex z[100], sum = 0;
        if (hb_ginibre_eigenvalues(n, &rng, z, &err))
            ck_abort_msg("%s", err.cause);
        inside[s] = 0;
        all_inside[s] = 1;
        for (size_t i = 0; i < n; i++) {
            inside[s] += cabs(z[i]) <= radius;
            all_inside[s] *= cabs(z[i]) <= edge;
            sum += z[i];
        }
        spread[s] = pow(inside[s] - mean, 2);
        centroid[s] = cabs(sum * sum);
    }
    assert_mean(draws, inside, mean);
    assert_mean(draws, spread, variance);
    assert_mean(draws, all_inside, chance);
    assert_mean(draws, centroid, n);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_fast_and_dense_routes_find_the_same_eigenvalues, 0,
                        2 * G_N_ELEMENTS(sizes));
    tcase_add_test(tests, a_root_found_twice_is_noticed);
    tcase_add_test(tests, high_degrees_do_not_overflow);
    tcase_add_loop_test(tests, ginibre_moduli_are_independent_gammas, 0, 2);
}
