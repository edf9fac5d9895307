/* A grid's transforms, and the entries of functions of its Laplacian. */
#include "domain/plans.h" /* Before cblas.h, whose complex.h would change fftw_complex. */

#include <cblas.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#include "domain/grid.h"

/* The cosine transform to lags is this much longer than the axis. */
static const size_t extra_lags[HB_BOUNDARY_COUNT] = {[HB_DIRICHLET] = 2, [HB_NEUMANN] = 1};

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

/* Entry j of line i is x[i * step + j * stride]. */
typedef struct {
    double *x;
    size_t count, step, length, stride;
} lines;

/* What one thread transforms lines in. */
typedef struct {
    const axis_plans *plans;
    size_t L;
    fftw_complex *in, *out;
} room;

/* Mirrors a line to 2 L values, evenly if it has L + 1 entries and oddly if it has L - 1, and reads
 * them as L complex ones with transform Z. Then the real sequence has the transform
 *     2 X_k = (Z_k + conj Z_(L-k)) - i e^(-i pi k / L) (Z_k - conj Z_(L-k)). */
static void transform_mirrored_line(const room *r, lines along, double *line)
{
    const size_t L = r->L, odd = along.length < L, stride = along.stride;
    double *in = *r->in;
    in[0] = odd ? 0 : line[0];
    in[L] = odd ? 0 : line[L * stride];
    for (size_t j = 1; j < L; j++) {
        in[j] = line[(j - odd) * stride];
        in[2 * L - j] = odd ? -in[j] : in[j];
    }
    fftw_execute_dft(r->plans->complex_transform, r->in, r->out);
    for (size_t k = odd; 2 * k <= L; k++) {
        const double *z = r->out[k], *opposite = r->out[k ? L - k : 0];
        const double sine = r->plans->sines[2 * k], cosine = r->plans->sines[L - 2 * k];
        const double real = z[0] - opposite[0], imaginary = z[1] + opposite[1];
        const double plain = odd ? opposite[1] - z[1] : z[0] + opposite[0];
        const double turned =
            odd ? sine * imaginary + cosine * real : cosine * imaginary - sine * real;
        line[(k - odd) * stride] = (plain + turned) / 2;
        line[(L - k - odd) * stride] = (odd ? turned - plain : plain - turned) / 2;
    }
}

/* A cosine transform takes the even nodes upwards, then the odd ones downwards (Makhoul, 1980). */
static size_t node_at(size_t L, size_t j)
{
    return 2 * j < L ? 2 * j : 2 * (L - j) - 1;
}

/* Two lines a and b are the parts of a complex one with transform Z. They become those of
 *     X_k = c (Z_k + Z_-k) - i s (Z_k - Z_-k),
 * where c + i s is e^(i pi k / 2 L) for the DCT-II, and (1 - i) / 2 for the Hartley transform. */
static inline void pair_to_modes(const room *r, bool cosine, size_t stride, double *a, double *b)
{
    const size_t L = r->L;
    for (size_t j = 0; j < L; j++) {
        const size_t at = (cosine ? node_at(L, j) : j) * stride;
        r->in[j][0] = a[at];
        r->in[j][1] = b[at];
    }
    fftw_execute_dft(r->plans->complex_transform, r->in, r->out);
    for (size_t k = 0; k < L; k++) {
        const double *z = r->out[k], *w = r->out[k ? L - k : 0];
        const double c = cosine ? r->plans->sines[L - k] : 0.5;
        const double s = cosine ? r->plans->sines[k] : -0.5;
        const double real = c * (z[0] + w[0]) + s * (z[1] - w[1]);
        b[k * stride] = c * (z[1] + w[1]) - s * (z[0] - w[0]);
        a[k * stride] = real;
    }
}

/* The DCT-III of X = a + i b is the transform of e^(-i pi k / 2 L) (X_k + i X_(L-k)), X_L = 0. */
static void pair_to_nodes(const room *r, size_t stride, double *a, double *b)
{
    const size_t L = r->L;
    r->in[0][0] = *a;
    r->in[0][1] = *b;
    for (size_t k = 1; k < L; k++) {
        const double c = r->plans->sines[L - k], s = r->plans->sines[k];
        const double real = a[k * stride] - b[(L - k) * stride];
        const double imaginary = b[k * stride] + a[(L - k) * stride];
        r->in[k][0] = c * real + s * imaginary;
        r->in[k][1] = c * imaginary - s * real;
    }
    fftw_execute_dft(r->plans->complex_transform, r->in, r->out);
    for (size_t j = 0; j < L; j++) {
        b[node_at(L, j) * stride] = r->out[j][1];
        a[node_at(L, j) * stride] = r->out[j][0];
    }
}

