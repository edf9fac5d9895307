#include <gsl/gsl_cdf.h>

#include "points/sphere_cells.h"
#include "points/sphere_t_design.h"
#include "sample_mean.h"
#include "sphere_sets.h"

enum { DRAWS = 3000 };

static hb_sphere_scores expected(const char *name, int d, size_t count, double s, double q)
{
    const hb_sphere_family *family = hb_sphere_family_named(name);
    hb_sphere_request request = {d, count, -1, HB_NOWHERE};
    must(hb_sphere_complete(family, &request, &err));
    return hb_sphere_expected(family, &request, (hb_sphere_exponents){s, q});
}

static const struct {
    const char *name;
    int d, count;
    double wce2, riesz_energy, log_energy;
} known[] = {
    {"uniform", 2, 100, 0.01333333333, 9900, -1912.157088},
    {"uniform", 3, 2, 1.358122181 / 2, 16 / (3 * G_PI), -0.5},
    {"spherical_ensemble", 2, 100, 0.001765841586, 9112.664603, -2121.525963},
    {"elliptic_zeros", 2, 100, 0.001164137397, NAN, -2142.415597},
    {"harmonic_ensemble", 2, 100, 0.002767051415, 9147.848411, -2105.053913},
    {"harmonic_ensemble", 3, 55, 0.01064340851, 2419.833057, -798.5932540},
};

START_TEST(expectations_have_their_known_values)
{
    const int d = known[_i].d;
    const hb_sphere_scores got = expected(known[_i].name, d, known[_i].count, (d + 1) / 2.0, 1);
    assert_relative(got.wce2, known[_i].wce2, 1e-9);
    assert_relative(got.log_energy, known[_i].log_energy, 1e-9);
    if (isnan(known[_i].riesz_energy))
        ck_assert_double_nan(got.riesz_energy);
    else
        assert_relative(got.riesz_energy, known[_i].riesz_energy, 1e-9);
}
END_TEST

START_TEST(expectations_hold_at_their_edges)
{
    const char *names[] = {"uniform", "spherical_ensemble", "elliptic_zeros", "harmonic_ensemble"};
    for (int k = 0; k < 12; k++) { /* One point is uniform in every family. */
        const double s = (double[]){1 + 1e-9, 1.3, 1.999}[k % 3];
        assert_relative(expected(names[k / 3], 2, 1, s, 1).wce2, exp2(2 * s - 2) / s, 1e-9);
    }
    const double at_2 = expected("spherical_ensemble", 2, 50, 1.5, 2).riesz_energy;
    assert_relative(expected("spherical_ensemble", 2, 50, 1.5, 2.0001).riesz_energy, at_2, 1e-3);
    /* For two points the density of u is 2u, so the energy is 2 * 2^-q * 2 / (2 - q/2). */
    assert_relative(expected("spherical_ensemble", 2, 2, 1.5, 3).riesz_energy, 1.0, 1e-12);
    ck_assert_double_infinite(expected("uniform", 2, 50, 1.5, 2).riesz_energy);
    ck_assert_double_nan(expected("jittered", 2, 50, 1.5, 1).wce2);
}
END_TEST

static const struct {
    const char *name;
    int d, count, draws;
} random_sets[] = {
    {"uniform", 2, 6, DRAWS},
    {"uniform", 4, 6, DRAWS},
    {"spherical_ensemble", 2, 3, DRAWS},
    {"spherical_ensemble", 2, 70, 150},
    {"elliptic_zeros", 2, 3, DRAWS},
    {"elliptic_zeros", 2, 70, 300},
    {"harmonic_ensemble", 1, 5, DRAWS},
    {"harmonic_ensemble", 2, 9, DRAWS},
    {"harmonic_ensemble", 2, 121, 40},
    {"harmonic_ensemble", 3, 14, 1000},
};

START_TEST(mean_scores_match_their_closed_forms)
{
    const char *name = random_sets[_i].name;
    const int d = random_sets[_i].d, count = random_sets[_i].count, draws = random_sets[_i].draws;
    const double s = d / 2.0 + 0.3, q = 0.5; /* The energy has a finite variance. */
    const hb_sphere_scores want = expected(name, d, count, s, q);
    double wce2[DRAWS], cap2[DRAWS], riesz[DRAWS], logs[DRAWS];
    hb_rng rng = hb_rng_stream(1, HB_STREAM_DESIGN, _i);
    for (int k = 0; k < draws; k++) {
        g_autoptr(hb_matrix) points = draw(name, d, count, -1, &rng);
        const hb_sphere_scores got = score(points, s, q, 1);
        wce2[k] = got.wce2;
        cap2[k] = pow(got.cap_discrepancy, 2);
        riesz[k] = got.riesz_energy;
        logs[k] = got.log_energy;
    }
    assert_mean(draws, wce2, want.wce2);
    assert_mean(draws, cap2, pow(want.cap_discrepancy, 2));
    assert_mean(draws, logs, want.log_energy);
    if (!isnan(want.riesz_energy))
        assert_mean(draws, riesz, want.riesz_energy);
}
END_TEST

