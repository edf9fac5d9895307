#include <cblas.h>

#include "design/conditionals.h"
#include "design/optimal.h"
#include "design/score.h"
#include "kernel/kernels.h"
#include "points/process.h"
#include "support/operators.h"

enum { NODES = 24, CANDIDATES = 15, MEASURED = 4 };

static hb_operator *selection(size_t first, size_t count)
{
    hb_matrix *matrix = hb_matrix_dense(count, NODES);
    for (size_t i = 0; i < count; i++)
        matrix->value[i * NODES + first + i] = 1;
    return hb_operator_of_matrix(matrix);
}

/* The field at some points of the plane. The caller clears it. */
// NOLINTNEXTLINE(readability-non-const-parameter): a column's values are not const.
static hb_predictor at_points(size_t count, double *x, double *y, const double *flat)
{
    const hb_frame sites = {count, 2, (hb_column[]){{"x", .values = x}, {"y", .values = y}}};
    return (hb_predictor){hb_operator_identity(count),
                          .flat = g_memdup2(flat, 3 * count * sizeof *flat),
                          .sites = hb_frame_copy(&sites)};
}

static hb_kernel *copy_of(const specimen *s)
{
    hb_error err;
    hb_kernel *kernel = NULL;
    assert_ok(hb_kernel_at(s->kernel, NULL, &kernel, &err));
    return kernel;
}

static void assert_alike(const hb_conditional *a, const hb_conditional *b, hb_criterion criterion)
{
    hb_error err;
    g_autoptr(GArray) design = NULL, other = NULL;
    assert_ok(hb_optimal_design(a, criterion, 5, true, NULL, HB_NOWHERE, &design, &err));
    assert_ok(hb_optimal_design(b, criterion, 5, true, NULL, HB_NOWHERE, &other, &err));
    ck_assert_mem_eq(design->data, other->data, 5 * sizeof(size_t));
    hb_design_score got, want;
    double got_map[NODES], want_map[NODES];
    assert_ok(hb_score_design(a, design, HB_NOWHERE, &got, got_map, &err));
    assert_ok(hb_score_design(b, design, HB_NOWHERE, &want, want_map, &err));
    assert_relative(got.information_gain, want.information_gain, 1e-9);
    for (size_t i = 0; i < NODES; i++)
        assert_relative(got_map[i], want_map[i], 1e-9);
}

/* The candidates are the first nodes, or all of them; the data, with correlated noise, are at the
 * last. The kernel's coordinates have a large offset, as on a map. */
START_TEST(a_kernel_gives_the_designs_of_its_matrix)
{
    const bool direct = _i % 2;
    const size_t p = (size_t[]){0, 1, 3}[_i / 2];
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    double x[NODES], y[NODES], trend[3][NODES];
    for (size_t i = 0; i < NODES; i++) {
        trend[0][i] = 1;
        x[i] = 1e4 + (trend[1][i] = g_rand_double(random));
        y[i] = trend[2][i] = g_rand_double(random);
    }
    const size_t last = NODES - MEASURED;
    const hb_points nodes = {NODES, 2, (const double *[]){x, y}, 0};
    const hb_points measured = {MEASURED, 2, (const double *[]){x + last, y + last}, 0};
    g_auto(specimen) s = make_kernel("type = \"exponential\"; length = 0.4;", 2);

    hb_error err;
    g_autoptr(hb_matrix) G = hb_matrix_dense(NODES, NODES),
                         C1 = hb_matrix_dense(MEASURED, MEASURED);
    hb_kernel_gram(s.kernel, &nodes, G->value);
    hb_kernel_gram(s.kernel, &measured, C1->value);
    g_autoptr(hb_gaussian) prior = NULL;
    g_autoptr(hb_noise) noise = NULL;
    assert_ok(hb_gaussian_from_covariance(G, HB_NOWHERE, &prior, &err));
    assert_ok(hb_noise_from_covariance(C1, HB_NOWHERE, &noise, &err));
    g_autoptr(hb_operator) K = direct ? hb_operator_identity(NODES) : selection(0, CANDIDATES);
    g_autoptr(hb_operator) H = selection(last, MEASURED);
    double at_candidates[3 * NODES], at_data[3 * MEASURED];
    hb_operator_apply(K, false, 3, trend[0], at_candidates);
    hb_operator_apply(H, false, 3, trend[0], at_data);
    g_auto(hb_predictor) observed = at_points(K->rows, x, y, at_candidates),
                         field = at_points(NODES, x, y, trend[0]),
                         data = at_points(MEASURED, x + last, y + last, at_data);
    g_autoptr(hb_gaussian) kernel = hb_gaussian_from_kernel(copy_of(&s));
    g_autoptr(hb_conditional) a = NULL, b = NULL;
    hb_design_problem problem = {
        hb_source_of_kernel, kernel, 2.5, &observed, direct ? NULL : &field, &data, p,
        .data_noise = noise, 0.1};
    assert_ok(hb_conditional_new(&problem, &a, &err));
    problem.source = hb_source_of_root;
    problem.prior = prior;
    problem.candidates = &(hb_predictor){K, .flat = at_candidates};
    problem.data = &(hb_predictor){H, .flat = at_data};
    assert_ok(hb_conditional_new(&problem, &b, &err));
    for (int criterion = 0; criterion < 3; criterion++)
        assert_alike(a, b, criterion);
}
END_TEST

