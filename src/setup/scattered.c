#include "setup/scattered.h"
#include <math.h>

#include "setup/files.h"

static bool is_on_axis(const hb_grid_axis *axis, double x)
{
    const double slack = 1e-6 * hb_grid_step(axis);
    return x >= axis->lower - slack && x <= axis->upper + slack;
}

/* A kernel reaches past the domain, which then only frames the map. */
void hb_remark_on_outsiders(const hb_setup *setup)
{
    const hb_frame *sites = &setup->model->data.coordinates;
    size_t outside = 0;
    for (size_t i = 0; i < sites->rows; i++) {
        bool inside = true;
        for (size_t d = 0; d < sites->count; d++)
            inside &= is_on_axis(&setup->model->domain->grid->axes[d], sites->columns[d].values[i]);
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

hb_status hb_check_inside(const hb_grid *grid, const hb_table *table, const hb_sites *sites,
                          hb_error *err)
{
    for (size_t d = 0; d < sites->coordinates.count; d++) {
        const hb_grid_axis *axis = &grid->axes[d];
        const hb_column *column = &sites->coordinates.columns[d];
        for (size_t i = 0; i < sites->count; i++) {
            if (is_on_axis(axis, column->values[i]))
                continue;
            hb_reject(err, hb_site_place(table, sites, i),
                      "%s is %.10g, outside the domain, which runs from %.10g to %.10g",
                      column->name, column->values[i], axis->lower, axis->upper);
            return hb_hint(
                err,
                "widen domain.lower and domain.upper, or leave them out to fit the data's sites");
        }
    }
    return HB_OK;
}

/* Any value is a place along an axis that wraps. */
hb_status hb_check_on_curved(const hb_setup *setup, const hb_table *table, const hb_sites *sites,
                             hb_error *err)
{
    const hb_domain *domain = setup->model->domain;
    const hb_frame *places = &sites->coordinates;
    const hb_value *terms = hb_config_get(setup->config, "data.coordinates");
    const char *const *names = domain->type->coordinates;
    g_autofree char *order = g_strjoinv(" and then ", (char **)names);
    if (places->count && places->count != domain->nodes.count) {
        hb_value_reject(err, "data.coordinates", terms, "the %s needs %zu", domain->type->name,
                        domain->nodes.count);
        return hb_hint(err, "name the columns of %s, in degrees", order);
    }
    bool reversed = terms && places->count > 1;
    for (size_t d = 0; d < places->count; d++) {
        const hb_column *c = &places->columns[d];
        const hb_grid_axis *axis = &domain->grid->axes[d];
        const char *opposite = names[places->count - 1 - d];
        reversed &= g_ascii_strncasecmp(c->name, opposite, strlen(opposite)) == 0;
        for (size_t i = 0; axis->boundary != HB_PERIODIC && i < sites->count; i++) {
            if (c->values[i] >= axis->lower && c->values[i] <= axis->upper)
                continue;
            hb_reject(err, hb_site_place(table, sites, i),
                      "%s is %g, past the pole: %s runs from %g to %g", c->name, c->values[i],
                      names[d], axis->lower, axis->upper);
            return hb_hint(err, "are the columns swapped? data.coordinates takes %s, in degrees",
                           order);
        }
    }
    if (!reversed)
        return HB_OK;
    hb_value_reject(err, "data.coordinates", terms, "that would take %s for %s",
                    places->columns[0].name, names[0]);
    return hb_hint(err, "are the columns swapped? data.coordinates takes %s, in degrees", order);
}

hb_status hb_check_latitudes(const hb_table *table, const hb_sites *sites, hb_error *err)
{
    for (size_t i = 0; i < sites->count; i++) {
        const hb_column *lat = &sites->coordinates.columns[1];
        if (fabs(lat->values[i]) <= 90)
            continue;
        hb_reject(err, hb_site_place(table, sites, i), "the latitude, %s, is %g, past the pole",
                  lat->name, lat->values[i]);
        return hb_hint(
            err, "are the columns swapped? If they are not degrees, set domain.shape = \"grid\"");
    }
    return HB_OK;
}

void hb_recognise_grid(hb_setup *setup)
{
    hb_sites *data = &setup->model->data;
    const hb_grid *grid = setup->model->domain->grid;
    g_autofree size_t *site_at = hb_order_on_grid(grid, &data->coordinates);
    if (!site_at)
        return;
    hb_sites_select(data, grid->size, site_at);
    data->on_nodes = true;
    setup->data_grid = hb_grid_keep(grid);
}
