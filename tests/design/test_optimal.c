#include <gsl/gsl_statistics_double.h>

#include "design/conditionals.h"
#include "design/optimal.h"
#include "design/score.h"
#include "design/shortlist.h"
#include "support/operators.h"

static GArray *optimal(const hb_conditional *law, hb_criterion criterion, size_t count,
                       bool exchange)
{
    hb_error err;
    GArray *design = NULL;
    assert_ok(hb_optimal_design(law, criterion, count, exchange, NULL, HB_NOWHERE, &design, &err));
    ck_assert_uint_eq(design->len, count);
    return design;
}

static hb_design_score score_of(const hb_conditional *law, const GArray *design, double *map)
{
    hb_error err;
    hb_design_score score;
    assert_ok(hb_score_design(law, design, HB_NOWHERE, &score, map, &err));
    return score;
}

static GArray *range(size_t count, const GArray *without)
{
    GArray *design = g_array_new(false, false, sizeof(size_t));
    for (size_t i = 0; i < count; i++) {
        bool wanted = true;
        for (size_t j = 0; without && j < without->len; j++)
            wanted &= point(without, j) != i;
        if (wanted)
            g_array_append_val(design, i);
    }
    return design;
}

/* Greater is better. The noises being independent, I(y_A; y_R) = I(u; y_A) + I(u; y_R) - I(u; y).
 */
static double objective(const hb_conditional *law, hb_criterion criterion, const GArray *design)
{
    const hb_design_score score = score_of(law, design, NULL);
    if (criterion != HB_MUTUAL_INFORMATION)
        return criterion == HB_D_OPTIMAL ? score.information_gain
                                         : -score.mean_variance * law->nodes;
    g_autoptr(GArray) rest = range(law->candidates, design), all = range(law->candidates, NULL);
    return score.information_gain + score_of(law, rest, NULL).information_gain -
           score_of(law, all, NULL).information_gain;
}

static const struct {
    size_t picks[3];
    double objective;
} references[2][3][2] = {{{{{0, 5, 3}, 6.849070559}, {{0, 5, 3}, 6.849070559}},
                          {{{2, 4, 0}, -0.7370970983}, {{3, 5, 1}, -0.4000596607}},
                          {{{1, 3, 5}, 3.272090736}, {{1, 3, 5}, 3.272090736}}},
                         {{{{0, 4, 2}, 4.788366099}, {{0, 5, 3}, 5.002390238}},
                          {{{4, 2, 5}, -0.8275681233}, {{3, 1, 5}, -0.6635973078}},
                          {{{1, 4, 2}, 3.253707733}, {{0, 4, 2}, 3.426135360}}}};

static void assert_references(const hb_conditional *law, bool averaged)
{
    for (int criterion = 0; criterion < 3; criterion++) {
        for (int exchange = 0; exchange < 2; exchange++) {
            g_autoptr(GArray) design = optimal(law, criterion, 3, exchange);
            for (size_t j = 0; j < 3; j++)
                ck_assert_uint_eq(point(design, j),
                                  references[averaged][criterion][exchange].picks[j]);
            assert_relative(objective(law, criterion, design),
                            references[averaged][criterion][exchange].objective, 1e-9);
        }
    }
}

START_TEST(six_points_give_the_reference_designs)
{
    const bump b = {six_points, .length = 0.3, .weight = 1};
    g_autoptr(hb_conditional) direct = bump_law(6, &b, 0.01);
    assert_references(direct, false);

    g_autoptr(hb_matrix) G = hb_matrix_dense(6, 6);
    hb_matrix *running_mean = hb_matrix_dense(6, 6);
    for (size_t i = 0; i < 6; i++) {
        bump_column(&b, i, 0, 6, G->value + 6 * i);
        for (size_t j = 0; j <= i; j++)
            running_mean->value[6 * i + j] = 1.0 / (i + 1);
    }
    hb_error err;
    g_autoptr(hb_gaussian) prior = NULL;
    assert_ok(hb_gaussian_from_covariance(G, HB_NOWHERE, &prior, &err));
    g_autoptr(hb_operator) K = hb_operator_of_matrix(running_mean);
    g_autoptr(hb_conditional) averaged = NULL;
    g_autoptr(hb_operator) identity = hb_operator_identity(6);
    assert_ok(hb_conditional_new(
        &(hb_design_problem){hb_source_of_root, prior, 1, &(hb_predictor){.map = K},
                             &(hb_predictor){.map = identity},
                             .noise = (double[]){0.01, 0.01, 0.01, 0.01, 0.01, 0.01}},
        &averaged, &err));
    assert_references(averaged, true);
}
END_TEST

