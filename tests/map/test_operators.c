#include <cblas.h>

#include "base/random.h"
#include "map/convolution.h"
#include "map/rays.h"
#include "prior/differences.h"
#include "support/test.h"

static size_t below(hb_rng *rng, size_t limit)
{
    return (size_t)(limit * hb_rng_uniform(rng));
}

static double *normals(hb_rng *rng, size_t count)
{
    double *x = g_new(double, count);
    hb_rng_normals(rng, count, x);
    return x;
}

static hb_grid *random_grid(hb_rng *rng)
{
    hb_grid_axis axes[HB_MAX_DIMENSION];
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++)
        axes[d] = (hb_grid_axis){below(rng, HB_BOUNDARY_COUNT), 1 + below(rng, 6), -1, 1.0 + d};
    return hb_grid_new(1 + below(rng, HB_MAX_DIMENSION), axes);
}

/* <H x, y> = <x, H^T y>. Frees the operator. */
static void assert_adjoint(hb_operator *op, hb_rng *rng)
{
    const size_t m = op->rows, n = op->columns;
    g_autofree double *x = normals(rng, 2 * n), *y = normals(rng, 2 * m);
    g_autofree double *Hx = g_new(double, 2 * m), *Hy = g_new(double, 2 * n);
    hb_operator_apply(op, false, 2, x, Hx);
    hb_operator_apply(op, true, 2, y, Hy);
    ck_assert_double_eq_tol(cblas_ddot(2 * m, Hx, 1, y, 1), cblas_ddot(2 * n, x, 1, Hy, 1), 1e-10);
    hb_operator_release(op);
}

/* Often larger than the grid. An even one is a function of the distances from the centre. */
static double *random_psf(const hb_grid *grid, bool even, hb_rng *rng, hb_psf *psf)
{
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++) {
        const size_t reach = grid->axes[d].boundary == HB_DIRICHLET ? 2 : 4;
        psf->points[d] = d >= grid->dimension ? 1
                         : even               ? 1 + 2 * below(rng, reach)
                                              : 2 + below(rng, 7);
    }
    double *values = normals(rng, hb_psf_size(psf));
    for (size_t j = 0; even && j < hb_psf_size(psf); j++) {
        double phase = 0;
        for (size_t d = 0, rest = j; d < HB_MAX_DIMENSION; rest /= psf->points[d++])
            phase += (d + 1) * fabs(rest % psf->points[d] - (psf->points[d] - 1) / 2.0);
        values[j] = cos(phase);
    }
    return (double *)(psf->values = values);
}

START_TEST(all_forms_of_a_blur_agree_and_have_adjoints)
{
    hb_rng rng = hb_rng_stream(1, HB_STREAM_PROBES, _i);
    for (int trial = 0; trial < 60; trial++) {
        g_autoptr(hb_grid) grid = random_grid(&rng);
        hb_psf psf;
        g_autofree double *values G_GNUC_UNUSED = random_psf(grid, _i, &rng, &psf);
        hb_operator *forms[] = {hb_convolution(&psf, grid), hb_convolution_filter(&psf, grid)};
        ck_assert_int_eq(forms[1] != NULL, _i);
        g_autofree double *u = normals(&rng, grid->size);
        g_autofree double *want = g_new(double, grid->size), *got = g_new(double, grid->size);
        g_autoptr(hb_operator) matrix = hb_operator_of_matrix(hb_psf_matrix(&psf, grid, NULL));
        hb_operator_apply(matrix, false, 1, u, want);
        for (int form = 0; form <= _i; form++) {
            hb_operator_apply(forms[form], false, 1, u, got);
            cblas_daxpy(grid->size, -1, want, 1, got, 1);
            ck_assert_double_lt(cblas_dnrm2(grid->size, got, 1), 1e-11);
            assert_adjoint(forms[form], &rng);
        }
    }
}
END_TEST

/* (K u)_i = u_(i+2) + 10 u_(i+1) + 100 u_i + 1000 u_(i-1), so the digits name the nodes. */
START_TEST(a_blur_is_a_true_convolution_continued_by_the_boundary)
{
    const double want[][3] = {{123, 1230, 2300}, {1123, 1233, 2332}, {3123, 1231, 2312}};
    g_autoptr(hb_grid) grid = hb_grid_new(1, &(hb_grid_axis){_i, 3, 0, 1});
    const hb_psf psf = {{4, 1, 1}, (double[]){1, 10, 100, 1000}};
    g_autoptr(hb_operator) op = hb_operator_of_matrix(hb_psf_matrix(&psf, grid, NULL));
    double got[3];
    hb_operator_apply(op, false, 1, (double[]){1, 2, 3}, got);
    ck_assert_mem_eq(got, want[_i], sizeof got);
}
END_TEST

START_TEST(useless_blurs_are_refused)
{
    hb_error err = {0};
    g_autoptr(hb_grid) grid = hb_grid_new(1, &(hb_grid_axis){HB_NEUMANN, 3, 0, 1});
    const hb_psf bad[] = {{{2, 1, 1}, (double[]){0, 0}},
                          {{2, 1, 1}, (double[]){1, NAN}},
                          {{1, 2, 1}, (double[]){1, 1}}};
    const char *causes[] = {"zero everywhere", "column 2", "2 axes"};
    ck_assert_int_eq(hb_psf_check(&bad[_i], grid, HB_NOWHERE, &err), HB_BAD_INPUT);
    assert_contains(err.cause, causes[_i]);
}
END_TEST

