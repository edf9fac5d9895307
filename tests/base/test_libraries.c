#include <cblas.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_sf_bessel.h>
#include <omp.h>

#include "base/libraries.h"
#include "support/test.h"

/* The test program has entered once, with one thread; this makes it a mere host again. */
static void become_host(void)
{
    hb_libraries_leave(&(hb_libraries){1, 1});
}

static int complaints;

static void complain(G_GNUC_UNUSED const char *reason, G_GNUC_UNUSED const char *file,
                     G_GNUC_UNUSED int line, G_GNUC_UNUSED int code)
{
    complaints++;
}

START_TEST(the_host_gets_its_settings_back)
{
    gsl_set_error_handler(complain);
    omp_set_num_threads(3);
    {
        g_auto(hb_libraries) outer = hb_libraries_enter(hb_most_threads());
        {
            g_auto(hb_libraries) nested = hb_libraries_enter(1);
        }
        gsl_sf_bessel_Knu(1.5, -1);
        ck_assert_int_eq(complaints, 0);
        ck_assert_int_eq(omp_get_max_threads(), 1);
    }
    ck_assert_int_eq(omp_get_max_threads(), 3);
    ck_assert(gsl_set_error_handler(NULL) == complain);
}

static int inside, crowded;

/* Each asks for more than half of the threads, so no two fit. */
static void *call(G_GNUC_UNUSED void *unused)
{
    omp_set_num_threads(3);
    g_auto(hb_libraries) libraries = hb_libraries_enter(hb_most_threads() / 2 + 1);
    g_atomic_int_add(&crowded, g_atomic_int_add(&inside, 1));
    g_usleep(10000);
    g_atomic_int_add(&inside, -1);
    return GINT_TO_POINTER(omp_get_max_threads());
}

START_TEST(callers_on_any_thread_share_what_openblas_bears)
{
    GThread *callers[4];
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++)
        callers[i] = g_thread_new(NULL, call, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++)
        ck_assert_int_eq(GPOINTER_TO_INT(g_thread_join(callers[i])), 1);
    ck_assert_int_eq(crowded, 0);
}

/* The program's call comes here, to stand for other builds of OpenBLAS. */
static char *config = "OpenBLAS 0.3.21 DYNAMIC_ARCH USE_OPENMP Zen MAX_THREADS=64";

char *openblas_get_config(void)
{
    return config;
}

START_TEST(the_most_threads_are_those_that_openblas_was_built_for)
{
    ck_assert_int_eq(hb_most_threads(), 64);
    config = "OpenBLAS 0.3.21 DYNAMIC_ARCH Zen SINGLE_THREADED";
    ck_assert_int_eq(hb_most_threads(), 1);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, become_host, NULL);
    tcase_add_test(tests, the_host_gets_its_settings_back);
    tcase_add_test(tests, callers_on_any_thread_share_what_openblas_bears);
    tcase_add_test(tests, the_most_threads_are_those_that_openblas_was_built_for);
}
