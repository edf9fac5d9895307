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

size_t hb_count_angles(hb_config *config)
{
    const hb_value *angles = hb_config_get(config, "forward.radon.angles");
    const double n = angles->number;
    return angles->kind == HB_LIST                          ? hb_value_count(angles)
           : n >= 1 && n <= HB_MOST_ANGLES && n == floor(n) ? (size_t)n
                                                            : 0;
}

static hb_status read_angles(const hb_setup *setup, hb_beams *beams, hb_error *err)
{
    const char *key = "forward.radon.angles";
    const hb_value *angles = hb_config_get(setup->config, key);
    beams->angles = hb_count_angles(setup->config);
    if (beams->angles == 0) {
        hb_value_reject(err, key, angles, "a count must be a whole number from 1 to %d",
                        HB_MOST_ANGLES);
        return hb_hint(err, "put degrees in brackets: [0.0, 22.5, 45.0]");
    }
    if (angles->kind != HB_LIST)
        return HB_OK;
    beams->degrees = g_new(double, beams->angles);
    double least = INFINITY, most = -INFINITY;
    for (size_t k = 0; k < beams->angles; k++) {
        beams->degrees[k] = hb_value_item(angles, k)->number;
        least = fmin(least, beams->degrees[k]), most = fmax(most, beams->degrees[k]);
    }
    if (beams->angles > 1 && most - least <= 2 * G_PI)
        hb_result_warn(setup->result, "if they are radians, multiply them by 180 / pi",
                       "the angles span only %.3g degrees", most - least);
    return HB_OK;
}

hb_status hb_setup_beams(const hb_setup *setup, hb_frame *sites, hb_error *err)
{
    hb_config *config = setup->config;
    hb_beams *beams = &setup->model->map.beams;
    const hb_grid *grid = setup->model->domain->grid;
    if (!hb_config_has(config, "forward.radon.detectors"))
        hb_config_resolve(config, "forward.radon.detectors", "%.0f",
                          fmin(ceil(hypot(grid->axes[0].points, grid->axes[1].points)), 1e5));
    HB_TRY(read_angles(setup, beams, err));
    beams->detectors = hb_config_integer(config, "forward.radon.detectors");
    HB_TRY(hb_setup_afford(setup, "forward.radon",
                           (double)HB_BYTES_A_NODE * beams->angles * beams->detectors,
                           "these beams", err));
    g_auto(hb_frame) ends = hb_parallel_beams(grid, beams, sites);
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
