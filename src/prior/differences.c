#include "prior/differences.h"

#include <cblas.h>
#include <math.h>

#include "prior/prior.h"

static hb_matrix *differences(const hb_grid *grid)
{
    g_autofree hb_entry *entries = g_new(hb_entry, 2 * grid->dimension * grid->size);
    size_t filled = 0;
    int edges = 0;
    for (size_t d = 0, stride = 1; d < grid->dimension; stride *= grid->axes[d++].points) {
        const hb_grid_axis *axis = &grid->axes[d];
        for (size_t node = 0; node < grid->size; node++) {
            const size_t j = node / stride % axis->points;
            if (j == 0 && axis->boundary == HB_DIRICHLET)
                entries[filled++] = (hb_entry){edges++, (int)node, 1};
            const long next = hb_grid_continued_node(axis, (long)j + 1);
            if (next == (long)j)
                continue;
            if (next >= 0)
                entries[filled++] = (hb_entry){edges, (int)(node + (next - j) * stride), 1};
            entries[filled++] = (hb_entry){edges++, (int)node, -1};
        }
    }
    return hb_matrix_sparse(edges, grid->size, filled, entries);
}

/* D^T D is A on a grid of unit steps. */
hb_gaussian *hb_differences_prior(const hb_grid *grid, const hb_scale_mixture *law)
{
    hb_grid_axis axes[HB_MAX_DIMENSION];
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++)
        axes[d] =
            (hb_grid_axis){grid->axes[d].boundary, grid->axes[d].points, 0, grid->axes[d].points};
    g_autoptr(hb_grid) unit = hb_grid_new(grid->dimension, axes);
    g_autofree double *variances = hb_grid_spectrum(unit);
    for (size_t k = 0; k < grid->size; k++)
        variances[k] = 2 / variances[k];
    hb_gaussian *prior = hb_gaussian_from_modes(grid, variances);
    prior->law = law;
    prior->D = differences(grid);
    size_t long_axes = 0;
    for (size_t d = 0; d < grid->dimension; d++)
        long_axes += grid->axes[d].points > 1;
    prior->share = 1.0 / MAX(long_axes, 1);
    return prior;
}

void hb_differences_weights(const hb_gaussian *prior, const double *a, double *nu, hb_rng *rng,
                            double *room, double *omega)
{
    const size_t edges = hb_gaussian_leading(prior)->D->rows;
    prior->law->draw_weights(edges, a, prior->share, nu, rng, room, omega);
    for (size_t e = edges; e < prior->D->rows; e++)
        omega[e] = 1;
}

hb_differences hb_differences_reduce(const hb_gaussian *prior, double *differences,
                                     const double *nu)
{
    const size_t edges = hb_gaussian_leading(prior)->D->rows;
    const double *effects = differences + edges;
    prior->law->reduce(edges, differences, nu);
    return (hb_differences){prior, differences,
                            cblas_ddot(prior->D->rows - edges, effects, 1, effects, 1)};
}

double hb_differences_log_density(const hb_differences *d, double log_delta)
{
    const hb_gaussian *prior = d->prior;
    const double delta = exp(log_delta);
    return (prior->rank * log_delta - delta * d->squares) / 2 +
           prior->law->log_density(hb_gaussian_leading(prior)->D->rows, d->terms, prior->share,
                                   delta);
}

static hb_status at(const hb_prior *prior, const hb_context *context, hb_gaussian **law,
                    G_GNUC_UNUSED hb_error *err)
{
    *law = hb_differences_prior(context->domain->grid, hb_scale_mixture_named(prior->word));
    return HB_OK;
}

const hb_prior_type hb_prior_differences = {HB_BOX, .at = at};
