#include "solver/pass.h"

#include <glib.h>

#include "base/simd.h"

enum { BLOCK = 512 }; /* So few normals never leave the first-level cache. */

/* With sd = q^(-1/2) and a standard normal e,
 *     w = sd (sigma s z sd + e),    r = z - s w = sd (delta z sd - s e).
 * The last form stays accurate when the noise is so small that s w rounds to z. */
HB_VECTORISED static void add_block(size_t count, const double *s, const double *z, double sigma,
                                    double delta, const double *normals, hb_sums *sums)
{
    double prior = 0, residual = 0, signal = 0, cross = 0;
#pragma omp simd reduction(+ : prior, residual, signal, cross)
    for (size_t k = 0; k < count; k++) {
        const double sd = 1 / sqrt(sigma * s[k] * s[k] + delta), datum = z[k] * sd;
        const double w = sd * (sigma * s[k] * datum + normals[k]), fit = s[k] * w;
        const double r = sd * (delta * datum - s[k] * normals[k]);
        prior += w * w;
        residual += r * r;
        signal += fit * fit;
        cross += fit * r;
    }
    sums->prior += prior;
    sums->residual += residual;
    sums->signal += signal;
    sums->cross += cross;
}

hb_sums hb_gibbs_pass(size_t count, const double *s, const double *z, double sigma, double delta,
                      hb_rng *rng)
{
    hb_sums sums = {0};
    _Alignas(64) double normals[BLOCK];
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t length = MIN(BLOCK, count - first);
        hb_rng_normals(rng, length, normals);
        add_block(length, s + first, z + first, sigma, delta, normals, &sums);
    }
    return sums;
}

HB_VECTORISED static double log_determinant(size_t count, const double *s, double lambda)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t k = 0; k < count; k++)
        sum += log1p(s[k] * s[k] / lambda);
    return sum;
}

double hb_modes_log_determinant(size_t count, const double *s, double lambda)
{
    return log_determinant(count, s, lambda);
}

HB_VECTORISED static double product(size_t count, const double *s, double lambda, const double *a,
                                    const double *b)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t k = 0; k < count; k++)
        sum += a[k] * b[k] * (lambda / (lambda + s[k] * s[k]));
    return sum;
}

double hb_modes_product(size_t count, const double *s, double lambda, const double *a,
                        const double *b)
{
    return product(count, s, lambda, a, b);
}
