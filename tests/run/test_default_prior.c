/* The prior that is chosen, on fields whose law is known. */
#include "run/fields.h"

#define QUICK "sampler.method=importance sampler.draws=250"

static const struct {
    size_t count;
    matern parts[3];
    const char *chosen, *parameter;
    double truth;
    const char *settings;
} kinds[] = {
    {250, {{0.5, {0.3, 0.3}, 0, 2}}, "^Matérn 1/2$", "length", 0.3, "noise.sd = 0.1;"},
    {250, {{2.5, {0.2, 0.2}, 0, 4}}, "^Matérn 5/2$", "length", 0.2},
    {120,
     {{1.5, {0.6, 0.1}, 0, 1}},
     "^Matérn ./2, with a length of its own for y$",
     "length_y",
     0.1},
    {120, {{1.5, {0.6, 0.1}, 40, 1}}, "turned$", "angle", 40},
    {250,
     {{2.5, {0.04, 0.04}, 0, 0.5}, {2.5, {0.4, 0.4}, 0, 4}},
     "^a short .* plus a long",
     "noise_sd",
     0.1},
    /* On the climb, these two scales change places. */
    {155, {{2.5, {0.06, 0.06}, 0, 1}, {2.5, {0.8, 0.8}, 0, 14}}, "^a short", "long_length", 0.8},
};

/* The truth is within four posterior sds, and nothing is doubted. */
START_TEST(the_evidence_finds_the_kind_of_field)
{
    g_autoptr(hb_result) result = run_config(
        write_field(kinds[_i].count, kinds[_i].parts, kinds[_i].settings ? kinds[_i].settings : ""),
        QUICK);
    const char *chosen = hb_fact_text(result, "default_prior");
    ck_assert_msg(g_regex_match_simple(kinds[_i].chosen, chosen, 0, 0), "it is %s", chosen);
    const hb_parameter p = parameter_named(result, kinds[_i].parameter);
    ck_assert_double_eq_tol(p.q50, kinds[_i].truth, 4 * p.sd);
    ck_assert_uint_eq(result->warnings->len, 0);
}
END_TEST

START_TEST(the_recorded_config_repeats_the_answer)
{
    g_autoptr(hb_result) first =
        run_config(write_field(_i ? 800 : 70, kinds[3].parts, ""),
                   _i ? "sampler.backend=vecchia sampler.draws=100" : "sampler.draws=100");
    ck_assert_str_eq(hb_fact_text(first, "backend"), _i ? "vecchia" : "dense");
    g_autoptr(hb_result) again = run_config(scratch_file("again.cfg", first->config), "seed=1");
    ck_assert_str_eq(hb_fact_text(again, "default_prior"), "");
    for (const char *const *name = (const char *[]){"mean", "sd", NULL}; *name; name++)
        ck_assert_mem_eq(hb_result_column(first, "field", *name),
                         hb_result_column(again, "field", *name), 25 * sizeof(double));
}
END_TEST

/* Laplace's error is of the order of 1 / the number of data. */
START_TEST(a_rivals_score_is_its_evidence)
{
    const char *path = write_field(200, kinds[0].parts, "");
    g_autoptr(hb_result) open = run_config(path, "seed=1");
    g_autoptr(hb_result) stated = run_config(path, "prior.kernel.nu=1.5 sampler.method=exact");
    ck_assert_str_eq(hb_fact_text(stated, "default_prior"), "");
    const json_t *rival = json_object_get(hb_json_at(open->facts, "priors_compared"), "Matérn 3/2");
    ck_assert_double_eq_tol(hb_json_number(rival, "log_evidence"), hb_fact(stated, "log_evidence"),
                            0.15);
}
END_TEST

