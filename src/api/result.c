#include "api/api.h"
#include "base/libraries.h"
#include "base/machine.h"
#include "config/config.h"
#include "page/show.h"
#include "store/store.h"

hibis_status hb_api_status(hb_status status, const hb_error *err, hibis_error *error)
{
    if (status != HB_OK && error) {
        g_strlcpy(error->where, err->where, sizeof error->where);
        g_strlcpy(error->cause, err->cause, sizeof error->cause);
        g_strlcpy(error->hint, err->hint, sizeof error->hint);
    }
    return (hibis_status)status;
}

int hb_api_threads(int asked)
{
    const int wanted = asked > 0 ? asked : hb_cores(1), most = hb_most_threads();
    return MIN(wanted, most);
}

hibis_result *hb_api_result(hb_result *found, GPtrArray *inputs, int threads)
{
    hibis_result *result = g_new(hibis_result, 1);
    GHashTable *headings =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_strfreev);
    for (guint t = 0; t < found->tables->len; t++) {
        char *name = ((hb_named_table *)found->tables->pdata[t])->name;
        g_hash_table_insert(headings, name, hb_result_headings(found, name));
    }
    *result = (hibis_result){found,
                             inputs,
                             headings,
                             hb_result_summary(found),
                             threads ? hb_result_text(found) : g_strdup(""),
                             threads};
    return result;
}

void hibis_result_free(hibis_result *result)
{
    if (!result)
        return;
    hb_result_free(result->found);
    g_ptr_array_unref(result->inputs);
    g_hash_table_unref(result->headings);
    g_free(result->summary);
    g_free(result->text);
    g_free(result);
}

const char *hibis_result_summary(const hibis_result *result)
{
    return result->summary;
}

const char *hibis_result_text(const hibis_result *result)
{
    return result->text;
}

const char *hibis_result_note(const hibis_result *result, size_t index)
{
    return index < result->found->notes->len ? result->found->notes->pdata[index] : NULL;
}

const char *hibis_result_warning(const hibis_result *result, size_t index, const char **hint)
{
    const GArray *all = result->found->warnings;
    const hb_warning warning =
        index < all->len ? g_array_index(all, hb_warning, index) : (hb_warning){0};
    if (hint)
        *hint = warning.hint ? warning.hint : "";
    return warning.cause;
}

const char *hibis_result_table(const hibis_result *result, size_t index)
{
    const GPtrArray *tables = result->found->tables;
    return index < tables->len ? ((const hb_named_table *)tables->pdata[index])->name : NULL;
}

size_t hibis_result_rows(const hibis_result *result, const char *table)
{
    return hb_result_table(result->found, table)->rows;
}

hibis_column hibis_result_column(const hibis_result *result, const char *table, size_t index)
{
    const hb_frame *frame = hb_result_table(result->found, table);
    if (index >= frame->count)
        return (hibis_column){0};
    const hb_column *c = &frame->columns[index];
    char *const *names = g_hash_table_lookup(result->headings, table);
    return (hibis_column){names[index], c->values, (const char *const *)c->texts};
}

const double *hibis_result_numbers(const hibis_result *result, const char *table, const char *name)
{
    hibis_column c;
    for (size_t j = 0; (c = hibis_result_column(result, table, j)).name; j++)
        if (g_str_equal(c.name, name))
            break;
    return c.numbers;
}

static hb_status save(hibis_result *result, const char *folder, bool replace, hb_error *err)
{
    if (result->threads == 0) {
        hb_reject(err, HB_NOWHERE, "a check finds nothing to save");
        return hb_hint(err, "run the job");
    }
    g_auto(hb_libraries) libraries = hb_libraries_enter(result->threads);
    g_autoptr(hb_config) draft = NULL, config = NULL;
    HB_TRY(hb_config_draft("config.cfg", result->found->config, &draft, err));
    HB_TRY(hb_config_finish(draft, &config, err));
    const hb_output output = {folder,          NULL,
                              replace,         hb_config_text(config, "output.plots"),
                              result->threads, .inputs = result->inputs};
    const hb_status status = hb_result_write(result->found, &output, NULL, err);
    g_free(result->summary);
    result->summary = hb_result_summary(result->found);
    return status;
}

hibis_status hibis_result_save(hibis_result *result, const char *folder, int replace,
                               hibis_error *error)
{
    hb_error err;
    return hb_api_status(save(result, folder, replace, &err), &err, error);
}

static hb_status load(const char *folder, hibis_result **result, hb_error *err)
{
    g_auto(hb_locale) host = hb_use_c_locale();
    g_autoptr(hb_result) found = NULL;
    HB_TRY(hb_result_load(folder, &found, err));
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)hb_input_unref);
    HB_TRY(hb_inputs_load(folder, found->config, inputs, err));
    *result = hb_api_result(g_steal_pointer(&found), g_steal_pointer(&inputs), hb_api_threads(0));
    return HB_OK;
}

hibis_status hibis_result_load(const char *folder, hibis_result **result, hibis_error *error)
{
    *result = NULL;
    hb_error err;
    return hb_api_status(load(folder, result, &err), &err, error);
}
