#include "map/rays.h"

#include <math.h>

#include "setup/setup.h"

const char *hb_rays_key(const hb_config *config)
{
    return hb_config_has(config, "forward.rays")           ? "forward.rays"
           : hb_config_has(config, "forward.radon.angles") ? "forward.radon"
                                                           : NULL;
}

hb_status hb_rays_dimension(hb_config *config, size_t *dimension, hb_error *err)
{
    const hb_value *columns = hb_config_get(config, "forward.rays");
    *dimension = columns ? hb_value_count(columns) / 2 : 2;
    if (columns && !hb_config_has(config, "data.file") &&
        !hb_config_has(config, "design.candidates")) {
        hb_value_reject(err, "forward.rays", columns,
                        "there is no data.file to hold those columns");
        return hb_hint(err, "simulate with forward.radon");
    }
    if (hb_value_count(columns) % 2) {
        hb_value_reject(err, "forward.rays", columns, "a ray has two ends");
        return hb_hint(
            err,
            "name the start's columns and then the end's, as in [\"x0\", \"y0\", \"x1\", \"y1\"]");
    }
    return HB_OK;
}

/* The caller frees *block, which is that of hb_parallel_beams and holds the rays' ends. */
static hb_status parallel_beams(const hb_setup *setup, double **block, hb_rays *rays, hb_error *err)
{
    hb_config *config = setup->config;
    const hb_grid *grid = setup->problem->grid;
    if (!hb_config_has(config, "forward.radon.detectors"))
        hb_config_resolve(config, "forward.radon.detectors", "%.0f",
                          fmin(ceil(hypot(grid->axes[0].points, grid->axes[1].points)), 1e5));
    const size_t angles = hb_config_integer(config, "forward.radon.angles");
    const size_t detectors = hb_config_integer(config, "forward.radon.detectors");
    const size_t count = angles * detectors;
    HB_TRY(hb_setup_afford(setup, "forward.radon", (double)HB_BYTES_A_NODE * count, "these beams",
                           err));
    *block = hb_parallel_beams(grid, angles, detectors);
    *rays = (hb_rays){count,
                      {*block + HB_BEAM_X0 * count, *block + HB_BEAM_Y0 * count},
                      {*block + HB_BEAM_X1 * count, *block + HB_BEAM_Y1 * count}};
    size_t missed;
    return hb_rays_check(grid, rays, hb_config_place(config, "forward.radon"), &missed, err);
}

hb_status hb_setup_beams(const hb_setup *setup, hb_frame *beams, hb_error *err)
{
    g_autofree double *block = NULL;
    hb_rays rays;
    HB_TRY(parallel_beams(setup, &block, &rays, err));
    const size_t count = beams->rows = rays.count;
    hb_frame_add(beams, "offset", g_memdup2(block + HB_BEAM_OFFSET * count, count * sizeof *block));
    hb_frame_add(beams, "angle", g_memdup2(block + HB_BEAM_ANGLE * count, count * sizeof *block));
    return HB_OK;
}

static hb_status radon_matrix(const hb_setup *setup, hb_matrix **matrix, hb_error *err)
{
    g_autofree double *block = NULL;
    hb_rays rays;
    HB_TRY(parallel_beams(setup, &block, &rays, err));
    g_autoptr(hb_matrix) all = hb_rays_matrix(setup->problem->grid, &rays);
    *matrix = setup->data.rows ? hb_rows_of_sites(all, &setup->data) : g_steal_pointer(&all);
    return HB_OK;
}

static void remark_on_misses(hb_result *result, size_t missed, size_t count)
{
    if (2 * missed > count)
        hb_result_warn(result,
                       "set domain.lower and domain.upper around the object, in the rays' units",
                       "%zu of the %zu rays miss the domain", missed, count);
    else if (missed)
        hb_note(result->notes, "rays that miss the domain: %zu of %zu", missed, count);
}

static hb_status listed_rays(const hb_setup *setup, hb_rays *rays, size_t *missed, hb_error *err)
{
    const hb_frame *ends = &setup->data.rays;
    *rays = (hb_rays){.count = ends->rows};
    for (size_t d = 0; d < ends->count / 2; d++) {
        rays->from[d] = ends->columns[d].values;
        rays->to[d] = ends->columns[ends->count / 2 + d].values;
    }
    return hb_rays_check(setup->problem->grid, rays, hb_config_place(setup->config, "forward.rays"),
                         missed, err);
}

hb_status hb_check_listed_rays(const hb_setup *setup, hb_error *err)
{
    hb_rays rays;
    size_t missed;
    return setup->data.rays.count ? listed_rays(setup, &rays, &missed, err) : HB_OK;
}

hb_status hb_setup_rays(const hb_setup *setup, hb_matrix **matrix, hb_error *err)
{
    if (setup->data.rays.count == 0)
        return radon_matrix(setup, matrix, err);
    hb_rays rays;
    size_t missed;
    HB_TRY(listed_rays(setup, &rays, &missed, err));
    *matrix = hb_rays_matrix(setup->problem->grid, &rays);
    if (!setup->problem->data.map) /* The first time. */
        remark_on_misses(setup->result, missed, rays.count);
    return HB_OK;
}
