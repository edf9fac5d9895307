#include <gsl/gsl_sf_bessel.h>

#include "base/random.h"
#include "kernel/hermitian.h"
#include "kernels.h"

/* k(0.7, 0.2), to ten digits from the formulas in docs/kernels.md. */
static const struct {
    const char *kernel;
    double value;
} references[] = {
    {"type = rbf; length = 0.8;", 0.8225775624},
    {"type = exponential; length = 0.8;", 0.5352614285},
    {"type = matern; nu = 0.5; length = 0.8;", 0.5352614285},
    {"type = matern; nu = 0.8; length = 0.8;", 0.6172804350},
    {"type = matern; nu = 50; length = 0.8;", 0.8196424740},
    {"length = 0.8;", 0.7054302269},
    {"nu = \"5 / 2\"; length = 0.8;", 0.7536213576},
    {"type = rational_quadratic; alpha = 2; length = 0.8;", 0.8299793569},
    {"type = periodic; period = 1.3; length = 0.8;", 0.06508585438},
    {"type = linear; offset = 1;", 1.14},
    {"type = constant; weight = 3;", 3},
    {"type = brownian;", 0.2},
    {"type = brownian_bridge;", 0.06},
    {"type = brownian_bridge; end = 2;", 0.13},
    {"type = wendland; q = 0; length = 0.8;", 0.375},
    {"type = wendland; length = 0.8;", 0.1516113281},
    {"type = wendland; length = 0.4;", 0},
    {"type = spectral_mixture; weights = [1, 0.5]; means = [0.3, 1.2]; variances = [0.04, 0.25];",
     0.3646964202},
    {"type = markov; a = 1; b = 2;", 0.04958448003},
    {"type = hawkes; mu = 1; alpha = 0.5; beta = 2;", 0.3673962077},
    {"type = hawkes; mu = 1; alpha = 0.5; beta = 2; bin = 0.5;", 0.09623601890},
    {"type = white;", 0},
    {"type = complex_rbf; omega = 3; length = 0.8;", 0.05818683492},
    {"formula = \"exp(-r / 0.8)\";", 0.5352614285},
    {"formula = \"min(s, t) - s * t\"; weight = 2;", 0.12},
    {"sum = ({ type = rbf; length = 0.8; }, { product = ({ type = exponential; length = 0.8; },"
     " { type = periodic; period = 1.3; length = 0.8; }); });",
     0.8574155098},
};

START_TEST(kernels_have_their_reference_values)
{
    g_auto(specimen) s = make_kernel(references[_i].kernel, 1);
    assert_relative(value_at(s.kernel, 1, &(double){0.7}, &(double){0.2}), references[_i].value,
                    1e-9);
}
END_TEST

/* More points than one block of pairs holds. Vector and scalar code differ by a few roundings. */
START_TEST(gram_cross_and_diagonal_agree)
{
    enum { N = 270 };
    g_auto(specimen) s = make_kernel(references[_i].kernel, 1);
    hb_rng rng = hb_rng_stream(1, HB_STREAM_PROBES, _i);
    double x[N], diagonal[N], worst = 0;
    for (int i = 0; i < N; i++)
        x[i] = hb_rng_uniform(&rng);
    g_autofree double *gram = gram_of(s.kernel, ON_A_LINE(N, x)), *cross = g_new(double, 9 * N);
    hb_kernel_cross(s.kernel, ON_A_LINE(N, x), ON_A_LINE(9, x + 100), cross);
    hb_kernel_diagonal(s.kernel, ON_A_LINE(N, x), diagonal);
    const bool white = strstr(references[_i].kernel, "white");
    for (int i = 0; i < N; i++) {
        worst = fmax(worst, fabs(diagonal[i] - gram[i * N + i]));
        for (int j = 0; j < 9; j++)
            worst = fmax(
                worst, fabs(cross[j * N + i] + (white && i == 100 + j) - gram[(100 + j) * N + i]));
    }
    ck_assert_double_lt(worst, 1e-14);
}
END_TEST

