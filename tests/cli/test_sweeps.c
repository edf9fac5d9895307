#include <unistd.h>

#include "cli/examples.h"

static void write_configs(void)
{
    scratch_file("small.cfg", SMALL_PROBLEM);
    scratch_file("grid.cfg", SMALL_PROBLEM
                 "sweep = ({ key = \"domain.points\"; values = [16, 48]; },\n"
                 "         { key = \"sampler.method\"; values = [\"exact\", \"standard\"]; });\n");
    /* On one thread these run in order, and the second calls gnuplot. */
    scratch_file("y.csv", "y\n1\n3\n2\n5\n4\n6\n5\n3\n");
    scratch_file(
        "slow.cfg",
        "domain.points = 8; prior.covariance = \"A^(-1)\"; data.file = \"y.csv\";\n"
        "sampler.draws = 50; output.plots = \"none\";\n"
        "sweep = ({ cases = ({ name = \"a\"; }, { name = \"b\"; output.plots = \"svg\"; },\n"
        "                    { name = \"c\"; seed = 2; }); });\n");
}

/* The cell of sweep.csv in the first row that starts with `start`. */
static const char *cell(const char *table, const char *start, const char *column)
{
    g_auto(GStrv) lines = g_strsplit(scratch_text(table), "\n", -1);
    char **line = lines;
    while (*line && !g_str_has_prefix(*line, start))
        line++;
    ck_assert_msg(*line, "no row %s", start);
    g_auto(GStrv) names = g_strsplit(lines[0], ",", -1), cells = g_strsplit(*line, ",", -1);
    ck_assert_uint_eq(g_strv_length(cells), g_strv_length(names));
    size_t j = 0;
    while (names[j] && !g_str_equal(names[j], column))
        j++;
    ck_assert_msg(names[j], "no column %s", column);
    return g_intern_string(cells[j]);
}

static double number_after(const char *file, const char *object, const char *key)
{
    const char *at = strstr(strstr(scratch_text(file), object), key);
    return g_ascii_strtod(strchr(at, ':') + 1, NULL);
}

START_TEST(cases_equal_single_runs_on_any_threads)
{
    const program_run run = run_hibis(0, "run grid.cfg --threads 1");
    assert_contains(run.out, "a sweep of 4 cases");
    assert_contains(run.err, "warning: case points-48_method-standard: ");
    run_hibis(0, "run grid.cfg --threads 5");
    assert_same_results("results/grid", "results/grid-2");
    run_hibis(0, "run grid.cfg --out one --set 'sweep=[]' --set domain.points=48 "
                 "--set sampler.method=standard");
    assert_same_results("one", "results/grid/points-48_method-standard");

    const char *table = "results/grid/sweep.csv",
               *row = "points-48_method-standard,48,standard,tau,";
    ck_assert(
        g_str_has_prefix(scratch_text(table), "case,domain.points,sampler.method,parameter,"));
    for (const char *const *key = (const char *[]){"mean", "q95", "lag20", NULL}; *key; key++)
        ck_assert_double_eq(g_ascii_strtod(cell(table, row, *key), NULL),
                            number_after("one/summary.json", "\"tau\": {", *key));
    ck_assert_str_eq(cell(table, row, "log_evidence"), "");
    ck_assert_str_ne(cell(table, "points-48_method-exact", "log_evidence"), "");
    ck_assert_double_gt(g_ascii_strtod(cell(table, row, "seconds"), NULL), 0);
}

START_TEST(one_bad_case_stops_the_sweep_before_it_starts)
{
    assert_contains(run_hibis(0, "check grid.cfg").out, "points-48_method-standard");
    scratch_file("bad.cfg", SMALL_PROBLEM "sweep = ({ key = \"prior.covariance\";\n"
                                          "values = [\"1 / A\", \"-1 / A\", \"-2 / A\"]; });");
    assert_contains(run_hibis(2, "check bad.cfg").err, "bad.cfg:8: error: case covariance-1-A-2: ");
    assert_contains(run_hibis(2, "run bad.cfg --threads 3").err, "case covariance-1-A-2: ");
    ck_assert(!scratch_has("results"));
}

