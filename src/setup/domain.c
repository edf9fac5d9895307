#include <math.h>

#include "setup/columns.h"
#include "setup/setup.h"

/* Scattered sites get about this many nodes, fewer on a line. */
static const double default_nodes = 1e4, default_line = 2000, few_nodes = 2000;

hb_frame hb_node_frame(const hb_grid *grid, size_t count)
{
    hb_frame frame = {.rows = grid ? grid->size : count};
    for (size_t d = 0; grid && d < grid->dimension; d++)
        hb_frame_add(&frame, hb_coordinate_names[d], hb_grid_coordinates(grid, d));
    if (!grid) {
        hb_frame_add(&frame, "index", g_new(double, count));
        for (size_t i = 0; i < count; i++)
            frame.columns[0].values[i] = i + 1.0;
    }
    return frame;
}

hb_matrix *hb_interpolation_to(const hb_grid *grid, const hb_frame *coordinates)
{
    const double *sites[HB_MAX_DIMENSION] = {0};
    for (size_t d = 0; d < grid->dimension; d++)
        sites[d] = coordinates->columns[d].values;
    return hb_grid_interpolation(grid, coordinates->rows, sites);
}

const char *hb_own_rows_key(const hb_setup *setup)
{
    return setup->forward_matrix ? "forward.matrix" : hb_rays_key(setup->config);
}

/* Whether the data's coordinates are places in the field, and not labels or an integral's s. */
static bool sites_in_domain(const hb_setup *setup)
{
    return !hb_own_rows_key(setup) && !hb_config_has(setup->config, "forward.integral");
}

static bool is_scattered(const hb_setup *setup)
{
    return setup->data.coordinates.count > 0 && sites_in_domain(setup);
}

/* Whether the prior is taken at the sites themselves, so that no boundary bends the field. */
static bool at_sites(const hb_setup *setup)
{
    return setup->on_sphere ||
           (hb_prior_is_kernel(setup->config) && !hb_config_has(setup->config, "forward") &&
            !hb_kernel_needs_nodes(setup->config));
}

static bool needs_grid(const hb_setup *setup)
{
    const char *keys[] = {"domain.points",
                          "domain.lower",
                          "domain.upper",
                          "forward.operator",
                          "forward.integral",
                          "noise.covariance",
                          "data.points",
                          "forward.psf",
                          "forward.rays",
                          "forward.radon",
                          NULL};
    return hb_first_given(setup->config, keys) || !setup->prior_matrix || is_scattered(setup);
}

hb_status hb_per_axis(hb_config *config, const char *key, size_t dimension, const hb_value **value,
                      hb_error *err)
{
    *value = hb_config_get(config, key);
    if (!*value || (*value)->kind != HB_LIST || hb_value_count(*value) == dimension)
        return HB_OK;
    hb_value_reject(err, key, *value, "the domain has %zu ax%cs", dimension,
                    dimension == 1 ? 'i' : 'e');
    return hb_hint(err, "give one entry for each axis of domain.points and of data.coordinates");
}

static void resolve_axes(hb_config *config, const char *key, size_t dimension, const double *values)
{
    g_autoptr(GString) list = g_string_new("");
    for (size_t d = 0; d < dimension; d++)
        g_string_append_printf(list, "%s%.17g", d ? ", " : "", values[d]);
    if (!hb_config_has(config, key))
        hb_config_resolve(config, key, dimension > 1 ? "[%s]" : "%s", list->str);
}

static void bounding_box(const hb_setup *setup, size_t d, double *lower, double *upper)
{
    *lower = INFINITY;
    *upper = -INFINITY;
    const hb_frame *frames[] = {&setup->data.coordinates, &setup->targets.coordinates,
                                setup->candidates};
    for (size_t f = 0; f < G_N_ELEMENTS(frames) && frames[f]; f++) {
        for (size_t i = 0; i < frames[f]->rows; i++) {
            *lower = MIN(*lower, frames[f]->columns[d].values[i]);
            *upper = MAX(*upper, frames[f]->columns[d].values[i]);
        }
    }
    const double pad = *upper > *lower ? (at_sites(setup) ? 0 : HB_MARGIN) * (*upper - *lower)
                                       : HB_MARGIN * fmax(fabs(*upper), 1);
    *lower -= pad;
    *upper += pad;
}

GArray *hb_nodes_within_margin(const hb_setup *setup)
{
    const hb_grid *grid = setup->problem->grid;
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
            const double x = setup->nodes.columns[d].values[i];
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
    const hb_frame *sites = &setup->data.coordinates;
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
    HB_TRY(hb_per_axis(setup->config, "domain.boundary", dimension, &boundary, err));
    HB_TRY(hb_per_axis(setup->config, "domain.lower", dimension, &lower, err));
    HB_TRY(hb_per_axis(setup->config, "domain.upper", dimension, &upper, err));
    double lowers[HB_MAX_DIMENSION] = {0}, uppers[HB_MAX_DIMENSION] = {1, 1, 1};
    const bool fitted = is_scattered(setup) && !designed_in_box(setup, lower, upper);
    if (is_scattered(setup) && !fitted && !(lower && upper))
        hb_note(setup->result->notes, "the columns sample and candidate mark a design's points, so "
                                      "the domain is the design's, not the box around them");
    for (size_t d = 0; d < dimension; d++) {
        if (fitted)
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
    resolve_axes(setup->config, "domain.lower", dimension, lowers);
    resolve_axes(setup->config, "domain.upper", dimension, uppers);
    return HB_OK;
}

/* Cells as near square as leaves every axis 12 points. */
static void default_points(size_t dimension, bool few, hb_grid_axis *axes)
{
    double nodes = few ? few_nodes : dimension > 1 ? default_nodes : default_line;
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
    } else if (is_scattered(setup) && !setup->unknowns) {
        default_points(dimension, setup->wants_few_nodes, axes);
    } else if (setup->data.table && !setup->data.coordinates.count && !hb_rays_key(setup->config) &&
               !hb_config_has(setup->config, "data.points")) {
        axes[0].points = setup->data.listed;
    } else {
        hb_reject(err, hb_config_place(setup->config, "domain.points"), "domain.points is missing");
        return hb_hint(err, "give the number of nodes, as in domain = { points = 512; };");
    }
    double counts[HB_MAX_DIMENSION];
    for (size_t d = 0; d < dimension; d++)
        counts[d] = axes[d].points;
    resolve_axes(setup->config, "domain.points", dimension, counts);
    return HB_OK;
}

