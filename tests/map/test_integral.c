/* The cells' integrals under forward.integral, against closed forms. */
#include "map/map.h"
#include "support/test.h"

/* The row of K for one site, on the unit box; NULL after a refusal. */
static double *row_of(const char *kernel, size_t dimension, hb_grid_axis axis, const double *s,
                      hb_error *refusal)
{
    hb_error err;
    g_autoptr(hb_grid) grid = hb_grid_new(dimension, (hb_grid_axis[]){axis, axis, axis});
    g_autoptr(hb_domain) domain = hb_domain_new(&hb_domain_box, grid, 0);
    hb_map map = {&hb_map_integral, .given.quote.place = HB_NOWHERE};
    assert_ok(hb_formula_new(kernel, &map.given.quote, map.type->variables, &(hb_constant){0},
                             &map.given.formula, &err));
    g_auto(hb_sites) sites = {1, 1, .coordinates.rows = 1};
    for (size_t d = 0; d < dimension; d++)
        hb_frame_add(&sites.coordinates, "s", g_memdup2(s + d, sizeof *s));
    g_autoptr(hb_operator) K = NULL;
    const hb_status status = map.type->at(&map, &(hb_context){domain}, &sites, &K, &err);
    hb_formula_release(map.given.formula);
    if (refusal) {
        ck_assert_int_ne(status, HB_OK);
        *refusal = err;
        return NULL;
    }
    assert_ok(status);
    return g_memdup2(hb_operator_matrix(K)->value, grid->size * sizeof(double));
}

static double value_of(const char *text, double s, double x)
{
    hb_error err;
    g_autoptr(hb_formula) formula = NULL;
    assert_ok(hb_formula_new(text, &(hb_quote){0}, (const char *[]){"s", "x", NULL},
                             &(hb_constant){0}, &formula, &err));
    hb_formula_evaluate(formula, NULL, 1, (const double *[]){&s, &x}, &x);
    return x;
}

static const struct {
    const char *kernel, *antiderivative;
} lines[] = {
    {"exp(-s * x)", "-exp(-s * x) / s"},
    {"exp(-1e3 * s * x)", "-exp(-1e3 * s * x) / (1e3 * s)"},
    {"exp(-1e9 * s * abs(x))", "-exp(-1e9 * s * x) / (1e9 * s)"},
    {"cos(900 * s * x)", "sin(900 * s * x) / (900 * s)"},
    {"x < s", "min(x, s)"},
    {"10 + (x < s^2)", "10 * x + min(x, s^2)"},
    {"abs(x - s / 3)", "(x - s / 3) * abs(x - s / 3) / 2"},
    {"abs(x - s) < 1e-4", "max(min(x - s, 1e-4), -1e-4)"},
    {"1 + 1e5 * exp(-(1e5 * (x - s))^2)", "x + sqrt(pi) / 2 * erf(1e5 * (x - s))"},
    {"exp(-(2e3 * (x - s / 3))^2)", "sqrt(pi) / 4e3 * erf(2e3 * (x - s / 3))"},
    {"x > s ? 2 * x / sqrt(x^2 - s^2) : 0", "x > s ? 2 * sqrt(x^2 - s^2) : 0"},
    {"x <= s ? 1 / sqrt(s - x) : 0", "x < s ? -2 * sqrt(s - x) : 0"},
    {"x > s^2 ? 1 / sqrt(x - s^2) : 0", "x > s^2 ? 2 * sqrt(x - s^2) : 0"},
    {"abs(x - s / 3)^(-0.9)", "10 * sign(x - s / 3) * abs(x - s / 3)^0.1"},
    {"log(abs(x - s))", "x == s ? -x : (x - s) * log(abs(x - s)) - x"},
    {"abs(x - s) < 0.004 ? 1 / sqrt(0.004^2 - (x - s)^2) : 0",
     "asin(max(min((x - s) / 0.004, 1), -1))"},
    {"s / sqrt(x)", "2 * s * sqrt(x)"},
    {"sin(x - s) / (x - s) * (x - s)", "-cos(x - s)"}, /* It is 0 / 0 at one point. */
};

/* The sites lie on faces, on nodes, next to either, and anywhere. */
START_TEST(a_row_holds_the_integrals_over_the_cells)
{
    enum { N = 40 };
    for (int k = 1; k < 120; k += SANITIZED ? 13 : 1) {
        const double s = k < 80 ? k / 80.0 + (k % 7 == 0) * 1e-9 : fmod(k * 0.6180339887, 1);
        g_autofree double *row =
            row_of(lines[_i].kernel, 1, (hb_grid_axis){HB_NEUMANN, N, 0, 1}, &s, NULL);
        double error = 0, size = 0;
        for (int j = 0; j < N; j++) {
            /* A pole that is on a face but for rounding is taken to be on it. */
            double ends[2];
            for (int e = 0; e < 2; e++) {
                const double face = (j + e) / (double)N;
                ends[e] = value_of(lines[_i].antiderivative, s,
                                   fabs(face - s / 3) < 1e-15 ? s / 3 : face);
            }
            error += fabs(row[j] - (ends[1] - ends[0]));
            size += fabs(ends[1] - ends[0]);
        }
        ck_assert_msg(error < 1e-5 * size, "%s at s = %.17g is off by %g", lines[_i].kernel, s,
                      error / size);
    }
}
END_TEST

