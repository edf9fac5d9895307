/* Line integrals: along the sites' own rays, or along parallel beams. */
#include <math.h>

#include "map/map.h"
#include "map/rays.h"

static hb_status rays_at(const hb_map *map, const hb_context *context, const hb_sites *sites,
                         hb_operator **K, hb_error *err)
{
    const hb_domain *domain = context->domain;
    const hb_rays rays = hb_rays_between(&sites->rays);
    HB_TRY(hb_rays_check(domain->grid, &rays, map->given.quote.place, &(size_t){0}, err));
    *K = hb_operator_of_matrix(hb_rays_matrix(domain->grid, &rays));
    return HB_OK;
}

static hb_status beams_at(const hb_map *map, const hb_context *context, const hb_sites *sites,
                          hb_operator **K, hb_error *err)
{
    const hb_domain *domain = context->domain;
    const double entries = sites->count * sqrt(domain->size); /* A beam crosses about a side. */
    if (!hb_undertake(context->ledger, "tracing the beams", 6e-8 * entries, 32 * entries)) {
        *K = hb_operator_stand_in(sites->count, domain->size);
        (*K)->cost = 40 * entries;
        return HB_OK;
    }
    g_auto(hb_sites) beams = {.rays = hb_parallel_beams(domain->grid, &map->beams, NULL)};
    if (sites->rows)
        hb_sites_select(&beams, sites->count, sites->rows);
    return rays_at(map, context, &beams, K, err);
}

const hb_map_type hb_map_rays = {HB_BY_ROW, HB_BOX, .at = rays_at};
const hb_map_type hb_map_radon = {HB_BY_ROW, HB_BOX, .at = beams_at};
