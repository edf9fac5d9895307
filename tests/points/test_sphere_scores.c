#include "points/sphere_zonal.h"
#include "sphere_sets.h"

enum { TETRAHEDRON, OCTAHEDRON, CUBE, ICOSAHEDRON, DODECAHEDRON, SOLIDS };

/* The points +-e_i of S^d. */
static hb_matrix *cross_polytope(int d)
{
    hb_matrix *points = hb_matrix_dense(2 * d + 2, d + 1);
    for (size_t i = 0; i < points->rows; i++)
        points->value[i * (d + 1) + i / 2] = i % 2 ? -1 : 1;
    return points;
}

static hb_matrix *solid(int which)
{
    if (which == OCTAHEDRON)
        return cross_polytope(2);
    const double phi = (1 + sqrt(5)) / 2;
    const size_t corners = (size_t[]){4, 0, 8, 0, 8}[which], others = which >= ICOSAHEDRON ? 12 : 0;
    hb_matrix *points = hb_matrix_dense(corners + others, 3);
    double *x = points->value;
    for (size_t i = 0; i < corners; i++, x += 3) {
        x[0] = i & 1 ? -1 : 1;
        x[1] = i & 2 ? -1 : 1;
        x[2] = (i & 4 ? -1 : 1) * x[0] * x[1];
    }
    for (size_t i = 0; i < others; i++, x += 3) {
        x[i % 3] = (i & 1 ? -1 : 1) / (which == DODECAHEDRON ? phi : 1);
        x[(i + 1) % 3] = i & 2 ? -phi : phi;
    }
    must(hb_sphere_normalise(points, HB_NOWHERE, &err));
    return points;
}

START_TEST(zonal_kernels_have_their_known_values)
{
    ck_assert_double_eq(hb_polynomial_count(3, 4), 55);
    for (int d = 2; d <= 3; d++) {
        const double h = 1e-5, t[] = {0.3 - h, 0.3, 0.3 + h};
        double K[3][3];
        for (int order = 0; order < 3; order++)
            hb_zonal_kernel(d, 4, order, 3, t, K[order]);
        assert_relative(K[0][1], d == 2 ? -1.9460625 : -3.408, 1e-9);
        for (int order = 1; order < 3; order++)
            assert_relative(K[order][1], (K[order - 1][2] - K[order - 1][0]) / (2 * h), 1e-7);
    }
}
END_TEST

START_TEST(fixed_sets_have_their_known_scores)
{
    const double want[][4] = {{0.05719095842, 19.97056275, -12.47664925, 1.414213562},
                              {0.0008207690398, 8902.717492, -2165.602456, 0.3090373732},
                              {0.04746200927, 37.94112550, -22.18070978, 1.414213562}};
    const int d = _i < 2 ? 2 : 3;
    g_autoptr(hb_matrix) points = _i == 1 ? draw("fibonacci", 2, 100, -1, NULL) : cross_polytope(d);
    const hb_sphere_scores got = score(points, (d + 1) / 2.0, 1, 1);
    assert_relative(got.wce2, want[_i][0], 1e-9);
    assert_relative(got.riesz_energy, want[_i][1], 1e-9);
    assert_relative(got.log_energy, want[_i][2], 1e-9);
    assert_relative(got.separation, want[_i][3], 1e-9);
    assert_relative(pow(got.cap_discrepancy, 2), got.wce2 * (d == 2 ? 0.25 : 2 / (3 * G_PI)),
                    1e-12);
}
END_TEST

START_TEST(the_cap_discrepancy_ignores_the_smoothness)
{
    g_autoptr(hb_matrix) octahedron = solid(OCTAHEDRON), one = draw("fibonacci", 2, 1, -1, NULL);
    assert_relative(score(octahedron, 1.25, 1, 1).wce2, 0.1028638462, 1e-9);
    assert_relative(score(octahedron, 1.25, 1, 1).cap_discrepancy, 0.1195731559, 1e-9);
    assert_relative(score(one, 1.9, 1, 1).cap_discrepancy, sqrt(1 / 3.0), 1e-12);
    assert_relative(hb_sphere_moment(3, 1), 1.358122181, 1e-9);
}
END_TEST