START_TEST(kernels_are_semidefinite_in_every_dimension_that_they_accept)
{
    enum { N = 40 };
    hb_error err;
    g_autoptr(hb_config) config = kernel_config(references[_i].kernel);
    hb_rng rng = hb_rng_stream(2, HB_STREAM_PROBES, _i);
    double x[3][N];
    for (size_t dimension = 1; dimension <= 3; dimension++) {
        for (int i = 0; i < N; i++)
            x[dimension - 1][i] = hb_rng_uniform(&rng);
        g_autoptr(hb_kernel) kernel = NULL;
        if (hb_kernel_new(config, "prior.kernel", dimension, false, &kernel, &err) != HB_OK) {
            ck_assert_uint_gt(dimension, 1);
            continue;
        }
        const hb_points points = {N, dimension, (const double *[]){x[0], x[1], x[2]}, 0};
        g_auto(hb_square) g = {N, gram_of(kernel, &points), NULL};
        g_auto(hb_eigen) eigen = {0};
        ck_assert(hb_symmetrise(&g).hermitian);
        assert_ok(hb_eigen_of(&g, &eigen, &err));
        ck_assert(hb_eigen_semidefinite(&eigen));
    }
}
END_TEST

START_TEST(wendland_depends_on_the_dimension)
{
    g_auto(specimen) s = make_kernel("type = wendland; q = 2; length = 0.8;", 3);
    assert_relative(value_at(s.kernel, 3, (double[]){0.3, 0, 0.4}, (double[]){0, 0, 0}),
                    0.02588278055, 1e-9);
}
END_TEST

/* A wide bin is the sum of its two halves, at any distance. */
START_TEST(hawkes_counts_add_up)
{
    g_auto(specimen) half =
        make_kernel("type = hawkes; mu = 1; alpha = 0.5; beta = 2; bin = 0.5;", 1);
    g_auto(specimen) wide =
        make_kernel("type = hawkes; mu = 1; alpha = 0.5; beta = 2; bin = 1;", 1);
    assert_relative(value_at(half.kernel, 1, &(double){3}, &(double){3}), 0.8204015673, 1e-9);
    for (int step = 0; step < 10; step++) {
        const double r = 0.2 * step;
        double sum = 0;
        for (int pair = 0; pair < 4; pair++)
            sum += value_at(half.kernel, 1, &(double){r + (pair < 2 ? 0 : 0.5)},
                            &(double){pair % 2 ? 0.5 : 0});
        assert_relative(value_at(wide.kernel, 1, &r, &(double){0}), sum, 1e-13);
    }
}
END_TEST

START_TEST(complex_kernels_are_hermitian_and_multiply)
{
    const double x[] = {0.7, 0.2};
    double im[4];
    g_auto(specimen) one = make_kernel("type = complex_rbf; omega = 3; length = 0.8;", 1);
    hb_kernel_gram_imaginary(one.kernel, ON_A_LINE(2, x), im);
    assert_relative(im[2], 0.8205169946, 1e-9);
    ck_assert_double_eq(im[1], -im[2]);
    g_auto(specimen) two = make_kernel(
        "weight = 2; product = ({ type = complex_rbf; omega = 1; length = \"0.8 * sqrt(2)\"; },"
        " { type = complex_rbf; omega = 2; length = \"0.8 * sqrt(2)\"; }, constant);",
        1);
    ck_assert(hb_kernel_traits_of(two.kernel).is_complex);
    hb_kernel_gram_imaginary(two.kernel, ON_A_LINE(2, x), im);
    assert_relative(im[2], 2 * 0.8205169946, 1e-9);
    assert_relative(value_at(two.kernel, 1, x, x + 1), 2 * 0.05818683492, 1e-9);
}
END_TEST

