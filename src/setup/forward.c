#include <math.h>

#include "domain/filter.h"
#include "setup/columns.h"
#include "setup/setup.h"

/* K_ij = vol k(s_i, x_j). The datum's coordinates are s (or s1), s2 and s3. */
static hb_status integral_matrix(const hb_setup *setup, const hb_grid *grid, const hb_frame *sites,
                                 hb_operator **map, hb_error *err)
{
    const char *key = "forward.integral", *names[8] = {"s", "s1", "s2", "s3"};
    const size_t site_names = sites->count + 1, size = grid->size;
    for (size_t d = 0; d <= grid->dimension; d++)
        names[site_names + d] = d < grid->dimension ? hb_coordinate_names[d] : NULL;
    const hb_value *setting = hb_config_get(setup->config, key);
    g_autoptr(hb_formula) formula = NULL;
    HB_TRY(hb_config_formula(setup->config, key, setting, names, &formula, err));
    HB_TRY(hb_setup_afford(setup, "domain.points", 8.0 * sites->rows * size,
                           "the integral's matrix", err));
    const double entries = (double)sites->rows * size;
    if (!hb_undertake(setup->ledger, "evaluating forward.integral", 2e-8 * entries, 8 * entries)) {
        *map = hb_operator_stand_in(sites->rows, size);
        return HB_OK;
    }

    g_auto(hb_frame) nodes = hb_node_frame(grid, 0);
    g_autofree double *repeated = g_new(double, (sites->count * size));
    const double *columns[8] = {repeated};
    for (size_t d = 0; d < sites->count; d++)
        columns[1 + d] = repeated + d * size;
    for (size_t d = 0; d < nodes.count; d++)
        columns[site_names + d] = nodes.columns[d].values;
    g_autoptr(hb_matrix) K = hb_matrix_dense(sites->rows, size);
    for (size_t i = 0; i < sites->rows; i++) {
        double *row = K->value + i * size;
        for (size_t d = 0; d < sites->count; d++)
            for (size_t j = 0; j < size; j++)
                repeated[d * size + j] = sites->columns[d].values[i];
        hb_formula_evaluate(formula, size, columns, row);
        for (size_t j = 0; j < size; j++) {
            if (!isfinite(row[j] *= grid->volume)) {
                hb_reject(err, setting->place,
                          "forward.integral is not finite at s = %.9g, x = %.9g", repeated[0],
                          nodes.columns[0].values[j]);
                return hb_hint(err, "guard the singular point, as in s > x ? 1 / sqrt(s - x) : 0");
            }
        }
    }
    *map = hb_operator_of_matrix(g_steal_pointer(&K));
    return HB_OK;
}

/* A stand-in for forward.radon, or NULL if its beams are to be traced. One crosses about a side's
 * worth of cells. */
static hb_operator *skipped_beams(const hb_setup *setup, size_t count, size_t size)
{
    const double entries = count * sqrt(size);
    if (hb_config_has(setup->config, "forward.rays") ||
        hb_undertake(setup->ledger, "tracing the beams", 6e-8 * entries, 32 * entries))
        return NULL;
    hb_operator *beams = hb_operator_stand_in(count, size);
    beams->cost = 40 * entries;
    return beams;
}

hb_status hb_setup_forward(const hb_setup *setup, const hb_grid *grid, const hb_sites *sites,
                           hb_operator **map, hb_error *err)
{
    const size_t size = grid ? grid->size : setup->unknowns;
    g_autofree double *filter = NULL;
    hb_matrix *matrix = NULL;
    if (hb_config_has(setup->config, "forward.operator"))
        HB_TRY(hb_evaluate_spectrum(setup, "forward.operator", grid, HB_ANY_FINITE, &filter, err));
    const bool everywhere =
        sites == &setup->data && grid == setup->data_grid && sites->count == size;
    if (setup->forward_matrix) {
        matrix = hb_rows_of_sites(setup->forward_matrix, sites);
    } else if (hb_rays_key(setup->config)) {
        if ((*map = skipped_beams(setup, sites->count, size)))
            return HB_OK;
        HB_TRY(hb_setup_rays(setup, &matrix, err));
    } else if (grid && hb_config_has(setup->config, "forward.integral")) {
        return integral_matrix(setup, grid, &sites->coordinates, map, err);
    } else if (!everywhere) {
        /* Without a domain, the sites are indices: the nodes of this grid. */
        g_autoptr(hb_grid) indices = hb_grid_new(1, &(hb_grid_axis){HB_DIRICHLET, size, 0, size});
        matrix = hb_interpolation_to(grid ? grid : indices, &sites->coordinates);
    }
    if (hb_config_has(setup->config, "forward.psf"))
        return hb_setup_blur(setup, matrix, map, err);
    g_autoptr(hb_operator) last =
        matrix ? hb_operator_of_matrix(matrix) : hb_operator_identity(size);
    g_autoptr(hb_operator) first =
        filter ? hb_filter_new((hb_filter){(hb_grid *)grid, .gains = g_steal_pointer(&filter)})
               : hb_operator_identity(size);
    *map = hb_operator_product(last, first);
    return HB_OK;
}