static const struct {
    const char *kernel;
    bool convolves;
} on_grids[] = {
    {"type = \"matern\"; length = [0.6, 0.2]; angle = 30;", true},
    {"sum = ({ type = \"rbf\"; length = 0.3; }, { type = \"white\"; weight = 0.2; });", true},
    {"sum = ({ type = \"rbf\"; length = 0.3; }, { type = \"linear\"; });", false},
};

/* The data break the grid's symmetries, so that no gains tie. */
START_TEST(convolutions_give_the_designs_of_the_stored_kernel)
{
    g_autoptr(hb_grid) grid =
        hb_grid_new(2, (hb_grid_axis[]){{HB_PERIODIC, 6, 3, 4.5}, {HB_NEUMANN, 4, 0, 1}});
    g_autofree double *x = hb_grid_coordinates(grid, 0), *y = hb_grid_coordinates(grid, 1);
    g_auto(specimen) s = make_kernel(on_grids[_i].kernel, 2);
    double ones[3 * NODES];
    for (size_t i = 0; i < G_N_ELEMENTS(ones); i++)
        ones[i] = 1;
    g_auto(hb_predictor) nodes = at_points(NODES, x, y, ones),
                         data = at_points(2, (double[]){3.2, 4.1}, (double[]){0.3, 0.6}, ones);
    g_autoptr(hb_gaussian) prior = hb_gaussian_from_kernel(copy_of(&s));
    g_autoptr(hb_noise) noise = hb_noise_independent(2, (double[]){1, 2});
    hb_design_problem problem = {hb_source_of_kernel, prior, 2.5, &nodes, NULL, &data, 1,
                                 .data_noise = noise, 0.1};
    hb_error err;
    g_autoptr(hb_conditional) stored = NULL, fast = NULL;
    assert_ok(hb_conditional_new(&problem, &stored, &err));
    problem.grid = grid;
    assert_ok(hb_conditional_new(&problem, &fast, &err));
    ck_assert((fast->type->product != NULL) == on_grids[_i].convolves);
    assert_alike(fast, stored, HB_A_OPTIMAL);
    if (!on_grids[_i].convolves)
        return;
    double lengths[NODES], column[NODES];
    hb_conditional_squared_lengths(fast, lengths);
    for (size_t i = 0; i < NODES; i++) {
        hb_conditional_column_range(stored, i, 1, NODES, column);
        assert_relative(lengths[i], cblas_ddot(NODES, column, 1, column, 1), 1e-10);
    }
}
END_TEST

/* Every third node is a candidate; the field is wanted there, or at every second. */
START_TEST(convolutions_keep_to_some_of_the_nodes)
{
    g_autoptr(hb_grid) grid =
        hb_grid_new(2, (hb_grid_axis[]){{HB_NEUMANN, 6, 3, 4.5}, {HB_NEUMANN, 4, 0, 1}});
    g_autofree double *x = hb_grid_coordinates(grid, 0), *y = hb_grid_coordinates(grid, 1);
    g_autoptr(GArray) thirds = g_array_new(false, false, sizeof(size_t)),
                      halves = g_array_copy(thirds);
    double places[4][NODES], zeros[3 * NODES] = {0};
    for (size_t i = 0; i < NODES; i++) {
        places[0][thirds->len] = places[2][halves->len] = x[i];
        places[1][thirds->len] = places[3][halves->len] = y[i];
        g_array_append_vals(thirds, &i, i % 3 == 2);
        g_array_append_vals(halves, &i, i % 2 == 1);
    }
    g_auto(hb_predictor) candidates = at_points(thirds->len, places[0], places[1], zeros),
                         nodes = at_points(halves->len, places[2], places[3], zeros);
    g_auto(specimen) s = make_kernel(on_grids[0].kernel, 2);
    g_autoptr(hb_gaussian) prior = hb_gaussian_from_kernel(copy_of(&s));
    hb_error err;
    g_autoptr(hb_conditional) law = NULL;
    assert_ok(hb_conditional_new(&(hb_design_problem){hb_source_of_kernel, prior, 2.5, &candidates,
                                                      _i ? &nodes : NULL, .grid = grid, thirds,
                                                      _i ? halves : thirds},
                                 &law, &err));
    double lengths[NODES], image[NODES], column[NODES];
    hb_conditional_squared_lengths(law, lengths);
    hb_conditional_product(law, 1, x, image);
    for (size_t i = 0; i < thirds->len; i++) {
        hb_conditional_column_range(law, i, 1, law->size, column);
        const double *f = column + law->first_node;
        assert_relative(lengths[i], cblas_ddot(law->nodes, f, 1, f, 1), 1e-10);
        assert_relative(image[i], cblas_ddot(law->nodes, f, 1, x, 1), 1e-10);
    }
}
END_TEST