START_TEST(an_outer_cell_may_reach_past_the_kernel)
{
    g_autofree double *row =
        row_of("sqrt(1 - x)", 1, (hb_grid_axis){HB_DIRICHLET, 8, 0, 1}, &(double){0.5}, NULL);
    assert_relative(row[0], (pow(15, 1.5) - pow(13, 1.5)) / 96, 1e-6);
    assert_relative(row[7], 1 / 96.0, 1e-5);
}
END_TEST

#define R2 "((x - s)^2 + (y - s2)^2)"
#define R3 "((x - s)^2 + (y - s2)^2 + (z - s3)^2)"

/* All but the last vanish before the box's sides. */
static const struct {
    size_t dimension;
    const char *kernel;
    double total;
} bodies[] = {
    {2, "exp(-400 * " R2 ")", G_PI / 400},
    {2, "exp(-1e8 * " R2 ")", G_PI / 1e8},
    {2, R2 " < 0.09", G_PI * 0.09},
    {2, "abs(x - s) < 0.21 && abs(y - s2) < 0.13", 0.42 * 0.26},
    {2, "exp(-200 * " R2 ") / sqrt" R2, G_PI * 0.12533141373155},
    {2, "exp(-200 * " R2 ") / " R2 "^0.75", G_PI * 3.6256099082219 / 3.7606030930864},
    {2, R2 " < 0.09 ? 1 / sqrt(0.09 - " R2 ") : 0", 2 * G_PI * 0.3},
    {3, "exp(-100 * " R3 ")", G_PI * 1.7724538509055e-3},
    {3, "exp(-100 * " R3 ") / sqrt" R3, 2 * G_PI / 100},
    {3, R3 " < 0.04", 4 * G_PI / 3 * 0.008},
    {3, "x * y^2 * z^3", 1 / 24.0},
};

START_TEST(rows_sum_to_the_whole_integral_in_a_plane_and_in_space)
{
    const size_t dimension = bodies[_i].dimension, n = dimension == 2 ? 15 : 5;
    const double sites[][3] = {{0.5, 0.5, 0.5}, {0.4, 0.6, 0.4}, {0.4371, 0.5519, 0.4803}};
    for (size_t k = SANITIZED ? 2 : 0; k < G_N_ELEMENTS(sites); k++) {
        g_autofree double *row = row_of(bodies[_i].kernel, dimension,
                                        (hb_grid_axis){HB_NEUMANN, n, 0, 1}, sites[k], NULL);
        double sum = 0;
        for (size_t j = 0; j < n * n * (dimension == 3 ? n : 1); j++)
            sum += row[j];
        assert_relative(sum, bodies[_i].total, dimension == 2 ? 2e-4 : 3e-3);
    }
}
END_TEST

START_TEST(each_cell_of_a_plane_has_its_own_integral)
{
    enum { N = 30 };
    g_autofree double *row = row_of("x < 0.31 ? exp(x - 3 * y) : 0", 2,
                                    (hb_grid_axis){HB_NEUMANN, N, 0, 1}, (double[]){7, 7}, NULL);
    for (int j = 0; j < N * N; j++) {
        const int line = j / N;
        const double x = j % N / (double)N, y = line / (double)N;
        const double across = exp(fmin(x + 1.0 / N, 0.31)) - exp(fmin(x, 0.31));
        ck_assert_double_eq_tol(row[j], across * exp(-3 * y) * -expm1(-3.0 / N) / 3,
                                1e-4 / (N * N));
    }
}
END_TEST

static const struct {
    size_t dimension;
    const char *kernel, *message;
} refusals[] = {
    {1, "1 / abs(x - s)", "no finite integral at s = 0.33, near x = 0.33"},
    {1, "1 / (x - s)", "no finite integral at s = 0.33, near x = 0.33"},
    {1, "x > 2 * s ? (x - 2 * s)^(-1.5) : 0", "near x = 0.66"},
    {1, "1 / sqrt(s - x)", "no finite integral at s = 0.33, near x = 0.3"},
    {1, "sin(1e7 * x)", "varies too fast"},
    {2, "1 / " R2, "no finite integral at s = 0.33, s2 = 0.71, near x = "},
    {2, "1 / abs(y - s2)", "y = 0.71"},
    {3, "sqrt(-x)", "no finite integral"},
};

START_TEST(a_kernel_without_an_integral_is_refused_with_the_place)
{
    hb_error err;
    row_of(refusals[_i].kernel, refusals[_i].dimension, (hb_grid_axis){HB_NEUMANN, 10, 0, 1},
           (double[]){0.33, 0.71, 0.5}, &err);
    assert_contains(err.cause, refusals[_i].message);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_row_holds_the_integrals_over_the_cells, 0, G_N_ELEMENTS(lines));
    tcase_add_test(tests, an_outer_cell_may_reach_past_the_kernel);
    tcase_add_loop_test(tests, rows_sum_to_the_whole_integral_in_a_plane_and_in_space, 0,
                        G_N_ELEMENTS(bodies));
    tcase_add_test(tests, each_cell_of_a_plane_has_its_own_integral);
    tcase_add_loop_test(tests, a_kernel_without_an_integral_is_refused_with_the_place, 0,
                        G_N_ELEMENTS(refusals));
}