/* A blurred field on a grid, with scattered sites of which the last may be data. */
enum { NODES = 20, SITES = 14, SCENES = 12 };

typedef struct {
    hb_gaussian *prior;
    hb_operator *candidates, *measured;
    hb_noise *noise;
    hb_conditional *law;
} scene;

static void clear_scene(scene *s)
{
    hb_conditional_free(s->law);
    hb_noise_release(s->noise);
    hb_operator_release(s->candidates);
    hb_operator_release(s->measured);
    hb_gaussian_release(s->prior);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scene, clear_scene)

static hb_operator *blur_at(const hb_grid *grid, size_t count, const double *x)
{
    double *gains = hb_grid_spectrum(grid);
    for (size_t k = 0; k < NODES; k++)
        gains[k] = 1 / (1 + 0.002 * gains[k]);
    return times(hb_operator_of_matrix(hb_grid_interpolation(grid, count, &x)),
                 filter(grid, gains));
}

/* The first `wide` modes have the variance tau, which may be infinite. */
static scene scene_of(int seed, size_t wide, double tau, size_t candidates, size_t measured)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(hb_grid) grid = hb_grid_new(1, &(hb_grid_axis){HB_NEUMANN, NODES, 0, 1});
    double x[2 * SITES], variances[2 * SITES], sd[2 * SITES], modes[NODES];
    for (size_t i = 0; i < 2 * SITES; i++) {
        x[i] = g_rand_double(random);
        sd[i] = g_rand_double_range(random, 0.05, 0.15);
        variances[i] = 4 * sd[i] * sd[i];
    }
    for (size_t k = 0; k < NODES; k++)
        modes[k] = k < wide ? tau / 3 : 2 / (1 + 0.2 * k * k);
    scene s = {hb_gaussian_from_modes(grid, modes), blur_at(grid, candidates, x), NULL, NULL, NULL};
    if (measured) {
        s.measured = blur_at(grid, measured, x + candidates);
        s.noise = hb_noise_independent(measured, sd + candidates);
    }
    const size_t p = s.prior->flat_count;
    g_autofree double *flat = g_new(double, (p * (candidates + measured) + 1));
    for (size_t a = 0; a < p; a++) {
        const double *direction = s.prior->flat + a * NODES;
        hb_operator_apply(s.candidates, false, 1, direction, flat + a * candidates);
        if (measured)
            hb_operator_apply(s.measured, false, 1, direction,
                              flat + p * candidates + a * measured);
    }
    hb_error err;
    g_autoptr(hb_operator) identity = hb_operator_identity(NODES);
    const hb_predictor observed = {s.candidates, .flat = flat},
                       field = {identity, .flat = s.prior->flat};
    const hb_predictor data = {s.measured, .flat = flat + p * candidates};
    assert_ok(hb_conditional_new(&(hb_design_problem){hb_source_of_root, s.prior, 3, &observed,
                                                      &field, measured ? &data : NULL, p,
                                                      .noise = variances, s.noise, 4},
                                 &s.law, &err));
    return s;
}

/* No candidate outside the design does better at `position`. */
static void assert_best_at(const hb_conditional *law, hb_criterion criterion, GArray *design,
                           size_t position)
{
    const size_t held = point(design, position);
    const double value = objective(law, criterion, design);
    g_autoptr(GArray) rest = range(law->candidates, design);
    for (size_t j = 0; j < rest->len; j++) {
        g_array_index(design, size_t, position) = point(rest, j);
        ck_assert_double_le(objective(law, criterion, design), value + 1e-8 * fabs(value));
    }
    g_array_index(design, size_t, position) = held;
}

