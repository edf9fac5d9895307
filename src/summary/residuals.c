#include "summary/residuals.h"

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

static double clipped(double z)
{
    return CLAMP(z, -3, 3);
}

double hb_residual_spread(size_t count, const double *z)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += clipped(z[i]) * clipped(z[i]);
    return sqrt(squares / count);
}

double hb_residual_coverage(size_t count, const double *z, double mass)
{
    const double edge = gsl_cdf_ugaussian_Qinv((1 - mass) / 2);
    size_t within = 0;
    for (size_t i = 0; i < count; i++)
        within += fabs(z[i]) <= edge;
    return (double)within / count;
}

double hb_worst_mass(size_t count, const double *z)
{
    double worst = 0, most = -1;
    for (int tenths = 1; tenths < 10; tenths++) {
        const double mass = tenths / 10.0, gap = fabs(hb_residual_coverage(count, z, mass) - mass);
        worst = gap > most ? mass : worst;
        most = fmax(most, gap);
    }
    return worst;
}

double hb_serial_correlation(size_t count, const double *z, const size_t *order)
{
    double products = 0;
    for (size_t i = 1; i < count; i++)
        products += clipped(z[order[i - 1]]) * clipped(z[order[i]]);
    return products / fmax(count * pow(hb_residual_spread(count, z), 2), DBL_MIN);
}

size_t hb_worst_run(size_t count, const double *z, const size_t *order, size_t length)
{
    size_t worst = 0;
    double sum = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        sum += z[order[i]] - (i >= length ? z[order[i - length]] : 0);
        if (i + 1 >= length && fabs(sum) > most) {
            most = fabs(sum);
            worst = i + 1 - length;
        }
    }
    return worst;
}

typedef struct {
    uint64_t key;
    size_t row;
} keyed;

static int by_key(const void *first, const void *second)
{
    const keyed *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->row > b->row) - (a->row < b->row);
}

/* A key interleaves the bits of the coordinates, each scaled to its own extent. */
size_t *hb_order_by_place(const hb_frame *places, size_t *distinct)
{
    const size_t count = places->rows, axes = places->count, bits = 48 / MAX(axes, 1);
    g_autofree keyed *rows = g_new(keyed, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = (keyed){axes ? 0 : i, i};
    for (size_t d = 0; d < axes; d++) {
        const double *x = places->columns[d].values;
        double lower, upper;
        gsl_stats_minmax(&lower, &upper, x, 1, count);
        for (size_t i = 0; upper > lower && i < count; i++) {
            const uint64_t cell = (uint64_t)((x[i] - lower) / (upper - lower) * (exp2(bits) - 1));
            for (size_t b = 0; b < bits; b++)
                rows[i].key |= (cell >> b & 1) << (b * axes + d);
        }
    }
    if (axes)
        qsort(rows, count, sizeof *rows, by_key);
    size_t *order = g_new(size_t, count);
    *distinct = 0;
    for (size_t i = 0; i < count; i++) {
        order[i] = rows[i].row;
        *distinct += i == 0 || rows[i].key != rows[i - 1].key;
    }
    return order;
}
