/* Places, simulations and refusals on the sphere. */
#include "support/program.h"
#include "support/trial.h"

#define SPHERE "domain = { shape = \"sphere\"; degree = 6; points = [14, 13]; };\n"
#define STATIONS SPHERE "data = { file = \"data.csv\"; };\n"
#define IN_A "prior = { covariance = \"(2 + A)^(-1.5)\"; };\n"

/* With longitudes from `start` up, and one of them for both poles. Headers vary too. */
static void write_stations(double start)
{
    g_autoptr(GString) text =
        g_string_new(start > 0 ? "Longitude,Latitude,value\n" : "lon,lat,value\n");
    for (int i = 0; i < 30; i++) {
        const double lon = i < 2 ? start : 60 * i - 360 * floor((60 * i - start) / 360);
        g_string_append_printf(text, "%g,%g,%g\n", lon, i < 2 ? 180 * i - 90 : 70 * sin(i), cos(i));
    }
    scratch_file("data.csv", text->str);
}

static void assert_same_column(const hb_frame *a, const hb_frame *b, const char *name)
{
    ck_assert_uint_eq(a->rows, b->rows);
    ck_assert_mem_eq(hb_frame_find(a, name), hb_frame_find(b, name), a->rows * sizeof(double));
}

START_TEST(longitudes_in_any_convention_give_the_same_bits)
{
    const char *path =
        scratch_file("case.cfg", _i ? STATIONS IN_A : STATIONS "parameters = { length = 0.5; };");
    g_autoptr(hb_result) first = NULL;
    static const double starts[] = {-180, -179, 0, 21, -1000};
    for (size_t s = 0; s < G_N_ELEMENTS(starts); s++) {
        write_stations(starts[s]);
        g_autoptr(hb_result) result =
            run_config(path, "prior.mean=lon/100 output.predict=%s", scratch_path("data.csv"));
        if (!first) {
            first = g_steal_pointer(&result);
            continue;
        }
        assert_same_column(hb_result_table(result, "field"), hb_result_table(first, "field"),
                           "mean");
        assert_same_column(hb_result_table(result, "field"), hb_result_table(first, "field"), "sd");
        assert_same_column(hb_result_table(result, "predictions"),
                           hb_result_table(first, "predictions"), "data_mean");
    }
}
END_TEST

/* z and x y have degrees 1 and 2, so A is 2 and 6 on them. */
START_TEST(a_formula_is_simulated_through_the_operator)
{
    const char *path = scratch_file("case.cfg", SPHERE IN_A
                                    "data = { truth = \"3 + z + x * y\"; sigma = 1e16; };");
    g_autoptr(hb_result) result =
        run_config(path, "noise.sigma=1e8 prior.delta=1%s", _i ? " forward.operator=1/(1+A)" : "");
    const hb_column *data = hb_result_table(result, "data")->columns;
    for (size_t i = 0; i < hb_result_table(result, "data")->rows; i++) {
        const double lon = data[0].values[i] * G_PI / 180, lat = data[1].values[i] * G_PI / 180;
        const double xy = pow(cos(lat), 2) * sin(2 * lon) / 2;
        ck_assert_double_eq_tol(data[2].values[i], 3 + sin(lat) / (1 + 2 * _i) + xy / (1 + 6 * _i),
                                1e-7);
    }
    ck_assert_double_lt(hb_fact(result, "field.rmse"), 1e-4);
}
END_TEST

/* With the model true, the mean square error is the mean posterior variance and bands cover. A run
 * has 49 independent errors, so over 100 runs the standard errors are under 3% and 0.006. */
