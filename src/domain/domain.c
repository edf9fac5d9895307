#include "domain/domain.h"

#include "domain/filter.h"

hb_domain *hb_domain_new(const hb_domain_type *type, const hb_grid *grid, int degree)
{
    g_assert(grid->dimension > 0);
    hb_domain *domain = g_new(hb_domain, 1);
    *domain = (hb_domain){type,
                          hb_grid_keep(grid),
                          {.rows = grid->size},
                          type->modes ? type->modes(degree) : grid->size,
                          .degree = degree};
    for (size_t d = 0; d < grid->dimension; d++)
        hb_frame_add(&domain->nodes, type->coordinates[d], hb_grid_coordinates(grid, d));
    return domain;
}

void hb_domain_free(hb_domain *domain)
{
    if (!domain)
        return;
    hb_grid_release(domain->grid);
    hb_frame_clear(&domain->nodes);
    g_free(domain);
}

bool hb_domain_can(const hb_domain *domain, unsigned abilities)
{
    return (domain->type->abilities & abilities) == abilities;
}

hb_frame hb_node_frame(const hb_grid *grid, size_t count)
{
    hb_frame frame = {.rows = grid ? grid->size : count};
    for (size_t d = 0; grid && d < grid->dimension; d++)
        hb_frame_add(&frame, (char[]){"xyz"[d], '\0'}, hb_grid_coordinates(grid, d));
    if (!grid) {
        hb_frame_add(&frame, "index", g_new(double, count));
        for (size_t i = 0; i < count; i++)
            frame.columns[0].values[i] = i + 1.0;
    }
    return frame;
}

hb_matrix *hb_interpolation_to(const hb_grid *grid, const hb_frame *places)
{
    const double *sites[HB_MAX_DIMENSION] = {0};
    for (size_t d = 0; d < grid->dimension; d++)
        sites[d] = places->columns[d].values;
    return hb_grid_interpolation(grid, places->rows, sites);
}

hb_frame hb_domain_embed(const hb_domain *domain, const hb_frame *places)
{
    return domain->type->embed ? domain->type->embed(places) : hb_frame_copy(places);
}

hb_operator *hb_domain_function(const hb_domain *domain, double *f)
{
    if (hb_domain_can(domain, HB_BOX))
        return hb_filter_new((hb_filter){domain->grid, .gains = f});
    g_autofree double *diagonal = f;
    return hb_operator_diagonal(domain->size, diagonal);
}

/* The modes are orthonormal under the quadrature. */
static void project(const hb_domain *domain, size_t count, const double *fields, double *out)
{
    g_autofree double *weights = domain->type->quadrature(domain);
    g_autoptr(hb_operator) modes = domain->type->observe(domain, NULL);
    g_autoptr(hb_operator) weigh = hb_operator_diagonal(domain->nodes.rows, weights);
    g_autoptr(hb_operator) both = hb_operator_product(weigh, modes);
    hb_operator_apply(both, true, count, fields, out);
}

hb_status hb_domain_analyse(const hb_domain *domain, const double *field, double **coefficients,
                            hb_error *err)
{
    if (hb_domain_can(domain, HB_NODAL)) {
        *coefficients = g_memdup2(field, domain->size * sizeof *field);
        return HB_OK;
    }
    for (size_t d = 0; d < domain->grid->dimension; d++) {
        if (domain->grid->axes[d].points > 2 * (size_t)domain->degree)
            continue;
        hb_reject_quoted(err, &domain->resolution,
                         "finding the harmonics of data.truth or prior.mean up to degree %d takes "
                         "%d nodes each way",
                         domain->degree, 2 * domain->degree + 1);
        return hb_hint(err, "leave domain.points out, or lower domain.degree");
    }
    project(domain, 1, field, *coefficients = g_new(double, domain->size));
    return HB_OK;
}

size_t hb_domain_slopes(const hb_domain *domain)
{
    return domain->type->modes ? hb_domain_embedded_axes(domain) : domain->nodes.count;
}

size_t hb_domain_embedded_axes(const hb_domain *domain)
{
    hb_frame first = domain->nodes;
    first.rows = 1;
    g_auto(hb_frame) embedded = hb_domain_embed(domain, &first);
    return embedded.count;
}

static double centre_of(const hb_domain *domain, size_t axis)
{
    const hb_grid *grid = domain->grid;
    if (domain->type->modes)
        return 0;
    const double *x = domain->nodes.columns[axis].values;
    return (grid ? grid->axes[axis].lower + grid->axes[axis].upper : x[0] + x[domain->size - 1]) /
           2;
}

void hb_domain_trend(const hb_domain *domain, const hb_frame *places, size_t terms, double *block)
{
    g_auto(hb_frame) embedded =
        terms > 1 && domain->type->modes ? hb_domain_embed(domain, places) : (hb_frame){0};
    for (size_t j = 0; j < terms; j++) {
        const double centre = j ? centre_of(domain, j - 1) : 0;
        for (size_t i = 0; i < places->rows; i++)
            *block++ =
                j ? (embedded.count ? &embedded : places)->columns[j - 1].values[i] - centre : 1;
    }
}

/* On a curved domain a trend lies within the modes of degree 1, which come first. */
double *hb_domain_trend_coefficients(const hb_domain *domain, size_t terms)
{
    double *block = g_new0(double, terms * domain->size + 1);
    if (hb_domain_can(domain, HB_NODAL)) {
        hb_domain_trend(domain, &domain->nodes, terms, block);
        return block;
    }
    hb_grid_axis axes[HB_MAX_DIMENSION];
    for (size_t d = 0; d < domain->grid->dimension; d++) {
        axes[d] = domain->grid->axes[d];
        axes[d].points = 4;
    }
    g_autoptr(hb_grid) grid = hb_grid_new(domain->grid->dimension, axes);
    g_autoptr(hb_domain) coarse = hb_domain_new(domain->type, grid, MIN(domain->degree, 1));
    g_autofree double *values = g_new(double, terms * grid->size + 1);
    hb_domain_trend(coarse, &coarse->nodes, terms, values);
    for (size_t j = 0; j < terms; j++)
        project(coarse, 1, values + j * grid->size, block + j * domain->size);
    return block;
}
