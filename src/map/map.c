#include "map/map.h"

static hb_status multiply(void *K, const double *u, double *v, G_GNUC_UNUSED hb_error *err)
{
    hb_operator_apply(K, false, 1, u, v);
    return HB_OK;
}

static hb_status multiply_back(void *K, const double *r, double *g, G_GNUC_UNUSED hb_error *err)
{
    hb_operator_apply(K, true, 1, r, g);
    return HB_OK;
}

hb_simulator hb_simulator_of(hb_operator *K)
{
    return (hb_simulator){K, multiply, multiply_back, (GDestroyNotify)hb_operator_release, K};
}

void hb_simulator_clear(hb_simulator *simulator)
{
    if (simulator->close)
        simulator->close(simulator->self);
    *simulator = (hb_simulator){0};
}

hb_status hb_map_open(const hb_map *map, const hb_context *context, const hb_sites *sites,
                      hb_simulator *simulator, hb_error *err)
{
    if (map->type->open)
        return map->type->open(map, context, sites, simulator, err);
    hb_operator *K = NULL;
    HB_TRY(map->type->at(map, context, sites, &K, err));
    *simulator = hb_simulator_of(K);
    return HB_OK;
}

bool hb_map_varies(const hb_map *map)
{
    return hb_formula_learned(map->given.formula) || hb_formula_learned(map->edge.formula);
}

void hb_map_clear(hb_map *map)
{
    hb_given_clear(&map->given);
    g_clear_pointer(&map->beams.degrees, g_free);
    hb_given_clear(&map->edge);
    hb_code_clear(&map->code);
}