hb_status hb_setup_grid(const hb_setup *setup, const char *key, size_t dimension,
                        const hb_grid_axis *axes, hb_grid **grid, hb_error *err)
{
    double nodes = 1;
    for (size_t d = 0; d < dimension; d++)
        nodes *= axes[d].points;
    HB_TRY(hb_setup_afford(setup, key, nodes * HB_BYTES_A_NODE, "this grid", err));
    *grid = hb_grid_new(dimension, axes);
    (*grid)->threads = MAX(setup->threads, 1);
    return HB_OK;
}

static hb_status make_grid(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    size_t dimension = is_scattered(setup) ? setup->data.coordinates.count
                       : setup->picture.depth
                           ? 2
                           : MAX(hb_value_count(hb_config_get(config, "domain.points")), 1);
    if (hb_rays_key(config))
        HB_TRY(hb_rays_dimension(config, &dimension, err));
    if (hb_config_has(config, "output.predict"))
        HB_TRY(hb_sites_read_targets(config, hb_coordinate_names, dimension, setup->result->notes,
                                     &setup->targets, err));
    hb_grid_axis axes[HB_MAX_DIMENSION];
    HB_TRY(find_extents(setup, dimension, axes, err));
    HB_TRY(find_points(setup, dimension, axes, err));
    for (size_t d = 0; d < MIN(dimension, 2); d++) {
        const double width = setup->margin[d] * hb_grid_step(&axes[d]);
        axes[d].lower -= width;
        axes[d].upper += width;
        axes[d].points += 2 * setup->margin[d];
    }
    HB_TRY(hb_setup_grid(setup, "domain.points", dimension, axes, &setup->problem->grid, err));
    const size_t size = setup->problem->grid->size;
    if (setup->unknowns && setup->unknowns != size) {
        hb_reject(err, hb_config_place(config, "domain.points"),
                  "the grid has %zu nodes, but %s has %zu columns", size,
                  setup->forward_matrix ? "forward.matrix" : "the prior's matrix", setup->unknowns);
        return hb_hint(err, "give the matrix a column a node, x varying fastest");
    }
    setup->unknowns = size;
    return HB_OK;
}

/* The nodes and the data share the names that the user gave, or those of the domain. */
static void name_nodes(hb_setup *setup, bool located)
{
    setup->nodes = hb_node_frame(setup->problem->grid, setup->unknowns);
    setup->data_in_domain = sites_in_domain(setup);
    for (size_t d = 0; setup->data_in_domain && d < setup->nodes.count; d++) {
        char **name = &setup->data.coordinates.columns[d].name;
        if (setup->on_sphere && !located) {
            g_free(*name);
            *name = g_strdup(d ? "lat" : "lon");
        }
        g_free(setup->nodes.columns[d].name);
        setup->nodes.columns[d].name = g_strdup(*name);
    }
}

hb_status hb_setup_domain(hb_setup *setup, hb_error *err)
{
    const bool scattered = is_scattered(setup), located = setup->data.coordinates.count > 0;
    setup->on_sphere = hb_wants_sphere(setup->config);
    if (setup->on_sphere) {
        HB_TRY(hb_setup_sphere(setup, err));
    } else if (needs_grid(setup)) {
        HB_TRY(make_grid(setup, err));
    } else if (hb_config_has(setup->config, "output.predict")) {
        hb_reject(err, hb_config_place(setup->config, "output.predict"),
                  "there is no domain to predict in");
        return hb_hint(
            err, "say where the unknowns lie, in domain.points, domain.lower and domain.upper");
    }
    const hb_grid *grid = setup->problem->grid;
    HB_TRY(hb_setup_listed(setup, err));
    if (scattered && !at_sites(setup)) {
        HB_TRY(hb_check_inside(grid, &setup->data, err));
        hb_recognise_grid(setup);
    } else if (scattered && !setup->on_sphere && setup->data.count) {
        hb_remark_on_outsiders(setup);
    }
    if (grid && hb_targets_in_domain(setup) && !at_sites(setup))
        HB_TRY(hb_check_inside(grid, &setup->targets, err));
    name_nodes(setup, located);
    return HB_OK;
}

bool hb_targets_in_domain(const hb_setup *setup)
{
    return sites_in_domain(setup) || !hb_config_has(setup->config, "data.coordinates");
}
