#include "solver/conditionals.h"

#include "base/simd.h"
#include "kernel/lanes.h"

enum { PANEL = 4 };

#define EACH_LANE(l) _Pragma("omp simd") for (size_t l = 0; l < HB_LANES; l++)
#define UNROLLED(head) _Pragma("GCC unroll 4") for (head)

HB_INLINE double *entry(double *A, size_t i, size_t j)
{
    return A + hb_lane_row(i) + j * HB_LANES;
}

/* Factorises the panel's own triangle, leaving the reciprocals of its diagonal, but for entry m. */
HB_INLINE void factorise_corner(double *A, size_t first, size_t m)
{
    UNROLLED (size_t j = 0; j < PANEL; j++) {
        if (first + j == m)
            return;
        double *pivot = entry(A, first + j, first + j);
        EACH_LANE (l)
            pivot[l] = 1 / sqrt(pivot[l]);
        UNROLLED (size_t i = j + 1; i < PANEL; i++) {
            double *below = entry(A, first + i, first + j);
            EACH_LANE (l)
                below[l] *= pivot[l];
            UNROLLED (size_t k = j + 1; k <= i; k++) {
                const double *other = entry(A, first + k, first + j);
                EACH_LANE (l)
                    below[(k - j) * HB_LANES + l] -= below[l] * other[l];
            }
        }
    }
}

/* Solves for a later row's part of the panel, and takes the panel's share from the rest of it. */
HB_INLINE void eliminate(double *A, size_t first, size_t i)
{
    double *row = entry(A, i, first);
    _Alignas(64) double own[PANEL][HB_LANES];
    UNROLLED (size_t j = 0; j < PANEL; j++) {
        const double *corner = entry(A, first + j, first);
        EACH_LANE (l) {
            double sum = row[j * HB_LANES + l];
            UNROLLED (size_t k = 0; k < j; k++)
                sum -= own[k][l] * corner[k * HB_LANES + l];
            row[j * HB_LANES + l] = own[j][l] = sum * corner[j * HB_LANES + l];
        }
    }
    const double *other = entry(A, first + PANEL, first);
    for (size_t j = first + PANEL; j <= i; other += ++j * HB_LANES) {
        double *target = entry(A, i, j);
        EACH_LANE (l) {
            double sum = target[l];
            UNROLLED (size_t k = 0; k < PANEL; k++)
                sum -= own[k][l] * other[k * HB_LANES + l];
            target[l] = sum;
        }
    }
}

/* Cholesky's L, whose last row then becomes the weights and the variance. */
HB_VECTORISED static void regress(size_t m, double *A)
{
    double *last = entry(A, m, 0);
    for (size_t first = 0; first < m; first += PANEL) {
        factorise_corner(A, first, m);
        for (size_t i = first + PANEL; i <= m; i++)
            eliminate(A, first, i);
    }
    for (size_t i = m; i-- > 0;) {
        const double *row = entry(A, i, 0);
        _Alignas(64) double weight[HB_LANES];
        EACH_LANE (l)
            weight[l] = last[i * HB_LANES + l] *= row[i * HB_LANES + l];
        for (size_t j = 0; j < i * HB_LANES; j += HB_LANES)
            EACH_LANE (l)
                last[j + l] -= weight[l] * row[j + l];
    }
}

void hb_conditionals(const hb_evidence *evidence, const hb_points *places,
                     const uint32_t *neighbours, size_t count, const uint32_t *which,
                     double *weights, double *variances)
{
    const size_t m = evidence->m, span = (m + 1) * HB_LANES, dimension = places->dimension;
    g_autofree double *room = g_new(double, hb_lane_row(m + 1) + (dimension + 1) * span + HB_LANES);
    double *A = room + -(uintptr_t)room / sizeof *room % HB_LANES, *x = A + hb_lane_row(m + 1);
    for (size_t first = 0; first < count; first += HB_LANES) {
        for (size_t k = first + HB_LANES; k < MIN(first + 2 * (size_t)HB_LANES, count); k++)
            for (size_t j = 0; j < m + 15; j += 16)
                __builtin_prefetch(neighbours + (which ? which[k] : k) * m + MIN(j, m - 1));
        uint32_t near[HB_LANE_POINTS * HB_LANES];
        for (size_t l = 0; l < HB_LANES; l++) {
            const size_t k = MIN(first + l, count - 1), place = which ? which[k] : k;
            for (size_t j = 0; j < m; j++)
                near[j * HB_LANES + l] = neighbours[place * m + j];
            for (size_t d = 0; d < dimension; d++)
                x[d * span + m * HB_LANES + l] = places->axes[d][place];
        }
        for (size_t d = 0; d <= dimension; d++) {
            const double *from = d < dimension ? evidence->sites.axes[d] : evidence->noise;
            UNROLLED (size_t k = 0; k < m * HB_LANES; k++)
                x[d * span + k] = from[near[k]];
        }
        hb_kernel_lanes(evidence->kernel, m + 1, x, A);
        for (size_t j = 0; j < m; j++)
            EACH_LANE (l)
                entry(A, j, j)[l] += evidence->lambda * x[dimension * span + j * HB_LANES + l];
        regress(m, A);
        for (size_t l = 0; l < MIN(HB_LANES, count - first); l++) {
            for (size_t j = 0; j < m; j++)
                weights[(first + l) * m + j] = entry(A, m, j)[l];
            variances[first + l] = entry(A, m, m)[l];
        }
    }
}

hb_status hb_not_definite(hb_error *err)
{
    hb_reject(err, HB_NOWHERE,
              "the kernel is not positive definite at the data's sites, given the noise");
    return hb_hint(err, "see what hibis kernel says of it, and name a repair; or allow more noise");
}

double hb_conditional_seconds(size_t m)
{
    return m * (6e-9 + m * (7e-10 + m * 1e-11));
}
