/* Whether a kernel can serve as a covariance. */
#pragma once

#include "kernel/kernel.h"

/* Refuses an n x n Gram matrix with an entry that is infinite or NaN. */
hb_status hb_kernel_check_finite(const hb_kernel *kernel, size_t n, const double *gram,
                                 hb_error *err);

/* Leaves the n x n Gram matrix symmetric and positive semidefinite to rounding, by the kernel's
 * repair if it needs one, or refuses it. A complex kernel is always refused. One that is valid by
 * construction costs nothing. */
hb_status hb_kernel_make_valid(const hb_kernel *kernel, size_t n, double *gram, hb_error *err);
