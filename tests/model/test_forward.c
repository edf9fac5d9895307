/* response(F(transform(f))), for a matrix and for a simulator with and without an adjoint. */
#include "model/forward.h"
#include "support/test.h"

enum { NODES = 3, SITES = 2 };
static const double K[SITES][NODES] = {{1, -0.5, 0.25}, {0.3, 0.6, 2}}, gains[SITES] = {2, -3};

/* v = K u^2, which remembers u. */
static hb_status square(void *self, const double *u, double *v, G_GNUC_UNUSED hb_error *err)
{
    memcpy(self, u, NODES * sizeof *u);
    for (int i = 0; i < SITES; i++)
        v[i] = K[i][0] * u[0] * u[0] + K[i][1] * u[1] * u[1] + K[i][2] * u[2] * u[2];
    return HB_OK;
}

static hb_status square_back(void *self, const double *r, double *g, G_GNUC_UNUSED hb_error *err)
{
    for (int j = 0; j < NODES; j++)
        g[j] = 2 * ((double *)self)[j] * (K[0][j] * r[0] + K[1][j] * r[1]);
    return HB_OK;
}

static bool with_adjoint;

static hb_status open_square(G_GNUC_UNUSED const hb_map *map,
                             G_GNUC_UNUSED const hb_context *context,
                             G_GNUC_UNUSED const hb_sites *sites, hb_simulator *F,
                             G_GNUC_UNUSED hb_error *err)
{
    *F = (hb_simulator){g_new(double, NODES), square, with_adjoint ? square_back : NULL, g_free};
    return HB_OK;
}

static const hb_map_type squaring = {HB_BY_ROW, .open = open_square};

static hb_formula *formula_of(const char *text, const char *const *variables)
{
    hb_formula *formula;
    hb_error err;
    hb_constant constants[] = {{"a", 1, HB_PRECISIONS}, {0}};
    assert_ok(hb_formula_new(text, &(hb_quote){"key", text}, variables, constants, &formula, &err));
    return formula;
}

static hb_model *model_of(int map, const hb_matrix *matrix)
{
    hb_model *model = hb_model_new();
    model->domain = hb_domain_of_indices(NODES);
    model->map = (hb_map){map ? &squaring : &hb_map_matrix, {.matrix = matrix}};
    with_adjoint = map == 1;
    model->prior.transform.formula = formula_of("exp(a * w)", (const char *[]){"w", NULL});
    model->data = (hb_sites){SITES, SITES, .columns.rows = SITES};
    hb_frame_add(&model->data.columns, "gain", g_memdup2(gains, sizeof gains));
    model->data.response = formula_of("gain * sin(v)", (const char *[]){"gain", "v", NULL});
    model->learned_count = 1;
    return model;
}

/* The second field is all but 0, where a step in proportion to it would be lost. */
START_TEST(the_adjoint_and_the_jacobian_are_the_derivative)
{
    g_autoptr(hb_matrix) matrix = hb_matrix_dense(SITES, NODES);
    memcpy(matrix->value, K, sizeof K);
    g_autoptr(hb_model) model = model_of(_i % 3, matrix);
    const double size = _i / 3 ? 1e-12 : 1, f[NODES] = {0.3 * size, -size, 0.1 * size};
    const double theta[HB_MAX_THETA] = {1, 1, 0.7}, power = _i % 3 ? 2 : 1;
    g_auto(hb_forward) forward = hb_forward_of(model, &model->data);
    double out[SITES];
    hb_error err;
    assert_ok(hb_forward_apply(&forward, theta, f, NULL, out, &err));
    g_autoptr(hb_operator) J = NULL;
    assert_ok(hb_forward_jacobian(&forward, &J, &err));
    ck_assert_int_eq(hb_forward_has_adjoint(&forward), _i % 3 < 2);
    for (int i = 0; i < SITES; i++) {
        double v = 0, r[SITES] = {0}, row[NODES], g[NODES];
        for (int j = 0; j < NODES; j++)
            v += K[i][j] * exp(0.7 * power * f[j]);
        assert_relative(out[i], gains[i] * sin(v), 1e-12);
        r[i] = 1;
        hb_operator_apply(J, true, 1, r, row);
        if (_i % 3 < 2)
            assert_ok(hb_forward_adjoint(&forward, r, g, &err));
        for (int j = 0; j < NODES; j++) {
            const double want = gains[i] * cos(v) * K[i][j] * 0.7 * power * exp(0.7 * power * f[j]);
            assert_relative(row[j], want, 2e-4); /* A simulator's steps are of 1e-4. */
            if (_i % 3 < 2)
                assert_relative(g[j], want, 2e-5);
        }
    }
}

START_TEST(a_field_that_overflows_is_not_in_the_model)
{
    g_autoptr(hb_model) model = model_of(1, NULL);
    g_auto(hb_forward) forward = hb_forward_of(model, &model->data);
    double out[SITES];
    hb_error err;
    ck_assert_int_eq(hb_forward_apply(&forward, (double[HB_MAX_THETA]){1, 1, 1},
                                      (double[]){0, 1e3, 0}, NULL, out, &err),
                     HB_BAD_INPUT);
}

/* E max(f, 0) for f ~ N(m, 1) is phi(m) + m Phi(m), and its slope in m is Phi(m). */
START_TEST(a_nonnegative_field_is_cut_or_averaged)
{
    g_autoptr(hb_model) model = hb_model_new();
    model->prior.nonnegative = true;
    const hb_sites sites = {3, 3};
    g_auto(hb_forward) forward = hb_forward_of(model, &sites);
    const double f[] = {-1, 0.5, 2}, ones[] = {1, 1, 1};
    const double want[2][2][3] = {
        {{0, 0.5, 2}, {0, 1, 1}},
        {{0.0833155, 0.6977966, 2.0084907}, {0.1586553, 0.6914625, 0.9772499}}};
    double out[3], g[3];
    hb_error err;
    assert_ok(
        hb_forward_apply(&forward, (double[HB_MAX_THETA]){1, 1}, f, _i ? ones : NULL, out, &err));
    assert_ok(hb_forward_adjoint(&forward, ones, g, &err));
    for (int i = 0; i < 3; i++) {
        ck_assert_double_eq_tol(out[i], want[_i][0][i], 1e-7);
        ck_assert_double_eq_tol(g[i], want[_i][1][i], 1e-7);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_adjoint_and_the_jacobian_are_the_derivative, 0, 6);
    tcase_add_test(tests, a_field_that_overflows_is_not_in_the_model);
    tcase_add_loop_test(tests, a_nonnegative_field_is_cut_or_averaged, 0, 2);
}
