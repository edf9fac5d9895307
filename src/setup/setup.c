#include "setup/setup.h"

#include <math.h>

hb_setup hb_setup_new(hb_config *config, hb_result *result, hb_ledger *ledger, int threads)
{
    hb_setup setup = {config,
                      result,
                      ledger,
                      threads,
                      hb_model_new(),
                      .factors = hb_factors_new(),
                      .matrices = g_ptr_array_new_with_free_func((GDestroyNotify)hb_matrix_free)};
    for (size_t k = 0; k < HB_MAX_THETA; k++)
        setup.true_values[k] = NAN;
    return setup;
}

void hb_setup_clear(hb_setup *setup)
{
    hb_image_clear(&setup->data_picture);
    hb_model_free(setup->model);
    hb_table_free(setup->table);
    hb_table_free(setup->target_table);
    hb_frame_clear(&setup->candidates);
    hb_frame_clear(&setup->outline);
    g_clear_pointer(&setup->region, g_array_unref);
    g_clear_pointer(&setup->factors, g_array_unref);
    g_clear_pointer(&setup->noise_factor.levels, g_ptr_array_unref);
    g_clear_pointer(&setup->matrices, g_ptr_array_unref);
    g_clear_pointer(&setup->open_keys, g_ptr_array_unref);
    hb_grid_release(setup->data_grid);
    hb_grid_release(setup->source_grid);
    g_free(setup->truth);
    *setup = (hb_setup){0};
}

hb_status hb_setup_afford(const hb_setup *setup, const char *key, double bytes, const char *what,
                          hb_error *err)
{
    const hb_quote blamed = hb_config_quote(setup->config, key);
    return hb_afford(&blamed, bytes, what, err);
}

hb_place hb_file_of(hb_config *config, const char *key)
{
    return (hb_place){hb_config_text(config, key), 0};
}

hb_place hb_site_place(const hb_table *table, const hb_sites *sites, size_t i)
{
    return hb_table_place(table, hb_sites_row(sites, i) / (sites->listed / hb_table_rows(table)));
}

void hb_note(GPtrArray *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

const char *hb_first_given(const hb_config *config, const char *const *keys)
{
    while (*keys && !hb_config_has(config, *keys))
        keys++;
    return *keys;
}

hb_status hb_per_axis(hb_config *config, const char *key, size_t dimension, const hb_value **value,
                      hb_error *err)
{
    *value = hb_config_get(config, key);
    if (!*value || (*value)->kind != HB_LIST || hb_value_count(*value) == dimension)
        return HB_OK;
    hb_value_reject(err, key, *value, "the domain has %zu ax%cs", dimension,
                    dimension == 1 ? 'i' : 'e');
    return hb_hint(err, "give one entry for each axis of domain.points and of data.coordinates");
}

void hb_default_axes(hb_config *config, const char *key, size_t dimension, const double *values)
{
    g_autoptr(GString) list = g_string_new("");
    for (size_t d = 0; d < dimension; d++)
        g_string_append_printf(list, "%s%.17g", d ? ", " : "", values[d]);
    if (!hb_config_has(config, key))
        hb_config_resolve(config, key, dimension > 1 ? "[%s]" : "%s", list->str);
}

hb_status hb_setup_grid(const hb_setup *setup, const char *key, size_t dimension,
                        const hb_grid_axis *axes, hb_grid **grid, hb_error *err)
{
    double nodes = 1;
    for (size_t d = 0; d < dimension; d++)
        nodes *= axes[d].points;
    HB_TRY(hb_setup_afford(setup, key, nodes * HB_BYTES_A_NODE, "this grid", err));
    *grid = hb_grid_new(dimension, axes);
    (*grid)->threads = setup->threads;
    return HB_OK;
}
