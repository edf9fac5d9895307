#include <math.h>

#include "setup/choices.h"
#include "setup/columns.h"
#include "setup/data.h"
#include "setup/domain.h"
#include "setup/listed.h"
#include "setup/points_table.h"
#include "setup/rays.h"
#include "setup/refusals.h"
#include "setup/region.h"
#include "setup/scattered.h"

static const int default_degree = 32;
/* Scattered sites get about this many nodes, fewer on a line. */
static const double default_nodes = 1e4, default_line = 2000, few_nodes = 2000;

static bool is_scattered(const hb_setup *setup)
{
    return setup->model->data.coordinates.count > 0 && hb_data_in_domain(setup->config);
}

/* Whether only domain.region says where the domain lies. */
static bool is_outlined(const hb_setup *setup)
{
    return setup->outline.count && !hb_config_has(setup->config, "data.file");
}

/* Whether the prior is taken at the sites themselves, so that no boundary bends the field. */
static bool at_sites(const hb_setup *setup)
{
    return hb_chosen_shape(setup->config)->modes ||
           (hb_prior_is_kernel(setup->config) && !hb_chosen_map(setup->config) &&
            !hb_kernel_needs_nodes(setup->config));
}

static void bounding_box(const hb_setup *setup, size_t d, double *lower, double *upper)
{
    *lower = INFINITY;
    *upper = -INFINITY;
    const bool wraps = d == 0 && hb_chosen_shape(setup->config) == &hb_domain_geographic;
    double middle = 0;
    const hb_frame outline = {setup->outline.rows, MIN(setup->outline.count, 2),
                              setup->outline.columns};
    const hb_frame *frames[] = {&setup->model->data.coordinates, &setup->model->targets.coordinates,
                                &setup->candidates, &outline};
    for (size_t f = 0; f < G_N_ELEMENTS(frames); f++) {
        if (frames[f] == &outline && d < outline.count && at_sites(setup)) /* It alone is mapped. */
            *lower = INFINITY, *upper = -INFINITY;
        for (size_t i = 0; d < frames[f]->count && i < frames[f]->rows; i++) {
            double x = frames[f]->columns[d].values[i];
            if (f > 0 && wraps && setup->model->data.count) /* The turn nearest to the data. */
                x -= 360 * round((x - middle) / 360);
            *lower = MIN(*lower, x);
            *upper = MAX(*upper, x);
        }
        middle = f ? middle : (*lower + *upper) / 2;
    }
    const double pad = *upper > *lower ? (at_sites(setup) ? 0 : HB_MARGIN) * (*upper - *lower)
                                       : HB_MARGIN * fmax(fabs(*upper), 1);
    *lower -= pad;
    *upper += pad;
}

/* If the domain is the default one around scattered sites, with a margin that only keeps the
 * boundary away: a new array of the other nodes (size_t). Else NULL. */
static GArray *nodes_within_margin(const hb_setup *setup)
{
    const hb_grid *grid = setup->model->domain->grid;
    if (!grid || !is_scattered(setup) || at_sites(setup))
        return NULL;
    for (size_t d = 0; d < grid->dimension; d++) {
        double lower, upper;
        bounding_box(setup, d, &lower, &upper);
        if (lower != grid->axes[d].lower || upper != grid->axes[d].upper)
            return NULL;
    }
    GArray *nodes = g_array_new(false, false, sizeof(size_t));
    for (size_t i = 0; i < grid->size; i++) {
        bool within = true;
        for (size_t d = 0; d < grid->dimension; d++) {
            const hb_grid_axis *axis = &grid->axes[d];
            const double x = setup->model->domain->nodes.columns[d].values[i];
            const double margin = (axis->upper - axis->lower) * HB_MARGIN / (1 + 2 * HB_MARGIN);
            within &= MIN(x - axis->lower, axis->upper - x) > margin - hb_grid_step(axis) / 2;
        }
        if (within)
            g_array_append_val(nodes, i);
    }
    return nodes;
}

/* Whether the sites are a design's points in the box that holds without data, from 0 to 1. */
static bool designed_in_box(const hb_setup *setup, const hb_value *lower, const hb_value *upper)
{
    const hb_frame *sites = &setup->model->data.coordinates;
    bool inside = hb_data_are_designed(setup) && hb_config_has(setup->config, "domain.points") &&
                  !hb_config_has(setup->config, "design.candidates");
    for (size_t d = 0; inside && d < sites->count; d++) {
        const double *x = sites->columns[d].values;
        for (size_t i = 0; i < sites->rows; i++)
            inside &= (lower || x[i] >= 0) && (upper || x[i] <= 1);
    }
    return inside;
}

