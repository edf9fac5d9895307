/* What hibis says of problems that are ill-posed, or are probably not what was meant. */
#include "support/program.h"

#define SITES "data = { file = \"sites.csv\"; coordinates = [\"x\", \"y\"]; value = \"v\"; };\n"
#define SPARSE "prior.precision = \"(9 + A)^2\";\n"
#define MATRICES "forward.matrix = \"K.txt\"; data.file = \"three.txt\";\n"
#define LINE "domain.points = 4; data.truth = \"x\"; data.sigma = 1;\n"

static void write_files(void)
{
    g_autoptr(GString) table = g_string_new("x,y,code,fill,level,wet,Hg (ppm),v\n");
    for (int i = 0; i < 12; i++)
        g_string_append_printf(table, "%g,%g,%g,%g,5,%s,1,%g\n", i / 12.0, i * 5 % 12 / 12.0,
                               i == 3 ? -99.99 : 50 + i, i == 4 ? 1e20 : i,
                               i % 2 ? "TRUE" : "False", sin(i));
    scratch_file("sites.csv", table->str);
    scratch_file("copies.csv", "x,y,v\n0,0,1\n1,0,3\n0,1,2\n1,0,3\n");
    scratch_file("rays.csv", "a,b,v\n0,1,1\n0,0.5,3\n0.2,1,2\n0,0.5,3\n");
    scratch_file("twice.txt", "1 0\n2 1\n1 0\n");
    scratch_file("row.txt", "5 3 5\n");
    scratch_file("three.txt", "1\n3\n2\n");
    scratch_file("K.txt", "1 0\n2 0\n4 0\n");
    scratch_file("skew.txt", "2 1\n0 2\n");
    scratch_file("indefinite.txt", "1 2\n2 1\n");
    scratch_file("singular.txt", "1 0\n0 0\n");
}

static const struct {
    int status;
    const char *config, *sets, *message;
} inputs[] = {
    {2, LINE "prior.covariance = \"1 - A\";", "",
     "in.cfg:2: error: prior.covariance \"1 - A\" is -"},
    {2, LINE "noise.covariance = \"sqrt(-A)\";", "", "must be finite and positive"},
    {2, LINE, "--set sampler.draws=1e8 --set sampler.chains=1000", "GB of memory"},
    {2, "domain.points = 4; data.file = \"three.txt\";", "", "3 values, but the grid has 4"},
    {2, SITES SPARSE "domain.upper = 0.5;", "", "sites.csv:9: error: x is 0.583333, outside"},
    {2, SITES, "--set data.file=absent.csv", "absent.csv: error: cannot read this file"},
    {2, SITES, "--set data.value=level", "the data do not vary"},
    {2, SITES, "--set data.covariates=level", "the covariate \"level\" is zero, or a combination"},
    {2, MATRICES "prior.covariance_matrix = \"skew.txt\";", "", "not symmetric: row 1, column 2"},
    {2, MATRICES "prior.covariance_matrix = \"indefinite.txt\";", "", "not positive semidefinite"},
    {2, MATRICES "prior.precision_matrix = \"indefinite.txt\";", "", "not positive semidefinite"},
    {2, MATRICES "prior.precision_matrix = \"singular.txt\";", "", "the data cannot see"},
    {2, MATRICES "noise.covariance_matrix = \"singular.txt\";", "", "2 rows, but there are 3 data"},
    {0, SITES SPARSE, "--set data.file=copies.csv", "copies of an earlier one"},
    {0, "data.file = \"rays.csv\"; forward.rays = [\"a\", \"b\"]; domain.points = 4;", "",
     "copies of an earlier one"},
    {0, MATRICES SPARSE, "--set forward.matrix=twice.txt --set data.file=row.txt",
     "in both site and value: 1"},
    {2, "domain.points = [3, 2]; data.file = \"K.txt\";", "", "domain.points = [2, 3] reads"},
    {2, SITES, "--set 'data.value=log(Hg)'", "the column \"Hg (ppm)\" alone"},
    {2, SITES, "--set 'data.error=1e200'", "sites.csv:2: error: data.error is 1e+200"},
    {0, SITES SPARSE, "--set 'data.coordinates=[\"x\", \"y + 1e4 * (x == 0)\"]'",
     "warning: most sites lie within"},
    {2, SITES, "--set data.value=code", "sites.csv:5: error: -99.99 in column \"code\" lies apart"},
    {2, SITES, "--set data.value=fill", "data.missing = [1e+20]"},
    {0, SITES SPARSE, "--set 'data.value=x == 0.25 ? -1234 : v'",
     "1 of the data have it, the first on line 5"},
    {0, "data.file = \"sites.csv\";", "", "note: the table's rows are taken as the grid's nodes"},
    {0, SITES "domain.upper = 0.5;", "", "outside the domain, and inform the field in it: 7 of 12"},
    {0, SITES "domain = { lower = 5; upper = 6; };", "", "warning: every site lies outside"},
};

