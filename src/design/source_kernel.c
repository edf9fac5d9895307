#include <cblas.h>
#include <string.h>

#include "design/sources.h"
#include "kernel/validity.h"
#include "map/convolution.h"

enum { GROUPS = 3 };

typedef struct {
    const hb_kernel *kernel;
    double scale;
    hb_points groups[GROUPS];
    size_t start[GROUPS + 1]; /* The first site of each. */
    double *diagonal;
    double *gram;           /* Of all the sites, if it had to be checked. */
    hb_operator *by_lag[2]; /* On a grid: with the covariance, and with its square. */
} source;

static void destroy(source *s)
{
    g_free(s->diagonal);
    g_free(s->gram);
    hb_operator_release(s->by_lag[0]);
    hb_operator_release(s->by_lag[1]);
    g_free(s);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(source, destroy)

/* The sites from..to-1, which lie in one group. `axes` has room for their coordinates' arrays. */
static hb_points slice(const source *s, size_t from, size_t to, const double **axes)
{
    size_t g = 0;
    while (from >= s->start[g + 1])
        g++;
    const hb_points *group = s->groups + g;
    for (size_t d = 0; d < group->dimension; d++)
        axes[d] = group->axes[d] + (from - s->start[g]);
    return (hb_points){to - from, group->dimension, axes, group->first + from - s->start[g]};
}

static void evaluate(const source *s, size_t site, size_t first, size_t count, double *out)
{
    const size_t dimension = s->groups[0].dimension;
    g_autofree const double **axes = g_new(const double *, 2 * dimension + 1);
    const hb_points point = slice(s, site, site + 1, axes + dimension);
    for (size_t g = 0; g < GROUPS; g++) {
        const size_t from = MAX(first, s->start[g]), to = MIN(first + count, s->start[g + 1]);
        if (from < to) {
            const hb_points part = slice(s, from, to, axes);
            hb_kernel_cross(s->kernel, &part, &point, out + (from - first));
        }
    }
    if (site >= first && site < first + count)
        out[site - first] = s->diagonal[site];
}

static void column(const void *context, size_t site, size_t first, size_t count, double *out)
{
    const source *s = context;
    if (s->gram)
        memcpy(out, s->gram + site * s->start[GROUPS] + first, count * sizeof *out);
    else
        evaluate(s, site, first, count, out);
    cblas_dscal(count, s->scale, out, 1);
}

static void multiply(const void *context, bool squared, size_t count, double *block)
{
    const hb_operator *by_lag = ((const source *)context)->by_lag[squared];
    g_autofree double *in = g_memdup2(block, count * by_lag->rows * sizeof *block);
    hb_operator_apply(by_lag, false, count, in, block);
}

/* The covariance at every lag between nodes is a point-spread function, with zeros past the grid.
 */
static void prepare_convolutions(source *s, const hb_grid *grid)
{
    const size_t dimension = grid->dimension;
    hb_grid_axis bounded[HB_MAX_DIMENSION];
    hb_psf psf = {.points = {1, 1, 1}};
    for (size_t d = 0; d < dimension; d++) {
        bounded[d] = (hb_grid_axis){HB_DIRICHLET, grid->axes[d].points, 0, 1};
        psf.points[d] = 2 * grid->axes[d].points - 1;
    }
    const size_t count = hb_psf_size(&psf);
    g_autofree double *lags = g_new(double, (dimension * count)), *values = g_new(double, count);
    const double zero = 0, *origin[] = {&zero, &zero, &zero}, *axes[HB_MAX_DIMENSION] = {0};
    for (size_t d = 0, stride = 1; d < dimension; stride *= psf.points[d++]) {
        const double step = hb_grid_step(&grid->axes[d]), centre = grid->axes[d].points - 1;
        axes[d] = lags + d * count;
        for (size_t i = 0; i < count; i++)
            lags[d * count + i] = step * ((double)(i / stride % psf.points[d]) - centre);
    }
    hb_kernel_cross(s->kernel, &(hb_points){count, dimension, axes, 0},
                    &(hb_points){1, dimension, origin, 0}, values);
    values[count / 2] = s->diagonal[0];
    cblas_dscal(count, s->scale, values, 1);
    psf.values = values;
    g_autoptr(hb_grid) box = hb_grid_new(dimension, bounded);
    s->by_lag[0] = hb_convolution(&psf, box);
    for (size_t i = 0; i < count; i++)
        values[i] *= values[i];
    s->by_lag[1] = hb_convolution(&psf, box);
}

static hb_status check(source *s, hb_place place, hb_error *err)
{
    const hb_kernel_traits traits = hb_kernel_traits_of(s->kernel);
    const size_t total = s->start[GROUPS];
    if (traits.is_complex)
        return hb_kernel_make_valid(s->kernel, 1, s->diagonal, err);
    if (!traits.must_check || (total > HB_MOST_CHECKED && !traits.repair && !traits.asymmetric))
        return HB_OK;
    HB_TRY(hb_design_afford(4.0 * total * total, "checking the kernel", place, err));
    s->gram = g_new(double, (total * total));
    for (size_t site = 0; site < total; site++)
        evaluate(s, site, 0, total, s->gram + site * total);
    return hb_kernel_make_valid(s->kernel, total, s->gram, err);
}

/* A constant, then each coordinate, measured from the first candidate to keep its digits. */
static double *trend_at_sites(const source *s, size_t count)
{
    double *trend = g_new(double, count * s->start[GROUPS]), *next = trend;
    for (size_t a = 0; a < count; a++)
        for (const hb_points *group = s->groups; group < s->groups + GROUPS; group++)
            for (size_t i = 0; i < group->count; i++)
                *next++ = a == 0 ? 1 : group->axes[a - 1][i] - s->groups[0].axes[a - 1][0];
    return trend;
}

hb_status hb_conditional_from_kernel(const hb_kernel_sites *sites, const hb_sensors *sensors,
                                     hb_place place, hb_conditional **result, hb_error *err)
{
    g_autoptr(source) s = g_new(source, 1);
    *s = (source){sites->kernel, sites->scale,
                  .groups = {sites->candidates, sites->nodes, sites->measured}};
    for (size_t g = 0; g < GROUPS; g++)
        s->start[g + 1] = s->start[g] + s->groups[g].count;
    s->diagonal = g_new(double, s->start[GROUPS]);
    for (size_t g = 0; g < GROUPS; g++) {
        if (s->groups[g].count == 0)
            continue;
        HB_TRY(hb_kernel_admits(s->kernel, s->groups + g, err));
        hb_kernel_diagonal(s->kernel, s->groups + g, s->diagonal + s->start[g]);
    }
    HB_TRY(check(s, place, err));
    const bool convolves = sites->grid && !s->gram && !hb_kernel_traits_of(s->kernel).drifts;
    if (convolves)
        prepare_convolutions(s, sites->grid);
    const size_t p = sites->mean == HB_FLAT_PLANE ? 1 + sites->candidates.dimension
                                                  : sites->mean == HB_FLAT_LEVEL;
    g_autofree double *trend = trend_at_sites(s, p);
    const hb_column_sites columns = {sites->candidates.count,
                                     sites->nodes.count,
                                     sites->measured.count,
                                     column,
                                     g_steal_pointer(&s),
                                     p,
                                     trend,
                                     (GDestroyNotify)destroy,
                                     convolves ? multiply : NULL};
    return hb_conditional_from_columns(&columns, sensors, place, result, err);
}