START_TEST(picks_and_exchanges_agree_with_the_scores)
{
    g_auto(scene) s = scene_of(_i, _i % 4, INFINITY, SITES, (size_t[]){0, 1, 5}[_i % 3]);
    const size_t least = MAX(s.law->spread.open, 1);
    for (int criterion = 0; criterion < 3; criterion++) {
        for (size_t count = least; count <= 6; count += 2) {
            g_autoptr(GArray) greedy = optimal(s.law, criterion, count, false);
            assert_best_at(s.law, criterion, greedy, count - 1);
            g_autoptr(GArray) refined = optimal(s.law, criterion, count, true);
            for (size_t position = 0; position < count; position++)
                assert_best_at(s.law, criterion, refined, position);
        }
    }
}
END_TEST

/* With as many points as open directions, leaving any one out opens a direction. */
START_TEST(a_shortlist_holds_the_best_replacements)
{
    g_auto(scene) s = scene_of(_i, _i % 4, INFINITY, SITES, (size_t[]){0, 1, 5}[_i % 3]);
    for (int refined = 0; refined < 2; refined++) {
        g_autoptr(GArray) design = refined ? optimal(s.law, HB_D_OPTIMAL, 3, true) : range(3, NULL);
        g_autoptr(GArray) list = NULL, rest = range(SITES, design);
        g_autoptr(GArray) want = g_array_copy(design);
        const double value = objective(s.law, HB_D_OPTIMAL, design);
        double most = -INFINITY;
        for (size_t j = 0; j < 3; j++) {
            double gains[SITES - 3];
            for (size_t t = 0; t < rest->len; t++) {
                g_autoptr(GArray) other = g_array_copy(design);
                g_array_index(other, size_t, j) = point(rest, t);
                gains[t] = objective(s.law, HB_D_OPTIMAL, other) - value;
            }
            const size_t best = gsl_stats_max_index(gains, 1, rest->len);
            most = fmax(most, gains[best]);
            g_autoptr(GArray) unlisted = range(SITES, want);
            for (size_t t = 0; t < unlisted->len; t++)
                if (point(unlisted, t) == point(rest, best))
                    g_array_append_val(want, g_array_index(rest, size_t, best));
        }
        for (int above = 0; above < 2; above++) {
            hb_error err;
            bool improves;
            double room[(SITES + 3) * 3];
            g_clear_pointer(&list, g_array_unref);
            assert_ok(hb_shortlist(s.law, design, 1, most + (above ? 1e-7 : -1e-7), room,
                                   HB_NOWHERE, &list, &improves, &err));
            ck_assert(improves == !above);
        }
        ck_assert_uint_eq(list->len, want->len);
        ck_assert_mem_eq(list->data, want->data, want->len * sizeof(size_t));
    }
}
END_TEST