START_TEST(truths_from_the_prior_are_covered)
{
    enum { RUNS = 100 };
    const char *path = scratch_file("case.cfg", SPHERE IN_A "data = { truth = \"prior\"; };");
    double squares = 0, variance = 0, coverage = 0;
    for (int seed = 0; seed < RUNS; seed++) {
        g_autoptr(hb_result) result = run_config(
            path, "seed=%d noise.sigma=4 prior.delta=3 forward.operator=exp(-A/30) sampler.draws=1",
            seed);
        const double *lat = hb_result_table(result, "field")->columns[1].values,
                     *sd = hb_result_column(result, "field", "sd");
        double sum = 0, area = 0;
        for (size_t i = 0; i < hb_result_table(result, "field")->rows; i++) {
            sum += cos(lat[i] * G_PI / 180) * sd[i] * sd[i];
            area += cos(lat[i] * G_PI / 180);
        }
        variance += sum / area;
        squares += pow(hb_fact(result, "field.rmse"), 2);
        coverage += hb_fact(result, "field.coverage") / RUNS;
    }
    assert_relative(squares, variance, 0.12);
    ck_assert_double_eq_tol(coverage, 0.9, 0.024);
}
END_TEST

/* The prior pins u to 0, so the error is the truth: 1 on caps that hold half of the area, but two
 * thirds of the nodes. */
START_TEST(error_and_coverage_are_weighted_by_area)
{
    const char *path =
        scratch_file("case.cfg", SPHERE IN_A "data = { truth = \"abs(lat) > 30\"; };");
    g_autoptr(hb_result) result =
        run_config(path, "domain.points=[8,12] noise.sigma=1 prior.delta=1e16 prior.mean=0");
    assert_relative(hb_fact(result, "field.rmse"), sqrt(0.5), 1e-6);
    assert_relative(hb_fact(result, "field.coverage"), 0.5, 1e-6);
}
END_TEST

static const struct {
    const char *settings, *cause, *hint;
} refusals[] = {
    {"data.coordinates='[\"lat\", \"lon\"]'", "data.csv:4: error: lon is 120, past the pole",
     "swapped"},
    {"data.coordinates='[\"lat\", \"lon\"]' --set data.file=near.csv", "take lat for lon",
     "swapped"},
    {"output.predict=far.csv", "far.csv:3: error: lat is -90.5", "swapped"},
    {"data.coordinates='[\"lon\"]'", "needs 2", "degrees"},
    {"domain.points=40", "2 numbers", "[120, 60]"},
    {"domain.dimension=3", "dimension 2", "hibis design"},
    {"domain.lower=0", "the domain is a sphere", "leave it out"},
    {"forward.operator=1 --set prior.mean=z --set domain.points='[14, 12]'", "13 nodes",
     "domain.degree"},
    {"domain.degree=100000", "domain.degree", "200"},
    {"domain.points='[40000, 40000]'", "domain.points", "at most"},
    {"domain.degree=200 --set output.predict=many.csv", "GB of memory", "domain.degree"},
};

START_TEST(what_cannot_be_done_is_refused)
{
    write_stations(0);
    scratch_file("case.cfg", STATIONS IN_A);
    scratch_file("near.csv", "lat,lon,value\n50,8,1\n52,13,2\n48,2,3\n");
    scratch_file("far.csv", "lon,lat\n0,90\n0,-90.5\n");
    g_autoptr(GString) many = g_string_new("lon,lat\n");
    for (int i = 0; strstr(refusals[_i].settings, "many") && i < 1000000; i++)
        g_string_append(many, "1,2\n");
    scratch_file("many.csv", many->str);
    g_autofree char *arguments = g_strconcat("check case.cfg --set ", refusals[_i].settings, NULL);
    const program_run run = run_hibis(2, arguments);
    assert_contains(run.err, refusals[_i].cause);
    assert_contains(run.err, refusals[_i].hint);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, longitudes_in_any_convention_give_the_same_bits, 0, 2);
    tcase_add_loop_test(tests, a_formula_is_simulated_through_the_operator, 0, 2);
    tcase_add_test(tests, truths_from_the_prior_are_covered);
    tcase_add_test(tests, error_and_coverage_are_weighted_by_area);
    tcase_add_loop_test(tests, what_cannot_be_done_is_refused, 0, G_N_ELEMENTS(refusals));
}