static hb_status on_two_points(const specimen *s, const double *noise, hb_conditional **law,
                               hb_error *err)
{
    g_autoptr(hb_gaussian) prior = hb_gaussian_from_kernel(copy_of(s));
    g_autoptr(hb_operator) identity = hb_operator_identity(2);
    const hb_predictor points = {identity,
                                 .sites = {2, 1, &(hb_column){"x", .values = (double[]){1, 2}}}};
    return hb_conditional_new(
        &(hb_design_problem){hb_source_of_kernel, prior, 1, &points, .noise = noise}, law, err);
}

START_TEST(white_parts_and_repairs_reach_the_law)
{
    hb_error err;
    g_auto(specimen) s = make_kernel(
        _i ? "formula = \"tanh(s * t)\"; repair = \"clip\";" : "type = \"white\"; weight = 3;", 1);
    g_autoptr(hb_conditional) law = NULL;
    assert_ok(on_two_points(&s, NULL, &law, &err));
    double column[2];
    hb_conditional_column_range(law, 0, 1, 2, column);
    assert_relative(column[0], _i ? 0.8125874023 : 3, 1e-9);
    ck_assert_double_eq(law->spread.variances[0], column[0]);
}
END_TEST

START_TEST(unfit_kernels_and_noise_are_refused)
{
    static const char *const cases[][2] = {
        {"formula = \"tanh(s * t)\";", "not positive semidefinite"},
        {"type = \"complex_rbf\"; length = 1; omega = 3;", "complex"},
        {"type = \"rbf\"; length = 1;", "candidate 2 has the noise variance 0"}};
    hb_error err;
    g_auto(specimen) s = make_kernel(cases[_i][0], 1);
    hb_conditional *law = NULL;
    ck_assert_int_eq(on_two_points(&s, (double[]){1, 0}, &law, &err), HB_BAD_INPUT);
    assert_contains(err.cause, cases[_i][1]);
}
END_TEST

/* A Laplacian-like operator annihilates the flat constant, and leaves rounding in its place. */
START_TEST(a_direction_that_no_candidate_sees_stays_open)
{
    g_autoptr(hb_grid) grid = hb_grid_new(1, &(hb_grid_axis){HB_NEUMANN, 23, 0, 1});
    g_autofree double *variances = hb_grid_spectrum(grid);
    for (size_t k = 0; k < 23; k++)
        variances[k] = k ? 1 / variances[k] : INFINITY;
    g_autoptr(hb_gaussian) prior = hb_gaussian_from_modes(grid, variances);
    g_autoptr(hb_operator) K = filter(grid, hb_grid_spectrum(grid));
    hb_error err;
    g_autoptr(hb_conditional) law = NULL;
    double seen[23];
    hb_operator_apply(K, false, 1, prior->flat, seen);
    g_autoptr(hb_operator) identity = hb_operator_identity(23);
    assert_ok(hb_conditional_new(
        &(hb_design_problem){hb_source_of_root, prior, 1, &(hb_predictor){K, .flat = seen},
                             &(hb_predictor){identity, .flat = prior->flat}, .flat_count = 1},
        &law, &err));
    GArray *design = NULL;
    ck_assert_int_eq(hb_optimal_design(law, HB_D_OPTIMAL, 3, true, NULL, HB_NOWHERE, &design, &err),
                     HB_BAD_INPUT);
    assert_contains(err.cause, "unmeasured");
    g_autoptr(hb_process) process = NULL;
    assert_ok(hb_process_new(law, HB_K_DPP, 3, HB_NOWHERE, &process, &err));
    ck_assert_uint_eq(process->spectrum.rank, 22);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_kernel_gives_the_designs_of_its_matrix, 0, 6);
    tcase_add_loop_test(tests, convolutions_keep_to_some_of_the_nodes, 0, 2);
    tcase_add_loop_test(tests, convolutions_give_the_designs_of_the_stored_kernel, 0,
                        G_N_ELEMENTS(on_grids));
    tcase_add_loop_test(tests, white_parts_and_repairs_reach_the_law, 0, 2);
    tcase_add_loop_test(tests, unfit_kernels_and_noise_are_refused, 0, 3);
    tcase_add_test(tests, a_direction_that_no_candidate_sees_stays_open);
}
