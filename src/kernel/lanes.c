#include "kernel/lanes.h"

#include <cblas.h>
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

static double log_volume(const hb_kernel *k)
{
    double sum = 0;
    for (size_t d = 0; d < k->dimension; d++)
        sum += log(k->length.at[d]);
    return sum;
}

static void find_parts(const hb_kernel *k, GPtrArray *parts)
{
    for (size_t i = 0; k->parts && i < k->parts->len; i++)
        find_parts(k->parts->pdata[i], parts);
    if (!k->parts && k->type->length == HB_DISTANCE && k->weight != 0)
        g_ptr_array_add(parts, (hb_kernel *)k);
}

/* It keeps volumes. */
static hb_metric shape_of(const hb_kernel *k)
{
    return metric_of(k, exp(log_volume(k) / k->dimension));
}

/* The most by which one metric lengthens an axis of the other, squared. */
static double stretch(const hb_metric *a, const hb_metric *b, size_t dimension)
{
    double most = 0;
    for (size_t d = 0; d < dimension; d++) {
        const double own = cblas_ddot(dimension, b->rows[d], 1, b->rows[d], 1);
        double image[HB_LANE_AXES];
        cblas_dgemv(CblasRowMajor, CblasNoTrans, dimension, dimension, 1 / own, a->rows[0],
                    HB_LANE_AXES, b->rows[d], 1, 0, image, 1);
        most = fmax(most, cblas_ddot(dimension, image, 1, image, 1));
    }
    return most;
}

size_t hb_kernel_metrics(const hb_kernel *kernel, hb_metric metrics[2])
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    find_parts(kernel, parts);
    metrics[0] = (hb_metric){{{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}};
    if (parts->len == 0)
        return 1;
    const hb_kernel *shortest = parts->pdata[0];
    for (size_t i = 1; i < parts->len; i++)
        if (log_volume(parts->pdata[i]) < log_volume(shortest))
            shortest = parts->pdata[i];
    metrics[0] = shape_of(shortest);
    const double alike = 5 * 5;
    double most = alike;
    for (size_t i = 0; i < parts->len; i++) {
        const hb_metric other = shape_of(parts->pdata[i]);
        const double unlike = stretch(metrics, &other, kernel->dimension) *
                              stretch(&other, metrics, kernel->dimension);
        if (unlike > most)
            metrics[1] = other;
        most = fmax(most, unlike);
    }
    return 1 + (most > alike);
}

typedef union {
    double real;
    int64_t bits;
} word;

/* exp(-z) = 2^k exp(f) for 0 <= z < 700, to rounding, by a Chebyshev polynomial. */
HB_INLINE double falling(double z)
{
    const double shifter = 0x1.8p52;
    const word k = {shifter - z * (1 / G_LN2)};
    const double f = (shifter - k.real) * G_LN2 - z;
    static const double c[] = {1,
                               1.0000000000000067,
                               0.50000000000000189,
                               0.16666666666554325,
                               0.041666666666487974,
                               0.0083333333856952657,
                               0.0013888888952347069,
                               0.00019841170236136011,
                               2.4801485448150653e-05,
                               2.7640194893747896e-06,
                               2.763265216954066e-07};
    const double square = f * f;
    double even = c[10], odd = c[9];
#pragma GCC unroll 4
    for (size_t power = 8; power > 0; power -= 2) {
        even = even * square + c[power];
        odd = odd * square + c[power - 1];
    }
    word result = {even * square + (odd * f + c[0])};
    result.bits += (int64_t)((uint64_t)k.bits << 52);
    return result.real;
}

/* Adds (c0 + c1 z + c2 z^2) e^-z at the distances z between the points u. Those beyond c3 count as
 * c3, which keeps a factorisation clear of subnormal numbers. Each row finds the next one's
 * distances, so that the slow square roots run beside the exponentials. */
HB_INLINE void add_matern_in(size_t dimension, size_t size, const double *restrict u,
                             const double *c, double *restrict out)
{
    const double c0 = c[0], c1 = c[1], c2 = c[2], far = c[3];
    _Alignas(64) double z[HB_LANE_POINTS * HB_LANES];
    for (size_t i = 0; i < size; i++) {
        const size_t next = MIN(i + 1, size - 1) * HB_LANES;
        memset(z + i * HB_LANES, 0, HB_LANES * sizeof *z);
        for (size_t j = 0; j <= i * HB_LANES; j += HB_LANES, out += HB_LANES) {
#pragma omp simd simdlen(HB_LANES)
            for (size_t l = 0; l < HB_LANES; l++) {
                const double now = z[j + l];
                double sum = 0;
#pragma GCC unroll 4
                for (size_t d = 0; d < dimension; d++) {
                    const double *x = u + d * size * HB_LANES + l, gap = x[next] - x[j];
                    sum = d ? sum + gap * gap : gap * gap;
                }
                const double distance = sqrt(sum);
                z[j + l] = MIN(distance, far);
                out[l] += (c0 + now * (c1 + now * c2)) * falling(now);
            }
        }
    }
}

/* Coordinates are taken from each lane's last point, so an offset costs no digits. */
HB_VECTORISED static void add_matern(const hb_kernel *k, double nu, double weight, size_t size,
                                     const double *x, double *out)
{
    _Alignas(64) double u[HB_LANE_AXES * HB_LANE_POINTS * HB_LANES];
    const hb_metric metric = metric_of(k, sqrt(2 * nu));
    const size_t span = size * HB_LANES;
    g_assert(k->dimension > 0 && k->dimension <= HB_LANE_AXES);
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
    const double c[] = {weight, nu > 1 ? weight : 0, nu > 2 ? weight / 3 : 0, 64 + nu};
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

/* The smoothness of a kernel that add_matern can take; else 0. */
static double half_integer(const hb_kernel *k)
{
    return k->parts                                             ? 0
           : g_str_equal(k->type->name, "exponential")          ? 0.5
           : g_str_equal(k->type->name, "matern") && !k->matern ? hb_kernel_number(k, 0)
                                                                : 0;
}

double hb_kernel_lane_cost(const hb_kernel *kernel)
{
    double sum = kernel->parts ? 0 : half_integer(kernel) ? 1 : 2.5;
    for (size_t i = 0; kernel->parts && i < kernel->parts->len; i++)
        sum += hb_kernel_lane_cost(kernel->parts->pdata[i]);
    return sum;
}

static void add(const hb_kernel *k, double weight, size_t size, const double *x, double *out)
{
    if (k->parts && !k->is_product) {
        for (size_t i = 0; i < k->parts->len; i++)
            add(k->parts->pdata[i], weight * k->weight, size, x, out);
    } else if (half_integer(k)) {
        add_matern(k, half_integer(k), weight * k->weight, size, x, out);
    } else {
        add_any(k, weight, size, x, out);
    }
}

void hb_kernel_lanes(const hb_kernel *kernel, size_t size, const double *x, double *out)
{
    memset(out, 0, hb_lane_row(size) * sizeof *out);
    add(kernel, 1, size, x, out);
}
