#include "base/libraries.h"

#include <cblas.h>
#include <fftw3.h>
#include <gsl/gsl_errno.h>
#include <lapacke_utils.h>
#include <omp.h>
#include <string.h>

/* Settings of the whole process are changed by the first caller in, and restored by the last out.
 */
static struct {
    GMutex lock;
    GCond left;
    int threads, blas_threads;
    gsl_error_handler_t *gsl_handler;
} shared;
static _Thread_local int depth;

/* This replaces LAPACKE's own, which prints to stdout and returns without having computed. Running
 * out of memory there ends as it does in GLib. */
void LAPACKE_xerbla(const char *name, lapack_int info)
{
    if (info == LAPACK_WORK_MEMORY_ERROR || info == LAPACK_TRANSPOSE_MEMORY_ERROR)
        g_log("GLib", G_LOG_LEVEL_ERROR, "%s failed to allocate memory", name);
}

/* Asked for "C", newlocale returns a constant. */
hb_locale hb_use_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", NULL));
}

/* The serial build, which has no locks, states no limit. */
int hb_most_threads(void)
{
    static const char key[] = "MAX_THREADS=";
    g_mutex_lock(&shared.lock); /* OpenBLAS writes the text anew in one buffer. */
    const char *stated = strstr(openblas_get_config(), key);
    const int most = stated ? (int)strtol(stated + strlen(key), NULL, 10) : 1;
    g_mutex_unlock(&shared.lock);
    return most;
}

/* The OpenMP build follows the calling thread's OpenMP default instead. */
static void set_blas_threads(int threads)
{
    if (openblas_get_parallel() == OPENBLAS_THREAD)
        openblas_set_num_threads(threads);
}

hb_libraries hb_libraries_enter(int threads)
{
    const int most = hb_most_threads();
    const hb_libraries entered = {depth++ ? 0 : MIN(threads, most), omp_get_max_threads(),
                                  hb_use_c_locale()};
    omp_set_num_threads(1);
    g_mutex_lock(&shared.lock);
    while (shared.threads + entered.threads > most)
        g_cond_wait(&shared.left, &shared.lock);
    if (shared.threads == 0) {
        shared.gsl_handler = gsl_set_error_handler_off();
        shared.blas_threads = openblas_get_num_threads();
        set_blas_threads(1);
        fftw_make_planner_thread_safe(); /* The host cannot take our lock on the planner. */
    }
    shared.threads += entered.threads;
    g_mutex_unlock(&shared.lock);
    return entered;
}

void hb_libraries_leave(const hb_libraries *entered)
{
    g_mutex_lock(&shared.lock);
    shared.threads -= entered->threads;
    if (shared.threads == 0) {
        gsl_set_error_handler(shared.gsl_handler);
        set_blas_threads(shared.blas_threads);
    }
    g_cond_broadcast(&shared.left);
    g_mutex_unlock(&shared.lock);
    omp_set_num_threads(entered->openmp_threads);
    uselocale(entered->locale);
    depth--;
}