/* 900 points span several bands and two tiles. */
START_TEST(scores_match_plain_sums_with_any_number_of_threads)
{
    enum { N = 900 };
    const int d = 1 + 2 * _i;
    const double p = 0.7, q = 2.5, s = (p + d) / 2;
    hb_rng rng = hb_rng_stream(1, HB_STREAM_DESIGN, _i);
    g_autoptr(hb_matrix) points = draw("uniform", d, N, -1, &rng);
    long double power = 0, riesz = 0, logs = 0;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < i; j++) {
            double r = 0;
            for (int a = 0; a <= d; a++)
                r = hypot(r, hb_matrix_entry(points, i, a) - hb_matrix_entry(points, j, a));
            power += 2 * pow(r, p);
            riesz += 2 * pow(r, -q);
            logs -= 2 * log(r);
        }
    }
    const hb_sphere_scores alone = score(points, s, q, 1), together = score(points, s, q, 3);
    ck_assert_mem_eq(&alone, &together, sizeof alone);
    ck_assert_double_eq_tol(alone.wce2, hb_sphere_moment(d, p) - power / N / N, 1e-14);
    assert_relative(alone.riesz_energy, (double)riesz, 1e-12);
    ck_assert_double_eq_tol(alone.log_energy, logs, 1e-14 * N * N);
}
END_TEST

/* With a zero coordinate added, pairs on S^3 give mean (x . y)^2, as harmonics on S^2 do. */
START_TEST(both_ways_to_the_weyl_sums_agree)
{
    enum { N = 700 };
    hb_rng rng = hb_rng_stream(2, HB_STREAM_DESIGN, 0);
    g_autoptr(hb_matrix) points = draw("uniform", 2, N, -1, &rng), lifted = hb_matrix_dense(N, 4);
    for (int k = 0; k < 3 * N; k++)
        lifted->value[k + k / 3] = points->value[k];
    double a[2][2][3];
    for (int k = 0; k < 2; k++) {
        hb_weyl_sums(k ? lifted : points, 2, 1, a[k][0]);
        hb_weyl_sums(k ? lifted : points, 2, 3, a[k][1]);
        ck_assert_mem_eq(a[k][0], a[k][1], sizeof a[k][0]);
    }
    ck_assert_double_eq_tol((2 * a[0][0][2] / 5 + 1) / 3, (3 * a[1][0][2] / 9 + 1) / 4, 1e-14);
}
END_TEST

START_TEST(coincident_points_have_infinite_energy)
{
    g_autoptr(hb_matrix) points = draw("fibonacci", 2, 40, -1, NULL);
    memcpy(points->value + 3 * 39, points->value, 3 * sizeof(double));
    const hb_sphere_scores got = score(points, 1.5 - 0.2 * _i, 1 + _i, 1);
    ck_assert(got.riesz_energy == INFINITY && got.log_energy == INFINITY && got.separation == 0);
    ck_assert(got.wce2 > 0 && got.wce2 < 0.1);
}
END_TEST

START_TEST(platonic_solids_have_their_strengths)
{
    const int t = (int[]){2, 3, 3, 5, 5}[_i];
    const double first[] = {35 / 9.0, 21 / 4.0, 7 / 3.0, 143 / 25.0, 143 / 81.0};
    g_autoptr(hb_matrix) points = solid(_i);
    double a[7];
    hb_weyl_sums(points, t + 1, 1, a);
    assert_relative(a[t + 1], first[_i], 1e-9);
    ck_assert_int_eq(strength_of(points), t);
    for (size_t k = 0; k < 3 * points->rows; k++)
        points->value[k] = round(points->value[k] * 1e8);
    must(hb_sphere_normalise(points, HB_NOWHERE, &err));
    ck_assert_int_eq(strength_of(points), t);
    ck_assert_double_eq_tol(efficiency_of(points, t / 2).A, 1, 1e-12);
}
END_TEST

