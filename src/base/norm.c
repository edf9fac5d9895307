#include "base/norm.h"

#include <math.h>

double hb_norm1(size_t count, const double *x, size_t stride)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t k = 0; k < count; k++)
        sum += fabs(x[k * stride]);
    return sum;
}
