/* The default noise: normal, unless gross errors make it Student's. */
#include "base/random.h"
#include "summary/gross.h"
#include "support/program.h"
#include "support/trial.h"

enum { SITES = 60 };

#define MODEL                                                                      \
    "data = { file = \"d.csv\"; coordinates = \"x\"; value = \"v\"; };"            \
    "domain = { points = 30; lower = 0; upper = 1; }; sampler = { draws = 150; };" \
    "prior = { kernel = { type = \"matern\"; length = 0.3; }; };"

/* Datum i is on line i + 2. `extra` is added to `wrong` of them, `apart` rows apart from row 20. */
static const char *write_data(int seed, int wrong, int apart, double extra, double peak)
{
    g_autoptr(GString) table = g_string_new("x,v\n");
    hb_rng rng = hb_rng_stream(seed, HB_STREAM_NOISE, 0);
    for (int i = 0; i < SITES; i++) {
        const double x = (i + 0.5) / SITES;
        const bool hit = i >= 20 && (i - 20) % apart == 0 && (i - 20) / apart < wrong;
        g_string_append_printf(table, "%.17g,%.17g\n", x,
                               sin(6 * x) + 0.1 * hb_rng_normal(&rng) + hit * extra +
                                   peak * exp(-pow((x - 0.5) / 0.04, 2)));
    }
    scratch_file("d.csv", table->str);
    return scratch_file("case.cfg", MODEL);
}

static double field_error(const hb_result *result)
{
    const double *x = hb_result_column(result, "field", "x"),
                 *mean = hb_result_column(result, "field", "mean");
    double squares = 0;
    for (size_t j = 0; j < 30; j++)
        squares += pow(mean[j] - sin(6 * x[j]), 2) / 30;
    return sqrt(squares);
}

static const struct {
    int wrong, apart;
    double extra;
} ERRORS[] = {{1, 1, 100}, {1, 1, -1.2}, {3, 1, 30}, {8, 5, 50}};

/* Eight errors swell a normal noise until none is past 3 of its sds, and Student's too at 4
 * degrees. Without any, the field's error is about 0.04. */
START_TEST(gross_errors_are_named_and_do_no_harm)
{
    const char *path = write_data(1, ERRORS[_i].wrong, ERRORS[_i].apart, ERRORS[_i].extra, 0);
    g_autoptr(hb_result) result = run_config(path, "seed=1");
    ck_assert_str_eq(hb_fact_text(result, "distribution"), "student");
    assert_contains(result->config, "distribution = \"student\"");
    const json_t *lines = hb_json_at(result->facts, "gross_errors.lines");
    ck_assert_uint_eq(json_array_size(lines), ERRORS[_i].wrong);
    for (int k = 0; k < ERRORS[_i].wrong; k++) {
        const int row = (int)json_integer_value(json_array_get(lines, k)) - 22;
        ck_assert(row >= 0 && row % ERRORS[_i].apart == 0 &&
                  row / ERRORS[_i].apart < ERRORS[_i].wrong);
    }
    ck_assert_double_lt(field_error(result), 0.08);
    ck_assert_ptr_null(hb_json_at(result->facts, "checks.outliers"));
}

START_TEST(a_stated_noise_or_sampler_is_kept)
{
    static const char *const stated[] = {"noise.distribution=normal", "noise.sd=0.1",
                                         "sampler.method=exact"};
    g_autoptr(hb_result) result = run_config(write_data(1, 1, 1, 100, 0), "%s", stated[_i]);
    ck_assert_str_eq(hb_fact_text(result, "distribution"), "normal");
    ck_assert(json_is_false(hb_json_at(result->facts, "checks.outliers.passed")));
}

/* The last has a peak that is far too narrow for the prior. */
START_TEST(other_data_keep_the_normal_answer_to_the_bit)
{
    const char *path = write_data(_i, 0, 1, 0, _i == 5 ? 8 : 0);
    g_autoptr(hb_result) open = run_config(path, "seed=1"),
                         normal = run_config(path, "noise.distribution=normal");
    ck_assert_mem_eq(hb_result_column(open, "field", "sd"), hb_result_column(normal, "field", "sd"),
                     30 * sizeof(double));
}

