/* The user's matrix, with a row for each listed datum and a column for each node. */
#include "map/map.h"

static hb_status at(const hb_map *map, G_GNUC_UNUSED const hb_context *context,
                    const hb_sites *sites, hb_operator **K, G_GNUC_UNUSED hb_error *err)
{
    *K = hb_operator_of_matrix(hb_rows_of_sites(map->given.matrix, sites));
    return HB_OK;
}

const hb_map_type hb_map_matrix = {HB_BY_ROW, HB_NODAL, .at = at};
