#pragma once

#include <stddef.h>

/* The sum of |x|. OpenBLAS's dasum rounds by where x lies in memory, so a rerun could differ. */
double hb_norm1(size_t count, const double *x, size_t stride);
