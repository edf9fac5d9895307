#include "base/version.h"
#include "cli/examples.h"

static void write_config(void)
{
    scratch_file("small.cfg", SMALL_PROBLEM);
}

static const struct {
    const char *arguments, *message;
} misuses[] = {
    {"", "no command"},
    {"small.cfg", "try: hibis run small.cfg"},
    {"run", "takes one CONFIG"},
    {"run small.cfg seed=2", "with --set before each"},
    {"run small.cfg --fast", "--fast"},
    {"run small.cfg --threads 0", "--threads is 0"},
    {"run absent.cfg", "absent.cfg"},
    {"run small.cfg --set sampler.drws=5", "sampler.draws"},
    {"check small.cfg --set domain.points=-3", "-3"},
    {"run small.cfg --out small.cfg", "this is a file"},
    {"plot .", "no finished result"},
    {"plot . --set seed=2", "only output.plots, not \"seed\""},
    {"plot . --out there", "no --out"},
};

START_TEST(misuse_gives_status_2_and_writes_nothing)
{
    const program_run run = run_hibis(2, misuses[_i].arguments);
    assert_contains(run.err, misuses[_i].message);
    ck_assert_str_eq(run.out, "");
    ck_assert(!scratch_has("results"));
}

START_TEST(help_version_and_check_only_print)
{
    assert_contains(run_hibis(0, "--help").out, "plot DIR");
    assert_contains(run_hibis(0, "--help").out, "[OPTION…]");
    assert_contains(run_hibis(0, "--version").out, "hibis " HB_VERSION);
    assert_contains(run_hibis(0, "check small.cfg").out, "unknowns   32");
    ck_assert(!scratch_has("results"));
}

START_TEST(default_folders_are_numbered)
{
    const program_run first = run_hibis(0, "run small.cfg");
    assert_contains(first.out, "R-hat");
    assert_contains(first.out, "Results are in results/small\n");
    assert_contains(run_hibis(0, "run small.cfg").out, "Results are in results/small-2\n");
    assert_same_results("results/small", "results/small-2");
}

START_TEST(quiet_keeps_only_warnings)
{
#define SHORT_CHAINS "run small.cfg --set sampler.method=standard --set sampler.draws=20 --resume"
    const program_run loud = run_hibis(0, SHORT_CHAINS),
                      quiet = run_hibis(0, SHORT_CHAINS " --quiet");
    assert_contains(loud.err, "note: starting afresh");
    ck_assert_str_eq(quiet.out, "");
    assert_contains(quiet.err, "warning: ");
    ck_assert(!strstr(quiet.err, "note: "));
}

START_TEST(settings_that_go_unused_are_noted)
{
    ck_assert(!strstr(run_hibis(0, "run small.cfg").err, "not used"));
    assert_contains(run_hibis(0, "run small.cfg --set sampler.start.sigma=7").err,
                    "note: given but not used: sampler.start.sigma");
}

START_TEST(force_replaces_a_result_and_spares_other_files)
{
    run_hibis(0, "run small.cfg --out out");
    scratch_file("out/mine.txt", "mine");
    const char *before = scratch_text("out/draws.csv");
    assert_contains(run_hibis(2, "run small.cfg --out out --set seed=2").err, "--force");
    ck_assert(g_str_equal(scratch_text("out/draws.csv"), before));
    run_hibis(0, "run small.cfg --out out --set seed=2 --force");
    ck_assert(!g_str_equal(scratch_text("out/draws.csv"), before));
    ck_assert_str_eq(scratch_text("out/mine.txt"), "mine");
}

/* The last three stop when they have draws enough. */
static const char *const methods[] = {
    "sampler = { method = exact; draws = 300; };", "sampler = { method = standard; draws = 300; };",
    "sampler = { method = standard; ess = 20; };", "sampler = { method = hamiltonian; ess = 20; };",
    "sampler = { method = single_site; ess = 20; }; prior.differences = laplace;"};