static hb_status find_extents(hb_setup *setup, size_t dimension, hb_grid_axis *axes, hb_error *err)
{
    const hb_value *boundary, *lower, *upper;
    hb_default_edges(setup->config, false);
    HB_TRY(hb_per_axis(setup->config, "domain.boundary", dimension, &boundary, err));
    HB_TRY(hb_per_axis(setup->config, "domain.lower", dimension, &lower, err));
    HB_TRY(hb_per_axis(setup->config, "domain.upper", dimension, &upper, err));
    double lowers[HB_MAX_DIMENSION] = {0}, uppers[HB_MAX_DIMENSION] = {1, 1, 1};
    const bool fitted = is_scattered(setup) && !designed_in_box(setup, lower, upper);
    if (is_scattered(setup) && !fitted && !(lower && upper))
        hb_note(setup->result->notes, "the columns sample and candidate mark a design's points, so "
                                      "the domain is the design's, not the box around them");
    for (size_t d = 0; d < dimension; d++) {
        if (fitted || (d < 2 && is_outlined(setup)))
            bounding_box(setup, d, &lowers[d], &uppers[d]);
        axes[d] =
            (hb_grid_axis){HB_DIRICHLET, 0, lower ? hb_value_item(lower, d)->number : lowers[d],
                           upper ? hb_value_item(upper, d)->number : uppers[d]};
        while (!g_str_equal(hb_boundary_names[axes[d].boundary], hb_value_item(boundary, d)->text))
            axes[d].boundary++;
        const double width = axes[d].upper - axes[d].lower;
        if (!(width > 1e-50 && width < 1e50)) {
            hb_reject(err, hb_config_place(setup->config, upper ? "domain.upper" : "domain.lower"),
                      "the domain runs from %g to %g along %s", axes[d].lower, axes[d].upper,
                      hb_coordinate_names[d]);
            return hb_hint(err, "put domain.upper above domain.lower, by between 1e-50 and 1e50");
        }
    }
    hb_default_axes(setup->config, "domain.lower", dimension, lowers);
    hb_default_axes(setup->config, "domain.upper", dimension, uppers);
    return HB_OK;
}

/* A prior that lives on the nodes needs several to a site, or what it cannot follow passes for
 * noise. */
static double count_nodes(const hb_setup *setup, size_t dimension)
{
    static const double most[] = {1 << 20, 1 << 18, 1 << 15};
    const double needed = hb_prior_is_kernel(setup->config) ? 0 : 4.0 * setup->model->data.count;
    return setup->wants_few_nodes ? few_nodes
                                  : CLAMP(needed, dimension > 1 ? default_nodes : default_line,
                                          most[CLAMP(dimension, 1, 3) - 1]);
}

/* Cells as near square as leaves every axis 12 points. */
static void default_points(size_t dimension, double nodes, hb_grid_axis *axes)
{
    for (size_t left = dimension; left > 0; left--) {
        hb_grid_axis *shortest = NULL;
        double volume = 1;
        for (hb_grid_axis *axis = axes; axis < axes + dimension; axis++) {
            if (axis->points)
                continue;
            volume *= axis->upper - axis->lower;
            if (!shortest || axis->upper - axis->lower < shortest->upper - shortest->lower)
                shortest = axis;
        }
        g_assert(shortest);
        const double count = (shortest->upper - shortest->lower) * pow(nodes / volume, 1.0 / left);
        for (shortest->points = (size_t)fmax(count, 12); !hb_grid_axis_is_quick(shortest);)
            shortest->points++;
        nodes /= shortest->points;
    }
}

