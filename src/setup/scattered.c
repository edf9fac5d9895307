#include "setup/setup.h"

static bool is_on_axis(const hb_grid_axis *axis, double x)
{
    const double slack = 1e-6 * hb_grid_step(axis);
    return x >= axis->lower - slack && x <= axis->upper + slack;
}

/* A kernel reaches past the domain, which then only frames the map. */
void hb_remark_on_outsiders(const hb_setup *setup)
{
    const hb_frame *sites = &setup->data.coordinates;
    size_t outside = 0;
    for (size_t i = 0; i < sites->rows; i++) {
        bool inside = true;
        for (size_t d = 0; d < sites->count; d++)
            inside &= is_on_axis(&setup->problem->grid->axes[d], sites->columns[d].values[i]);
        outside += !inside;
    }
    if (outside == sites->rows)
        hb_result_warn(setup->result,
                       "check the units of domain.lower and domain.upper, or leave them out",
                       "every site lies outside the domain, so the field is extrapolated");
    else if (outside)
        hb_note(setup->result->notes,
                "sites that lie outside the domain, and inform the field "
                "in it: %zu of %zu",
                outside, sites->rows);
}

hb_status hb_check_inside(const hb_grid *grid, const hb_sites *sites, hb_error *err)
{
    for (size_t d = 0; d < sites->coordinates.count; d++) {
        const hb_grid_axis *axis = &grid->axes[d];
        const hb_column *column = &sites->coordinates.columns[d];
        for (size_t i = 0; i < sites->count; i++) {
            if (is_on_axis(axis, column->values[i]))
                continue;
            hb_reject(err, hb_sites_place(sites, i),
                      "%s is %.10g, outside the domain, which runs from %.10g to %.10g",
                      column->name, column->values[i], axis->lower, axis->upper);
            return hb_hint(
                err,
                "widen domain.lower and domain.upper, or leave them out to fit the data's sites");
        }
    }
    return HB_OK;
}

/* Sites that are the nodes, once each, are data on the grid: put them in its order. A thousandth of
 * a cell allows for coordinates that were printed short. */
void hb_recognise_grid(hb_setup *setup)
{
    const hb_grid *grid = setup->problem->grid;
    if (setup->data.count != grid->size)
        return;
    g_autoptr(hb_matrix) weights = hb_interpolation_to(grid, &setup->data.coordinates);
    g_autofree size_t *site_at = g_new0(size_t, grid->size);
    g_autofree bool *taken = g_new0(bool, grid->size);
    for (size_t i = 0; i < grid->size; i++) {
        const hb_row row = hb_matrix_row(weights, i);
        size_t k = 0;
        while (k < row.count && row.value[k] < 0.999)
            k++;
        if (k == row.count || taken[hb_row_column(row, k)])
            return;
        taken[hb_row_column(row, k)] = true;
        site_at[hb_row_column(row, k)] = i;
    }
    hb_sites_select(&setup->data, grid->size, site_at);
    setup->data_grid = hb_grid_keep(grid);
}