static const struct {
    int signal, status;
    bool to_group;
    const char *start, *resume, *folder;
} stops[] = {
    {SIGINT, 1, true, "run slow.cfg --threads 1 --out out", "run slow.cfg --resume --out out",
     "out"},
    {SIGKILL, 137, false, "run slow.cfg --threads 1", "run slow.cfg --resume", "results/slow"},
};

/* finish_hibis would wait for ever for an orphan, since the stuck case never ends by itself. */
START_TEST(a_stopped_sweep_resumes_to_the_same_bytes)
{
    program_run run = start_until_drawing(stops[_i].start);
    assert_contains(run_hibis(2, stops[_i].resume).err, "still running");
    kill(stops[_i].to_group ? -run.process : run.process, stops[_i].signal);
    finish_hibis(&run);
    ck_assert_int_eq(run.status, stops[_i].status);
    g_autofree char *table = g_build_filename(stops[_i].folder, "sweep.csv", NULL);
    g_autofree char *first = g_build_filename(stops[_i].folder, "a", "summary.json", NULL);
    ck_assert(!scratch_has(table));
    const char *timed = scratch_text(first);

    assert_contains(run_hibis(0, stops[_i].resume).err, "1 of 3 cases are done");
    ck_assert_str_eq(scratch_text(first), timed);
    assert_contains(run_hibis(0, "run slow.cfg --out whole --resume").err, "no sweep to resume");
    assert_same_results(stops[_i].folder, "whole");
    assert_contains(run_hibis(0, stops[_i].resume).err, "finished already");
    ck_assert(!scratch_has("results/slow-2"));
}

static void stop_halfway(const char *arguments)
{
    program_run run = start_until_drawing(arguments);
    kill(run.process, SIGTERM);
    finish_hibis(&run);
    assert_contains(run.err, "interrupted; 1 of 3 cases are kept");
}

START_TEST(only_the_same_sweep_is_resumed)
{
    stop_halfway("run slow.cfg --threads 1");
    assert_contains(run_hibis(2, "run slow.cfg --out results/slow").err, "add --resume");
    assert_contains(run_hibis(2, "plot results/slow").err, "unfinished");
    assert_contains(run_hibis(2, "run slow.cfg --resume --set sampler.draws=51").err, "draws = 51");
    scratch_file("y.csv", "y\n1\n3\n2\n5\n4\n6\n5\n4\n");
    assert_contains(run_hibis(2, "run slow.cfg --resume").err, "y.csv has changed");
    g_autofree char *older = g_strdup(scratch_text("results/slow/inputs.txt"));
    older[strlen("# hibis ")] = 'x';
    scratch_file("results/slow/inputs.txt", older);
    assert_contains(run_hibis(2, "run slow.cfg --resume").err, "another version");
}

START_TEST(force_keeps_the_earlier_result_until_the_sweep_is_complete)
{
    run_hibis(0, "run grid.cfg --out out");
    scratch_file("out/points-16_method-exact/mine.txt", "mine");
    const char *before = scratch_text("out/sweep.csv");
    stop_halfway("run slow.cfg --threads 1 --out out --force");
    ck_assert_str_eq(scratch_text("out/sweep.csv"), before);
    run_hibis_after(WITHOUT_GNUPLOT, 0, "run slow.cfg --out out --resume");
    ck_assert_str_eq(cell("out/sweep.csv", "c,", "status"), "done");
    ck_assert(!scratch_has("out/sweep.unfinished") && !scratch_has("out/points-48_method-exact"));
    run_hibis(2, "run grid.cfg --out out --resume");
    assert_contains(run_hibis(0, "run grid.cfg --out out --resume --force").err, "starts afresh");
    run_hibis(0, "run small.cfg --out out --force");
    ck_assert(!scratch_has("out/sweep.csv") && !scratch_has("out/a"));
    ck_assert_str_eq(scratch_text("out/points-16_method-exact/mine.txt"), "mine");
}

