#include "base/libraries.h"

#include <cblas.h>
#include <gsl/gsl_errno.h>

void hb_libraries_start(void)
{
    gsl_set_error_handler_off();
    openblas_set_num_threads(1);
}
