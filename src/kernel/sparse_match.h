/* A sparse prior to suggest where a kernel is too costly. */
#pragma once

#include "kernel/kernel.h"

/* The formula for prior.precision whose covariance is most like the kernel, up to its scale. The
 * caller frees it. NULL if no part of the kernel has a length. */
char *hb_kernel_sparse_match(const hb_kernel *kernel, size_t dimension);
