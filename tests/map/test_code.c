/* The user's own code, and what is found out about it before sampling. */
#include "support/simulators.h"

typedef enum {
    SOUND,
    SINGLE,
    CACHING,
    SCALED,
    DROPPED,
    LEVEL,
    RANDOM,
    UNSET,
    UNDEFINED,
    FAILING
} flaw;

enum { N = 30, M = 3 };
static double cache[N];

/* y_i = the sum of u_j^2 / (1 + i + j) */
static int forward(void *context, size_t n, const double *u, size_t m, double *y)
{
    const flaw f = *(flaw *)context;
    memcpy(cache, u, sizeof cache);
    for (size_t i = 0; i < m - (f == UNSET); i++) {
        y[i] = f == RANDOM ? g_random_double() / 100 : 0;
        for (size_t j = 0; j < n; j++)
            y[i] += u[j] * u[j] / (1.0 + i + j);
        y[i] = f == SINGLE ? (float)y[i] : y[i];
    }
    return f == UNDEFINED ? 1 : f == FAILING ? -7 : 0;
}

static int adjoint(void *context, size_t n, const double *u, size_t m, const double *r, double *g)
{
    const flaw f = *(flaw *)context;
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < n - (f == DROPPED); j++)
            g[j] += (f == SCALED ? 2.04 : 2) * r[i] / (1.0 + i + j) *
                    (f == LEVEL     ? 1
                     : f == CACHING ? cache[j]
                                    : u[j]);
    return 0;
}

#define CONFIG                                                          \
    "domain = { points = 30; }; prior = { covariance = 1; mean = 1; };" \
    "data = { truth = \"1\"; }; forward = { outputs = 3; "

static const char *const causes[] = {[SCALED] = "adjoint is wrong",
                                     [DROPPED] = "adjoint is wrong",
                                     [LEVEL] = "adjoint is wrong",
                                     [RANDOM] = "two calls",
                                     [UNSET] = "y[2] NaN or unset",
                                     [UNDEFINED] = "returns 1 near the prior's mean",
                                     [FAILING] = "returned -7, given 30 unknowns and 3 data"};

START_TEST(a_flaw_is_caught_before_sampling)
{
    flaw f = _i;
    hb_setup setup;
    hb_error err;
    const hb_status status = build_map(CONFIG "};", &(hb_code){forward, adjoint, &f}, &setup, &err);
    ck_assert_int_eq(status, !causes[f] ? HB_OK : f == FAILING ? HB_FAILED : HB_BAD_INPUT);
    if (causes[f])
        assert_contains(err.cause, causes[f]);
    clear_built(&setup);
}

START_TEST(the_adjoint_follows_its_own_forward_call)
{
    flaw f = CACHING;
    hb_setup setup;
    hb_error err;
    assert_ok(build_map(CONFIG "};", &(hb_code){forward, adjoint, &f, _i}, &setup, &err));
    const hb_model *model = setup.model;
    hb_simulator F[2];
    double u[N] = {0}, y[M], g[N];
    for (int k = 0; k < 2; k++) {
        assert_ok(
            hb_map_open(&model->map, &(hb_context){model->domain}, &model->data, F + k, &err));
        u[0] = 3 + k;
        assert_ok(F[k].apply(F[k].self, u, y, &err));
    }
    const size_t before = hb_code_calls();
    for (int k = 1; k >= 0; k--) {
        assert_ok(F[k].adjoint(F[k].self, (double[M]){1}, g, &err));
        ck_assert_double_eq(g[0], 2 * (3 + k));
        hb_simulator_clear(F + k);
    }
    ck_assert_uint_eq(hb_code_calls() - before, 3);
    clear_built(&setup);
}

START_TEST(a_config_alone_loads_nothing)
{
    hb_setup setup;
    hb_error err;
    ck_assert_int_eq(build_map(CONFIG "library = \"model.so\"; };", NULL, &setup, &err),
                     HB_BAD_INPUT);
    assert_contains(err.hint, "--allow-code");
    scratch_file("model.so", "int hibis_forward();");
    hb_config_allow_code(setup.config, true);
    ck_assert_int_eq(hb_setup_code(&setup, &err), HB_BAD_INPUT);
    assert_contains(err.cause, "cannot be loaded");
    ck_assert_int_eq(hb_code_load("libm.so.6", &setup.model->map.code, &err), HB_BAD_INPUT);
    assert_contains(err.cause, "no function hibis_forward");
    clear_built(&setup);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_flaw_is_caught_before_sampling, 0, G_N_ELEMENTS(causes));
    tcase_add_loop_test(tests, the_adjoint_follows_its_own_forward_call, 0, 2);
    tcase_add_test(tests, a_config_alone_loads_nothing);
}
