#include "design/spread.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

hb_spread hb_spread_new(size_t size, size_t flat_count)
{
    const size_t block = size * flat_count + 1, square = flat_count * flat_count + 1;
    return (hb_spread){size,
                       flat_count,
                       .variances = g_new0(double, size),
                       .flat = g_new0(double, block),
                       .precision = g_new0(double, square),
                       .basis = g_new0(double, square),
                       .directions = g_new0(double, block)};
}

hb_spread hb_spread_at(const hb_spread *spread, size_t count, const size_t *sites)
{
    const size_t p = spread->flat_count;
    hb_spread copy = hb_spread_new(count, p);
    for (size_t i = 0; i < count; i++) {
        const size_t site = sites ? sites[i] : i;
        copy.variances[i] = spread->variances[site];
        for (size_t a = 0; a < p; a++)
            copy.flat[a * count + i] = spread->flat[a * spread->size + site];
    }
    memcpy(copy.precision, spread->precision, p * p * sizeof(double));
    copy.typical = spread->typical;
    hb_spread_resolve(&copy);
    return copy;
}

hb_spread hb_spread_leading(const hb_spread *spread, size_t sites)
{
    return hb_spread_at(spread, sites, NULL);
}

void hb_spread_clear(hb_spread *spread)
{
    g_free(spread->variances);
    g_free(spread->flat);
    g_free(spread->precision);
    g_free(spread->basis);
    g_free(spread->directions);
}

void hb_spread_resolve(hb_spread *spread)
{
    const size_t p = spread->flat_count, size = spread->size;
    if (p == 0)
        return;
    g_autofree double *values = g_new(double, p);
    memcpy(spread->basis, spread->precision, p * p * sizeof(double));
    LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', p, spread->basis, p, values);
    const double rounding = 1e-14 * p * fmax(values[p - 1], spread->typical);
    for (spread->open = 0; spread->open < p && values[spread->open] <= rounding;)
        spread->open++;
    spread->log_determinant = 0;
    for (size_t a = spread->open; a < p; a++) {
        spread->log_determinant += log(values[a]);
        cblas_dscal(p, 1 / sqrt(values[a]), spread->basis + a * p, 1);
    }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, size, p, p, 1, spread->flat, size,
                spread->basis, p, 0, spread->directions, size);
}

/* With E = L^-1 (the observed rows of R):  R -= G E  and  J += E^T E. */
bool hb_spread_observe(hb_spread *spread, size_t count, double *columns, double *seen)
{
    const size_t p = spread->flat_count, size = spread->size, stride = size + count;
    double *L = columns + size;
    if (count == 0)
        return true;
    if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', count, L, stride) != 0)
        return false;
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, size, count, 1, L,
                stride, columns, stride);
    for (const double *g = columns; g < columns + count * stride; g += stride)
#pragma omp simd
        for (size_t i = 0; i < size; i++)
            spread->variances[i] -= g[i] * g[i];
    if (p == 0)
        return true;
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, count, p, 1, L,
                stride, seen, count);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, size, p, count, -1, columns, stride,
                seen, count, 1, spread->flat, size);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, p, count, 1, seen, count, 1,
                spread->precision, p);
    hb_spread_resolve(spread);
    return true;
}
