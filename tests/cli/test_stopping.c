#include <errno.h>
#include <fcntl.h>
#include <fftw3.h>
#include <lapacke.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/examples.h"
#include "cli/stopping.h"

static void write_config(void)
{
    scratch_file("small.cfg", SMALL_PROBLEM);
}

START_TEST(a_reader_that_leaves_does_not_cost_the_result)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    close(ends[0]);
    ck_assert_int_eq(dup2(ends[1], 9), 9);
    run_hibis(0, "run small.cfg --out out --resume >&9 2>&9"); /* A note comes first. */
    ck_assert(scratch_has("out/summary.json"));
}

START_TEST(closed_streams_do_no_harm)
{
    run_hibis(0, "run small.cfg --out open");
    run_hibis(0, "run small.cfg --out closed <&- >&- 2>&-");
    assert_same_results("open", "closed");
}

START_TEST(a_second_ctrl_c_does_not_wait_for_gnuplot)
{
    program_run run = start_until_drawing("run small.cfg --out out --set output.plots=svg");
    for (struct pollfd said = {run.errors, POLLIN, 0}; poll(&said, 1, 20) == 0;)
        kill(run.process, SIGINT);
    finish_hibis(&run);
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "interrupted again");
    ck_assert(!scratch_has("out"));
}

/* A sanitizer cannot start under a limit on memory. */
#ifndef __SANITIZE_ADDRESS__

START_TEST(too_little_memory_for_openblas_is_no_hang)
{
    assert_contains(run_hibis_after("ulimit -d 20000; exec", 1, "run small.cfg").err,
                    "out of memory");
}

static void starve(void)
{
    hb_stopping_install();
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    setrlimit(RLIMIT_DATA, &(struct rlimit){1, 1});
}

START_TEST(fftw_without_memory_is_no_crash)
{
    enum { PRIME = 1000003 };
    g_autofree fftw_complex *x = g_new0(fftw_complex, PRIME);
    starve();
    fftw_plan_dft_1d(PRIME, x, x, FFTW_FORWARD, FFTW_ESTIMATE);
}

START_TEST(lapacke_without_memory_does_not_return)
{
    enum { N = 1000 };
    g_autofree double *a = g_new0(double, (size_t)N *N), *values = g_new(double, N);
    starve();
    LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', N, a, N, values);
}

START_TEST(another_crash_is_not_blamed_on_memory)
{
    starve();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    errno = 0;
    raise(SIGSEGV);
}

#endif

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, write_config, NULL);
    tcase_add_test(tests, a_reader_that_leaves_does_not_cost_the_result);
    tcase_add_test(tests, closed_streams_do_no_harm);
    tcase_add_test(tests, a_second_ctrl_c_does_not_wait_for_gnuplot);
#ifndef __SANITIZE_ADDRESS__
    tcase_add_test(tests, too_little_memory_for_openblas_is_no_hang);
    tcase_add_exit_test(tests, fftw_without_memory_is_no_crash, HB_FAILED);
    tcase_add_exit_test(tests, lapacke_without_memory_does_not_return, HB_FAILED);
    tcase_add_test_raise_signal(tests, another_crash_is_not_blamed_on_memory, SIGSEGV);
#endif
}