START_TEST(the_first_length_lies_along_the_angle_at_any_offset)
{
    g_auto(specimen) s =
        make_kernel("type = exponential; length = [10, 2]; angle = \"atan(3 / 4) * 180 / pi\";", 2);
    const double origin[] = {5e6, 5e6};
    assert_relative(value_at(s.kernel, 2, (double[]){5e6 + 4, 5e6 + 3}, origin), exp(-0.5), 1e-14);
    assert_relative(value_at(s.kernel, 2, (double[]){5e6 - 3, 5e6 + 4}, origin), exp(-2.5), 1e-14);
}
END_TEST

/* The integral's definition, in extended precision on a fine grid. */
static double slow_matern(double nu, double z)
{
    const long double c = hypotl(nu, z), peak = logl((nu + c) / 2), step = 0.15L / sqrtl(1 + c);
    const long double constant = lgammal(nu);
    long double sum = 0;
    for (int side = 0; side < 2; side++)
        for (int m = side;; m++) {
            const long double t = peak + (side ? -m : m) * step, grown = expl(t);
            const long double term = expl(nu * t - grown - z / grown * z / 4 - constant);
            sum += term;
            if (term <= 1e-19L * sum)
                break;
        }
    return (double)(sum * step);
}

static const double orders[] = {0.05, 0.3, 0.999, 1, 1.7, 2, 7.3, 50, 200, 1000};

START_TEST(matern_is_good_to_twelve_digits)
{
    const double nu = orders[_i];
    g_autofree char *text = g_strdup_printf("nu = %.17g; length = 1;", nu);
    g_auto(specimen) s = make_kernel(text, 1);
    hb_rng rng = hb_rng_stream(3, HB_STREAM_PROBES, _i);
    for (int trial = 0; trial < 200; trial++) {
        const double rho = 20 * pow(trial % 2 ? 1e-10 : 1e-2, hb_rng_uniform(&rng)),
                     z = sqrt(2 * nu) * rho;
        const double got = value_at(s.kernel, 1, &rho, &(double){0});
        assert_relative(got, slow_matern(nu, z), 1e-12);
        if (nu < 10)
            assert_relative(got, 2 * pow(z / 2, nu) * gsl_sf_bessel_Knu(nu, z) / tgamma(nu), 1e-11);
    }
    ck_assert_double_eq(value_at(s.kernel, 1, &(double){4}, &(double){4}), 1);
    ck_assert_double_eq(value_at(s.kernel, 1, &(double){1e200}, &(double){0}), 0);
}
END_TEST

START_TEST(threads_share_a_formula)
{
    enum { N = 300, COPIES = 8 };
    g_auto(specimen) s = make_kernel("formula = \"exp(-r) + s * t\";", 1);
    double x[N];
    for (int i = 0; i < N; i++)
        x[i] = sin(i);
    double *grams[COPIES];
#pragma omp parallel for num_threads(4)
    for (int c = 0; c < COPIES; c++)
        grams[c] = gram_of(s.kernel, ON_A_LINE(N, x));
    g_autofree double *alone = gram_of(s.kernel, ON_A_LINE(N, x));
    for (int c = 0; c < COPIES; c++) {
        ck_assert_mem_eq(grams[c], alone, sizeof(double) * N * N);
        g_free(grams[c]);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, kernels_have_their_reference_values, 0, G_N_ELEMENTS(references));
    tcase_add_loop_test(tests, gram_cross_and_diagonal_agree, 0, G_N_ELEMENTS(references));
    tcase_add_loop_test(tests, kernels_are_semidefinite_in_every_dimension_that_they_accept, 0,
                        G_N_ELEMENTS(references));
    tcase_add_test(tests, wendland_depends_on_the_dimension);
    tcase_add_test(tests, hawkes_counts_add_up);
    tcase_add_test(tests, complex_kernels_are_hermitian_and_multiply);
    tcase_add_test(tests, the_first_length_lies_along_the_angle_at_any_offset);
    tcase_add_loop_test(tests, matern_is_good_to_twelve_digits, 0, G_N_ELEMENTS(orders));
    tcase_add_test(tests, threads_share_a_formula);
}