/* As a set, the (1 + height) / 2 along any axis are independent Beta(k, N + 1 - k). */
START_TEST(spherical_heights_are_independent_betas)
{
    enum { N = 5 };
    const double level = 0.3, reach = 0.25; /* Pairs are close if |x - y|^2 / 4 < reach. */
    double below[DRAWS], spread[DRAWS], close[DRAWS] = {0}, variance = 0;
    for (int k = 1; k <= N; k++)
        variance += gsl_cdf_beta_P(level, k, N + 1 - k) * gsl_cdf_beta_Q(level, k, N + 1 - k);
    hb_rng rng = hb_rng_stream(2, HB_STREAM_DESIGN, _i);
    for (int s = 0; s < DRAWS; s++) {
        g_autoptr(hb_matrix) points = draw("spherical_ensemble", 2, N, -1, &rng);
        below[s] = 0;
        for (const double *x = points->value; x < points->value + 3 * N; x += 3) {
            below[s] += (1 + x[2 * _i]) / 2 < level;
            for (const double *y = points->value; y < x; y += 3)
                close[s] += (1 - x[0] * y[0] - x[1] * y[1] - x[2] * y[2]) / 2 < reach;
        }
        spread[s] = pow(below[s] - N * level, 2);
    }
    assert_mean(DRAWS, below, N * level);
    assert_mean(DRAWS, spread, variance);
    assert_mean(DRAWS, close, (N * N * reach - N + N * pow(1 - reach, N)) / 2);
}
END_TEST

/* The error has a relative spread near N^(-1/2); misplaced points would multiply it. */
START_TEST(a_large_spherical_ensemble_is_as_even_as_it_should_be)
{
    hb_rng rng = hb_rng_stream(3, HB_STREAM_DESIGN, 0);
    g_autoptr(hb_matrix) points = draw("spherical_ensemble", 2, 1100, -1, &rng);
    assert_relative(score(points, 1.5, 1, 1).wce2,
                    expected("spherical_ensemble", 2, 1100, 1.5, 1).wce2, 4.5 / sqrt(1100));
}
END_TEST

START_TEST(the_partition_has_its_known_zones)
{
    const size_t cells[][10] = {
        {1, 6, 11, 15, 17, 17, 15, 11, 6, 1}, {1, 15, 34, 34, 15, 1}, {1, 6, 10, 9, 6, 1}};
    const size_t count = _i < 2 ? 100 : 33;
    g_autofree size_t *ends = hb_partition_zones(2 + _i % 2, count);
    for (size_t zone = 0, first = 0; first < count; first = ends[zone++])
        ck_assert_uint_eq(ends[zone] - first, cells[_i][zone]);
    assert_relative(hb_cap_angle(2 + _i % 2, 0.01), _i % 2 ? 0.3644133818 : 0.2003348423, 1e-9);
}
END_TEST

/* A cap about the diagonal cuts across the cells, and must get its share. */
START_TEST(jittered_points_have_a_level_density)
{
    const int d = 1 + _i / 3, count = (int[]){1, 2, 11}[_i % 3];
    const double height = 0.4, share = gsl_cdf_beta_P((1 - height) / 2, d / 2.0, d / 2.0);
    assert_relative(hb_cap_measure(d, acos(height)), share, 1e-12);
    double inside[500] = {0};
    hb_rng rng = hb_rng_stream(4, HB_STREAM_DESIGN, _i);
    for (int s = 0; s < 500; s++) {
        g_autoptr(hb_matrix) points = draw("jittered", d, count, -1, &rng);
        for (int i = 0; i < count; i++)
            inside[s] +=
                gsl_stats_mean(points->value + i * (d + 1), 1, d + 1) * sqrt(d + 1) > height;
    }
    assert_mean(500, inside, count * share);
}
END_TEST

/* 0.00185 comes from a long simulation, and is a seventh of the value for uniform points. */
START_TEST(jittered_points_are_even)
{
    double wce2[100];
    hb_rng rng = hb_rng_stream(5, HB_STREAM_DESIGN, 0);
    for (int s = 0; s < 100; s++) {
        g_autoptr(hb_matrix) points = draw("jittered", 2, 100, -1, &rng);
        wce2[s] = score(points, 1.5, 1, 1).wce2;
    }
    assert_mean(100, wce2, 0.00185);
}
END_TEST

START_TEST(uniform_points_have_their_mean_determinant)
{
    double det[DRAWS];
    hb_rng rng = hb_rng_stream(6, HB_STREAM_DESIGN, 0);
    for (int s = 0; s < DRAWS; s++) {
        g_autoptr(hb_matrix) points = draw("uniform", 2, 7, -1, &rng);
        det[s] = pow(efficiency_of(points, 1).D, 4);
    }
    /* For n points and m polynomials, E det M = n! / ((n - m)! n^m). */
    assert_mean(DRAWS, det, 7 * 6 * 5 * 4 / pow(7, 4));
}
END_TEST

