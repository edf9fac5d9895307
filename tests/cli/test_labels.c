/* Columns of labels, and a prior's mean and scale from files, as a user meets them. */
#include "cli/shipped.h"
#include "support/outcome.h"

#define BRIEFLY " --threads 1 --set sampler.draws=200 --set output.plots=none"

static const char *const odd_levels[] = {"=1+1", "\"a, \"\"b\"\"\"", "<b>x</b>", "'; ls `ls`",
                                         "é/β"};

/* Site i has the level i % count of g. Level b of t has four times the noise of level a. */
static void write_case(const char *const *levels, int count, const char *settings)
{
    g_autoptr(GString) text = g_string_new("x,g,t,v\n");
    for (int i = 0; i < 60; i++)
        g_string_append_printf(text, "%g,%s,%c,%g\n", i / 6.0, levels[i % count], 'a' + i / 2 % 2,
                               sin(i / 6.0) + i % count / 2.0 +
                                   (1 + 3 * (i / 2 % 2)) * sin(i * i) / 15);
    scratch_file("data.csv", text->str);
    g_string_printf(text,
                    "data = { file = \"data.csv\"; coordinates = [\"x\"]; value = \"v\"; };\n"
                    "domain.points = 12; prior.kernel.length = 2;\n%s\n",
                    settings);
    scratch_file("case.cfg", text->str);
}

static void write_plain_case(const char *settings)
{
    write_case((const char *[]){"north", "south", "west"}, 3, settings);
}

START_TEST(odd_levels_stay_text_and_are_drawn_again)
{
    write_case(odd_levels, G_N_ELEMENTS(odd_levels), "data.groups = \"g\";");
    const program_run run = run_hibis(0, "run case.cfg --out out --set sampler.draws=200");
    assert_contains(run.out, "g      =1+1");
    assert_contains(scratch_text("out/groups.csv"), "\ng,\"'=1+1\",");
    assert_contains(scratch_text("out/groups.csv"), "\ng,\"a, \"\"b\"\"\",");
    const char *page = scratch_text("out/report.html");
    ck_assert(strstr(page, "<td>&lt;b&gt;x&lt;/b&gt;</td>"));
    ck_assert(strstr(page, "<td>=1+1</td>"));
    ck_assert(scratch_has("out/figures/groups.png"));
    ck_assert_int_eq(remove(scratch_path("out/report.html")), 0);
    run_hibis(0, "plot out");
    ck_assert(g_str_equal(scratch_text("out/report.html"), page));
}
END_TEST

START_TEST(each_level_of_noise_gets_a_name_of_its_own)
{
    write_case((const char *[]){"a b", "a-b", "=é"}, 3, "noise.by = \"g\";");
    run_hibis(0, "run case.cfg --out out" BRIEFLY);
    ck_assert(g_str_has_prefix(scratch_text("out/draws.csv"),
                               "chain,draw,\"noise_sd__é\",tau,noise_sd_a_b,noise_sd_a_b_\n"));
}
END_TEST

static const struct {
    const char *settings, *targets, *message;
} refusals[] = {
    {"data.covariates = \"g\";", "x,g\n1,north\n2,east\n",
     "new.csv:3: error: the data have no level \"east\" of g, so its effect is unknown"},
    {"noise.by = \"t\";", "x,t\n1,c\n",
     "new.csv:2: error: the data have no level \"c\" of t, so its noise is unknown"},
    {"data.covariates = \"factor(g)\"; data.groups = \"g\";", "x\n1\n", "\"g\" is named twice"},
    {"noise.by = \"x\";", "x\n0\n", "at most 16"},
};

START_TEST(a_level_that_cannot_be_had_is_named)
{
    write_plain_case(refusals[_i].settings);
    scratch_file("new.csv", refusals[_i].targets);
    const program_run run = run_hibis(2, "run case.cfg --out out --set output.predict=new.csv");
    assert_contains(run.err, refusals[_i].message);
}
END_TEST

START_TEST(check_shows_every_hyperprior)
{
    write_plain_case("data.groups = \"g\"; noise.by = \"t\";"
                     "prior.group_sd = { distribution = \"gamma\"; shape = 2; rate = 3; };");
    const program_run run = run_hibis(0, "check case.cfg");
    assert_contains(run.out, "g_sd       gamma, shape 2, rate 3\n");
    assert_contains(run.out, "noise_sd_b exponential");
}
END_TEST

