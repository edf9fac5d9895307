#include "domain/transform.h"

#include <fftw3.h> /* Before cblas.h, whose complex.h would change fftw_complex. */

#include <cblas.h>
#include <math.h>
#include <stddef.h>

#include "domain/grid.h"

typedef enum { TO_MODES, TO_NODES, TO_LAGS, DIRECTION_COUNT } direction;

/* FFTW's own DST-I and DCT-I take up to 25 times as long to plan, and three times as long to run,
 * as the complex transform from which both follow. So a mirrored axis of period 2 L has one of
 * those. */
typedef struct {
    fftw_plan direct[DIRECTION_COUNT], mirrored;
    double *sines;                     /* sin(pi j / 2 L), for j = 0..L. */
    double *matrices[DIRECTION_COUNT]; /* Of a short axis whose length FFTW is slow at. */
} axis_plans;

struct hb_plans {
    axis_plans axes[HB_MAX_DIMENSION];
};

/* The cosine transform to lags is this much longer than the axis. */
static const size_t extra_lags[HB_BOUNDARY_COUNT] = {[HB_DIRICHLET] = 2, [HB_NEUMANN] = 1};

struct hb_plans *hb_plans_new(void)
{
    return g_new0(struct hb_plans, 1);
}

void hb_plans_free(struct hb_plans *plans)
{
#pragma omp critical(fftw_planner)
    for (axis_plans *axis = plans->axes; axis < plans->axes + HB_MAX_DIMENSION; axis++) {
        for (int way = 0; way < DIRECTION_COUNT; way++) {
            fftw_destroy_plan(axis->direct[way]);
            g_free(axis->matrices[way]);
        }
        fftw_destroy_plan(axis->mirrored);
        g_free(axis->sines);
    }
    g_free(plans);
}

static size_t length(const hb_grid_axis *axis, direction way)
{
    return axis->points + (way == TO_LAGS ? extra_lags[axis->boundary] : 0);
}

/* The period of the axis once it is mirrored; a transform there and back multiplies by it. */
static size_t period(const hb_grid_axis *axis)
{
    return axis->boundary == HB_PERIODIC ? axis->points : 2 * length(axis, TO_LAGS) - 2;
}

bool hb_grid_axis_is_quick(const hb_grid_axis *axis)
{
    size_t rest = period(axis);
    for (size_t factor = 2; factor <= 7; factor++)
        while (rest % factor == 0)
            rest /= factor;
    return rest == 1;
}

static double total_period(const hb_grid *grid)
{
    return (double)period(&grid->axes[0]) * period(&grid->axes[1]) * period(&grid->axes[2]);
}

/* The lines of an array along one axis: entry j of a line is j * stride after its first. */
typedef struct {
    size_t length, stride, size;
} lines;

/* FFTW_ESTIMATE gives the same bits on every run, and does not touch the array. */
static void transform_directly(axis_plans *plans, hb_boundary boundary, direction way, lines along,
                               double *x)
{
#pragma omp critical(fftw_planner)
    if (!plans->direct[way]) {
        const ptrdiff_t n = along.length, stride = along.stride, slab = n * stride;
        const fftw_iodim64 line = {n, stride, stride};
        const fftw_iodim64 loops[] = {{along.size / slab, slab, slab}, {stride, 1, 1}};
        const fftw_r2r_kind kind = boundary == HB_PERIODIC ? FFTW_DHT
                                   : way == TO_MODES       ? FFTW_REDFT10
                                                           : FFTW_REDFT01;
        plans->direct[way] =
            fftw_plan_guru64_r2r(1, &line, 2, loops, x, x, &kind, FFTW_ESTIMATE | FFTW_UNALIGNED);
        g_assert(plans->direct[way]);
    }
    fftw_execute_r2r(plans->direct[way], x, x);
}

/* Mirrors a line to 2 L values, evenly if it has L + 1 entries and oddly if it has L - 1, and reads
 * them as L complex ones with transform Z. Then the real sequence has the transform
 *     2 X_k = (Z_k + conj Z_(L-k)) - i e^(-i pi k / L) (Z_k - conj Z_(L-k)). */
