#include "domain/transform.h"

#include <fftw3.h>
#include <math.h>
#include <string.h>

#include "domain/grid.h"

typedef enum { TO_MODES, TO_NODES, TO_LAGS, DIRECTION_COUNT } direction;

struct hb_plans {
    fftw_plan plan[DIRECTION_COUNT];
};

static const struct {
    fftw_r2r_kind kind[DIRECTION_COUNT];
    size_t extra_lags; /* The cosine transform to lags is this much longer than the axis. */
} transforms[HB_BOUNDARY_COUNT] = {
    [HB_DIRICHLET] = {{FFTW_RODFT00, FFTW_RODFT00, FFTW_REDFT00}, 2},
    [HB_NEUMANN] = {{FFTW_REDFT10, FFTW_REDFT01, FFTW_REDFT00}, 1},
    [HB_PERIODIC] = {{FFTW_DHT, FFTW_DHT, FFTW_DHT}, 0},
};

struct hb_plans *hb_plans_new(void)
{
    return g_new0(struct hb_plans, 1);
}

void hb_plans_free(struct hb_plans *plans)
{
#pragma omp critical(fftw_planner)
    for (int way = 0; way < DIRECTION_COUNT; way++)
        fftw_destroy_plan(plans->plan[way]);
    g_free(plans);
}

static size_t length(const hb_grid_axis *axis, direction way)
{
    return axis->points + (way == TO_LAGS ? transforms[axis->boundary].extra_lags : 0);
}

/* The period of the axis once it is mirrored; a transform there and back multiplies by it. */
static size_t period(const hb_grid_axis *axis)
{
    return axis->boundary == HB_PERIODIC ? axis->points : 2 * length(axis, TO_LAGS) - 2;
}

static double total_period(const hb_grid *grid)
{
    return (double)period(&grid->axes[0]) * period(&grid->axes[1]) * period(&grid->axes[2]);
}

/* FFTW_ESTIMATE gives the same bits on every run, and does not touch the array. */
static void execute(const hb_grid *grid, direction way, double *x)
{
    fftw_plan *plan = &grid->plans->plan[way];
#pragma omp critical(fftw_planner)
    if (!*plan) {
        int lengths[HB_MAX_DIMENSION];
        fftw_r2r_kind kinds[HB_MAX_DIMENSION];
        for (size_t d = 0; d < grid->dimension; d++) {
            const hb_grid_axis *axis = &grid->axes[grid->dimension - 1 - d];
            lengths[d] = (int)length(axis, way);
            kinds[d] = transforms[axis->boundary].kind[way];
        }
        *plan = fftw_plan_r2r((int)grid->dimension, lengths, x, x, kinds,
                              FFTW_ESTIMATE | FFTW_UNALIGNED);
        g_assert(*plan);
    }
    fftw_execute_r2r(*plan, x, x);
}

/* FFTW's constant cosine is sqrt(2) away from orthonormal; scales it on every Neumann axis. */
static void scale_constant_modes(const hb_grid *grid, double factor, double *x)
{
    for (size_t d = 0, run = 1; d < grid->dimension; run *= grid->axes[d++].points)
        if (grid->axes[d].boundary == HB_NEUMANN)
            for (size_t first = 0; first < grid->size; first += run * grid->axes[d].points)
                for (size_t i = 0; i < run; i++)
                    x[first + i] *= factor;
}

static void transform(const hb_grid *grid, direction way, size_t count, double *block)
{
    const double scale = 1 / sqrt(total_period(grid));
    for (double *x = block; x < block + count * grid->size; x += grid->size) {
        if (way == TO_NODES)
            scale_constant_modes(grid, G_SQRT2, x);
        execute(grid, way, x);
        if (way == TO_MODES)
            scale_constant_modes(grid, 1 / G_SQRT2, x);
#pragma omp simd
        for (size_t i = 0; i < grid->size; i++)
            x[i] *= scale;
    }
}

void hb_grid_to_modes(const hb_grid *grid, size_t count, double *block)
{
    transform(grid, TO_MODES, count, block);
}

void hb_grid_to_nodes(const hb_grid *grid, size_t count, double *block)
{
    transform(grid, TO_NODES, count, block);
}

/* A product of two sines or cosines is a sum of two cosines, so that along an axis
 *
 *     f(A)_ij = c(i - j) - c(i + j + 2)   (Dirichlet),    c(i - j) + c(i + j + 1)   (Neumann),
 *
 * or c(i - j) if it is periodic, where c is the cosine transform of f over the mirrored axis. */
hb_grid_entries hb_grid_entries_of(const hb_grid *grid, const double *f)
{
    hb_grid_entries entries = {.grid = grid};
    size_t size = 1, first = 0;
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++) {
        entries.stride[d] = size;
        first += grid->axes[d].boundary == HB_DIRICHLET ? size : 0;
        size *= length(&grid->axes[d], TO_LAGS);
    }
    entries.by_lag = g_new0(double, size);
    const double scale = 1 / total_period(grid);
    for (size_t z = 0; z < grid->axes[2].points; z++)
        for (size_t y = 0; y < grid->axes[1].points; y++)
            for (size_t x = 0; x < grid->axes[0].points; x++)
                entries.by_lag[first + x + y * entries.stride[1] + z * entries.stride[2]] =
                    scale * *f++;
    execute(grid, TO_LAGS, entries.by_lag);
    return entries;
}

/* Sums the terms above over the axes below `axes`, starting from `lag`. */
static double sum_images(const hb_grid_entries *entries, size_t axes, const size_t *i,
                         const size_t *j, size_t lag)
{
    if (axes == 0)
        return entries->by_lag[lag];
    const size_t d = axes - 1, stride = entries->stride[d];
    const hb_grid_axis *axis = &entries->grid->axes[d];
    const double direct =
        sum_images(entries, d, i, j, lag + stride * (MAX(i[d], j[d]) - MIN(i[d], j[d])));
    if (axis->boundary == HB_PERIODIC)
        return direct;
    const size_t across = i[d] + j[d] + transforms[axis->boundary].extra_lags;
    const double mirrored =
        sum_images(entries, d, i, j, lag + stride * MIN(across, period(axis) - across));
    return axis->boundary == HB_DIRICHLET ? direct - mirrored : direct + mirrored;
}

double hb_grid_entry(const hb_grid_entries *entries, size_t i, size_t j)
{
    size_t at_i[HB_MAX_DIMENSION], at_j[HB_MAX_DIMENSION];
    hb_grid_position(entries->grid, i, at_i);
    hb_grid_position(entries->grid, j, at_j);
    return sum_images(entries, entries->grid->dimension, at_i, at_j, 0);
}

void hb_grid_entries_clear(hb_grid_entries *entries)
{
    g_clear_pointer(&entries->by_lag, g_free);
}