START_TEST(other_sets_have_their_strengths)
{
    g_autoptr(hb_matrix) spiral = draw("fibonacci", 2, 100, -1, NULL);
    g_autoptr(hb_matrix) cross = cross_polytope(7), polygon = hb_matrix_dense(37, 2);
    for (int i = 0; i < 37; i++)
        sincos(2 * G_PI * i / 37, polygon->value + 2 * i, polygon->value + 2 * i + 1);
    ck_assert_int_eq(strength_of(spiral), 0);
    ck_assert_int_eq(strength_of(cross), 3);
    ck_assert_int_eq(strength_of(polygon), 36);
}
END_TEST

START_TEST(efficiencies_have_their_known_values)
{
    g_autoptr(hb_matrix) spiral = draw("fibonacci", 2, 20, -1, NULL), cube = solid(CUBE);
    g_autoptr(hb_matrix) dodecahedron = solid(DODECAHEDRON);
    assert_relative(efficiency_of(spiral, 2).D, 0.9981238908, 1e-9);
    assert_relative(efficiency_of(spiral, 2).A, 0.9962134513, 1e-9);
    ck_assert_double_eq(efficiency_of(cube, 2).D, 0);
    for (int i = 0; i < 20; i++) /* On a great circle, more points than unknowns do not help. */
        spiral->value[3 * i + 2] = 0;
    must(hb_sphere_normalise(spiral, HB_NOWHERE, &err));
    ck_assert_double_eq(efficiency_of(spiral, 2).D, 0);
    ck_assert_double_eq_tol(efficiency_of(dodecahedron, 2).D, 1, 1e-12);
}
END_TEST

START_TEST(bad_input_is_refused)
{
    hb_error err;
    hb_sphere_scores scores;
    hb_efficiency efficiency;
    g_autoptr(hb_matrix) cube = solid(CUBE), zeros = hb_matrix_dense(2, 3);
    const hb_sphere_exponents bad[] = {{1, 1}, {2, 1}, {NAN, 1}, {1.5, 0}, {1.5, INFINITY}};
    for (int k = 0; k < 5; k++) {
        ck_assert_int_eq(hb_sphere_score(cube, bad[k], 1, HB_NOWHERE, &scores, &err), HB_BAD_INPUT);
        assert_contains(err.cause, k < 3 ? "above 1 and below 2" : "Riesz");
    }
    ck_assert_int_eq(hb_sphere_efficiency(cube, G_MAXINT, HB_NOWHERE, &efficiency, &err),
                     HB_BAD_INPUT);
    zeros->value[0] = 1e300;
    ck_assert_int_eq(hb_sphere_normalise(zeros, HB_NOWHERE, &err), HB_BAD_INPUT);
    assert_contains(err.cause, "point 2 has length 0");
    zeros->rows = 0;
    ck_assert_int_eq(hb_sphere_efficiency(zeros, 1, HB_NOWHERE, &efficiency, &err), HB_BAD_INPUT);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, zonal_kernels_have_their_known_values);
    tcase_add_loop_test(tests, fixed_sets_have_their_known_scores, 0, 3);
    tcase_add_test(tests, the_cap_discrepancy_ignores_the_smoothness);
    tcase_add_loop_test(tests, scores_match_plain_sums_with_any_number_of_threads, 0, 2);
    tcase_add_test(tests, both_ways_to_the_weyl_sums_agree);
    tcase_add_loop_test(tests, coincident_points_have_infinite_energy, 0, 2);
    tcase_add_loop_test(tests, platonic_solids_have_their_strengths, 0, SOLIDS);
    tcase_add_test(tests, other_sets_have_their_strengths);
    tcase_add_test(tests, efficiencies_have_their_known_values);
    tcase_add_test(tests, bad_input_is_refused);
}
