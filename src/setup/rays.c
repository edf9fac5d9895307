#include "setup/rays.h"

#include <math.h>

#include "map/rays.h"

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

hb_status hb_setup_beams(const hb_setup *setup, hb_frame *beams, hb_error *err)
{
    hb_config *config = setup->config;
    hb_map *map = &setup->model->map;
    const hb_grid *grid = setup->model->domain->grid;
    if (!hb_config_has(config, "forward.radon.detectors"))
        hb_config_resolve(config, "forward.radon.detectors", "%.0f",
                          fmin(ceil(hypot(grid->axes[0].points, grid->axes[1].points)), 1e5));
    map->angles = hb_config_integer(config, "forward.radon.angles");
    map->detectors = hb_config_integer(config, "forward.radon.detectors");
    HB_TRY(hb_setup_afford(setup, "forward.radon",
                           (double)HB_BYTES_A_NODE * map->angles * map->detectors, "these beams",
                           err));
    g_auto(hb_frame) ends = hb_parallel_beams(grid, map->angles, map->detectors, beams);
    const hb_rays rays = hb_rays_between(&ends);
    return hb_rays_check(grid, &rays, hb_config_place(config, "forward.radon"), &(size_t){0}, err);
}

/* That is right for an object in air, and wrong for travel times through the ground. */
static void remark_on_overhangs(const hb_setup *setup, const hb_rays *rays)
{
    size_t count = 0;
    double sum = 0;
    for (size_t i = 0; i < rays->count; i++) {
        const double share = hb_ray_overhang(setup->model->domain->grid, rays, i);
        if (share > 1e-6 && share < 1)
            count++, sum += share;
    }
    if (count)
        hb_note(
            setup->result->notes,
            "rays that leave the domain: %zu of %zu, for %.2g%% of their length, where u is taken "
            "to be 0; if it is not, widen domain.lower and domain.upper",
            count, rays->count, 100 * sum / count);
}

hb_status hb_check_listed_rays(const hb_setup *setup, hb_error *err)
{
    if (!setup->model->data.rays.count)
        return HB_OK;
    const hb_rays rays = hb_rays_between(&setup->model->data.rays);
    size_t missed;
    HB_TRY(hb_rays_check(setup->model->domain->grid, &rays,
                         hb_config_place(setup->config, "forward.rays"), &missed, err));
    if (2 * missed > rays.count)
        hb_result_warn(setup->result,
                       "set domain.lower and domain.upper around the object, in the rays' units",
                       "%zu of the %zu rays miss the domain", missed, rays.count);
    else if (missed)
        hb_note(setup->result->notes, "rays that miss the domain: %zu of %zu", missed, rays.count);
    remark_on_overhangs(setup, &rays);
    return HB_OK;
}