START_TEST(designs_have_their_known_sizes)
{
    const double want[][4] = {{5, 12, 19, 22}, {10, 36, 62, 68}, {20, 121, 222, 236}};
    const hb_design_sizes got = hb_t_design_sizes(2, want[_i][0]);
    ck_assert(got.least == want[_i][1] && got.balanced == want[_i][2] && got.usual == want[_i][3]);
}
END_TEST

/* Dimension, strength and count. The icosahedron has fewer unknowns than equations. */
static const int designs[][3] = {{1, 9, 0},  {2, 1, 0}, {2, 5, 12}, {2, 4, 100},
                                 {2, 14, 0}, {3, 6, 0}, {6, 3, 0}};

START_TEST(designs_reach_their_strength)
{
    const int t = designs[_i][1];
    hb_rng rng = hb_rng_stream(7, HB_STREAM_DESIGN, _i);
    g_autoptr(hb_matrix) points = draw("t_design", designs[_i][0], designs[_i][2], t, &rng);
    ck_assert_int_ge(strength_of(points), t);
    ck_assert_double_eq_tol(efficiency_of(points, t / 2).A, 1, 1e-10);
}
END_TEST

/* There is no 2-design of 5 points on S^2 (Mimura). */
START_TEST(a_search_that_stalls_says_so)
{
    hb_error err;
    hb_rng rng = hb_rng_stream(8, HB_STREAM_DESIGN, 0);
    g_autoptr(hb_matrix) points = hb_matrix_dense(5, 3);
    ck_assert_int_eq(hb_t_design(2, &rng, points, HB_NOWHERE, &err), HB_FAILED);
    assert_contains(err.cause, "no 2-design of 5 points");
}
END_TEST

static const struct {
    const char *name;
    int d, count, degree;
    const char *cause, *hint;
} refusals[] = {
    {"uniform", 0, 5, -1, "dimension 0", "globe"},
    {"uniform", 2, 0, -1, "0 points", "1 to 1000000"},
    {"fibonacci", 3, 5, -1, "only on S^2", "jittered"},
    {"spherical_ensemble", 2, 5001, -1, "5001 points", "1 to 5000"},
    {"harmonic_ensemble", 2, 0, -1, "needs a degree", "0 to 69"},
    {"harmonic_ensemble", 32, 0, G_MAXINT, "limit of 5000", "highest degree is 2"},
    {"harmonic_ensemble", 2, 50, -1, "49 points at degree 6 and 64", "no count"},
    {"t_design", 2, 0, -1, "needs a strength", "1 to 74"},
    {"t_design", 2, 0, G_MAXINT, "out of range", "1 to 74"},
    {"t_design", 2, 11, 5, "at least 12", "22 points"},
    {"t_design", 2, 300, 30, "too few", "509 points"},
    {"t_design", 3, 2001, 2, "limit of 2000", "leave the count out"},
};

START_TEST(bad_requests_are_refused)
{
    hb_sphere_request request = {
        refusals[_i].d, refusals[_i].count, refusals[_i].degree, {"a.cfg", 4}};
    hb_error err;
    ck_assert_int_eq(hb_sphere_complete(hb_sphere_family_named(refusals[_i].name), &request, &err),
                     HB_BAD_INPUT);
    assert_contains(err.cause, refusals[_i].cause);
    assert_contains(err.hint, refusals[_i].hint);
    ck_assert_str_eq(err.where, "a.cfg:4");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, expectations_have_their_known_values, 0, G_N_ELEMENTS(known));
    tcase_add_test(tests, expectations_hold_at_their_edges);
    tcase_add_loop_test(tests, mean_scores_match_their_closed_forms, 0, G_N_ELEMENTS(random_sets));
    tcase_add_loop_test(tests, spherical_heights_are_independent_betas, 0, 2);
    tcase_add_test(tests, a_large_spherical_ensemble_is_as_even_as_it_should_be);
    tcase_add_loop_test(tests, the_partition_has_its_known_zones, 0, 3);
    tcase_add_loop_test(tests, jittered_points_have_a_level_density, 0, 15);
    tcase_add_test(tests, jittered_points_are_even);
    tcase_add_test(tests, uniform_points_have_their_mean_determinant);
    tcase_add_loop_test(tests, designs_have_their_known_sizes, 0, 3);
    tcase_add_loop_test(tests, designs_reach_their_strength, 0, G_N_ELEMENTS(designs));
    tcase_add_test(tests, a_search_that_stalls_says_so);
    tcase_add_loop_test(tests, bad_requests_are_refused, 0, G_N_ELEMENTS(refusals));
}
