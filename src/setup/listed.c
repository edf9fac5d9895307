#include "setup/listed.h"
#include "setup/choices.h"
#include "setup/pictures.h"
#include "setup/points_table.h"
#include "setup/rays.h"

/* data.points makes the data's grid coarser than the field's, or the simulation's finer. */
static hb_status find_data_grids(hb_setup *setup, hb_error *err)
{
    const hb_grid *grid = setup->model->domain->grid;
    const hb_value *points;
    HB_TRY(hb_per_axis(setup->config, "data.points", grid->dimension, &points, err));
    hb_grid_axis axes[HB_MAX_DIMENSION];
    bool finer = true, coarser = true;
    for (size_t d = 0; d < grid->dimension; d++) {
        axes[d] = grid->axes[d];
        axes[d].points = points ? (size_t)hb_value_item(points, d)->number : axes[d].points;
        finer &= axes[d].points % grid->axes[d].points == 0;
        coarser &= grid->axes[d].points % axes[d].points == 0;
    }
    const char *never_finer =
        coarser                                       ? NULL
        : hb_config_has(setup->config, "data.file")   ? " when the data come from a file"
        : setup->model->prior.given.matrix            ? " when the prior is a matrix"
        : hb_prior_has_files(setup->config)           ? " when the prior's mean or scale is a file"
        : hb_config_has(setup->config, "forward.psf") ? " under forward.psf, which is in nodes"
                                                      : NULL;
    if (!coarser && (!finer || never_finer)) {
        hb_value_reject(err, "data.points", points, "it must divide domain.points%s",
                        never_finer ? never_finer : " or be a multiple of it");
        return hb_hint(err,
                       "a divisor observes every k-th node; a multiple simulates on a finer grid");
    }
    g_autoptr(hb_grid) other = NULL;
    if (finer != coarser)
        HB_TRY(hb_setup_grid(setup, "data.points", grid->dimension, axes, &other, err));
    setup->data_grid = hb_grid_keep(other && coarser ? other : grid);
    if (other && setup->picture.width) /* Results are drawn on the field's grid. */
        setup->picture = (hb_image){grid->axes[0].points, grid->axes[1].points,
                                    setup->picture.depth, .values = NULL};
    setup->source_grid = hb_grid_keep(other && finer ? other : grid);
    return HB_OK;
}

size_t hb_listed_outputs(const hb_setup *setup)
{
    hb_config *config = setup->config;
    if (hb_config_has(config, "forward.library"))
        return hb_config_has(config, "forward.outputs")
                   ? (size_t)hb_config_integer(config, "forward.outputs")
                   : setup->model->data.listed;
    return hb_config_has(config, "forward.matrix") ? setup->model->map.given.matrix->rows : 0;
}

/* How many data there could be, beams aside: their grid's nodes, or K's rows. */
static size_t count_sites(const hb_setup *setup)
{
    if (setup->data_grid)
        return setup->data_grid->size;
    if (hb_listed_outputs(setup))
        return hb_listed_outputs(setup);
    return hb_own_rows_key(setup->config) ? setup->model->data.listed : setup->unknowns;
}

static hb_status check_count(const hb_setup *setup, size_t count, hb_error *err)
{
    if (setup->model->data.listed == count)
        return HB_OK;
    const char *own = hb_own_rows_key(setup->config);
    hb_reject(err, hb_file_of(setup->config, "data.file"),
              "there are %zu values, but %s has %zu %s", setup->model->data.listed,
              own                ? own
              : setup->data_grid ? "the grid"
                                 : "the prior",
              count, setup->data_grid ? "nodes" : "rows");
    const hb_table *table = setup->table;
    if (!own && table && hb_table_columns(table) * setup->model->data.listed == count)
        return hb_hint(err, "domain.points = [%zu, %zu] reads the whole table, a row for each y",
                       hb_table_columns(table), setup->model->data.listed);
    return hb_hint(
        err,
        "list a value for each, with NA where there is none (a lone column's empty line counts as "
        "NA)%s",
        own ? "" : "; or change domain.points; or name the sites' columns in data.coordinates");
}

static hb_status place_in_order(hb_setup *setup, hb_error *err)
{
    hb_sites *data = &setup->model->data;
    g_auto(hb_frame) sites = {0};
    const bool beams = hb_config_has(setup->config, "forward.radon.angles");
    if (beams)
        HB_TRY(hb_setup_beams(setup, &sites, err));
    const size_t count = beams ? sites.rows : count_sites(setup);
    if (!hb_config_has(setup->config, "data.file"))
        data->count = data->listed = count;
    HB_TRY(hb_number_design_rows(setup, count, err));
    if (!setup->data_picture.width || !setup->data_grid) /* A picture answers for its own shape. */
        HB_TRY(check_count(setup, count, err));
    HB_TRY(hb_setup_overlays(setup, err));
    HB_TRY(hb_check_listed_rays(setup, err));
    if (setup->data_picture.width && setup->data_grid)
        HB_TRY(hb_place_picture(setup, err));
    const hb_domain *domain = setup->model->domain;
    data->on_nodes = !hb_own_rows_key(setup->config) && setup->data_grid == domain->grid &&
                     data->count == domain->nodes.rows;
    for (size_t i = 0; data->rows && i < data->count; i++)
        data->on_nodes &= data->rows[i] == i;
    if (data->coordinates.count > 0)
        return HB_OK;
    if (!beams)
        sites = hb_node_frame(setup->data_grid, count);
    data->coordinates.rows = data->count;
    hb_frame_gather(&data->coordinates, &sites, 0, sites.count, 0, data->rows);
    return HB_OK;
}

hb_status hb_setup_listed(hb_setup *setup, hb_error *err)
{
    const char *own = hb_own_rows_key(setup->config);
    const char *placer = own                                    ? own
                         : setup->model->data.coordinates.count ? "data.coordinates"
                                                                : NULL;
    const char *keys[] = {placer ? "data.points" : NULL, placer && !own ? "data.mask" : NULL,
                          placer && !own && hb_is_file(setup->config, "data.error") ? "data.error"
                                                                                    : NULL};
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++) {
        if (keys[k] && hb_config_has(setup->config, keys[k])) {
            hb_reject(err, hb_config_place(setup->config, keys[k]),
                      "%s is for data on a grid, but %s places these", keys[k], placer);
            return hb_hint(err, "leave %s out", keys[k]);
        }
    }
    if (setup->model->domain->grid && !placer)
        HB_TRY(find_data_grids(setup, err));
    return placer && !own ? HB_OK : place_in_order(setup, err);
}
