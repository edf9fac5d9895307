#pragma once

/* Puts the numerical libraries in the state that hibis assumes; call it first. GSL returns errors
 * instead of aborting. BLAS runs on one thread, so that no result depends on the number of
 * threads; this also sets OpenMP's default to one, so parallel regions need `num_threads`. */
void hb_libraries_start(void);
