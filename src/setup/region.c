#include "setup/region.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "setup/choices.h"
#include "setup/columns.h"
#include "setup/files.h"

static const char key[] = "domain.region";

/* A corner, and how the side from it to the next counts: 1 on an outer ring, -1 on a hole. The last
 * corner of a ring repeats the first, and has 0. */
enum { X, Y, SIGN };

static void add_ring(GArray *columns[3], size_t count, const double *x, const double *y, bool hole)
{
    double area = 0;
    for (size_t i = 1; i + 1 < count; i++)
        area += (x[i] - x[0]) * (y[i + 1] - y[0]) - (x[i + 1] - x[0]) * (y[i] - y[0]);
    for (size_t i = 0; count > 0 && i <= count; i++) {
        const double corner[] = {x[i % count], y[i % count],
                                 i == count           ? 0
                                 : (area > 0) != hole ? 1
                                                      : -1};
        for (size_t k = 0; k < G_N_ELEMENTS(corner); k++)
            g_array_append_val(columns[k], corner[k]);
    }
}

/* By the data's name for it, or else the domain's; failing those, by its place among two. */
static hb_status read_axis(const hb_setup *setup, const hb_table *table, size_t d, double *values,
                           hb_error *err)
{
    const hb_frame *sites = &setup->model->data.coordinates;
    const char *own = hb_chosen_shape(setup->config)->coordinates[d];
    const hb_place place = hb_config_place(setup->config, key);
    size_t column = d;
    if ((d >= sites->count ||
         hb_table_find(table, sites->columns[d].name, place, &column, err) != HB_OK) &&
        hb_table_find(table, own, place, &column, err) != HB_OK) {
        if (hb_table_columns(table) != 2)
            return hb_hint(err, "list the ring's corners under the names of the coordinates");
        column = d;
    }
    return hb_table_numbers(table, column, values, err);
}

/* A row that lacks both numbers ends a ring, as in R and MATLAB. */
static hb_status read_rings(const hb_setup *setup, GArray *columns[3], hb_error *err)
{
    g_autoptr(hb_table) table = NULL;
    HB_TRY(hb_read_table(setup->config, key, &table, err));
    const size_t rows = hb_table_rows(table);
    g_autofree double *x = g_new0(double, rows), *y = g_new0(double, rows);
    HB_TRY(read_axis(setup, table, X, x, err));
    HB_TRY(read_axis(setup, table, Y, y, err));
    for (size_t first = 0, end = 0; first < rows; first = ++end) {
        while (end < rows && !isnan(x[end] + y[end]))
            end++;
        if (end < rows && !(isnan(x[end]) && isnan(y[end]))) {
            hb_reject(err, hb_table_place(table, end), "this corner lacks one of its coordinates");
            return hb_hint(err, "give both, or NA for both to start another ring");
        }
        if (end > first && end < first + 3) {
            hb_reject(err, hb_table_place(table, first), "the ring that starts here has %zu %s",
                      end - first, end - first > 1 ? "corners" : "corner");
            return hb_hint(err, "list three or more, in order round it");
        }
        add_ring(columns, end - first, x + first, y + first, false);
    }
    return HB_OK;
}

/* Data in degrees that name no system are taken to be in WGS 84. */
static hb_status read_features(hb_config *config, GArray *columns[3], hb_error *err)
{
    const hb_dataset *dataset;
    g_autoptr(hb_dataset) moved = NULL;
    HB_TRY(hb_config_dataset(config, key, &dataset, err));
    if (!dataset)
        return HB_OK;
    if (dataset->remark && dataset->rings->len == 0) {
        hb_reject(err, hb_file_of(config, key), "this file has no polygon, and no closed line");
        return hb_hint(err, "join its lines into polygons, as QGIS's Polygonize does");
    }
    if (dataset->crs && !hb_config_has(config, "data.crs") &&
        hb_chosen_shape(config) != &hb_domain_box)
        HB_TRY(hb_dataset_read(hb_config_text(config, key), "EPSG:4326", &moved, err));
    const GArray *rings = (moved ? moved : dataset)->rings;
    for (guint r = 0; r < rings->len; r++) {
        const hb_ring *ring = &g_array_index(rings, hb_ring, r);
        add_ring(columns, ring->corners.rows, ring->corners.columns[X].values,
                 ring->corners.columns[Y].values, ring->is_hole);
    }
    return HB_OK;
}

/* The default domain follows the region, so nothing else would show that it is in other units. */
static void check_overlap(const hb_setup *setup)
{
    const hb_frame *sites = &setup->model->data.coordinates, *outline = &setup->outline;
    if (!hb_data_in_domain(setup->config) || sites->count < 2 || sites->rows == 0)
        return;
    for (int d = hb_chosen_shape(setup->config) == &hb_domain_box ? X : Y; d <= Y; d++) {
        double own[2], theirs[2];
        gsl_stats_minmax(own, own + 1, outline->columns[d].values, 1, outline->rows);
        gsl_stats_minmax(theirs, theirs + 1, sites->columns[d].values, 1, sites->rows);
        if (own[0] > theirs[1] || own[1] < theirs[0]) {
            hb_result_warn(setup->result,
                           "check its units; given data.crs, a vector file is moved into that",
                           "no datum is in %s, where %s runs from %g to %g, and not from %g to %g",
                           key, sites->columns[d].name, own[0], own[1], theirs[0], theirs[1]);
            return;
        }
    }
}