/* Against counting which cells hold evenly spaced points of each ray. */
START_TEST(rays_have_their_lengths_in_each_cell)
{
    enum { RAYS = 6, POINTS = 2000 };
    hb_error err = {0};
    hb_rng rng = hb_rng_stream(2, HB_STREAM_PROBES, _i);
    g_autoptr(hb_grid) grid = random_grid(&rng);
    g_assert(grid->dimension <= HB_MAX_DIMENSION);
    g_autofree double *ends = normals(&rng, 6 * RAYS);
    const hb_rays rays = {RAYS,
                          {ends, ends + RAYS, ends + 2 * RAYS},
                          {ends + 3 * RAYS, ends + 4 * RAYS, ends + 5 * RAYS}};
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++)
        ends[d * RAYS] = hb_grid_node(&grid->axes[d], 0);
    ends[3 * RAYS + 1] = ends[1];
    size_t missed;
    assert_ok(hb_rays_check(grid, &rays, HB_NOWHERE, &missed, &err));
    hb_matrix *K = hb_rays_matrix(grid, &rays);
    for (size_t i = 0; i < RAYS; i++) {
        g_autofree double *hits = g_new0(double, grid->size);
        double length = 0;
        for (size_t d = 0; d < grid->dimension; d++)
            length = hypot(length, rays.to[d][i] - rays.from[d][i]);
        for (int k = 0; k < POINTS; k++) {
            double node = 0;
            for (size_t d = grid->dimension; d-- > 0;) {
                const hb_grid_axis *axis = &grid->axes[d];
                const double x =
                    rays.from[d][i] + (rays.to[d][i] - rays.from[d][i]) * (k + 0.5) / POINTS;
                const double j = round((x - hb_grid_node(axis, 0)) / hb_grid_step(axis));
                node = j < 0 || j >= axis->points ? NAN : node * axis->points + j;
            }
            if (!isnan(node))
                hits[(size_t)node]++;
        }
        for (size_t j = 0; j < grid->size; j++)
            ck_assert(fabs(hb_matrix_entry(K, i, j) - length * hits[j] / POINTS) <=
                      length / POINTS);
        missed -= hb_matrix_row(K, i).count == 0;
    }
    ck_assert_uint_eq(missed, 0);
    assert_adjoint(hb_operator_of_matrix(K), &rng);
}
END_TEST

START_TEST(each_view_of_parallel_beams_covers_the_area)
{
    enum { ANGLES = 12, DETECTORS = 1000, RAYS = ANGLES * DETECTORS };
    hb_error err = {0};
    g_autoptr(hb_grid) grid =
        hb_grid_new(2, (hb_grid_axis[]){{HB_NEUMANN, 8, 1, 4}, {HB_NEUMANN, 8, -1, 1}});
    g_auto(hb_frame) beams =
        hb_parallel_beams(grid, &(hb_beams){ANGLES, .detectors = DETECTORS}, NULL);
    hb_rays rays = hb_rays_between(&beams);
    g_autoptr(hb_matrix) K = hb_rays_matrix(grid, &rays);
    for (size_t first = 0; first < RAYS; first += DETECTORS) {
        const double total = cblas_dasum(K->start[first + DETECTORS] - K->start[first],
                                         K->value + K->start[first], 1);
        assert_relative(total * hypot(3, 2) / DETECTORS, 6.0, 2.0 / DETECTORS);
    }
    /* The first detector lies beyond the side of the domain. */
    rays.count = 1;
    size_t missed;
    ck_assert_int_eq(hb_rays_check(grid, &rays, HB_NOWHERE, &missed, &err), HB_BAD_INPUT);
    assert_contains(err.cause, "miss the domain");
}
END_TEST

/* D R R^T D^T / 2 projects onto the range of D exactly when R R^T = 2 (D^T D)^+. */
START_TEST(the_stand_in_for_differences_inverts_them)
{
    hb_rng rng = hb_rng_stream(3, HB_STREAM_PROBES, 0);
    for (int trial = 0; trial < 50; trial++) {
        g_autoptr(hb_grid) grid = random_grid(&rng);
        g_autoptr(hb_gaussian) prior = hb_differences_prior(grid, NULL);
        g_autoptr(hb_operator) D = hb_operator_of_matrix(hb_matrix_to_sparse(prior->D));
        if (D->rows == 0)
            continue;
        g_autofree double *u = normals(&rng, grid->size);
        g_autofree double *want = g_new(double, D->rows), *got = g_new(double, D->rows);
        hb_operator_apply(D, false, 1, u, want);
        g_autoptr(hb_operator) DR = hb_operator_product(D, prior->root);
        hb_operator_apply(DR, true, 1, want, u);
        hb_operator_apply(DR, false, 1, u, got);
        cblas_daxpy(D->rows, -2, want, 1, got, 1);
        ck_assert_double_lt(cblas_dnrm2(D->rows, got, 1), 1e-11);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, all_forms_of_a_blur_agree_and_have_adjoints, 0, 2);
    tcase_add_loop_test(tests, a_blur_is_a_true_convolution_continued_by_the_boundary, 0,
                        HB_BOUNDARY_COUNT);
    tcase_add_loop_test(tests, useless_blurs_are_refused, 0, 3);
    tcase_add_loop_test(tests, rays_have_their_lengths_in_each_cell, 0, 12);
    tcase_add_test(tests, each_view_of_parallel_beams_covers_the_area);
    tcase_add_test(tests, the_stand_in_for_differences_inverts_them);
}
