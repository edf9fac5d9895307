#include "base/libraries.h"

#include <cblas.h>
#include <gsl/gsl_errno.h>
#include <malloc.h>

void hb_libraries_start(void)
{
    gsl_set_error_handler_off();
    openblas_set_num_threads(1);
    /* Else each step's work space goes back to the system, to be faulted in again. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}
