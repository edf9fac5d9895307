/* No row, column or part of a user's table is dropped or reinterpreted without a word. */
#include "support/program.h"

#define QUICK \
    "prior = { precision = \"1 + A\"; tau = 1; }; noise.sd = 1; output.plots = \"none\";\n"
#define SITES "data = { file = \"t.csv\"; coordinates = [\"x\", \"y\"]; value = \"v\"; };\n"
#define LISTED "data.file = \"t.csv\";\n"
#define RADON "domain.points = [4, 4]; forward.radon.angles = 3;\n"

enum { ROWS = 40 };

/* Stations in UTM metres, with `extra` on line 6. */
static void write_survey(const char *name, const char *extra)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new("x,y,h,v\n512100.123,5403200.789,7,2345.6\n");
    for (int i = 1; i < ROWS; i++) {
        g_string_append(text, i == 4 ? extra : "");
        const double corner[] = {512000, 5403000, 0, 1000}, width[] = {500, 500, 3000, 4000};
        for (int j = 0; j < 4; j++)
            g_string_append_printf(text, "%.3f%c", corner[j] + width[j] * g_rand_double(random),
                                   j < 3 ? ',' : '\n');
    }
    scratch_file(name, text->str);
}

/* Runs in.cfg, and returns the rows of data that were used. */
static int count_data(const char *sets, const char *remark)
{
    g_autofree char *arguments = g_strconcat("run in.cfg --out out ", sets, NULL);
    const program_run run = run_hibis(0, arguments);
    assert_contains(run.err, remark);
    int rows = -1;
    for (const char *c = scratch_text("out/data.csv"); *c; c++)
        rows += *c == '\n';
    return rows;
}

static const char *refusal(const char *sets)
{
    g_autofree char *arguments = g_strconcat("check in.cfg ", sets, NULL);
    return run_hibis(2, arguments).err;
}

#define SURVEY QUICK SITES "data.covariates = \"h\"; domain.points = [4, 4];\n"

static const struct {
    const char *row, *codes;
} coded[] = {
    {"512001,5403001,5,-999\n", "[-999]"},
    {"512001,5403001,5,99999\n", "99999"},
    {"512001,5403001,5,-99.900002\n", "[-99.9]"},
    {"512001,5403001,-9999,2000\n", "[-999,-9999]"},
    {"512001,5403001,9.969209968e36,2000\n", "[9.96921e36]"},
    {"-999,5403001,5,2000\n", "[-999]"},
    {"0,0,5,2000\n", "[0]"},
    {"512001,0,5,2000\n", "[0]"},
};

START_TEST(a_code_stops_the_run_until_it_is_listed)
{
    scratch_file("in.cfg", SURVEY);
    write_survey("t.csv", coded[_i].row);
    assert_contains(refusal(""), "t.csv:6: error");
    assert_contains(refusal("--set data.missing=-1"), "data.missing = [");
    g_autofree char *listed = g_strdup_printf("--set 'data.missing=%s'", coded[_i].codes);
    ck_assert_int_eq(count_data(listed, ": 1"), ROWS);
    ck_assert(!strstr(run_hibis(0, "check in.cfg --set data.missing=none").err, "missing value"));
}

START_TEST(codes_are_found_in_every_kind_of_table)
{
    write_survey("t.csv", "");
    write_survey("other.csv", _i ? "0,0,5,2000\n" : "512001,-999,5,2000\n");
    scratch_file("in.cfg", SURVEY);
    assert_contains(refusal("--set output.predict=other.csv"), "other.csv:6: error");
    assert_contains(run_hibis(2, "design in.cfg --set design.method=a_optimal --set design.count=2 "
                                 "--set design.candidates=other.csv")
                        .err,
                    "other.csv:6: error");
    scratch_file("in.cfg", QUICK "data.file = \"other.csv\"; domain.points = [4, 4];\n"
                                 "forward.rays = [\"x\", \"y\", \"h\", \"v\"];");
    assert_contains(refusal(""), "other.csv:6: error");
    scratch_file("t.csv", _i ? "1,2,3\n4,-999,6\n" : "1\n-999\n3\n4\n5\n6\n");
    scratch_file("in.cfg", QUICK LISTED "domain.points = [3, 2];");
    assert_contains(refusal(""), "t.csv:2: error: -999");
    ck_assert_int_eq(count_data("--set data.missing=-999", "not observed: 1 of 6"), 5);
}

START_TEST(a_code_among_values_to_score_is_named)
{
    write_survey("t.csv", "");
    write_survey("other.csv", "512001,5403001,5,-999\n");
    scratch_file("in.cfg", SURVEY "output.predict = \"other.csv\";");
    assert_contains(run_hibis(0, "check in.cfg").err, "other.csv:6: -999");
}

static const struct {
    const char *row;
    int kept;
} repeats[] = {
    {"512100.1,5403200.8,7,2345.6\n", 0},     {"512100,5403201,7,2345.6\n", 0},
    {"512100,5403200,7,2345.6\n", 0},         {"512100.12,5403200.78,7,2345.6\n", 0},
    {"512100.125,5403201.001,7,2345.6\n", 0}, {"512100.123,5403200.8,7,2345.6\n", 0},
    {"512100.124,5403203.456,7,2345.6\n", 1}, {"512100.1,5403200.8,7,2345.7\n", 1},
    {"512100.1,5403200.8,8,2345.6\n", 1},     {"512103.456,5403198.765,7,2345.6\n", 1},
    {"512300.1,5403200.8,7,2345.6\n", 1},
};