static void transform_mirrored_line(const axis_plans *plans, size_t L, lines along, double *line,
                                    double *in, fftw_complex *Z)
{
    const size_t odd = along.length < L, stride = along.stride;
    in[0] = odd ? 0 : line[0];
    in[L] = odd ? 0 : line[L * stride];
    for (size_t j = 1; j < L; j++) {
        in[j] = line[(j - odd) * stride];
        in[2 * L - j] = odd ? -in[j] : in[j];
    }
    fftw_execute_dft(plans->mirrored, (fftw_complex *)in, Z);
    for (size_t k = odd; 2 * k <= L; k++) {
        const double *z = Z[k], *opposite = Z[k ? L - k : 0];
        const double sine = plans->sines[2 * k], cosine = plans->sines[L - 2 * k];
        const double real = z[0] - opposite[0], imaginary = z[1] + opposite[1];
        const double plain = odd ? opposite[1] - z[1] : z[0] + opposite[0];
        const double turned =
            odd ? sine * imaginary + cosine * real : cosine * imaginary - sine * real;
        line[(k - odd) * stride] = (plain + turned) / 2;
        line[(L - k - odd) * stride] = (odd ? turned - plain : plain - turned) / 2;
    }
}

static void transform_mirrored(axis_plans *plans, size_t L, lines along, double *x)
{
    /* FFTW uses vector instructions only on arrays that it has aligned. */
    double *in = fftw_alloc_real(2 * L);
    fftw_complex *out = fftw_alloc_complex(L);
#pragma omp critical(fftw_planner)
    if (!plans->mirrored) {
        plans->mirrored = fftw_plan_dft_1d((int)L, (fftw_complex *)in, out, FFTW_FORWARD,
                                           FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
        g_assert(plans->mirrored);
        plans->sines = g_new(double, L + 1);
        for (size_t j = 0; j <= L; j++)
            plans->sines[j] = sin(G_PI_2 * j / L);
    }
    for (size_t first = 0; first < along.size; first += along.length * along.stride)
        for (size_t i = 0; i < along.stride; i++)
            transform_mirrored_line(plans, L, along, x + first + i, in, out);
    fftw_free(in);
    fftw_free(out);
}

static void transform_lines(const hb_grid_axis *axis, axis_plans *plans, direction way, lines along,
                            double *x)
{
    if (axis->boundary == HB_DIRICHLET || (axis->boundary == HB_NEUMANN && way == TO_LAGS))
        transform_mirrored(plans, period(axis) / 2, along, x);
    else
        transform_directly(plans, axis->boundary, way, along, x);
}

/* A matrix product beats FFTW on many short lines, and on longer ones that do not factor well. */
static bool suits_matrix(const hb_grid_axis *axis, lines along)
{
    const size_t longest = hb_grid_axis_is_quick(axis) ? 48 : 300;
    return along.length <= longest && along.size >= 8 * along.length;
}

static void transform_by_matrix(const hb_grid_axis *axis, axis_plans *plans, direction way,
                                lines along, double *x)
{
    const size_t n = along.length, slab = n * along.stride;
    if (g_once_init_enter(&plans->matrices[way])) {
        double *identity = hb_unit_vectors(n, 0, n);
        transform_lines(axis, plans, way, (lines){n, 1, n * n}, identity);
        g_once_init_leave(&plans->matrices[way], identity);
    }
    const double *T = plans->matrices[way];
    g_autofree double *in = g_memdup2(x, along.size * sizeof *x);
    if (along.stride == 1)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, along.size / n, n, 1, T, n, in, n,
                    0, x, n);
    for (size_t first = 0; along.stride > 1 && first < along.size; first += slab)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, along.stride, n, n, 1, in + first,
                    along.stride, T, n, 0, x + first, along.stride);
}

/* The unnormalised transforms, as FFTW defines them, along every axis. */
static void execute(const hb_grid *grid, direction way, double *x)
{
    lines along = {.stride = 1, .size = 1};
    for (size_t d = 0; d < grid->dimension; d++)
        along.size *= length(&grid->axes[d], way);
    for (size_t d = 0; d < grid->dimension; d++, along.stride *= along.length) {
        const hb_grid_axis *axis = &grid->axes[d];
        along.length = length(axis, way);
        (suits_matrix(axis, along) ? transform_by_matrix
                                   : transform_lines)(axis, &grid->plans->axes[d], way, along, x);
    }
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
    const size_t across = i[d] + j[d] + extra_lags[axis->boundary];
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
