#include "kernel/lanes.h"

#include <stdint.h>
#include <string.h>

#include "base/simd.h"
#include "kernel/zoo.h"

static hb_metric metric_of(const hb_kernel *k, double scale)
{
    hb_metric metric = {0};
    for (size_t d = 0; d < k->dimension; d++)
        metric.rows[d][d] = scale / k->length.at[d];
    if (k->dimension == 2) {
        const double along = metric.rows[0][0], across = metric.rows[1][1];
        metric = (hb_metric){
            {{k->cosine * along, k->sine * along}, {-k->sine * across, k->cosine * across}}};
    }
    return metric;
}

static void find_shortest(const hb_kernel *k, double *least, hb_metric *metric)
{
    for (size_t i = 0; k->parts && i < k->parts->len; i++)
        find_shortest(k->parts->pdata[i], least, metric);
    if (k->parts || k->type->length != HB_DISTANCE || k->weight == 0)
        return;
    double log_volume = 0;
    for (size_t d = 0; d < k->dimension; d++)
        log_volume += log(k->length.at[d]);
    if (log_volume < *least) {
        *least = log_volume;
        *metric = metric_of(k, exp(log_volume / k->dimension));
    }
}

hb_metric hb_kernel_metric(const hb_kernel *kernel)
{
    hb_metric metric = {{{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}};
    double least = INFINITY;
    find_shortest(kernel, &least, &metric);
    return metric;
}

typedef union {
    double real;
    int64_t bits;
} word;

/* Of numbers that are not negative. A comparison of reals would become a branch. */
HB_INLINE double at_most(double x, double limit)
{
    const word a = {x}, b = {limit}, least = {.bits = MIN(a.bits, b.bits)};
    return least.real;
}

/* exp(-z) = 2^k exp(f) for 0 <= z < 700, to rounding. Inline, it hides behind the square root. */
HB_INLINE double falling(double z)
{
    const double shifter = 0x1.8p52;
    const word k = {shifter - z * (1 / G_LN2)};
    const double f = (shifter - k.real) * G_LN2 - z;
    static const double inverse_factorials[] = {1,
                                                1,
                                                1.0 / 2,
                                                1.0 / 6,
                                                1.0 / 24,
                                                1.0 / 120,
                                                1.0 / 720,
                                                1.0 / 5040,
                                                1.0 / 40320,
                                                1.0 / 362880,
                                                1.0 / 3628800,
                                                1.0 / 39916800,
                                                1.0 / 479001600};
    double sum = inverse_factorials[12];
#pragma GCC unroll 12
    for (int power = 11; power >= 0; power--)
        sum = sum * f + inverse_factorials[power];
    word result = {sum};
    result.bits += (int64_t)((uint64_t)k.bits << 52);
    return result.real;
}

/* Adds (c0 + c1 z + c2 z^2) e^-z at the distances z between the points u. Those beyond 64 count as
 * 64, which keeps a factorisation clear of subnormal numbers. */
HB_INLINE void add_matern_in(size_t dimension, size_t size, const double *restrict u,
                             const double *c, double *restrict out)
{
    const double c0 = c[0], c1 = c[1], c2 = c[2];
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; j < i; j++, out += HB_LANES) {
#pragma omp simd
            for (size_t l = 0; l < HB_LANES; l++) {
                double sum = 0;
#pragma GCC unroll 4
                for (size_t d = 0; d < dimension; d++) {
                    const double gap =
                        u[(d * size + i) * HB_LANES + l] - u[(d * size + j) * HB_LANES + l];
                    sum = d ? sum + gap * gap : gap * gap;
                }
                const double z = sqrt(at_most(sum, 64 * 64));
                out[l] += (c0 + z * (c1 + z * c2)) * falling(z);
            }
        }
        for (size_t l = 0; l < HB_LANES; l++)
            *out++ += c0;
    }
}

