#include "kernels.h"
#include "setup/kernel_outline.h"

static const struct {
    const char *kernel;
    size_t dimension;
    bool on_sphere;
    const char *message;
} refusals[] = {
    {"type = mattern;", 1, false, "try: matern; the types are"},
    {"type = 3;", 1, false, "no such type"},
    {"type = rbf; lenght = 1;", 1, false, "try: length; it takes type, length, angle"},
    {"tpye = rbf;", 1, false, "try: type;"},
    {"type = rbf; nu = 1;", 1, false, "has nu, which this rbf kernel does not take"},
    {"type = rbf; formula = \"r\";", 1, false, "both type and formula"},
    {"type = rbf;", 1, false, "lacks length"},
    {"type = periodic; length = 1;", 1, false, "lacks period"},
    {"length = 0;", 1, false, "prior.kernel.length is 0, but it must be a number above 0"},
    {"length = \"1 - 3\";", 1, false, "comes to -2"},
    {"length = \"reach\";", 1, false, "reach is not a name"},
    {"length = { distribution = gamma; };", 1, false, "under parameters.NAME"},
    {"length = true;", 1, false, "must be a number"},
    {"length = [];", 1, false, "must be a number"},
    {"length = [1, 2];", 3, false, "the points have 3 coordinates"},
    {"length = 1; nu = [1, 2];", 2, false, "must be a number"},
    {"length = 1; nu = 1001;", 1, false, "at most 1000"},
    {"length = 1; angle = 3;", 3, false, "needs points in a plane"},
    {"length = 1; weight = -1;", 1, false, "not negative"},
    {"length = 1; repair = mend;", 1, false, "\"clip\", \"flip\" or \"shift\""},
    {"type = wendland; length = 1; q = 3;", 1, false, "0, 1 or 2"},
    {"type = markov; a = 1; b = 1;", 2, false, "markov, a kernel in time"},
    {"type = hawkes; mu = 1; alpha = 2; beta = 2;", 1, false, "below beta"},
    {"type = brownian;", 3, true, "brownian, which is not valid on a sphere"},
    {"type = spectral_mixture; means = 1; variances = 1;", 2, false, "needs 2"},
    {"formula = \"s * t\";", 2, false, "s is not a name"},
    {"formula = [1];", 1, false, "a formula in r"},
    {"matrix = 1;", 1, false, "a path"},
    {"sum = ();", 1, false, "a list of 1 to"},
    {"sum = (white, { product = (constant, { type = linear; offset = -1; }); });", 1, false,
     "prior.kernel.sum[2].product[2].offset is -1"},
    {"sum = ({ type = tanh; repair = clip; });", 1, false, "outermost"},
};

START_TEST(faults_are_named)
{
    hb_error err;
    g_autoptr(hb_config) config = kernel_config(refusals[_i].kernel);
    hb_kernel *kernel;
    assert_error(hb_kernel_new(config, "prior.kernel", refusals[_i].dimension,
                               refusals[_i].on_sphere, &kernel, &err),
                 &err, "test.cfg:1", refusals[_i].message);
    ck_assert_ptr_null(kernel);
}
END_TEST

START_TEST(nesting_has_a_limit)
{
    for (int depth = HB_KERNEL_DEPTH; depth <= HB_KERNEL_DEPTH + 1; depth++) {
        g_autofree char *opening = repeat("", "sum = ({ ", depth, "type = white;");
        g_autofree char *text = repeat(opening, " });", depth, "");
        g_autoptr(hb_config) config = kernel_config(text);
        hb_error err;
        g_autoptr(hb_kernel) kernel = NULL;
        ck_assert_int_eq(hb_kernel_new(config, "prior.kernel", 1, false, &kernel, &err),
                         depth > HB_KERNEL_DEPTH ? HB_BAD_INPUT : HB_OK);
    }
}
END_TEST