/* Without point j, the best candidate is the one of greatest variance. */
START_TEST(exchanges_among_many_candidates_end_at_a_local_optimum)
{
    enum { MANY = HB_LEAST_SHORTLISTED, COUNT = 12 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree double *x = g_new(double, 4 * (size_t)MANY);
    double *y = x + MANY, *level = y + MANY, *map = level + MANY;
    for (size_t i = 0; i < MANY; i++) {
        x[i] = g_rand_double(random);
        y[i] = g_rand_double(random);
        level[i] = 1;
    }
    const bump b = {x, y, .length = 0.3, .weight = 1};
    g_autoptr(hb_conditional) law =
        law_of((column_sites){MANY, 0, 0, bump_column, &b, 1, .trend = level}, 0.01);
    g_autoptr(GArray) design = optimal(law, HB_D_OPTIMAL, COUNT, true);
    for (size_t j = 0; j < COUNT; j++) {
        g_autoptr(GArray) others = g_array_remove_index(g_array_copy(design), j);
        score_of(law, others, map);
        assert_relative(map[point(design, j)], gsl_stats_max(map, 1, MANY), 1e-9);
    }
}
END_TEST

/* The error of a finite tau falls as 1 / tau; rounding grows with it. */
START_TEST(flat_directions_are_the_limit_of_wide_ones)
{
    const double tau = 1e7;
    const size_t wide = 1 + _i % 3, measured = _i / 3;
    g_auto(scene) flat = scene_of(_i, wide, INFINITY, SITES, measured);
    g_auto(scene) proper = scene_of(_i, wide, tau, SITES, measured);
    ck_assert_uint_eq(flat.law->spread.open, wide - measured);
    for (int criterion = 0; criterion < 3; criterion++) {
        g_autoptr(GArray) design = optimal(flat.law, criterion, 5, false);
        g_autoptr(GArray) approached = optimal(proper.law, criterion, 5, false);
        ck_assert_mem_eq(design->data, approached->data, 5 * sizeof(size_t));
        const hb_design_score got = score_of(flat.law, design, NULL);
        const hb_design_score want = score_of(proper.law, design, NULL);
        assert_relative(got.mean_variance, want.mean_variance, 1e-4);
        ck_assert_double_eq_tol(got.information_gain + (wide - measured) * log(tau) / 2,
                                want.information_gain, 1e-4);
    }
    const hb_design_score before = score_of(flat.law, NULL, NULL);
    ck_assert(isinf(before.mean_variance) == (wide > measured));
    ck_assert_double_eq(before.information_gain, wide > measured ? -INFINITY : 0);
}
END_TEST

START_TEST(data_count_like_earlier_picks)
{
    g_auto(scene) given = scene_of(1, _i, INFINITY, SITES, 5);
    g_auto(scene) pooled = scene_of(1, _i, INFINITY, SITES + 5, 0);
    g_autoptr(GArray) candidates = range(SITES, NULL), picks = range(SITES + 5, candidates);
    g_autoptr(GArray) design = range(3, NULL);
    const double earlier = score_of(pooled.law, picks, NULL).information_gain;
    double got[NODES], want[NODES];
    g_array_append_vals(picks, design->data, 3);
    assert_relative(score_of(given.law, design, got).information_gain,
                    score_of(pooled.law, picks, want).information_gain - earlier, 1e-10);
    for (size_t i = 0; i < NODES; i++)
        assert_relative(got[i], want[i], 1e-10);
}
END_TEST

/* An unknown level, listed twice, and independent effects of variance 2 at 4 nodes. Three readings
 * of noise 0.3 at one node leave 0.1 there, and 0.1 + 2 + 2 elsewhere. */
START_TEST(repeats_and_a_trend_score_as_by_hand)
{
    const bump white = {six_points, .length = 1e-3, .weight = 2};
    g_autoptr(hb_conditional) law =
        law_of((column_sites){4, 0, 0, bump_column, &white, 2,
                              .trend = (double[]){5, 5, 5, 5, 1, 1, 1, 1}},
               0.3);
    g_autoptr(GArray) design = g_array_append_vals(range(0, NULL), (size_t[]){2, 2, 2}, 3);
    double map[4];
    const hb_design_score score = score_of(law, design, map);
    for (size_t i = 0; i < 4; i++)
        assert_relative(map[i], i == 2 ? 0.1 : 4.1, 1e-12);
    assert_relative(score.mean_variance, 3.1, 1e-12);
    assert_relative(score.information_gain, log(0.25 / 0.1) / 2, 1e-12);
}
END_TEST

START_TEST(many_designs_score_like_each_alone)
{
    g_auto(scene) s = scene_of(2, 1, INFINITY, SITES, 2);
    GArray *designs[8];
    hb_design_score one[8], two[8];
    for (size_t d = 0; d < 8; d++)
        designs[d] = range(d, NULL);
    hb_error err;
    assert_ok(hb_score_designs(s.law, 8, designs, 1, HB_NOWHERE, one, &err));
    assert_ok(hb_score_designs(s.law, 8, designs, 2, HB_NOWHERE, two, &err));
    ck_assert_mem_eq(one, two, sizeof one);
    for (size_t d = 0; d < 8; d++) {
        const hb_design_score alone = score_of(s.law, designs[d], NULL);
        assert_relative(one[d].mean_variance, alone.mean_variance, 1e-10);
        assert_relative(one[d].information_gain, alone.information_gain, 1e-10);
        g_array_unref(designs[d]);
    }
}
END_TEST

/* The variances fall by 1e9, so updates alone would leave no digit of the squared lengths. The
 * scores themselves are then good to about 1e-6. Every site is listed twice. */
START_TEST(precise_sensors_keep_the_best_picks)
{
    double x[60];
    for (size_t i = 0; i < 60; i++)
        x[i] = pow(i % 30 / 29.0, 1.2);
    const bump b = {x, .length = 0.5, .weight = 1};
    g_autoptr(hb_conditional) law = bump_law(60, &b, 1e-9);
    g_autoptr(GArray) design = optimal(law, HB_A_OPTIMAL, 16, _i);
    const double value = score_of(law, design, NULL).mean_variance;
    g_autoptr(GArray) rest = range(60, design);
    for (size_t j = 0; j < rest->len; j++) {
        g_array_index(design, size_t, 15) = point(rest, j);
        ck_assert_double_ge(score_of(law, design, NULL).mean_variance, value * (1 - 1e-4));
    }
}
END_TEST

static void assert_refused(const hb_conditional *law, hb_criterion criterion, size_t count,
                           const char *cause, const char *hint)
{
    hb_error err;
    GArray *design = NULL;
    ck_assert_int_eq(
        hb_optimal_design(law, criterion, count, true, NULL, HB_NOWHERE, &design, &err),
        HB_BAD_INPUT);
    assert_contains(err.cause, cause);
    assert_contains(err.hint, hint);
}

START_TEST(impossible_designs_are_refused)
{
    g_auto(scene) s = scene_of(0, 3, INFINITY, SITES, 0);
    assert_refused(s.law, _i, SITES + 1, "15 points", "at most 14");
    assert_refused(s.law, _i, 0, "0 points", "at least 1");
    assert_refused(s.law, _i, 2, "3 flat directions", "at least 3");
    assert_refused(s.law, HB_MUTUAL_INFORMATION, 12, "too few", "at most 11");

    const bump indefinite = {six_points, .length = 0.3, .weight = 1, .offset = -0.7};
    g_autoptr(hb_conditional) invalid = bump_law(6, &indefinite, 0.01);
    assert_refused(invalid, _i, 3, "not positive semidefinite", "hibis kernel");

    const bump b = {six_points, .length = 0.3, .weight = 1};
    g_autoptr(hb_conditional) blind = law_of(
        (column_sites){4, 2, 0, bump_column, &b, 1, .trend = (double[]){1e-17, 0, 0, 0, 1, 1}},
        0.01);
    assert_refused(blind, _i, 2, "unmeasured", "proper prior");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, six_points_give_the_reference_designs);
    tcase_add_loop_test(tests, picks_and_exchanges_agree_with_the_scores, 0, SCENES);
    tcase_add_loop_test(tests, a_shortlist_holds_the_best_replacements, 0, SCENES);
    tcase_add_test(tests, exchanges_among_many_candidates_end_at_a_local_optimum);
    tcase_add_loop_test(tests, flat_directions_are_the_limit_of_wide_ones, 0, 6);
    tcase_add_loop_test(tests, data_count_like_earlier_picks, 0, 3);
    tcase_add_test(tests, repeats_and_a_trend_score_as_by_hand);
    tcase_add_test(tests, many_designs_score_like_each_alone);
    tcase_add_loop_test(tests, precise_sensors_keep_the_best_picks, 0, 2);
    tcase_add_loop_test(tests, impossible_designs_are_refused, 0, 3);
}
