/* How many threads the command takes, and what the environment may not do to them. */
#include <sched.h>

#include "base/libraries.h"
#include "cli/examples.h"

static int threads_after(const char *before, const char *options)
{
    g_autofree char *arguments = g_strconcat("--version ", options, NULL);
    const char *said = strstr(run_hibis_after(before, 0, arguments).out, "threads: ");
    return (int)strtol(said + strlen("threads: "), NULL, 10);
}

START_TEST(the_environment_sets_the_default_and_openblas_the_limit)
{
    ck_assert_int_eq(threads_after("OMP_NUM_THREADS=1 exec", ""), 1);
    ck_assert_int_eq(threads_after("OMP_THREAD_LIMIT=1 exec", ""), 1);
    ck_assert_int_eq(threads_after("OMPI_COMM_WORLD_LOCAL_SIZE=4096 exec", ""), 1);
    ck_assert_int_eq(threads_after("OMP_NUM_THREADS=1 exec", "--threads 3"),
                     MIN(3, hb_most_threads()));
    ck_assert_int_eq(threads_after(NULL, "--threads 1024"), MIN(1024, hb_most_threads()));
}

/* This process plays mpirun in a job of two cores, and the one rank of two gets one. */
START_TEST(ranks_share_the_cores_of_the_job_and_not_of_the_machine)
{
    cpu_set_t cores;
    ck_assert_int_eq(sched_getaffinity(0, sizeof cores, &cores), 0);
    for (int core = 0; CPU_COUNT(&cores) > 2; core++)
        CPU_CLR(core, &cores);
    ck_assert_int_eq(sched_setaffinity(0, sizeof cores, &cores), 0);
    ck_assert_int_eq(threads_after("OMPI_COMM_WORLD_LOCAL_SIZE=2 exec", ""), 1);
}

static const char *const BINDINGS[] = {"OMP_PROC_BIND=true", "OMP_PLACES=threads",
                                       "GOMP_CPU_AFFINITY=0"};

START_TEST(a_case_may_use_every_core_whatever_openmp_is_told)
{
    chmod(scratch_file("gnuplot", "#!/bin/sh\ngrep Cpus_allowed_list /proc/self/status >cores\n"),
          0755);
    scratch_file("a.cfg",
                 SMALL_PROBLEM "sweep = ({ key = \"output.plots\"; values = [\"svg\"]; });");
    g_autofree char *before = g_strconcat(BINDINGS[_i], " PATH=\"$PWD:$PATH\" exec", NULL);
    run_hibis_after(before, 0, "run a.cfg --threads 1");
    g_autofree char *own = NULL;
    ck_assert(g_file_get_contents("/proc/self/status", &own, NULL, NULL));
    assert_contains(own, scratch_text("cores"));
}

/* The matrices are large enough for OpenBLAS to share out its work, if it is let. */
START_TEST(a_list_of_thread_counts_changes_nothing)
{
    scratch_file("a.cfg", SMALL_PROBLEM);
#define DENSE "run a.cfg --threads 1 --set domain.points=900 --set sampler.backend=dense"
    run_hibis(0, DENSE " --out plain");
    run_hibis_after("OMP_NUM_THREADS=2,2 exec timeout 100", 0, DENSE " --out list");
    assert_same_results("plain", "list");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_environment_sets_the_default_and_openblas_the_limit);
    tcase_add_test(tests, ranks_share_the_cores_of_the_job_and_not_of_the_machine);
    tcase_add_loop_test(tests, a_case_may_use_every_core_whatever_openmp_is_told, 0,
                        G_N_ELEMENTS(BINDINGS));
    tcase_add_test(tests, a_list_of_thread_counts_changes_nothing);
}