/* Coordinates are taken from each lane's last point, so an offset costs no digits. */
HB_VECTORISED static void add_matern(const hb_kernel *k, double nu, double weight, size_t size,
                                     const double *x, double *out)
{
    _Alignas(64) double u[HB_LANE_AXES * HB_LANE_POINTS * HB_LANES];
    const hb_metric metric = metric_of(k, sqrt(2 * nu));
    const size_t span = size * HB_LANES;
    memset(u, 0, k->dimension * span * sizeof *u);
    for (size_t d = 0; d < k->dimension; d++) {
        for (size_t e = 0; e < k->dimension; e++) {
            const double factor = metric.rows[d][e], *last = x + (e + 1) * span - HB_LANES;
            for (size_t i = 0; factor != 0 && i < span; i += HB_LANES)
#pragma omp simd
                for (size_t l = 0; l < HB_LANES; l++)
                    u[d * span + i + l] += factor * (x[e * span + i + l] - last[l]);
        }
    }
    const double c[] = {weight, nu > 1 ? weight : 0, nu > 2 ? weight / 3 : 0};
    switch (k->dimension) {
    case 1:
        add_matern_in(1, size, u, c, out);
        break;
    case 2:
        add_matern_in(2, size, u, c, out);
        break;
    case 3:
        add_matern_in(3, size, u, c, out);
        break;
    default:
        add_matern_in(4, size, u, c, out);
    }
}

static void add_pairs(const hb_kernel *k, const hb_pairs *pairs, double weight, double *out)
{
    double values[HB_PAIRS];
    hb_kernel_pairs(k, pairs, values);
#pragma omp simd
    for (size_t i = 0; i < pairs->count; i++)
        out[i] += weight * values[i];
}

static void add_any(const hb_kernel *k, double weight, size_t size, const double *x, double *out)
{
    double repeated[HB_LANE_AXES][HB_PAIRS];
    const double *left[HB_LANE_AXES], *right[HB_LANE_AXES];
    hb_pairs pairs = {.dimension = k->dimension, .x = left, .y = right, .step = 1};
    for (size_t i = 0; i < size; i++) {
        const size_t before = i * HB_LANES;
        pairs.one_set = false;
        for (size_t d = 0; d < k->dimension; d++) {
            right[d] = repeated[d];
            for (size_t j = 0; j < MIN(before, HB_PAIRS); j += HB_LANES)
                memcpy(repeated[d] + j, x + d * size * HB_LANES + before, HB_LANES * sizeof *x);
        }
        for (size_t j = 0; j < before; j += HB_PAIRS) {
            pairs.count = MIN(before - j, HB_PAIRS);
            for (size_t d = 0; d < k->dimension; d++)
                left[d] = x + d * size * HB_LANES + j;
            add_pairs(k, &pairs, weight, out + hb_lane_row(i) + j);
        }
        pairs.one_set = true;
        pairs.count = HB_LANES;
        for (size_t d = 0; d < k->dimension; d++)
            left[d] = right[d] = x + d * size * HB_LANES + before;
        add_pairs(k, &pairs, weight, out + hb_lane_row(i) + before);
    }
}

static void add(const hb_kernel *k, double weight, size_t size, const double *x, double *out)
{
    if (k->parts && !k->is_product) {
        for (size_t i = 0; i < k->parts->len; i++)
            add(k->parts->pdata[i], weight * k->weight, size, x, out);
    } else if (!k->parts && g_str_equal(k->type->name, "exponential")) {
        add_matern(k, 0.5, weight * k->weight, size, x, out);
    } else if (!k->parts && g_str_equal(k->type->name, "matern") && !k->matern) {
        add_matern(k, hb_kernel_number(k, 0), weight * k->weight, size, x, out);
    } else {
        add_any(k, weight, size, x, out);
    }
}

void hb_kernel_lanes(const hb_kernel *kernel, size_t size, const double *x, double *out)
{
    memset(out, 0, hb_lane_row(size) * sizeof *out);
    add(kernel, 1, size, x, out);
}
