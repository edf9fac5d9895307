#include "domain/grid.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "domain/plans.h"

const char *const hb_boundary_names[HB_BOUNDARY_COUNT] = {"dirichlet", "neumann", "periodic"};

/* How many steps above `lower` the first node lies. */
static const double first_node[HB_BOUNDARY_COUNT] = {1, 0.5, 0};

hb_grid *hb_grid_new(size_t dimension, const hb_grid_axis *axes)
{
    hb_grid *grid = g_atomic_rc_box_new(hb_grid);
    *grid = (hb_grid){.dimension = dimension, .size = 1, .volume = 1, .threads = 1};
    grid->plans = g_new0(axis_plans, HB_MAX_DIMENSION);
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++) {
        grid->axes[d] = d < dimension ? axes[d] : (hb_grid_axis){HB_PERIODIC, 1, 0, 1};
        grid->size *= grid->axes[d].points;
        grid->volume *= hb_grid_step(&grid->axes[d]);
    }
    return grid;
}

hb_grid *hb_grid_keep(const hb_grid *grid)
{
    return grid ? g_atomic_rc_box_acquire((hb_grid *)grid) : NULL;
}

static void clear_grid(void *grid)
{
    axis_plans *plans = ((hb_grid *)grid)->plans;
#pragma omp critical(fftw_planner)
    for (axis_plans *axis = plans; axis < plans + HB_MAX_DIMENSION; axis++) {
        for (int way = 0; way < DIRECTION_COUNT; way++)
            g_free(axis->matrices[way]);
        fftw_destroy_plan(axis->complex_transform);
        g_free(axis->sines);
    }
    g_free(plans);
}

void hb_grid_release(hb_grid *grid)
{
    if (grid)
        g_atomic_rc_box_release_full(grid, clear_grid);
}

double hb_grid_step(const hb_grid_axis *axis)
{
    return (axis->upper - axis->lower) / axis->points;
}

/* Dividing last puts a node such as 35/100 exactly where a formula's `x >= 0.35` expects it. */
double hb_grid_node(const hb_grid_axis *axis, size_t j)
{
    return axis->lower +
           (axis->upper - axis->lower) * (j + first_node[axis->boundary]) / axis->points;
}

static double eigenvalue(const hb_grid_axis *axis, size_t k)
{
    const double n = axis->points;
    const double angle = axis->boundary == HB_DIRICHLET ? (k + 1) / (2 * n + 2)
                         : axis->boundary == HB_NEUMANN ? k / (2 * n)
                                                        : fmin(k, n - k) / n;
    const double root = 2 * sin(G_PI * angle) / hb_grid_step(axis);
    return root * root;
}

void hb_grid_position(const hb_grid *grid, size_t node, size_t position[HB_MAX_DIMENSION])
{
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++) {
        const size_t n = MAX(grid->axes[d].points, 1), rest = node < n ? 0 : node / n;
        position[d] = node - rest * n;
        node = rest;
    }
}

/* Adds to each node the value that `along` gives for its position on one axis. */
static void add_along(const hb_grid *grid, size_t d, double (*along)(const hb_grid_axis *, size_t),
                      double *values)
{
    const hb_grid_axis *axis = &grid->axes[d];
    g_autofree double *line = g_new(double, axis->points);
    for (size_t j = 0; j < axis->points; j++)
        line[j] = along(axis, j);
    size_t run = 1;
    for (size_t e = 0; e < d; e++)
        run *= grid->axes[e].points;
    for (double *value = values; value < values + grid->size;)
        for (size_t j = 0; j < axis->points; j++)
            for (size_t i = 0; i < run; i++)
                *value++ += line[j];
}

double *hb_grid_coordinates(const hb_grid *grid, size_t axis)
{
    double *coordinates = g_new0(double, grid->size);
    add_along(grid, axis, hb_grid_node, coordinates);
    return coordinates;
}

double *hb_grid_spectrum(const hb_grid *grid)
{
    double *spectrum = g_new0(double, grid->size);
    for (size_t d = 0; d < grid->dimension; d++)
        add_along(grid, d, eigenvalue, spectrum);
    return spectrum;
}

/* The two nodes on either side of x, and their weights. */
static void bracket(const hb_grid_axis *axis, double x, size_t node[2], double weight[2])
{
    const long n = (long)axis->points;
    double steps = (x - axis->lower) / hb_grid_step(axis) - first_node[axis->boundary];
    if (fabs(steps - round(steps)) < 1e-9)
        steps = round(steps);
    for (int side = 0; side < 2; side++) {
        const long j = (long)floor(steps) + side, inside = CLAMP(j, 0, n - 1);
        weight[side] = axis->boundary == HB_DIRICHLET && j != inside ? 0 : 1 - fabs(steps - j);
        node[side] = axis->boundary == HB_PERIODIC ? (j + n) % n : inside;
    }
}

/* For 2, 5 or 13 vectors, each one's nodes are a square lattice in the plane. */
void hb_grid_probes(const hb_grid *grid, size_t count, double *block)
{
    const size_t shift = (size_t)sqrt(2.0 * count - 1);
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 0);
    memset(block, 0, count * grid->size * sizeof *block);
    for (size_t i = 0, at[HB_MAX_DIMENSION]; i < grid->size; i++) {
        hb_grid_position(grid, i, at);
        block[(at[0] + shift * at[1] + (shift + 1) / 2 * at[2]) % count * grid->size + i] =
            copysign(1, hb_rng_uniform(&rng) - 0.5);
    }
}

hb_matrix *hb_grid_interpolation(const hb_grid *grid, size_t count, const double *const *sites)
{
    const size_t corners = (size_t)1 << grid->dimension;
    g_autofree hb_entry *entries = g_new(hb_entry, count * corners);
    size_t filled = 0;
    for (size_t i = 0; i < count; i++) {
        size_t nodes[HB_MAX_DIMENSION][2] = {0};
        double weights[HB_MAX_DIMENSION][2] = {0};
        for (size_t d = 0; d < grid->dimension; d++)
            bracket(&grid->axes[d], sites[d][i], nodes[d], weights[d]);
        for (size_t corner = 0; corner < corners; corner++) {
            size_t node = 0;
            double weight = 1;
            for (size_t d = grid->dimension; d-- > 0;) {
                node = node * grid->axes[d].points + nodes[d][corner >> d & 1];
                weight *= weights[d][corner >> d & 1];
            }
            if (weight != 0)
                entries[filled++] = (hb_entry){(int)i, (int)node, weight};
        }
    }
    return hb_matrix_sparse(count, grid->size, filled, entries);
}

static long wrapped(long j, long period)
{
    return (j % period + period) % period;
}

long hb_grid_continued_node(const hb_grid_axis *axis, long j)
{
    const long n = (long)axis->points;
    if (axis->boundary == HB_DIRICHLET)
        return j >= 0 && j < n ? j : -1;
    if (axis->boundary == HB_PERIODIC)
        return wrapped(j, n);
    j = wrapped(j, 2 * n);
    return MIN(j, 2 * n - 1 - j);
}

void hb_grid_entries_clear(hb_grid_entries *entries)
{
    g_clear_pointer(&entries->by_lag, g_free);
}
