#include <signal.h>
#include <stdio.h>

#include "support/program.h"

#define RESUME "run a.cfg --resume --out out"

/* The saved chains, or NULL. */
static char *find_checkpoint(void)
{
    g_autoptr(GDir) entries = g_dir_open(scratch_path("."), 0, NULL);
    for (const char *entry; (entry = g_dir_read_name(entries));)
        if (g_str_has_suffix(entry, ".checkpoint"))
            return g_strdup(entry);
    return NULL;
}

/* The note comes once signals are caught, and long before the chains can end. */
static void interrupt(const char *note, int signal)
{
    program_run run = {0};
    start_hibis(&run, RESUME " --threads 1");
    await_error_text(&run, note);
    kill(run.process, signal);
    finish_hibis(&run);
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "the work is saved");
    ck_assert(!scratch_has("out"));
}

static void begin(int draws)
{
    g_autofree char *config =
        g_strdup_printf("data = { file = \"y.csv\"; };\nprior = { differences = \"horseshoe\"; };\n"
                        "sampler = { burn_in = 100; draws = %d; };\noutput = { plots = \"none\"; "
                        "field_draws = 2; };\n",
                        draws);
    scratch_file("a.cfg", config);
    scratch_file("y.csv", "0.1\n0\n0.2\n1.1\n0.9\n1\n0.1\n-0.1\n");
    interrupt("no run was saved", SIGINT);
}

START_TEST(a_stopped_run_resumes_to_the_same_bytes)
{
    begin(20000);
    interrupt("going on from", SIGTERM);
    assert_contains(run_hibis(0, RESUME " --threads 2").err, "going on from");
    ck_assert_ptr_null(find_checkpoint());
    run_hibis(0, "run a.cfg --out whole --threads 1");
    assert_same_results("out", "whole");
}
END_TEST

START_TEST(stopped_marginal_chains_resume_to_the_same_bytes)
{
    scratch_file("a.cfg",
                 "data = { file = \"y.csv\"; };\nprior = { kernel = { type = \"rbf\"; }; };\n"
                 "sampler = { method = \"marginal\"; draws = 5000; };\n"
                 "output = { plots = \"none\"; field_draws = 2; };\n");
    scratch_file("y.csv", "0.1\n0\n0.2\n1.1\n0.9\n1\n0.1\n-0.1\n");
    interrupt("no run was saved", SIGTERM);
    assert_contains(run_hibis(0, RESUME " --threads 2").err, "going on from");
    run_hibis(0, "run a.cfg --out whole --threads 1");
    assert_same_results("out", "whole");
}
END_TEST

START_TEST(only_the_same_run_is_resumed)
{
    begin(100000);
    assert_contains(run_hibis(2, RESUME " --set seed=2").err, "have changed");
    g_autofree char *saved = find_checkpoint();
    scratch_file(saved, "cut short");
    assert_contains(run_hibis(2, RESUME).err, "damaged");
    scratch_file("y.csv", "0.3\n0.1\n0.2\n1.1\n0.9\n1\n0.1\n-0.1\n");
    assert_contains(run_hibis(2, RESUME).err, "have changed");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_stopped_run_resumes_to_the_same_bytes);
    tcase_add_test(tests, stopped_marginal_chains_resume_to_the_same_bytes);
    tcase_add_test(tests, only_the_same_run_is_resumed);
}
