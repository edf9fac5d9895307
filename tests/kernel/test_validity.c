#include "kernel/hermitian.h"
#include "kernel/sparse_match.h"
#include "kernel/validity.h"
#include "kernels.h"

static const double one_two[] = {1, 2};

START_TEST(repairs_have_their_reference_values)
{
    const double corners[] = {[HB_CLIP] = 0.8125874023, 0.8635806486, 0.8524607324};
    hb_error err;
    g_autofree char *text = g_strdup_printf("type = tanh; repair = %s;", hb_repair_names[_i]);
    g_auto(specimen) s = make_kernel(text, 1);
    g_autofree double *gram = gram_of(s.kernel, ON_A_LINE(2, one_two));
    assert_ok(hb_kernel_make_valid(s.kernel, 2, gram, &err));
    assert_relative(gram[0], corners[_i], 1e-9);
    ck_assert_double_eq(gram[1], gram[2]);
    ck_assert_double_ge(gram[0] * gram[3] - gram[1] * gram[2], -1e-15);
}
END_TEST

static const struct {
    const char *kernel, *message;
} refusals[] = {
    {"type = tanh;", "from -0.0909 to 1.85; try: examine it with hibis kernel, or add repair"},
    {"formula = \"(s == t) + s / 9\";", "not symmetric: swapping points 1 and 2"},
    {"formula = \"sin(r) / r\";", "not a number between points 1 and 1"},
    {"type = complex_rbf; omega = 1; length = 1;", "complex"},
};

START_TEST(invalid_priors_are_refused)
{
    hb_error err;
    g_auto(specimen) s = make_kernel(refusals[_i].kernel, 1);
    g_autofree double *gram = gram_of(s.kernel, ON_A_LINE(2, one_two));
    assert_error(hb_kernel_make_valid(s.kernel, 2, gram, &err), &err, ":1", refusals[_i].message);
}
END_TEST

START_TEST(a_formula_that_is_singular_to_rounding_passes_unchanged)
{
    enum { N = 200 };
    hb_error err;
    double x[N];
    for (int i = 0; i < N; i++)
        x[i] = (double)i / N;
    g_auto(specimen) s = make_kernel("formula = \"exp(-r^2) * cos(9 * r)\";", 1);
    g_autofree double *gram = gram_of(s.kernel, ON_A_LINE(N, x)),
                      *before = g_memdup2(gram, sizeof x * N);
    assert_ok(hb_kernel_make_valid(s.kernel, N, gram, &err));
    ck_assert_mem_eq(gram, before, sizeof x * N);
}
END_TEST

/* Two well-known slips, each on the corners of a square: the periodic kernel of the Euclidean
 * distance, and the RBF kernel of the distance along a great circle. */
START_TEST(the_wrong_distance_makes_a_kernel_indefinite)
{
    const char *formulas[] = {"formula = \"exp(-2 * sin(pi * r)^2)\";",
                              "formula = \"exp(-(2 * asin(min(r / sqrt(2), 1)))^2 / 8)\";"};
    const double least[] = {-0.8440494307, -0.1779929554}, x[] = {0, 1, 0, 1}, y[] = {0, 0, 1, 1};
    hb_error err;
    g_auto(specimen) s = make_kernel(formulas[_i], 2);
    g_auto(hb_square) g = {4, gram_of(s.kernel, &(hb_points){4, 2, (const double *[]){x, y}, 0}),
                           NULL};
    g_auto(hb_eigen) eigen = {0};
    assert_ok(hb_eigen_of(&g, &eigen, &err));
    ck_assert(!hb_eigen_semidefinite(&eigen));
    assert_relative(hb_eigen_least(&eigen), least[_i], 1e-9);
}
END_TEST

/* [[0, 2i], [-2i, 0]] has the eigenvalues 2 and -2, so its absolute value is 2 I. */
START_TEST(a_complex_matrix_is_flipped)
{
    hb_error err;
    hb_square g = {2, (double[]){0, 0, 0, 0}, (double[]){0, -2, 2, 0}};
    ck_assert(hb_symmetrise(&g).hermitian);
    g_auto(hb_eigen) eigen = {0};
    assert_ok(hb_eigen_of(&g, &eigen, &err));
    hb_square_repair(&g, &eigen, HB_FLIP);
    for (int at = 0; at < 4; at++)
        ck_assert_double_lt(hypot(g.re[at] - (at % 3 ? 0 : 2), g.im[at]), 1e-14);
    g.im[1] = g.im[2] = 1;
    ck_assert(!hb_symmetrise(&g).hermitian);
}
END_TEST

static const struct {
    const char *kernel;
    size_t dimension;
    const char *precision;
} hints[] = {
    {"length = 0.2;", 1, "(3 / 0.2^2 + A)^2"},
    {"length = [2, 8];", 2, "(2 / 4^2 + A)^2"},
    {"sum = (white, { type = exponential; length = 5; });", 3, "(1 / 5^2 + A)^2"},
    {"nu = 0.1; length = 1;", 2, "(2 / 1^2 + A)^2"},
    {"type = linear;", 1, NULL},
};

START_TEST(the_sparse_match_has_a_whole_power)
{
    g_auto(specimen) s = make_kernel(hints[_i].kernel, hints[_i].dimension);
    g_autofree char *hint = hb_kernel_sparse_match(s.kernel, hints[_i].dimension);
    ck_assert_pstr_eq(hint, hints[_i].precision);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, repairs_have_their_reference_values, HB_CLIP, HB_REPAIR_COUNT);
    tcase_add_loop_test(tests, invalid_priors_are_refused, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, a_formula_that_is_singular_to_rounding_passes_unchanged);
    tcase_add_loop_test(tests, the_wrong_distance_makes_a_kernel_indefinite, 0, 2);
    tcase_add_test(tests, a_complex_matrix_is_flipped);
    tcase_add_loop_test(tests, the_sparse_match_has_a_whole_power, 0, G_N_ELEMENTS(hints));
}
