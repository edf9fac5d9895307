/* The sampler is exact if each root knows its own determinant, transpose and inverse. */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "latent/coordinates.h"
#include "run/job.h"
#include "support/test.h"

enum { SITES = 60 };

static const struct {
    const hb_solver_type *solver;
    bool kernel;
    double roughness; /* The most by which an entry of R^T P R may differ from the identity's. */
} cases[] = {{&hb_latent_dense, true, 1e-9},          {&hb_latent_dense, false, 1e-9},
             {&hb_latent_sparse, false, 1e-9},        {&hb_latent_vecchia_dense, true, 1e-9},
             {&hb_latent_vecchia_sparse, true, 1e-9}, {&hb_latent_vecchia, true, 0.02},
             {&hb_latent_spectral, false, 2}};

static const char *write_case(bool kernel)
{
    g_autoptr(GString) text = g_string_new("x,y,v\n");
    for (int i = 0; i < SITES; i++)
        g_string_append_printf(text, "%g,%g,%d\n", fmod(i * 0.618, 1), fmod(i * 0.755, 1),
                               i * i % 7);
    scratch_file("data.csv", text->str);
    g_string_printf(text,
                    "data = { file = \"data.csv\"; coordinates = [\"x\", \"y\"]; };\n"
                    "domain.points = [6, 7]; noise.distribution = \"poisson\"; prior.%s;",
                    kernel ? "kernel = { type = \"matern\"; nu = 1.5; length = 0.3; }"
                           : "precision = \"3 + A\"");
    return scratch_file("case.cfg", text->str);
}

START_TEST(a_root_whitens_the_posterior_and_knows_its_determinant)
{
    const hb_root_type *type = cases[_i].solver->root;
    const double sigma = 1.7, delta = 0.4;
    hb_error err;
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_job) job = NULL;
    g_autoptr(hb_coordinates) c = NULL;
    hb_problem *problem = NULL;
    assert_ok(hb_config_load(write_case(cases[_i].kernel), (const char *[]){NULL}, &config, &err));
    assert_ok(hb_job_prepare(config, 1, &job, &err));
    assert_ok(hb_model_at_ratios(job->setup.model, NULL, false, &problem, &err));
    assert_ok(hb_coordinates_new(type, problem, NULL, &c, &err));
    double gains[SITES], log_determinant;
    for (int i = 0; i < SITES; i++)
        gains[i] = 1 + 0.5 * sin(i);
    void *root = NULL;
    assert_ok(type->factor(c, sigma, gains, delta, &root, &log_determinant, &err));

    const size_t n = c->size;
    g_autofree double *R = hb_unit_vectors(n, 0, n), *transposed = hb_unit_vectors(n, 0, n),
                      *GR = g_new(double, (n * SITES)), *QR = g_new(double, (n * n));
    for (size_t j = 0; j < n; j++) {
        type->apply(root, false, R + j * n);
        type->apply(root, true, transposed + j * n);
    }
    hb_operator_apply(c->G, false, n, R, GR);
    if (c->Q)
        hb_operator_apply(c->Q, false, n, R, QR);
    for (size_t j = 0; j < n; j++) {
        g_autofree double *back = g_memdup2(R + j * n, n * sizeof *R);
        if (type->invert)
            type->invert(root, back);
        for (size_t k = 0; k < n; k++) {
            double entry = delta * cblas_ddot(n, R + j * n, 1, (c->Q ? QR : R) + k * n, 1);
            for (int i = 0; i < SITES; i++)
                entry += sigma * gains[i] * GR[j * SITES + i] * GR[k * SITES + i];
            ck_assert_double_eq_tol(entry, j == k, cases[_i].roughness);
            ck_assert_double_eq_tol(R[j * n + k], transposed[k * n + j], 1e-10);
            ck_assert(!type->invert || fabs(back[k] - (j == k)) < 1e-9);
        }
    }
    type->destroy(root);
    LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, R, n, (int[SITES]){0});
    for (size_t j = 0; j < n; j++)
        log_determinant -= log(fabs(R[j * (n + 1)]));
    ck_assert_double_eq_tol(log_determinant, 0, 1e-8);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_root_whitens_the_posterior_and_knows_its_determinant, 0,
                        G_N_ELEMENTS(cases));
}