static hb_status find_points(hb_setup *setup, size_t dimension, hb_grid_axis *axes, hb_error *err)
{
    const hb_value *points;
    HB_TRY(hb_per_axis(setup->config, "domain.points", dimension, &points, err));
    if (points) {
        for (size_t d = 0; d < dimension; d++)
            axes[d].points = (size_t)hb_value_item(points, d)->number;
    } else if (dimension == 1 && setup->unknowns) {
        axes[0].points = setup->unknowns;
    } else if ((is_scattered(setup) || is_outlined(setup)) && !setup->unknowns) {
        default_points(dimension, count_nodes(setup, dimension), axes);
    } else if (setup->table && !setup->model->data.coordinates.count &&
               !hb_rays_key(setup->config) && !hb_config_has(setup->config, "data.points")) {
        axes[0].points = setup->model->data.listed;
    } else {
        hb_reject(err, hb_config_place(setup->config, "domain.points"), "domain.points is missing");
        return hb_hint(err, "give the number of nodes, as in domain = { points = 512; };");
    }
    double counts[HB_MAX_DIMENSION];
    for (size_t d = 0; d < dimension; d++)
        counts[d] = axes[d].points;
    hb_default_axes(setup->config, "domain.points", dimension, counts);
    return HB_OK;
}

static hb_status make_box(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    size_t dimension = is_scattered(setup) ? setup->model->data.coordinates.count
                       : setup->picture.depth
                           ? 2
                           : MAX(hb_value_count(hb_config_get(config, "domain.points")), 1);
    if (is_outlined(setup) && !is_scattered(setup))
        dimension = MAX(dimension, 2);
    if (hb_rays_key(config))
        HB_TRY(hb_rays_dimension(config, &dimension, err));
    if (dimension < 2 && hb_chosen_shape(config) == &hb_domain_geographic) {
        hb_value_reject(err, "domain.shape", hb_config_get(config, "domain.shape"),
                        "the domain has one axis");
        return hb_hint(err, "name the longitude and the latitude in data.coordinates");
    }
    if (hb_config_has(config, "output.predict"))
        HB_TRY(hb_setup_targets(setup, dimension, err));
    hb_grid_axis axes[HB_MAX_DIMENSION];
    HB_TRY(find_extents(setup, dimension, axes, err));
    HB_TRY(find_points(setup, dimension, axes, err));
    for (size_t d = 0; d < MIN(dimension, 2); d++) {
        /* The nodes of other axes than a level one move to the pixels' centres too. */
        const double h = hb_grid_step(&axes[d]), width = setup->margin[d] * h;
        const double shift = axes[d].boundary == HB_PERIODIC && (width > 0 || setup->on_pixels)
                                 ? h / 2
                             : axes[d].boundary == HB_DIRICHLET && setup->on_pixels ? -h / 2
                                                                                    : 0;
        axes[d].lower += shift - width;
        axes[d].upper += shift + width;
        axes[d].points += 2 * setup->margin[d];
    }
    g_autoptr(hb_grid) grid = NULL;
    HB_TRY(hb_setup_grid(setup, "domain.points", dimension, axes, &grid, err));
    const size_t size = grid->size;
    if (setup->unknowns && setup->unknowns != size) {
        hb_reject(err, hb_config_place(config, "domain.points"),
                  "the grid has %zu nodes, but %s has %zu columns", size,
                  setup->model->map.given.matrix ? "forward.matrix" : "the prior's matrix",
                  setup->unknowns);
        return hb_hint(err, "give the matrix a column a node, x varying fastest");
    }
    setup->model->domain = hb_domain_new(hb_chosen_shape(config), grid, 0);
    return HB_OK;
}