START_TEST(the_recorded_config_repeats_the_answer)
{
    write_data(1, 1, 1, 100, 0);
    assert_contains(run_hibis(0, "run case.cfg --out a --set output.plots=none").err, "line 22 of");
    run_hibis(0, "run a/config.cfg --out b");
    ck_assert_str_eq(scratch_text("a/field.csv"), scratch_text("b/field.csv"));
}

START_TEST(a_pipe_is_read_once_and_the_error_warned_of)
{
    write_data(1, 1, 1, 100, 0);
    assert_contains(
        run_hibis_after("cat d.csv |", 0,
                        "run case.cfg --set data.file=/dev/stdin --set output.plots=none")
            .err,
        "\"student\"");
}

/* The limit aims at 1%; at that rate, over 12 in 500 has a probability of 0.002. */
START_TEST(normal_misses_seldom_pass_for_gross_errors)
{
    const size_t count = (size_t[]){12, 30, 300}[_i];
    hb_rng rng = hb_rng_stream(_i, HB_STREAM_NOISE, 0);
    double z[300];
    int alarms = 0;
    for (int k = 0; k < 500; k++) {
        hb_rng_normals(&rng, count, z);
        alarms += hb_gross_errors_matter(count, count - 1, z, 1);
    }
    ck_assert_int_le(alarms, 12);
}

/* On a 10 x 10 grid, in noise of unit sd: two lone errors; the same two side by side; a peak, whose
 * flanks miss the same way; and a noisy corner. */
START_TEST(errors_stand_alone_where_a_peak_or_a_noisy_region_does_not)
{
    double x[100], y[100], z[100];
    hb_rng rng = hb_rng_stream(1, HB_STREAM_NOISE, 0);
    for (int i = 0; i < 100; i++) {
        x[i] = i % 10;
        y[i] = 1e3 * floor(i / 10.0);
        z[i] = hb_rng_normal(&rng) * (_i == 3 && x[i] < 4 && i < 40 ? 5 : 1);
    }
    z[44] += _i < 3 ? 40 : 0;
    z[_i ? 45 : 87] += _i < 2 ? 40 : _i == 2 ? 20 : 0;
    z[54] += _i == 2 ? 8 : 0;
    const hb_frame places = {100, 2, (hb_column[]){{.values = x}, {.values = y}}};
    ck_assert_double_eq(hb_share_of_lone_errors(&places, z), _i < 2 ? 0.02 : 0);
}

START_TEST(among_many_data_a_long_tail_is_no_gross_error)
{
    enum { COUNT = 27000 };
    g_autofree double *z = g_new(double, COUNT);
    hb_rng rng = hb_rng_stream(1, HB_STREAM_NOISE, 0);
    hb_rng_normals(&rng, COUNT, z);
    for (size_t i = 0; i < COUNT; i += 100)
        z[i] *= 6;
    ck_assert(!hb_gross_errors_matter(COUNT, COUNT, z, 0.75));
    z[1] = 40;
    ck_assert(hb_gross_errors_matter(COUNT, COUNT, z, 1));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, gross_errors_are_named_and_do_no_harm, 0, G_N_ELEMENTS(ERRORS));
    tcase_add_loop_test(tests, a_stated_noise_or_sampler_is_kept, 0, 3);
    tcase_add_loop_test(tests, other_data_keep_the_normal_answer_to_the_bit, 0, 6);
    tcase_add_test(tests, the_recorded_config_repeats_the_answer);
    tcase_add_test(tests, a_pipe_is_read_once_and_the_error_warned_of);
    tcase_add_loop_test(tests, normal_misses_seldom_pass_for_gross_errors, 0, 3);
    tcase_add_loop_test(tests, errors_stand_alone_where_a_peak_or_a_noisy_region_does_not, 0, 4);
    tcase_add_test(tests, among_many_data_a_long_tail_is_no_gross_error);
}