START_TEST(an_exact_function_is_advised_a_smoother_prior)
{
    const char *path = write_field(0, kinds[0].parts, "");
    g_autoptr(GString) text = g_string_new("x,y,v\n");
    for (int i = 0; i < 80; i++) {
        const double x = fmod(i * 0.7548777, 1), y = fmod(i * 0.5698403, 1);
        g_string_append_printf(text, "%.9f,%.9f,%.9f\n", x, y, y * sin(5 * x));
    }
    scratch_file("data.csv", text->str);
    g_autoptr(hb_result) result = run_config(path, QUICK);
    ck_assert_uint_eq(result->warnings->len, 1);
    assert_contains(g_array_index(result->warnings, hb_warning, 0).hint, "rbf");
}
END_TEST

/* The table again, with its coordinates renamed and each mapped to offset + scale * it. */
static const char *restate(const char *header, const double offsets[2], const double scales[2],
                           double wrap)
{
    g_autofree char *table = NULL;
    g_file_get_contents(scratch_path("data.csv"), &table, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(table, "\n", 0), names = g_strsplit(header, ",", 0);
    g_autoptr(GString) text = g_string_new(header);
    for (char **line = lines + 1, *next; **line; line++) {
        const double x = offsets[0] + scales[0] * strtod(*line, &next);
        const double y = offsets[1] + scales[1] * strtod(next + 1, &next);
        g_string_append_printf(text, "\n%.12g,%.12g%s", x > wrap ? x - 360 : x, y, next);
    }
    scratch_file("moved.csv", text->str);
    g_string_printf(
        text,
        "data = { file = \"moved.csv\"; coordinates = [\"%s\", \"%s\"]; }; domain.points = 5;",
        names[0], names[1]);
    return scratch_file("moved.cfg", text->str);
}

START_TEST(an_axis_in_other_units_has_its_own_length)
{
    g_autoptr(hb_result) plain = run_config(write_field(80, kinds[1].parts, ""), QUICK);
    g_autoptr(hb_result) moved = run_config(
        restate(_i ? "x,day,v" : "x,y,v", (double[]){0, 0}, (double[]){1, _i ? 1 : 1e-4}, INFINITY),
        QUICK);
    assert_contains(hb_fact_text(moved, "default_prior"), "a length of its own");
    assert_relative(hb_fact(moved, "leave_one_out.rmse"), hb_fact(plain, "leave_one_out.rmse"),
                    0.05);
}
END_TEST

/* At 60 degrees north, 2 of longitude by 1 of latitude are a square of 111.2 km, to 1.5%. */
static const struct {
    const char *header;
    double offsets[2], scales[2], wrap;
} regions[] = {{"lon,lat,v", {10, 59.5}, {2, 1}, INFINITY},
               {"Longitude,Latitude,v", {179, 59.5}, {2, 1}, 180},
               {"lon,lat,v", {359, 59.5}, {2, 1}, 360},
               {"lat,lon,v", {59.5, 10}, {1, 2}, INFINITY}};

START_TEST(longitude_and_latitude_are_on_the_earth)
{
    g_autoptr(hb_result) plane = run_config(write_field(50, kinds[1].parts, ""), "seed=1");
    const char *path =
        restate(regions[_i].header, regions[_i].offsets, regions[_i].scales, regions[_i].wrap);
    g_autoptr(hb_result) earth = run_config(path, "seed=1");
    assert_relative(parameter_named(earth, "length").q50,
                    111.2 * parameter_named(plane, "length").q50, 0.02);
    const hb_column *lon = hb_result_table(earth, "field")->columns;
    ck_assert_double_eq_tol(lon->values[4] - lon->values[0], 1.8, 0.3);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_evidence_finds_the_kind_of_field, 0, G_N_ELEMENTS(kinds));
    tcase_add_loop_test(tests, the_recorded_config_repeats_the_answer, 0, SANITIZED ? 1 : 2);
    tcase_add_test(tests, an_exact_function_is_advised_a_smoother_prior);
    tcase_add_test(tests, a_rivals_score_is_its_evidence);
    tcase_add_loop_test(tests, an_axis_in_other_units_has_its_own_length, 0, 2);
    tcase_add_loop_test(tests, longitude_and_latitude_are_on_the_earth, 0, G_N_ELEMENTS(regions));
}
