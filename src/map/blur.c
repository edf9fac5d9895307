/* Convolution with the user's point-spread function, observed at the sites. */
#include <cblas.h>

#include "base/norm.h"
#include "base/sparse_algebra.h"
#include "map/convolution.h"
#include "map/map.h"

/* A function with so few values is quicker to apply as a matrix than by transforms, unless
 * those can solve the problem too. */
enum { FEW_VALUES = 25, BYTES_AN_ENTRY = 40 };

/* A table is used as it stands. An image has no unit, so it is scaled to sum to 1. */
static hb_status at(const hb_map *map, const hb_context *context, const hb_sites *sites,
                    hb_operator **K, hb_error *err)
{
    const hb_domain *domain = context->domain;
    const hb_grid *grid = domain->grid;
    g_autoptr(hb_matrix) table = hb_matrix_to_dense(map->given.matrix);
    const size_t size = table->rows * table->columns;
    const bool line = grid->dimension == 1 && table->columns == 1;
    const hb_psf psf = {{line ? size : table->columns, line ? 1 : table->rows, 1}, table->value};
    HB_TRY(hb_psf_check(&psf, grid, map->given.file, err));
    if (map->given.is_picture)
        cblas_dscal(size, 1 / hb_norm1(size, table->value, 1), table->value, 1);

    if (sites->on_nodes && (*K = hb_convolution_filter(&psf, grid)))
        return HB_OK;
    g_autoptr(hb_operator) observe = hb_observation(context, sites);
    if (hb_psf_nonzeros(&psf) > FEW_VALUES ||
        (grid->dimension == 2 && grid->axes[0].boundary == HB_PERIODIC)) {
        g_autoptr(hb_operator) blur = hb_convolution(&psf, grid);
        *K = hb_operator_product(observe, blur);
        return HB_OK;
    }
    HB_TRY(hb_afford(&map->given.quote, (double)BYTES_AN_ENTRY * hb_psf_nonzeros(&psf) * grid->size,
                     "the blur's matrix", err));
    const hb_matrix *rows = hb_operator_matrix(observe);
    g_autoptr(hb_matrix) blur = hb_psf_matrix(&psf, grid, NULL);
    *K = hb_operator_of_matrix(rows ? hb_sparse_product(rows, blur) : g_steal_pointer(&blur));
    return HB_OK;
}

const hb_map_type hb_map_blur = {HB_BY_PLACE, HB_BOX, .at = at};