/* FFTW_ESTIMATE gives the same bits on every run, and does not touch the arrays. */
static void make_plan(axis_plans *plans, const room *r)
{
    if (!g_once_init_enter(&plans->sines))
        return;
#pragma omp critical(fftw_planner)
    plans->complex_transform = fftw_plan_dft_1d((int)r->L, r->in, r->out, FFTW_FORWARD,
                                                FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
    g_assert(plans->complex_transform);
    double *sines = g_new(double, r->L + 1);
    for (size_t j = 0; j <= r->L; j++)
        sines[j] = sin(G_PI_2 * j / r->L);
    g_once_init_leave(&plans->sines, sines);
}

static void transform_by_fftw(const hb_grid_axis *axis, axis_plans *plans, direction way,
                              lines along)
{
    const size_t L = axis->points + (axis->boundary == HB_DIRICHLET);
    const bool cosine = axis->boundary == HB_NEUMANN;
    const bool mirrored = axis->boundary == HB_DIRICHLET || (cosine && way == TO_LAGS);
    /* FFTW uses vector instructions only on aligned arrays. */
    const room r = {plans, L, g_aligned_alloc(L, sizeof *r.in, 64),
                    g_aligned_alloc(L, sizeof *r.out, 64)};
    make_plan(plans, &r);
    for (size_t i = 0; i < along.count; i += mirrored ? 1 : 2) {
        /* A line that is left over is paired with itself. */
        double *a = along.x + i * along.step, *b = i + 1 < along.count ? a + along.step : a;
        if (mirrored)
            transform_mirrored_line(&r, along, a);
        else if (cosine && way == TO_NODES)
            pair_to_nodes(&r, along.stride, a, b);
        else
            pair_to_modes(&r, cosine, along.stride, a, b);
    }
    g_aligned_free(r.in);
    g_aligned_free(r.out);
}

static void copy_rows(size_t rows, size_t width, const double *from, size_t from_stride, double *to,
                      size_t to_stride)
{
    for (size_t j = 0; j < rows; j++)
        memcpy(to + j * to_stride, from + j * from_stride, width * sizeof *to);
}

/* Lines that cut across a large array would miss the cache at every entry. */
static void transform_in_cache(const hb_grid_axis *axis, axis_plans *plans, direction way,
                               lines along)
{
    const size_t n = along.length, count = along.count;
    g_autofree double *near = g_new(double, (count * n));
    copy_rows(n, count, along.x, along.stride, near, count);
    transform_by_fftw(axis, plans, way, (lines){near, count, 1, n, count});
    copy_rows(n, count, near, count, along.x, along.stride);
}

/* A matrix product beats FFTW on many short lines, and on longer ones that do not factor well. */
static bool suits_matrix(const hb_grid_axis *axis, size_t length, size_t size)
{
    return length <= (hb_grid_axis_is_quick(axis) ? 32 : 250) && size >= 8 * length;
}

static void transform_by_matrix(const hb_grid_axis *axis, axis_plans *plans, direction way,
                                lines along)
{
    const size_t n = along.length, count = along.count;
    if (g_once_init_enter(&plans->matrices[way])) {
        double *identity = hb_unit_vectors(n, 0, n);
        transform_by_fftw(axis, plans, way, (lines){identity, n, n, n, 1});
        g_once_init_leave(&plans->matrices[way], identity);
    }
    const double *T = plans->matrices[way];
    g_autofree double *in = g_new(double, (count * n));
    if (along.stride == 1) {
        memcpy(in, along.x, count * n * sizeof *in);
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, count, n, 1, T, n, in, n, 0,
                    along.x, n);
        return;
    }
    copy_rows(n, count, along.x, along.stride, in, count);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, count, n, n, 1, in, count, T, n, 0,
                along.x, along.stride);
}

/* The lines along an axis lie side by side in slabs, and a slab is cut into pieces of this many. */
static size_t piece_width(size_t length)
{
    return 2 * (8192 / length + 1);
}

/* The pieces do not depend on how many threads share them. */
static void transform_share(const hb_grid_axis *axis, axis_plans *plans, direction way, size_t size,
                            lines slab, size_t share, size_t shares)
{
    const size_t width = piece_width(slab.length), cuts = (slab.count + width - 1) / width;
    const size_t volume = slab.count * slab.length;
    g_assert(volume > 0 && cuts > 0);
    const size_t pieces = size / volume * cuts;
    for (size_t p = pieces * share / shares; p < pieces * (share + 1) / shares; p++) {
        lines piece = slab;
        piece.x += p / cuts * volume + p % cuts * width * slab.step;
        piece.count = MIN(width, slab.count - p % cuts * width);
        (suits_matrix(axis, slab.length, size) ? transform_by_matrix
         : piece.stride > width                ? transform_in_cache
                                               : transform_by_fftw)(axis, plans, way, piece);
    }
}

/* The unnormalised transforms, as FFTW defines them, along every axis. */
static void execute(const hb_grid *grid, direction way, double *x)
{
    size_t size = 1;
    for (size_t d = 0; d < grid->dimension; d++)
        size *= length(&grid->axes[d], way);
    for (size_t d = 0, stride = 1; d < grid->dimension; stride *= length(&grid->axes[d++], way)) {
        const hb_grid_axis *axis = &grid->axes[d];
        axis_plans *plans = &grid->plans[d];
        const size_t n = length(axis, way);
        lines slab =
            stride == 1 ? (lines){NULL, size / n, n, n, 1} : (lines){NULL, stride, 1, n, stride};
        slab.x = x;
        /* A small transform is over before threads on a busy machine have met. */
        if (size < 1 << 18 || size == n) {
            transform_share(axis, plans, way, size, slab, 0, 1);
            continue;
        }
#pragma omp parallel num_threads(grid->threads)
        transform_share(axis, plans, way, size, slab, omp_get_thread_num(), omp_get_num_threads());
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