START_TEST(a_station_listed_again_with_other_digits_is_a_copy)
{
    scratch_file("in.cfg", SURVEY);
    write_survey("t.csv", repeats[_i].row);
    ck_assert_int_eq(count_data("", repeats[_i].kept ? "" : "value: 1, the first on line 6"),
                     ROWS + repeats[_i].kept);
}

/* Heavy tails with a true 999 and a true 0, two tight clusters with few distinct values, and a
 * plateau on a regular line. */
START_TEST(honest_data_draw_no_remark)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(GString) text = g_string_new("x,y,v\n");
    for (int i = 0; i < 300; i++) {
        const double a = g_rand_double(random), b = g_rand_double(random);
        const double c = g_rand_double(random);
        if (_i % 3 == 0)
            g_string_append_printf(text, "%.3f,%.3f,%.0f\n", i ? a : 0, i ? b : 0,
                                   i < 2 ? 999 * i : 10 / (c + 0.01));
        else if (_i % 3 == 1)
            g_string_append_printf(text, "%.2f,%.2f,%.0f\n", 4e5 + i % 2 * 1e5 + 50 * a,
                                   5e6 + i % 2 * 1e5 + 50 * b, 5 * c);
        else
            g_string_append_printf(text, "%.17g,%d,%d\n", i / 299.0, i % 2, i > 100 ? 3 : 0);
    }
    scratch_file("t.csv", text->str);
    scratch_file("in.cfg", SITES);
    ck_assert_str_eq(run_hibis(0, "check in.cfg").err, "");
}

#define ARRAY "1,2,3,4,5\n6,7,8,9,10\n11,12,13,14,15\n"

START_TEST(an_array_is_never_its_last_column)
{
    scratch_file("t.csv", _i ? "V1,V2,V3,V4,V5\n" ARRAY : ARRAY);
    scratch_file("in.cfg", QUICK LISTED);
    assert_contains(refusal(""), "domain.points = [5, 3] reads it as a grid");
    ck_assert_int_eq(count_data("--set 'domain.points=[5,3]'", ""), 15);
}

START_TEST(a_sinogram_has_a_row_for_each_angle)
{
    scratch_file("in.cfg", QUICK LISTED RADON);
    scratch_file("t.csv", "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n15\n");
    run_hibis(0, "run in.cfg --out list --set forward.radon.detectors=5");
    scratch_file("t.csv", ARRAY);
    ck_assert_int_eq(count_data(_i ? "--set forward.radon.detectors=5" : "", ""), 15);
    ck_assert_str_eq(scratch_text("out/field.csv"), scratch_text("list/field.csv"));
    assert_contains(refusal("--set forward.radon.angles=5 --set forward.radon.detectors=3"),
                    "a row for each angle");
}

START_TEST(a_first_0_is_a_value_only_where_that_is_clear)
{
    scratch_file("in.cfg", QUICK LISTED);
    scratch_file("t.csv", "0\n20.5\n0.0\n21.5\n");
    assert_contains(refusal(""), "t.csv:1: error: this 0");
    run_hibis(0, "check in.cfg --set domain.points=4");
    scratch_file("t.csv", "0\n2\n0\n1\n");
    ck_assert_int_eq(count_data("", ""), 4);
}

START_TEST(unused_columns_leave_the_domain_alone)
{
    scratch_file("in.cfg", QUICK SITES "domain.points = [3, 3];");
    const char *rows = "1,1,0.2,0.3,1\n2,1,0.4,0.35,3\n3,2,0.3,0.5,2\n";
    g_autofree char *plain = g_strconcat("a,b,x,y,v\n", rows, NULL);
    g_autofree char *named = g_strconcat("sample,candidate,x,y,v\n", rows, NULL);
    scratch_file("t.csv", plain);
    run_hibis(0, "run in.cfg --out plain");
    scratch_file("t.csv", named);
    run_hibis(0, "run in.cfg --out named");
    ck_assert_str_eq(scratch_text("named/field.csv"), scratch_text("plain/field.csv"));
    scratch_file("in.cfg", QUICK LISTED "domain.points = [3, 3];");
    assert_contains(run_hibis(0, "check in.cfg").err, "mark a design's points");
}

START_TEST(day_numbers_are_remarked_on)
{
    scratch_file("t.csv", "Date,x,v\n43831,43831,1\n43862,43862,3\n43891,43891,2\n");
    scratch_file("in.cfg", LISTED "data.coordinates = \"Date\";");
    assert_contains(run_hibis(0, "check in.cfg").err,
                    "Date looks like a spreadsheet's day numbers");
    ck_assert_str_eq(run_hibis(0, "check in.cfg --set data.coordinates=x").err, "");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_code_stops_the_run_until_it_is_listed, 0, G_N_ELEMENTS(coded));
    tcase_add_loop_test(tests, codes_are_found_in_every_kind_of_table, 0, 2);
    tcase_add_test(tests, a_code_among_values_to_score_is_named);
    tcase_add_loop_test(tests, a_station_listed_again_with_other_digits_is_a_copy, 0,
                        G_N_ELEMENTS(repeats));
    tcase_add_loop_test(tests, honest_data_draw_no_remark, 0, 9);
    tcase_add_loop_test(tests, an_array_is_never_its_last_column, 0, 2);
    tcase_add_loop_test(tests, a_sinogram_has_a_row_for_each_angle, 0, 2);
    tcase_add_test(tests, a_first_0_is_a_value_only_where_that_is_clear);
    tcase_add_test(tests, unused_columns_leave_the_domain_alone);
    tcase_add_test(tests, day_numbers_are_remarked_on);
}