/* A kernel needs no modes but the trend's. The default grid resolves every mode. */
static hb_status make_curved(hb_setup *setup, const hb_domain_type *shape, hb_error *err)
{
    hb_config *config = setup->config;
    hb_model *model = setup->model;
    const size_t dimension = g_strv_length((char **)shape->coordinates);
    if (hb_config_has(config, "domain.dimension") &&
        hb_config_integer(config, "domain.dimension") != (int)dimension) {
        hb_value_reject(err, "domain.dimension", hb_config_get(config, "domain.dimension"),
                        "fields live only on the ordinary %s, of dimension %zu", shape->name,
                        dimension);
        return hb_hint(err, "leave it out; other spheres are for the point sets of hibis design");
    }
    if (hb_config_has(config, "output.predict"))
        HB_TRY(hb_setup_targets(setup, dimension, err));
    const bool modal = !hb_prior_is_kernel(config);
    if (modal && !hb_config_has(config, "domain.degree"))
        hb_config_resolve(config, "domain.degree", "%d", default_degree);
    const int degree = modal ? (int)hb_config_integer(config, "domain.degree") : 1;
    double counts[HB_MAX_DIMENSION] = {0};
    for (size_t d = 0; d < dimension; d++)
        counts[d] = shape->points(degree, d);
    hb_default_axes(config, "domain.points", dimension, counts);
    const hb_value *points = hb_config_get(config, "domain.points");
    if (hb_value_count(points) != dimension) {
        hb_value_reject(err, "domain.points", points, "the %s's map needs %zu numbers", shape->name,
                        dimension);
        return hb_hint(err,
                       "give the nodes along each coordinate, as in [%.0f, %.0f], or leave it out",
                       counts[0], counts[1]);
    }
    hb_grid_axis axes[HB_MAX_DIMENSION];
    double tables = 0; /* Of the modes, along each axis. */
    for (size_t d = 0; d < dimension; d++) {
        axes[d] = shape->axes[d];
        axes[d].points = (size_t)hb_value_item(points, d)->number;
        tables += axes[d].points * (d + 1 < dimension ? 2.0 * degree + 1 : shape->modes(degree));
    }
    g_autoptr(hb_grid) grid = NULL;
    HB_TRY(hb_setup_afford(setup, "domain.points", 32 * tables, "the map", err));
    HB_TRY(hb_setup_grid(setup, "domain.points", dimension, axes, &grid, err));
    /* Each site has two predictors, and learned parameters need a second copy of them. */
    HB_TRY(hb_setup_afford(setup, "domain.degree",
                           32.0 * shape->modes(degree) * (model->data.count + model->targets.count),
                           "the harmonics at the sites", err));
    model->domain = hb_domain_new(shape, grid, degree);
    return HB_OK;
}

static hb_status make_domain(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    const hb_domain_type *shape = hb_chosen_shape(config);
    if (shape->modes)
        return make_curved(setup, shape, err);
    if (is_scattered(setup) || hb_domain_needs(config) & ~hb_domain_points.abilities)
        return make_box(setup, err);
    if (hb_config_has(config, "output.predict")) {
        hb_reject(err, hb_config_place(config, "output.predict"),
                  "there is no domain to predict in");
        return hb_hint(
            err, "say where the unknowns lie, in domain.points, domain.lower and domain.upper");
    }
    setup->model->domain = hb_domain_of_indices(setup->unknowns);
    return HB_OK;
}

hb_status hb_setup_admit(const hb_setup *setup, const hb_table *table, const hb_sites *sites,
                         hb_error *err)
{
    const hb_domain *domain = setup->model->domain;
    if (domain->type->modes)
        return hb_check_on_curved(setup, table, sites, err);
    if (domain->type == &hb_domain_geographic)
        HB_TRY(hb_check_latitudes(table, sites, err));
    return domain->grid && !at_sites(setup) ? hb_check_inside(domain->grid, table, sites, err)
                                            : HB_OK;
}

hb_status hb_setup_domain(hb_setup *setup, hb_error *err)
{
    hb_model *model = setup->model;
    const bool scattered = is_scattered(setup);
    HB_TRY(hb_read_outline(setup, err));
    HB_TRY(make_domain(setup, err));
    HB_TRY(hb_setup_region(setup, err));
    hb_domain *domain = model->domain;
    domain->resolution = hb_config_quote(setup->config, "domain.points");
    setup->unknowns = domain->nodes.rows;
    HB_TRY(hb_setup_listed(setup, err));
    if (scattered)
        HB_TRY(hb_setup_admit(setup, setup->table, &model->data, err));
    if (hb_targets_in_domain(setup->config))
        HB_TRY(hb_setup_admit(setup, setup->target_table, &model->targets, err));
    if (scattered && !at_sites(setup))
        hb_recognise_grid(setup);
    else if (scattered && !domain->type->modes && model->data.count && !setup->region)
        hb_remark_on_outsiders(setup);
    model->data.gridded = setup->data_grid != NULL;
    /* The nodes and the data share the names that the user gave, or else the domain's. */
    if (scattered)
        hb_frame_rename(&domain->nodes, &model->data.coordinates);
    else if (hb_data_in_domain(setup->config))
        hb_frame_rename(&model->data.coordinates, &domain->nodes);
    return HB_OK;
}

GArray *hb_nodes_of_interest(const hb_setup *setup)
{
    GArray *nodes = setup->region ? g_array_copy(setup->region) : nodes_within_margin(setup);
    if (nodes)
        return nodes;
    nodes = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < setup->model->domain->nodes.rows; i++)
        g_array_append_vals(nodes, &i, hb_is_in_frame(setup, i));
    return nodes;
}
