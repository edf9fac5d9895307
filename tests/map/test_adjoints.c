/* One test of the adjoint, for every map that a setting can choose. */
#include "setup/choices.h"
#include "support/simulators.h"

#define PLANE "domain = { points = [5, 4]; boundary = \"neumann\"; };"
#define SIMULATED "data = { truth = \"1\"; };"
#define TABLE "data = { file = \"table.csv\"; value = \"v\"; };"

/* y_i = sin(u_i u_i+1); the table lacks its second value. */
static int chain(G_GNUC_UNUSED void *context, G_GNUC_UNUSED size_t n, const double *u, size_t m,
                 double *y)
{
    for (size_t i = 0; i < m; i++)
        y[i] = sin(u[i] * u[i + 1]);
    return 0;
}

static int chain_back(G_GNUC_UNUSED void *context, G_GNUC_UNUSED size_t n, const double *u,
                      size_t m, const double *r, double *g)
{
    for (size_t i = 0; i < m; i++) {
        g[i] += r[i] * cos(u[i] * u[i + 1]) * u[i + 1];
        g[i + 1] += r[i] * cos(u[i] * u[i + 1]) * u[i];
    }
    return 0;
}

static const struct {
    const char *key, *config;
} cases[] = {
    {"forward.operator", PLANE SIMULATED "forward = { operator = \"1 / sqrt(1 + A / 9)\"; };"},
    {"forward.matrix", TABLE "forward = { matrix = \"matrix.csv\"; };"},
    {"forward.integral",
     "domain = { points = 9; };" SIMULATED "forward = { integral = \"exp(-s * x * x)\"; };"},
    {"forward.psf", PLANE SIMULATED "forward = { psf = \"matrix.csv\"; };"},
    {"forward.rays", PLANE TABLE "forward = { rays = [\"x\", \"y\", \"z\", \"x * y\"]; };"},
    {"forward.radon.angles", PLANE SIMULATED "forward = { radon = { angles = 3; }; };"},
    {"forward.diffusion.source",
     "domain = { points = 7; };" SIMULATED "forward = { diffusion = { source = \"1 + x\"; }; };"},
    {"forward.diffusion.source",
     PLANE SIMULATED "forward = { diffusion = { source = \"3 * y\"; edge = \"x\"; elements = 3; "
                     "insulated = [\"top\"]; }; response = \"v * v\"; };"},
    {"forward.diffusion.edge",
     "domain = { points = [3, 1, 4]; }; forward = { diffusion = { edge = \"x * z + y\"; "
     "insulated = [\"bottom\", \"back\"]; }; }; "
     "data = { file = \"table.csv\"; coordinates = [\"x\", \"y\", \"z\"]; };"},
    {"forward.library", "domain = { points = 6; };" TABLE},
};

START_TEST(the_adjoint_is_the_transpose_of_the_derivative)
{
    scratch_file("table.csv",
                 "x,y,z,v\n0.1,0.2,0.9,1\n0.5,0.5,0.5,NA\n0.8,0.6,0.3,2\n0.4,1,0.2,4\n");
    scratch_file("matrix.csv", "1.0,2,0.5\n0.5,3,1\n2.0,0.25,4\n1.0,5,0\n");
    g_autofree char *text = g_strconcat(
        cases[_i].config, "prior = { precision = \"1 + A\"; transform = \"exp(w)\"; };", NULL);
    const bool own = g_str_equal(cases[_i].key, "forward.library");
    hb_setup setup;
    hb_error err;
    assert_ok(build_map(text, own ? &(hb_code){chain, chain_back} : NULL, &setup, &err));
    ck_assert_str_eq(hb_chosen_map(setup.config)->key, cases[_i].key);
    hb_forward forward = hb_forward_of(setup.model, &setup.model->data);
    double f[20], sizes[20], miss;
    ck_assert_uint_le(forward.size, G_N_ELEMENTS(f));
    for (size_t j = 0; j < forward.size; j++)
        f[j] = sin(3.0 * j), sizes[j] = 1;
    assert_ok(hb_forward_test_adjoint(&forward, f, sizes, 1e-6, &miss, &err));
    ck_assert_double_gt(miss, 0);
    ck_assert_double_le(miss, 1e-6); /* A formula's slope is a difference, good to 1e-7. */
    hb_forward_clear(&forward);
    clear_built(&setup);
}

START_TEST(every_map_has_a_case)
{
    for (const hb_setting *row = hb_settings; row < hb_settings + hb_setting_count; row++) {
        bool found = !row->map;
        for (size_t k = 0; k < G_N_ELEMENTS(cases); k++)
            found |= g_str_equal(cases[k].key, row->key);
        ck_assert_msg(found, "%s has no case", row->key);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_adjoint_is_the_transpose_of_the_derivative, 0,
                        G_N_ELEMENTS(cases));
    tcase_add_test(tests, every_map_has_a_case);
}
