/* The identity and other functions of A, observed at the sites. */
#include "map/map.h"

hb_operator *hb_observation(const hb_context *context, const hb_sites *sites)
{
    const hb_domain *domain = context->domain;
    const double entries = (double)sites->count * domain->size;
    if (!sites->on_nodes && !hb_domain_can(domain, HB_NODAL) &&
        !hb_undertake(context->ledger, "evaluating the harmonics", 8e-9 * entries, 8 * entries))
        return hb_operator_stand_in(sites->count, domain->size);
    return domain->type->observe(domain, sites->on_nodes ? NULL : &sites->coordinates);
}

static hb_status at(const hb_map *map, const hb_context *context, const hb_sites *sites,
                    hb_operator **K, hb_error *err)
{
    const hb_domain *domain = context->domain;
    g_autofree double *gains = NULL;
    if (map->given.formula)
        HB_TRY(hb_given_spectrum(&map->given, context, HB_ANY_FINITE, &gains, err));
    g_autoptr(hb_operator) observe = hb_observation(context, sites);
    g_autoptr(hb_operator) filter = gains ? hb_domain_function(domain, g_steal_pointer(&gains))
                                          : hb_operator_identity(domain->size);
    *K = hb_operator_product(observe, filter);
    return HB_OK;
}

const hb_map_type hb_map_identity = {HB_BY_PLACE, .at = at};
const hb_map_type hb_map_formula = {HB_BY_PLACE, HB_LAPLACIAN, hb_spectral_variables, at};