START_TEST(one_length_may_be_left_out)
{
    hb_error err;
    bool omits;
    g_autoptr(hb_config) none = kernel_config("sum = (white, { length = 1; });");
    assert_ok(hb_kernel_omits_length(none, "prior.kernel", &omits, &err));
    ck_assert(!omits);
    g_autoptr(hb_config) two = kernel_config("sum = (rbf,\n matern);");
    assert_error(hb_kernel_omits_length(two, "prior.kernel", &omits, &err), &err, "test.cfg:2",
                 "sum[2] has no length");
    g_autoptr(hb_config) relative = kernel_config("type = periodic; period = 1;");
    ck_assert(hb_kernel_omits_relative_length(relative, "prior.kernel"));

    g_autoptr(hb_config) config = load("", NULL);
    assert_ok(hb_kernel_omits_length(config, "prior.kernel", &omits, &err));
    ck_assert(omits && !hb_kernel_omits_relative_length(config, "prior.kernel"));
    hb_config_resolve_hyperprior(config, "parameters.length", &(hb_hyperprior){HB_LOGNORMAL, 0, 1});
    g_autoptr(hb_kernel) typical = NULL, kernel = NULL;
    assert_ok(hb_kernel_new(config, "prior.kernel", 1, false, &typical, &err));
    assert_ok(hb_kernel_at(typical, (double[]){1, 1, 0.8}, &kernel, &err));
    assert_relative(value_at(kernel, 1, &(double){0.7}, &(double){0.2}), 0.7054302269, 1e-9);
}
END_TEST

START_TEST(points_outside_a_kernel_are_refused)
{
    hb_error err;
    g_auto(specimen) s = make_kernel("sum = (white, { type = brownian_bridge; end = 2; });", 1);
    const double x[] = {-0.5, 0, 2, 2.5};
    assert_ok(hb_kernel_admits(s.kernel, ON_A_LINE(2, x + 1), &err));
    assert_error(hb_kernel_admits(s.kernel, ON_A_LINE(2, x), &err), &err, ":1", "coordinate -0.5");
    assert_error(hb_kernel_admits(s.kernel, ON_A_LINE(2, x + 2), &err), &err, ":1", "ends at 2");
}
END_TEST

START_TEST(a_matrix_is_indexed_from_the_first_point)
{
    hb_error err;
    scratch_file("k.csv", "1,2,3\n4,5,6\n7,8,9\n");
    g_auto(specimen) s = make_kernel("matrix = \"k.csv\"; weight = 2;", 1);
    ck_assert_uint_eq(hb_kernel_traits_of(s.kernel).nodes, 3);
    const double x[] = {0, 0, 0}, *axes[] = {x};
    double out[2];
    hb_kernel_cross(s.kernel, &(hb_points){2, 1, axes, 1}, &(hb_points){1, 1, axes, 2}, out);
    ck_assert(out[0] == 12 && out[1] == 18);
    hb_kernel_diagonal(s.kernel, &(hb_points){2, 1, axes, 1}, out);
    ck_assert(out[0] == 10 && out[1] == 18);
    assert_error(hb_kernel_admits(s.kernel, &(hb_points){3, 1, axes, 1}, &err), &err, ":1",
                 "3 rows");
}
END_TEST

START_TEST(the_manual_shows_every_type)
{
    g_autofree char *page = NULL;
    ck_assert(g_file_get_contents("docs/kernels.md", &page, NULL, NULL));
    for (size_t i = 0; i < hb_zoo_count; i++) {
        g_autofree char *picture = g_strdup_printf("plots/docs/kernel-%s.png", hb_zoo[i].name);
        ck_assert_msg(strstr(page, picture) && g_file_test(picture, G_FILE_TEST_EXISTS),
                      "%s is missing", picture);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, faults_are_named, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, nesting_has_a_limit);
    tcase_add_test(tests, one_length_may_be_left_out);
    tcase_add_test(tests, points_outside_a_kernel_are_refused);
    tcase_add_test(tests, a_matrix_is_indexed_from_the_first_point);
    tcase_add_test(tests, the_manual_shows_every_type);
}
