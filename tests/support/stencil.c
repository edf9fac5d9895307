#include "support/stencil.h"

#include <math.h>
#include <string.h>

stencil_grid stencil_grid_of(const char *boundaries, const size_t points[3])
{
    stencil_grid grid = {boundaries, strlen(boundaries), 1, {1, 1, 1}, {0, -0.5, 2}, {1, 1, 4}, 1};
    for (size_t d = 0; d < grid.dimension; d++) {
        grid.size *= grid.points[d] = points[d];
        grid.volume *= (grid.upper[d] - grid.lower[d]) / points[d];
    }
    return grid;
}

static double step(const stencil_grid *grid, size_t d)
{
    return (grid->upper[d] - grid->lower[d]) / grid->points[d];
}

static long position(const stencil_grid *grid, size_t node, size_t d)
{
    for (size_t e = 0; e < d; e++)
        node /= grid->points[e];
    return (long)(node % grid->points[d]);
}

static double coordinate(const stencil_grid *grid, size_t d, long j)
{
    const char boundary = grid->boundaries[d];
    return grid->lower[d] + step(grid, d) * (j + (boundary == 'd' ? 1 : boundary == 'n' ? 0.5 : 0));
}

/* The position whose value stands at j, which may be one past either end; -1 for a zero. */
static long source(const stencil_grid *grid, size_t d, long j)
{
    const long n = (long)grid->points[d];
    if (grid->boundaries[d] == 'p')
        return (j + n) % n;
    return grid->boundaries[d] == 'n' ? CLAMP(j, 0, n - 1) : j < n ? j : -1;
}

void stencil_node(const stencil_grid *grid, size_t node, double x[3])
{
    for (size_t d = 0; d < 3; d++)
        x[d] = d < grid->dimension ? coordinate(grid, d, position(grid, node, d)) : 0;
}

void stencil_laplacian(const stencil_grid *grid, oracle_matrix A)
{
    memset(A, 0, sizeof(oracle_matrix));
    for (size_t i = 0; i < grid->size; i++) {
        for (size_t d = 0, stride = 1; d < grid->dimension; stride *= grid->points[d++]) {
            const long here = position(grid, i, d);
            for (long j = here - 1; j <= here + 1; j++)
                if (source(grid, d, j) >= 0)
                    A[i][i + (source(grid, d, j) - here) * stride] +=
                        (j == here ? 2 : -1) / pow(step(grid, d), 2);
        }
    }
}

double stencil_hat(const stencil_grid *grid, size_t node, const double x[3])
{
    double weight = 1;
    for (size_t d = 0; d < grid->dimension; d++) {
        double sum = 0;
        for (long j = -1; j <= (long)grid->points[d]; j++)
            if (source(grid, d, j) == position(grid, node, d))
                sum += fmax(0, 1 - fabs(x[d] - coordinate(grid, d, j)) / step(grid, d));
        weight *= sum;
    }
    return weight;
}