/* The effects' sd is about 0.5, and the noise sds are about 0.05 and 0.2. */
static const struct {
    const char *settings, *warning;
} faults[] = {
    {"prior.group_sd = { distribution = \"uniform\"; lower = 0.01; upper = 0.1; };",
     "g_sd presses against its hyperprior's limit, 0.1,.*\n.*limits of prior.group_sd"},
    {"noise.sd = { distribution = \"uniform\"; lower = 0.01; upper = 0.17; };",
     "noise_sd_b presses against its hyperprior's limit, 0.17,.*\n.*limits of noise.sd"},
};

START_TEST(a_warning_names_the_setting_at_fault)
{
    write_plain_case(faults[_i].settings);
    const program_run run =
        run_hibis(0, "run case.cfg --out out --set data.groups=g --set noise.by=t" BRIEFLY);
    ck_assert_msg(matches(run.err, faults[_i].warning) && !strstr(run.err, "parameters."), "%s",
                  run.err);
}
END_TEST

START_TEST(the_saved_config_repeats_the_run)
{
    write_plain_case("data.groups = \"g\"; data.covariates = \"t\"; noise.by = \"t\";");
    run_hibis(0, "run case.cfg --out out" BRIEFLY);
    run_hibis(0, "run out/config.cfg --out again");
    ck_assert_str_eq(scratch_text("again/groups.csv"), scratch_text("out/groups.csv"));
}
END_TEST

/* A plane is its own interpolant. The rows are found by their coordinates. */
START_TEST(a_file_of_nodal_values_is_its_formula)
{
    write_plain_case("domain.lower = -0.5; domain.upper = 11.5; domain.boundary = \"neumann\";");
    g_autoptr(GString) table = g_string_new("scale,mean,x\n");
    for (int x = 11; x >= 0; x--)
        g_string_append_printf(table, "%g,%g,%d\n", 1 + x / 4.0, 2 - x / 8.0, x);
    scratch_file("prior.csv", table->str);
    run_hibis(
        0,
        "run case.cfg --out file --set prior.mean=prior.csv --set prior.scale=prior.csv" BRIEFLY);
    run_hibis(0,
              "run case.cfg --out formula --set prior.mean=2-x/8 --set prior.scale=1+x/4" BRIEFLY);
    g_autoptr(outcome) file = read_outcome("file"), formula = read_outcome("formula");
    assert_agree("a file", formula, file);
}
END_TEST

START_TEST(a_coordinate_is_not_taken_for_the_mean)
{
    write_plain_case("");
    scratch_file("prior.csv", "level,x\n5,0\n6,1\n");
    const program_run run =
        run_hibis(2, "check case.cfg --set domain.points=2 --set prior.mean=prior.csv");
    assert_contains(run.err, "no column \"mean\", and its last one is a coordinate");
}
END_TEST

static const char *const lookalikes[] = {"A b", "a b.", "a\u00a0b", "\uff41 b"};

START_TEST(levels_that_look_alike_get_a_warning)
{
    write_case((const char *[]){"a b", lookalikes[_i], "c"}, 3, "data.groups = \"g\";");
    assert_contains(run_hibis(0, "check case.cfg").err, "two levels of g, though they look alike");
}
END_TEST

/* But for the levels, one transform would diagonalise this problem. */
START_TEST(noise_levels_count_on_a_whole_grid)
{
    write_plain_case("");
    scratch_file("case.cfg", "data = { file = \"data.csv\"; value = \"v\"; }; noise.by = \"t\";"
                             "domain.points = 60; prior.precision = \"(2 + A / 9)^2\";");
    run_hibis(0, "run case.cfg --out usual" BRIEFLY);
    run_hibis(0, "run case.cfg --out dense --set sampler.backend=dense" BRIEFLY);
    g_autoptr(outcome) usual = read_outcome("usual"), dense = read_outcome("dense");
    assert_agree("the usual back end", dense, usual);
    run_hibis(2, "check case.cfg --set sampler.backend=spectral");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, noise_levels_count_on_a_whole_grid);
    tcase_add_test(tests, a_coordinate_is_not_taken_for_the_mean);
    tcase_add_loop_test(tests, levels_that_look_alike_get_a_warning, 0, G_N_ELEMENTS(lookalikes));
    tcase_add_test(tests, odd_levels_stay_text_and_are_drawn_again);
    tcase_add_test(tests, each_level_of_noise_gets_a_name_of_its_own);
    tcase_add_loop_test(tests, a_level_that_cannot_be_had_is_named, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, check_shows_every_hyperprior);
    tcase_add_loop_test(tests, a_warning_names_the_setting_at_fault, 0, G_N_ELEMENTS(faults));
    tcase_add_test(tests, the_saved_config_repeats_the_run);
    tcase_add_test(tests, a_file_of_nodal_values_is_its_formula);
}
