#include "points/sphere_pairs.h"

#include "base/simd.h"

/* A band of points meets a tile of others while the tile is in the first-level cache. */
enum { BAND = 64, TILE = 768, FACTORS = 8 };

static const hb_pair_sums no_pairs = {.least_square = INFINITY};

static void merge(hb_pair_sums *total, const hb_pair_sums *part)
{
    total->distance += part->distance;
    total->power += part->power;
    total->inverse_power += part->inverse_power;
    total->log_square += part->log_square;
    total->least_square = fmin(total->least_square, part->least_square);
}

/* From differences, since 2 - 2 x . y loses the distance of close points. */
HB_INLINE void squared_distances(const hb_matrix *axes, size_t i, size_t first, size_t count,
                                 double *square)
{
    memset(square, 0, count * sizeof *square);
    for (size_t a = 0; a < axes->rows; a++) {
        const double *x = axes->value + a * axes->columns, own = x[i];
#pragma omp simd
        for (size_t k = 0; k < count; k++)
            square[k] += (x[first + k] - own) * (x[first + k] - own);
    }
}

/* One logarithm serves FACTORS terms, if their product cannot underflow. */
HB_INLINE double sum_of_logs(size_t count, const double *x, double least)
{
    const size_t products = least > 1e-35 ? count / FACTORS : 0;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t k = 0; k < products; k++) {
        double product = 1;
#pragma GCC unroll FACTORS
        for (size_t f = 0; f < FACTORS; f++)
            product *= x[f * products + k];
        sum += log(product);
    }
#pragma omp simd reduction(+ : sum)
    for (size_t k = products * FACTORS; k < count; k++)
        sum += log(x[k]);
    return sum;
}

HB_INLINE double sum_of_powers(size_t count, const double *x, double exponent)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t k = 0; k < count; k++)
        sum += exp(exponent * log(x[k]));
    return sum;
}

/* The pairs of point i with points first..first+count-1. `axes` has a row for each coordinate. */
HB_VECTORISED static hb_pair_sums sum_tile(const hb_matrix *axes, size_t i, size_t first,
                                           size_t count, double p, double q)
{
    double square[TILE], distance = 0, inverse = 0, least = INFINITY;
    squared_distances(axes, i, first, count, square);
#pragma omp simd reduction(+ : distance, inverse) reduction(min : least)
    for (size_t k = 0; k < count; k++) {
        const double r = sqrt(square[k]);
        distance += r;
        inverse += 1 / r;
        least = square[k] < least ? square[k] : least;
    }
    return (hb_pair_sums){
        .distance = distance,
        .power = p == 1 ? distance : sum_of_powers(count, square, p / 2),
        .inverse_power = q == 1 ? inverse : sum_of_powers(count, square, -q / 2),
        .log_square = sum_of_logs(count, square, least),
        .least_square = least,
    };
}

/* The pairs of points begin..end-1 with all points before them. */
static hb_pair_sums sum_band(const hb_matrix *axes, size_t begin, size_t end, double p, double q)
{
    hb_pair_sums total = no_pairs;
    for (size_t first = 0; first < end; first += TILE) {
        for (size_t i = MAX(begin, first + 1); i < end; i++) {
            const hb_pair_sums tile = sum_tile(axes, i, first, MIN(TILE, i - first), p, q);
            merge(&total, &tile);
        }
    }
    return total;
}

hb_pair_sums hb_sum_pairs(const hb_matrix *points, double p, double q, int threads)
{
    const size_t bands = (points->rows + BAND - 1) / BAND;
    g_autoptr(hb_matrix) axes = hb_matrix_transposed(points);
    g_autofree hb_pair_sums *parts = g_new(hb_pair_sums, bands);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t b = 0; b < bands; b++)
        parts[b] = sum_band(axes, b * BAND, MIN((b + 1) * BAND, points->rows), p, q);
    hb_pair_sums total = no_pairs;
    for (size_t b = 0; b < bands; b++)
        merge(&total, &parts[b]);
    return total;
}
