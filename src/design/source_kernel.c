/* Covariances from a kernel. */
#include <cblas.h>
#include <string.h>

#include "design/conditional.h"
#include "kernel/validity.h"
#include "map/convolution.h"
#include "model/covariance.h"

enum { GROUPS = 3 };

typedef struct {
    hb_gaussian *prior;
    double scale;
    hb_predictor groups[GROUPS]; /* The candidates, the nodes and the data; all zero if absent. */
    size_t start[GROUPS + 1];    /* The first site of each. */
    double *gram;                /* Of all the sites, if it had to be checked. */
    hb_operator *by_lag[2];      /* On a grid: with the covariance, and with its square. */
} source;

static void destroy(void *self)
{
    source *s = self;
    hb_gaussian_release(s->prior);
    for (size_t g = 0; g < GROUPS; g++)
        hb_predictor_clear(&s->groups[g]);
    g_free(s->gram);
    hb_operator_release(s->by_lag[0]);
    hb_operator_release(s->by_lag[1]);
    g_free(s);
}

/* The covariances of a site with the first `rows`, at a scale of 1. */
static void evaluate(const source *s, size_t site, size_t rows, double *out)
{
    const size_t own = (site >= s->start[1]) + (site >= s->start[2]);
    for (size_t g = 0; s->start[g] < rows; g++)
        if (s->groups[g].map)
            hb_covariance_block(s->prior->kernel, &s->groups[g], &s->groups[own],
                                site - s->start[own], 1, out + s->start[g]);
}

static void columns(const hb_conditional *law, size_t count, const size_t *chosen, size_t rows,
                    double *out)
{
    const source *s = law->source;
    for (size_t j = 0; j < count; j++, out += rows) {
        if (s->gram)
            memcpy(out, s->gram + chosen[j] * s->start[GROUPS], rows * sizeof *out);
        else
            evaluate(s, chosen[j], rows, out);
        cblas_dscal(rows, s->scale, out, 1);
    }
}

static void product(const hb_conditional *law, size_t count, const double *in, double *out)
{
    hb_operator_apply(((const source *)law->source)->by_lag[0], false, count, in, out);
}

static void squared_lengths(const hb_conditional *law, double *out)
{
    g_autofree double *ones = g_new(double, law->nodes);
    for (size_t i = 0; i < law->nodes; i++)
        ones[i] = 1;
    hb_operator_apply(((const source *)law->source)->by_lag[1], false, 1, ones, out);
}

/* Takes those nodes from the grid's. */
static hb_operator *selection(const hb_grid *grid, const GArray *nodes)
{
    if (!nodes || nodes->len == grid->size)
        return hb_operator_identity(grid->size);
    g_autofree hb_entry *entries = g_new(hb_entry, nodes->len);
    for (guint i = 0; i < nodes->len; i++)
        entries[i] = (hb_entry){(int)i, (int)g_array_index(nodes, size_t, i), 1};
    return hb_operator_of_matrix(hb_matrix_sparse(nodes->len, grid->size, nodes->len, entries));
}

/* From the nodes to the candidates. */
static hb_operator *convolution(const hb_design_problem *problem, const hb_psf *psf, hb_grid *box)
{
    g_autoptr(hb_operator) candidates = selection(box, problem->candidates_on_grid),
                           nodes = selection(box, problem->nodes_on_grid),
                           spread = hb_operator_transposed(nodes), whole = hb_convolution(psf, box),
                           taken = hb_operator_product(candidates, whole);
    return hb_operator_product(taken, spread);
}

/* The covariance at every lag between nodes is a point-spread function, with zeros past the grid.
 */
static void prepare_convolutions(source *s, const hb_design_problem *problem, double variance)
{
    const hb_grid *grid = problem->grid;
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
    hb_kernel_cross(s->prior->kernel, &(hb_points){count, dimension, axes, 0},
                    &(hb_points){1, dimension, origin, 0}, values);
    values[count / 2] = variance;
    cblas_dscal(count, s->scale, values, 1);
    psf.values = values;
    g_autoptr(hb_grid) box = hb_grid_new(dimension, bounded);
    s->by_lag[0] = convolution(problem, &psf, box);
    for (size_t i = 0; i < count; i++)
        values[i] *= values[i];
    s->by_lag[1] = convolution(problem, &psf, box);
}

static hb_status check(source *s, double *variances, hb_place place, hb_error *err)
{
    const hb_kernel *kernel = s->prior->kernel;
    const hb_kernel_traits traits = hb_kernel_traits_of(kernel);
    const size_t total = s->start[GROUPS];
    if (traits.is_complex || !hb_kernel_is_checked(kernel, total))
        return hb_kernel_make_valid(kernel, 0, NULL, err);
    HB_TRY(hb_design_afford(4.0 * total * total, "checking the kernel", place, err));
    s->gram = g_new(double, (total * total));
    for (size_t site = 0; site < total; site++)
        evaluate(s, site, total, s->gram + site * total);
    HB_TRY(hb_kernel_make_valid(kernel, total, s->gram, err));
    cblas_dcopy(s->start[2], s->gram, total + 1, variances, 1);
    return HB_OK;
}

bool hb_kernel_is_checked(const hb_kernel *kernel, size_t sites)
{
    const hb_kernel_traits traits = hb_kernel_traits_of(kernel);
    return traits.must_check && (sites <= 2000 || traits.repair || traits.asymmetric);
}

hb_status hb_source_of_kernel(const hb_design_problem *problem, hb_conditional *law,
                              double *variances, hb_error *err)
{
    static const hb_source_type plain = {columns, NULL, NULL, destroy};
    static const hb_source_type by_lag = {columns, product, squared_lengths, destroy};
    const hb_kernel *kernel = problem->prior->kernel;
    g_assert(problem->candidates);
    const hb_predictor *given[GROUPS] = {problem->candidates, problem->nodes, problem->data};
    source *s = law->source = g_new(source, 1);
    *s = (source){hb_gaussian_keep(problem->prior), .scale = problem->scale};
    law->type = &plain;
    for (size_t g = 0; g < GROUPS; g++) {
        s->start[g + 1] = s->start[g] + (given[g] ? given[g]->map->rows : 0);
        if (given[g])
            s->groups[g] = hb_predictor_copy(given[g], 0);
        if (given[g] && s->start[g] < law->size)
            hb_covariance_diagonal(kernel, given[g], variances + s->start[g]);
    }
    HB_TRY(check(s, variances, problem->place, err));
    if (problem->grid && !s->gram && !hb_kernel_traits_of(kernel).drifts &&
        hb_operator_is_identity(problem->candidates->map) &&
        !(problem->nodes && hb_covariance_has_white(kernel, &problem->nodes->sites))) {
        prepare_convolutions(s, problem, variances[0]);
        law->type = &by_lag;
    }
    cblas_dscal(law->size, s->scale, variances, 1);
    return HB_OK;
}

hb_status hb_conditional_of_kernel(hb_kernel *kernel, const hb_frame *sites,
                                   hb_conditional **result, hb_error *err)
{
    g_autoptr(hb_gaussian) prior = hb_gaussian_from_kernel(kernel);
    g_autofree const double **axes = g_new(const double *, sites->count);
    const hb_points points = hb_points_of(sites, 0, sites->rows, axes);
    HB_TRY(hb_kernel_admits(kernel, &points, err));
    g_autoptr(hb_operator) identity = hb_operator_identity(sites->rows);
    return hb_conditional_new(&(hb_design_problem){hb_source_of_kernel, prior, 1,
                                                   &(hb_predictor){identity, .sites = *sites},
                                                   .place = hb_kernel_place(kernel)},
                              result, err);
}