START_TEST(a_case_that_cannot_be_written_is_reported_and_tried_again)
{
#define UNEVEN "run small.cfg --set 'sweep=({ key = \"sampler.draws\"; values = [50, 9000, 60]; })'"
    const program_run run = run_hibis_after("ulimit -f 300; exec", 1, UNEVEN " --out out");
    assert_contains(run.err, "case draws-9000: cannot write");
    assert_contains(run.out, "(failed)");
    ck_assert_str_eq(cell("out/sweep.csv", "draws-9000", "status"), "failed");
    ck_assert_str_eq(cell("out/sweep.csv", "draws-60", "status"), "done");
    run_hibis(0, UNEVEN " --out out --resume");
    run_hibis(0, UNEVEN " --out whole");
    assert_same_results("out", "whole");
}

START_TEST(few_file_descriptors_are_enough)
{
    run_hibis_after(
        "ulimit -n 12; exec", 0,
        "run small.cfg --threads 2 --set sampler.draws=10 "
        "--set 'sweep=({ key = \"seed\"; values = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]; })'");
    ck_assert_str_eq(cell("results/small/sweep.csv", "seed-10", "status"), "done");
}

START_TEST(plot_draws_the_sweep_and_its_cases)
{
    const program_run run = run_hibis_after(
        WITHOUT_GNUPLOT, 0,
        "run small.cfg --out out --set output.plots=png --set 'sweep=({ cases = ("
        "{ name = \"=<b>%\"; }, { name = \"known\"; prior.delta = 1; noise.sigma = 400; }); })'");
    assert_contains(run.err, "warning: figures are missing");
    assert_contains(scratch_text("out/sweep.csv"), "\nb,\"'=<b>%\",");
    ck_assert_str_ne(cell("out/sweep.csv", "known,", "rmse"), "");
    ck_assert(!scratch_has("out/b/report.html"));
    ck_assert_str_eq(run_hibis(0, "plot out --set output.plots=svg").err, "");
    ck_assert_int_eq(count_entries("out/figures"), 6);
    assert_contains(scratch_text("out/figures/seconds.svg"), "=&lt;b");
    assert_contains(scratch_text("out/report.html"), "(all known)");
    ck_assert(scratch_has("out/b/figures/traces.svg") && scratch_has("out/known/report.html"));
}

START_TEST(two_ranks_share_a_sweep_and_write_one_result)
{
    /* This gnuplot ends only once both ranks have called it. */
    chmod(scratch_file("gnuplot", "#!/bin/sh\ntouch rank$OMPI_COMM_WORLD_RANK\n"
                                  "until test -e rank0 -a -e rank1; do sleep 0.02; done\n"),
          0755);
    run_hibis_after("PATH=\"$PWD:$PATH\" " MPIRUN, 0,
                    "run grid.cfg --threads 1 --set 'sweep=({ cases = ({ name = \"a\"; "
                    "output.plots = \"svg\"; }, { name = \"b\"; output.plots = \"svg\"; }); })'");
    run_hibis_after(MPIRUN, 0, "run grid.cfg");
    run_hibis(0, "run grid.cfg --out alone");
    assert_same_results("results/grid-2", "alone");
    assert_contains(run_hibis_after(MPIRUN, 0, "run small.cfg").err, "only rank 0 works");
    ck_assert_int_eq(count_entries("results"), 3);
    const char *said = run_hibis_after(MPIRUN, 2, "run grid.cfg --out alone").err;
    assert_contains(said, "--force");
    ck_assert(strstr(said, "error: ") == g_strrstr(said, "error: "));
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, write_configs, NULL);
    tcase_add_test(tests, cases_equal_single_runs_on_any_threads);
    tcase_add_test(tests, one_bad_case_stops_the_sweep_before_it_starts);
    tcase_add_loop_test(tests, a_stopped_sweep_resumes_to_the_same_bytes, 0, G_N_ELEMENTS(stops));
    tcase_add_test(tests, only_the_same_sweep_is_resumed);
    tcase_add_test(tests, force_keeps_the_earlier_result_until_the_sweep_is_complete);
    tcase_add_test(tests, a_case_that_cannot_be_written_is_reported_and_tried_again);
    tcase_add_test(tests, few_file_descriptors_are_enough);
    tcase_add_test(tests, plot_draws_the_sweep_and_its_cases);
    if (has_mpi())
        tcase_add_test(tests, two_ranks_share_a_sweep_and_write_one_result);
    else
        puts("Open MPI is not installed, so sweeps under mpirun go untested.");
}
