#include "points/box.h"
#include "sample_mean.h"

enum { DRAWS = 4000 };

static hb_matrix *draw(const char *name, hb_box_request request, hb_rng *rng)
{
    hb_error err;
    hb_matrix *points = NULL;
    if (hb_box_draw(hb_box_family_named(name), &request, rng, &points, &err))
        ck_abort_msg("%s", err.cause);
    return points;
}

static double count_within(const hb_matrix *points, const double lower[3], const double upper[3])
{
    size_t count = 0;
    for (size_t i = 0; i < points->rows; i++) {
        const double *x = points->value + i * points->columns;
        bool inside = true;
        for (size_t a = 0; a < MIN(points->columns, 3); a++)
            inside &= x[a] >= lower[a] && x[a] <= upper[a];
        count += inside;
    }
    return count;
}

/* Windows at a corner, along an edge and in the middle each get their share of 7 points. */
START_TEST(the_density_is_level)
{
    const hb_box_family *family = &hb_box_families[_i / 3];
    const size_t dimension = family->plane_only ? 2 : 1 + _i % 3;
    const hb_box_request box = {dimension, {-1, 10, 0}, {3, 12, 3}, .count = 7};
    const double from[][3] = {{0, 0, 0}, {0.2, 0.9, 0}, {0.35, 0.3, 0.4}},
                 width[] = {0.3, 0.1, 0.5};
    double lower[3] = {0}, upper[3] = {0}, share = 1, counts[DRAWS], strays = 0;
    for (size_t a = 0; a < dimension; a++) {
        lower[a] = box.lower[a] + (box.upper[a] - box.lower[a]) * from[_i % 3][a];
        upper[a] = lower[a] + (box.upper[a] - box.lower[a]) * width[a];
        share *= width[a];
    }
    hb_rng rng = hb_rng_stream(1, HB_STREAM_DESIGN, _i);
    for (int s = 0; s < DRAWS; s++) {
        g_autoptr(hb_matrix) points = draw(family->name, box, &rng);
        counts[s] = count_within(points, lower, upper);
        strays += points->rows - count_within(points, box.lower, box.upper);
    }
    ck_assert_double_eq(strays, 0);
    assert_mean(DRAWS, counts, 7 * share);
}
END_TEST

START_TEST(poisson_counts_follow_their_law)
{
    hb_rng rng = hb_rng_stream(2, HB_STREAM_DESIGN, 0);
    double three[DRAWS], halves[DRAWS];
    for (int s = 0; s < DRAWS; s++) {
        g_autoptr(hb_matrix) points =
            draw("poisson", (hb_box_request){1, {0}, {2}, .count = 5}, &rng);
        const double left = count_within(points, (double[3]){0}, (double[3]){1});
        three[s] = points->rows == 3;
        halves[s] = (left - 2.5) * (points->rows - left - 2.5);
    }
    assert_mean(DRAWS, three, 0.1403738958);
    assert_mean(DRAWS, halves, 0);
}
END_TEST

/* Boxes whose cells are unit cubes, or as near as a thin side allows. */
START_TEST(jittered_points_take_one_cell_each)
{
    const double sides[][3] = {{3, 3, 3}, {8, 2, 3}, {6, 6, 0.001}, {1, 1, 1}};
    const double *side = sides[_i];
    const int nx = side[0], ny = side[1], count = nx * ny * ceil(side[2]);
    hb_rng rng = hb_rng_stream(3, HB_STREAM_DESIGN, 0);
    g_autoptr(hb_matrix) points =
        draw("jittered", (hb_box_request){3, {0}, {nx, ny, side[2]}, .count = count}, &rng);
    bool taken[48] = {false};
    ck_assert_uint_eq(points->rows, count);
    for (const double *x = points->value; x < points->value + 3 * count; x += 3) {
        const int cell = (int)x[0] + nx * ((int)x[1] + ny * (int)x[2]);
        ck_assert(!taken[cell]);
        taken[cell] = true;
    }
}
END_TEST

/* Independent points would give the count in half of the box a variance of 40 / 4. */
START_TEST(ginibre_points_still_repel_in_the_box)
{
    hb_rng rng = hb_rng_stream(4, HB_STREAM_DESIGN, 0);
    double counts[200];
    for (int s = 0; s < 200; s++) {
        g_autoptr(hb_matrix) points =
            draw("ginibre", (hb_box_request){2, {0}, {1, 1}, .count = 40}, &rng);
        counts[s] = count_within(points, (double[3]){0, 0}, (double[3]){0.5, 1});
    }
    ck_assert_double_lt(gsl_stats_variance(counts, 1, 200), 10 / 3.0);
}
END_TEST

static const struct {
    const char *name;
    size_t dimension;
    double count;
    const char *cause;
} refusals[] = {
    {"ginibre", 3, 10, "3-D"},         {"ginibre", 2, 5001, "5001 points"},
    {"uniform", 1, 2.5, "2.5 points"}, {"jittered", 2, 0, "0 points"},
    {"poisson", 2, NAN, "nan points"}, {"poisson", 2, 1e300, "1e+300 points"},
};

START_TEST(bad_requests_are_refused)
{
    const hb_box_request request = {
        refusals[_i].dimension, {0}, {1, 1, 1}, refusals[_i].count, {"a.cfg", 4}};
    hb_error err;
    hb_matrix *points = NULL;
    ck_assert_int_eq(
        hb_box_draw(hb_box_family_named(refusals[_i].name), &request, NULL, &points, &err),
        HB_BAD_INPUT);
    assert_contains(err.cause, refusals[_i].cause);
    ck_assert_str_eq(err.where, "a.cfg:4");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_density_is_level, 0, 3 * HB_BOX_FAMILY_COUNT);
    tcase_add_test(tests, poisson_counts_follow_their_law);
    tcase_add_loop_test(tests, jittered_points_take_one_cell_each, 0, 4);
    tcase_add_test(tests, ginibre_points_still_repel_in_the_box);
    tcase_add_loop_test(tests, bad_requests_are_refused, 0, G_N_ELEMENTS(refusals));
}
