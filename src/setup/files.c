#include "setup/files.h"

#include <math.h>

#include "setup/columns.h"

static hb_status read_matrix(hb_config *config, const char *key, const hb_matrix **matrix,
                             hb_error *err)
{
    return hb_config_matrix(config, hb_config_get(config, key), matrix, err);
}

hb_status hb_read_symmetric(hb_config *config, const char *key, const hb_matrix **matrix,
                            hb_error *err)
{
    HB_TRY(read_matrix(config, key, matrix, err));
    const hb_matrix *a = *matrix;
    if (a->rows != a->columns) {
        hb_reject(err, hb_file_of(config, key), "%s has %zu rows and %zu columns", key, a->rows,
                  a->columns);
        return hb_hint(err, "give a square matrix");
    }
    for (size_t i = 0; i < a->rows; i++) {
        const hb_row row = hb_matrix_row(a, i);
        for (size_t k = 0; k < row.count; k++) {
            const size_t j = hb_row_column(row, k);
            const double mirror = hb_matrix_entry(a, j, i), gap = fabs(row.value[k] - mirror);
            if (gap == 0 ||
                gap <= 1e-5 * sqrt(fabs(hb_matrix_entry(a, i, i) * hb_matrix_entry(a, j, j))))
                continue;
            hb_reject(
                err, hb_file_of(config, key),
                "%s is not symmetric: row %zu, column %zu is %.9g, but row %zu, column %zu is %.9g",
                key, i + 1, j + 1, row.value[k], j + 1, i + 1, mirror);
            return hb_hint(err,
                           "save both triangles, or mark a Matrix Market file of one as symmetric");
        }
    }
    return HB_OK;
}

/* A file that cannot be read is left for its reader to refuse. */
static const hb_dataset *plane_in(hb_config *config, const char *key)
{
    const hb_dataset *dataset = NULL;
    hb_config_dataset(config, key, &dataset, &(hb_error){0});
    return dataset && dataset->plane.width ? dataset : NULL;
}

bool hb_names_picture(hb_config *config, const char *key)
{
    return hb_config_is_path(config, key) &&
           (hb_is_png(hb_config_text(config, key)) || plane_in(config, key));
}

hb_status hb_read_picture(hb_config *config, const char *key, hb_image *image, hb_error *err)
{
    if (hb_is_png(hb_config_text(config, key)))
        return hb_image_read(hb_config_text(config, key), image, err);
    const hb_dataset *dataset = plane_in(config, key);
    if (dataset) {
        size_t band;
        HB_TRY(hb_dataset_band(dataset, hb_key_leaf(key), &band, err));
        return hb_dataset_image(dataset, band, image, err);
    }
    const hb_matrix *a;
    HB_TRY(read_matrix(config, key, &a, err));
    if ((double)a->rows * a->columns > HB_MAX_PIXELS) {
        hb_reject(err, hb_file_of(config, key), "%s has %zu x %zu values, and the most is %d", key,
                  a->columns, a->rows, HB_MAX_PIXELS);
        return hb_hint(err, "crop it");
    }
    g_autoptr(hb_matrix) dense = hb_matrix_to_dense(a);
    *image = (hb_image){a->columns, a->rows, .values = g_steal_pointer(&dense->value)};
    return HB_OK;
}

static size_t height_of(const hb_grid *grid)
{
    return grid->size / MAX(grid->axes[0].points, 1);
}

hb_status hb_reject_misfit(const hb_setup *setup, const hb_image *picture, const hb_grid *grid,
                           hb_error *err)
{
    const char *key = grid == setup->model->domain->grid ? "domain.points" : "data.points";
    hb_reject(err, hb_config_place(setup->config, key),
              "%s gives %zu x %zu nodes, but the picture has %zu x %zu pixels", key,
              grid->axes[0].points - 2 * setup->margin[0], height_of(grid) - 2 * setup->margin[1],
              picture->width, picture->height);
    return hb_hint(
        err,
        "leave it out; or, for a field on another grid, give the picture's size in data.points");
}

/* A thousandth of a cell allows for coordinates that were printed short. */
size_t *hb_order_on_grid(const hb_grid *grid, const hb_frame *places)
{
    if (places->rows != grid->size)
        return NULL;
    g_autoptr(hb_matrix) weights = hb_interpolation_to(grid, places);
    g_autofree size_t *site_at = g_new0(size_t, grid->size);
    g_autofree bool *taken = g_new0(bool, grid->size);
    for (size_t i = 0; i < grid->size; i++) {
        const hb_row row = hb_matrix_row(weights, i);
        size_t k = 0;
        while (k < row.count && row.value[k] < 0.999)
            k++;
        if (k == row.count || taken[hb_row_column(row, k)])
            return NULL;
        taken[hb_row_column(row, k)] = true;
        site_at[hb_row_column(row, k)] = i;
    }
    return g_steal_pointer(&site_at);
}

/* To half a pixel, as nodes lie at a cell's edge under some boundaries. */
hb_status hb_check_placed(const hb_setup *setup, const char *key, const hb_image *picture,
                          const hb_grid *grid, hb_error *err)
{
    for (size_t d = 0; picture->placed && d < 2; d++) {
        const hb_grid_axis *axis = &grid->axes[d];
        const size_t margin = (axis->points - (d ? picture->height : picture->width)) / 2;
        const double h = hb_grid_step(axis), lower = axis->lower + margin * h,
                     upper = axis->upper - margin * h;
        if (fmax(fabs(lower - picture->lower[d]), fabs(upper - picture->upper[d])) < 0.51 * h)
            continue;
        hb_reject(err, hb_file_of(setup->config, key),
                  "%s runs from %.10g to %.10g along %s, but the domain from %.10g to %.10g", key,
                  picture->lower[d], picture->upper[d], hb_coordinate_names[d], lower, upper);
        return hb_hint(err, "set domain.lower and domain.upper to its edges, or resample it");
    }
    return HB_OK;
}