START_TEST(threads_and_a_rerun_change_no_byte)
{
    g_autofree char *config = g_strconcat(
        "domain.points = 32; forward.operator = \"1 / (1 + A / 1000)\"; output.plots = none;"
        "data = { truth = \"sin(2 * pi * x)\"; sigma = 400; };",
        methods[_i], NULL);
    scratch_file("config.cfg", config);
    run_hibis(0, "run config.cfg --out one --threads 1");
    run_hibis(0, "run config.cfg --out three --threads 3");
    assert_same_results("one", "three");
    run_hibis(0, "run one/config.cfg --out again");
    assert_same_results("one/config.cfg", "again/config.cfg");
    assert_same_results("one/draws.csv", "again/draws.csv");
    assert_same_results("one/field.csv", "again/field.csv");
}

START_TEST(a_terminal_gets_a_bar_and_ctrl_c_leaves_nothing)
{
    program_run run = {.on_terminal = true};
    start_hibis(&run, "run small.cfg --out out --threads 1 --set sampler.method=standard "
                      "--set sampler.burn_in=10000000 --set domain.points=4096");
    await_error_text(&run, "] ");
    kill(-run.process, SIGINT);
    finish_hibis(&run);
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "\r\033[K");
    assert_contains(run.err, "interrupted");
    ck_assert(!scratch_has("out"));
}

START_TEST(ctrl_c_while_writing_keeps_the_earlier_result)
{
    run_hibis(0, "run small.cfg --out results/out");
    const char *before = scratch_text("results/out/summary.json");
    program_run run =
        start_until_drawing("run small.cfg --out results/out --force --set output.plots=svg");
    kill(run.process, SIGINT);
    scratch_file("go-on", "");
    finish_hibis(&run);
    ck_assert_int_eq(run.status, 1);
    ck_assert_str_eq(scratch_text("results/out/summary.json"), before);
    ck_assert_int_eq(count_entries("results"), 1);
}

START_TEST(a_failed_write_gives_status_1)
{
    assert_contains(run_hibis_after("ulimit -f 8; exec", 1, "run small.cfg").err, "cannot write");
    ck_assert_int_eq(count_entries("results"), 0);
    assert_contains(run_hibis(1, "check small.cfg >/dev/full").err, "standard output");
}

START_TEST(without_gnuplot_the_numbers_are_saved_and_plot_draws_later)
{
    const program_run run =
        run_hibis_after(WITHOUT_GNUPLOT, 0, "run small.cfg --out out --set output.plots=png");
    assert_contains(run.err, "warning: figures are missing");
    ck_assert(scratch_has("out/field.csv") && !scratch_has("out/figures"));
    ck_assert(!strstr(run_hibis(0, "plot out --set output.plots=svg").err, "missing"));
    ck_assert(scratch_has("out/figures/traces.svg"));
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, write_config, NULL);
    tcase_add_loop_test(tests, misuse_gives_status_2_and_writes_nothing, 0, G_N_ELEMENTS(misuses));
    tcase_add_test(tests, help_version_and_check_only_print);
    tcase_add_test(tests, default_folders_are_numbered);
    tcase_add_test(tests, quiet_keeps_only_warnings);
    tcase_add_test(tests, settings_that_go_unused_are_noted);
    tcase_add_test(tests, force_replaces_a_result_and_spares_other_files);
    tcase_add_loop_test(tests, threads_and_a_rerun_change_no_byte, 0, G_N_ELEMENTS(methods));
    if (g_file_test("/dev/pts/ptmx", G_FILE_TEST_EXISTS))
        tcase_add_test(tests, a_terminal_gets_a_bar_and_ctrl_c_leaves_nothing);
    else
        puts("/dev/pts is not mounted, so the progress bar goes untested.");
    tcase_add_test(tests, ctrl_c_while_writing_keeps_the_earlier_result);
    tcase_add_test(tests, a_failed_write_gives_status_1);
    tcase_add_test(tests, without_gnuplot_the_numbers_are_saved_and_plot_draws_later);
}
