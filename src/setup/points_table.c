/* A design's points.csv, with a column of values added, as data.file. */
#include <math.h>

#include "setup/setup.h"

static bool lists_points(const hb_setup *setup)
{
    const hb_table *table = setup->data.table;
    return table && hb_table_columns(table) > 3 &&
           !hb_config_has(setup->config, "data.coordinates") &&
           g_str_equal(hb_table_names(table)[0], "sample") &&
           g_str_equal(hb_table_names(table)[1], "candidate");
}

bool hb_name_design_coordinates(hb_setup *setup)
{
    hb_config *config = setup->config;
    if (!lists_points(setup) || hb_config_has(config, "forward.matrix") || hb_rays_key(config))
        return false;
    const char *const *names = hb_table_names(setup->data.table) + 2;
    size_t axes = MIN(hb_table_columns(setup->data.table) - 3, HB_MAX_DIMENSION);
    if (hb_config_has(config, "domain.points"))
        axes = MIN(axes, hb_value_count(hb_config_get(config, "domain.points")));
    if (g_str_equal(names[0], "index"))
        return false;
    g_autoptr(hb_value) terms = hb_value_new(HB_LIST, HB_NOWHERE);
    for (size_t d = 0; d < axes; d++)
        g_ptr_array_add(terms->items, hb_value_new_text(names[d], HB_NOWHERE));
    g_autofree char *text = hb_value_format(terms);
    hb_config_resolve(config, "data.coordinates", "%s", text);
    return true;
}

/* The table goes, since `rows` then no longer leads back to it. */
hb_status hb_number_design_rows(hb_setup *setup, size_t listed, hb_error *err)
{
    hb_sites *data = &setup->data;
    if (!lists_points(setup) || data->errors || data->covariates.count || data->rays.count)
        return HB_OK;
    g_autofree double *candidates = g_new(double, data->listed);
    HB_TRY(hb_table_numbers(data->table, 1, candidates, err));
    g_autofree size_t *rows = g_new(size_t, data->count);
    for (size_t i = 0; i < data->count; i++) {
        const double candidate = candidates[data->rows ? data->rows[i] : i];
        if (!(candidate >= 1 && candidate <= listed && candidate == floor(candidate))) {
            hb_reject(err, hb_sites_place(data, i),
                      "the candidate is %g, but it must be a row from 1 to %zu", candidate, listed);
            return hb_hint(err, "keep the numbers that the design gave");
        }
        rows[i] = (size_t)candidate - 1;
    }
    g_free(data->rows);
    data->rows = g_steal_pointer(&rows);
    data->listed = listed;
    g_clear_pointer(&data->table, hb_table_free);
    return HB_OK;
}
