/* The state that hibis needs of its numerical libraries, borrowed for the length of a call. */
#pragma once

#include <glib.h>
#include <locale.h>

/* Gives the calling thread the C locale, whatever the host's is, and returns the one to put back.
 * A parallel region that reads or prints numbers needs it too. */
typedef locale_t hb_locale;
hb_locale hb_use_c_locale(void);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(hb_locale, uselocale, NULL)

/* How many threads OpenBLAS bears at once: more crash it, or change its answers. */
int hb_most_threads(void);

typedef struct {
    int threads;        /* Taken from hb_most_threads. */
    int openmp_threads; /* The calling thread's default, to be put back. */
    hb_locale locale;   /* The same. */
} hb_libraries;

/* Call it before any other work, on the thread that will do the work on up to `threads`. It waits
 * while other callers leave too few of hb_most_threads, and may be nested. Until it is left, the
 * locale is C, GSL returns errors instead of aborting, and BLAS runs on one thread, so that no
 * result depends on their number. OpenMP's default is then one thread too, so parallel regions need
 * `num_threads`. */
hb_libraries hb_libraries_enter(int threads);
void hb_libraries_leave(const hb_libraries *entered);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_libraries, hb_libraries_leave)