hb_status hb_read_outline(hb_setup *setup, hb_error *err)
{
    if (!hb_config_has(setup->config, key) || hb_names_picture(setup->config, key) ||
        setup->outline.count)
        return HB_OK;
    GArray *columns[3];
    for (size_t k = 0; k < G_N_ELEMENTS(columns); k++)
        columns[k] = g_array_new(FALSE, FALSE, sizeof(double));
    hb_status status = read_features(setup->config, columns, err);
    if (status == HB_OK && columns[X]->len == 0)
        status = read_rings(setup, columns, err);
    setup->outline.rows = columns[X]->len;
    for (size_t k = 0; k < G_N_ELEMENTS(columns); k++)
        hb_frame_add(&setup->outline, "", (double *)g_array_free(columns[k], FALSE));
    if (status == HB_OK && setup->outline.rows)
        check_overlap(setup);
    return status;
}

/* Each side adds to the winding number of the nodes of a line that lie to its right. Longitudes are
 * tried a turn to either side too. */
static void fill_line(const hb_setup *setup, double level, int *windings)
{
    const hb_domain *domain = setup->model->domain;
    const hb_grid_axis *axis = domain->grid->axes;
    const hb_column *c = setup->outline.columns;
    const double *x = c[X].values, *y = c[Y].values;
    const int turns = domain->type != &hb_domain_box;
    g_autofree int *changes = g_new0(int, axis->points + 1);
    for (size_t i = 0; i + 1 < setup->outline.rows; i++) {
        if ((y[i] <= level) == (y[i + 1] <= level))
            continue;
        const double crossing = x[i] + (level - y[i]) / (y[i + 1] - y[i]) * (x[i + 1] - x[i]);
        for (int turn = -turns; turn <= turns; turn++) {
            const double next =
                ceil((crossing + 360 * turn - hb_grid_node(axis, 0)) / hb_grid_step(axis));
            changes[(size_t)fmin(fmax(next, 0), axis->points)] +=
                (int)(y[i] > level ? c[SIGN].values[i] : -c[SIGN].values[i]);
        }
    }
    for (size_t j = 0; j < axis->points; j++)
        windings[j] = changes[j] + (j ? windings[j - 1] : 0);
}

/* Sets an entry above 0 for each node of the first plane that is in the region. */
static hb_status fill_plane(const hb_setup *setup, int *plane, hb_error *err)
{
    const hb_grid *grid = setup->model->domain->grid;
    const size_t nx = grid->axes[0].points, ny = grid->axes[1].points;
    for (size_t j = 0; setup->outline.count && j < ny; j++)
        fill_line(setup, hb_grid_node(&grid->axes[1], j), plane + j * nx);
    if (setup->outline.count)
        return HB_OK;
    g_auto(hb_image) mask = {0};
    HB_TRY(hb_read_picture(setup->config, key, &mask, err));
    const size_t width = nx - 2 * setup->margin[0], height = ny - 2 * setup->margin[1];
    if (mask.width != width || mask.height != height) {
        hb_reject(err, hb_file_of(setup->config, key),
                  "%s has %zu x %zu pixels, but the field has %zu x %zu nodes", key, mask.width,
                  mask.height, width, height);
        return hb_hint(err, "give domain.points its size, and domain.lower and .upper its edges");
    }
    for (size_t i = 0; i < width * height; i++)
        plane[hb_image_node(&mask, nx, ny, i)] = fabs(mask.values[i]) > 0;
    return hb_check_placed(setup, key, &mask, grid, err);
}

bool hb_is_in_frame(const hb_setup *setup, size_t node)
{
    const hb_grid *grid = setup->model->domain->grid;
    size_t at[HB_MAX_DIMENSION];
    bool within = true;
    for (size_t d = 0; grid && d < 2; d++) {
        hb_grid_position(grid, node, at);
        within &= at[d] >= setup->margin[d] && at[d] + setup->margin[d] < grid->axes[d].points;
    }
    return within;
}

hb_status hb_setup_region(hb_setup *setup, hb_error *err)
{
    enum { FEW = 50 };
    const hb_grid *grid = setup->model->domain->grid;
    if (!hb_config_has(setup->config, key))
        return HB_OK;
    if (!grid || grid->dimension < 2) {
        hb_reject(err, hb_config_place(setup->config, key), "%s is an area, but the domain has %s",
                  key, grid ? "one axis" : "no grid");
        return hb_hint(err, "leave it out; domain.lower and domain.upper bound a line");
    }
    const size_t area = grid->axes[0].points * grid->axes[1].points;
    g_autofree int *plane = g_new0(int, area);
    HB_TRY(fill_plane(setup, plane, err));
    setup->region = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < grid->size; i++)
        g_array_append_vals(setup->region, &i, plane[i % area] > 0 && hb_is_in_frame(setup, i));
    if (setup->region->len == 0) {
        hb_reject(err, hb_file_of(setup->config, key),
                  "this region holds no node of the domain, which runs from (%g, %g) to (%g, %g)",
                  grid->axes[0].lower, grid->axes[1].lower, grid->axes[0].upper,
                  grid->axes[1].upper);
        return hb_hint(err, "check its units and the order of its columns, or raise domain.points");
    }
    hb_note(setup->result->notes, "nodes in domain.region: %u of %zu%s", setup->region->len,
            grid->size,
            setup->region->len < FEW ? "; more domain.points would outline it better" : "");
    return HB_OK;
}