static hb_status field_from_picture(const hb_setup *setup, const char *key, const hb_grid *grid,
                                    double **values, hb_error *err)
{
    g_auto(hb_image) image = {0};
    HB_TRY(hb_read_picture(setup->config, key, &image, err));
    if (grid->axes[0].points != image.width || grid->size != image.width * image.height) {
        if (g_str_equal(key, "data.truth"))
            return hb_reject_misfit(setup, &image, grid, err);
        hb_reject(err, hb_file_of(setup->config, key),
                  "%s has %zu x %zu pixels, but the field has %zu x %zu nodes", key, image.width,
                  image.height, grid->axes[0].points, height_of(grid));
        return hb_hint(err, "give it a pixel for each node, those of any domain.margin included");
    }
    HB_TRY(hb_check_placed(setup, key, &image, grid, err));
    for (size_t i = 0; i < grid->size; i++) {
        if (isnan(image.values[i])) {
            hb_reject(err, hb_file_of(setup->config, key), "the %s %s in column %zu, row %zu",
                      hb_key_leaf(key),
                      image.depth == HB_ANY_DEPTH ? "has no data" : "is transparent",
                      i % image.width + 1, image.height - i / image.width);
            return hb_hint(err, "give it a background; data.mask hides pixels from the data");
        }
    }
    *values = g_steal_pointer(&image.values);
    return HB_OK;
}

/* Where the table has the nodes' coordinates too, they say which row is which node. */
static hb_status order_rows(const hb_table *table, const hb_domain *domain, double *values,
                            hb_error *err)
{
    g_auto(hb_frame) places = {.rows = domain->nodes.rows};
    for (size_t d = 0, column; d < domain->nodes.count; d++) {
        const char *name = domain->nodes.columns[d].name;
        if (hb_table_find(table, name, HB_NOWHERE, &column, &(hb_error){0}) != HB_OK)
            return HB_OK;
        hb_frame_add(&places, name, g_new(double, places.rows));
        HB_TRY(hb_table_numbers(table, column, places.columns[d].values, err));
    }
    g_autofree size_t *row_at = hb_order_on_grid(domain->grid, &places);
    if (!row_at) {
        hb_reject(err, (hb_place){hb_table_place(table, 0).file, 0},
                  "this table's coordinates are not the nodes of the domain");
        return hb_hint(err,
                       "set domain.points, domain.lower, domain.upper and domain.boundary to its "
                       "grid's; or drop those columns, to take the rows in the nodes' order");
    }
    g_autofree double *listed = g_memdup2(values, places.rows * sizeof *values);
    for (size_t i = 0; i < places.rows; i++)
        values[i] = listed[row_at[i]];
    return HB_OK;
}

static bool is_coordinate(const hb_table *table, size_t column, const hb_domain *domain)
{
    for (size_t d = 0, found; d < domain->nodes.count; d++)
        if (hb_table_find(table, domain->nodes.columns[d].name, HB_NOWHERE, &found,
                          &(hb_error){0}) == HB_OK &&
            found == column)
            return true;
    return false;
}

/* The column is the one named as the setting is, so that a run's field.csv is a prior.mean; or
 * else the last. */
hb_status hb_read_field(const hb_setup *setup, const char *key, const hb_domain *domain,
                        double **values, hb_error *err)
{
    const char *name = hb_key_leaf(key);
    if (domain->grid && hb_names_picture(setup->config, key))
        return field_from_picture(setup, key, domain->grid, values, err);
    g_autoptr(hb_table) table = NULL;
    HB_TRY(hb_read_table(setup->config, key, &table, err));
    const size_t rows = hb_table_rows(table), size = domain->nodes.rows;
    const char *points = size > setup->unknowns ? "data.points" : "domain.points";
    const bool plane = hb_table_is_plane(table, hb_config_get(setup->config, points));
    if (plane && rows * hb_table_columns(table) == size) {
        HB_TRY(hb_table_cells(table, values, err));
    } else if (rows == size) {
        size_t column;
        if (hb_table_find(table, name, HB_NOWHERE, &column, &(hb_error){0}) != HB_OK)
            column = hb_table_columns(table) - 1;
        if (!g_str_equal(key, "data.truth") && is_coordinate(table, column, domain)) {
            hb_reject(err, hb_file_of(setup->config, key),
                      "the table has no column \"%s\", and its last one is a coordinate", name);
            return hb_hint(err, "call the column of values \"%s\"", name);
        }
        HB_TRY(hb_table_numbers(table, column, *values = g_new(double, size), err));
    } else {
        hb_reject(err, hb_file_of(setup->config, key),
                  "the %s has %zu rows, but the field has %zu nodes", name, rows, size);
        return hb_hint(err, "list a value a node, or change %s", points);
    }
    for (size_t i = 0; i < size; i++) {
        if (isnan((*values)[i])) {
            hb_reject(err, hb_table_place(table, i / (size / rows)), "the %s lacks a value here",
                      name);
            return hb_hint(err, "give it one at every node");
        }
    }
    return plane || !domain->grid || g_str_equal(key, "data.truth")
               ? HB_OK
               : order_rows(table, domain, *values, err);
}
