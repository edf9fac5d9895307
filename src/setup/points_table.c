#include <math.h>

#include "setup/choices.h"
#include "setup/columns.h"
#include "setup/points_table.h"

/* Where the user names the coordinates and asks for no design, these are columns like any other. */
bool hb_data_are_designed(const hb_setup *setup)
{
    const hb_table *table = setup->table;
    const bool expected = setup->named_by_design || hb_config_has(setup->config, "design") ||
                          !hb_config_has(setup->config, "data.coordinates");
    return expected && table && hb_table_columns(table) > 3 &&
           g_str_equal(hb_table_names(table)[0], "sample") &&
           g_str_equal(hb_table_names(table)[1], "candidate");
}

static bool lists_points(const hb_setup *setup)
{
    return hb_data_are_designed(setup) && !hb_config_has(setup->config, "data.coordinates");
}

/* Whether data.value or data.error uses the column. */
static bool is_measurement(hb_config *config, const char *name)
{
    const char *keys[] = {"data.value", "data.error"};
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
        if (hb_config_has(config, keys[k]) &&
            hb_term_mentions(hb_config_text(config, keys[k]), name))
            return true;
    return false;
}

/* The coordinates run from the third column up to those that the user added. */
static size_t count_coordinates(const hb_setup *setup, const char *const *names)
{
    hb_config *config = setup->config;
    const size_t most = MIN(hb_table_columns(setup->table) - 3, HB_MAX_DIMENSION);
    if (hb_wants_sphere(config))
        return MIN(most, 2);
    if (hb_config_has(config, "domain.points"))
        return MIN(most, hb_value_count(hb_config_get(config, "domain.points")));
    size_t axes = 1;
    while (axes < most && !is_measurement(config, names[axes]))
        axes++;
    return axes;
}

void hb_name_design_coordinates(hb_setup *setup)
{
    hb_config *config = setup->config;
    if (!lists_points(setup) || hb_config_has(config, "forward.matrix") || hb_rays_key(config))
        return;
    const char *const *names = hb_table_names(setup->table) + 2;
    if (g_str_equal(names[0], "index"))
        return;
    g_autoptr(hb_value) terms = hb_value_new(HB_LIST, HB_NOWHERE);
    for (size_t d = 0, axes = count_coordinates(setup, names); d < axes; d++)
        g_ptr_array_add(terms->items, hb_value_new_text(names[d], HB_NOWHERE));
    g_autofree char *text = hb_value_format(terms);
    hb_config_resolve(config, "data.coordinates", "%s", text);
    setup->named_by_design = true;
}

/* The table goes, since `rows` then no longer leads back to it. */
hb_status hb_number_design_rows(hb_setup *setup, size_t listed, hb_error *err)
{
    hb_sites *data = &setup->model->data;
    if (!lists_points(setup) || data->errors || data->covariates.count || data->rays.count ||
        data->groups.count || data->noise_levels)
        return HB_OK;
    g_autofree double *candidates = g_new(double, data->listed);
    HB_TRY(hb_table_numbers(setup->table, 1, candidates, err));
    g_autofree size_t *rows = g_new(size_t, data->count);
    for (size_t i = 0; i < data->count; i++) {
        const double candidate = candidates[hb_sites_row(data, i)];
        if (!(candidate >= 1 && candidate <= listed && candidate == floor(candidate))) {
            hb_reject(err, hb_site_place(setup->table, data, i),
                      "the candidate is %g, but it must be a row from 1 to %zu", candidate, listed);
            return hb_hint(err, "keep the numbers that the design gave");
        }
        rows[i] = (size_t)candidate - 1;
    }
    hb_note(setup->result->notes, "the column candidate says which of %zu rows each value is",
            listed);
    g_free(data->rows);
    data->rows = g_steal_pointer(&rows);
    data->listed = listed;
    g_clear_pointer(&setup->table, hb_table_free);
    return HB_OK;
}