START_TEST(the_cause_is_named)
{
    scratch_file("in.cfg", inputs[_i].config);
    g_autofree char *arguments = g_strconcat("check in.cfg ", inputs[_i].sets, NULL);
    const program_run run = run_hibis(inputs[_i].status, arguments);
    assert_contains(run.err, inputs[_i].message);
    if (inputs[_i].status)
        assert_contains(run.err, "\n  try: ");
}

START_TEST(an_ordinary_table_draws_no_remark)
{
    scratch_file("in.cfg", SITES);
    ck_assert_str_eq(run_hibis(0, "check in.cfg").err, "");
    ck_assert(!strstr(run_hibis(0, "check in.cfg --set data.covariates=wet").err, "warning"));
}

/* From "noise_sd" to the end of the first estimate, which has three digits. */
static char *noise_estimate(const char *arguments)
{
    return g_strndup(strstr(run_hibis(0, arguments).out, "\nnoise_sd"), 18);
}

START_TEST(a_huge_error_switches_a_datum_off)
{
    scratch_file("in.cfg", SITES SPARSE "domain = { points = [6, 6]; lower = 0; upper = 1; };\n"
                                        "prior.tau = 1; output.plots = \"none\";\n");
    g_autofree char *large = noise_estimate("run in.cfg --set 'data.error=x == 0 ? 1e3 : 1'");
    g_autofree char *huge = noise_estimate("run in.cfg --set 'data.error=x == 0 ? 1e30 : 1'");
    ck_assert_str_eq(large, huge);
    assert_contains(large, " 0.");
}

START_TEST(errors_too_small_to_resolve_are_refused)
{
    scratch_file("in.cfg", SITES "domain.points = [3, 3]; output.plots = \"none\";\n"
                                 "prior.kernel = { type = \"rbf\"; length = 0.1; };\n"
                                 "data.error = \"x < 0.1 ? 1e-9 : 1\";\n");
    assert_contains(run_hibis(2, "run in.cfg").err, "raise the least values of data.error");
}

START_TEST(a_trend_may_slope_across_a_grid_of_one_row)
{
    scratch_file("in.cfg", SITES "domain.points = [5, 1]; output.plots = \"none\";\n"
                                 "prior = { mean = \"linear\"; kernel = { type = \"rbf\"; "
                                 "length = 0.1; }; };\n");
    assert_contains(run_hibis(0, "run in.cfg").out, "slope in y");
}

START_TEST(an_example_is_written_whole_or_not_at_all)
{
    assert_contains(run_hibis_after("ulimit -f 1; exec", 1, "example wells").err, "cannot write");
    ck_assert(!scratch_has("wells"));
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, write_files, NULL);
    tcase_add_loop_test(tests, the_cause_is_named, 0, G_N_ELEMENTS(inputs));
    tcase_add_test(tests, an_ordinary_table_draws_no_remark);
    tcase_add_test(tests, a_huge_error_switches_a_datum_off);
    tcase_add_test(tests, errors_too_small_to_resolve_are_refused);
    tcase_add_test(tests, a_trend_may_slope_across_a_grid_of_one_row);
    tcase_add_test(tests, an_example_is_written_whole_or_not_at_all);
}
