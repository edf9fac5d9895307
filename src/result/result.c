#include "result/result.h"

#include <stdarg.h>

static void free_table(void *item)
{
    hb_named_table *table = item;
    g_free(table->name);
    hb_frame_clear(&table->frame);
    g_free(table);
}

static void clear_warning(void *item)
{
    hb_warning *warning = item;
    g_free(warning->cause);
    g_free(warning->hint);
}

hb_result *hb_result_new(hb_result_kind kind)
{
    hb_result *result = g_new(hb_result, 1);
    *result = (hb_result){.kind = kind,
                          .facts = json_object(),
                          .tables = g_ptr_array_new_with_free_func(free_table),
                          .warnings = g_array_new(FALSE, FALSE, sizeof(hb_warning)),
                          .notes = g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(result->warnings, clear_warning);
    return result;
}

void hb_result_free(hb_result *result)
{
    if (!result)
        return;
    g_free(result->config);
    json_decref(result->facts);
    g_ptr_array_unref(result->tables);
    g_array_unref(result->warnings);
    g_ptr_array_unref(result->notes);
    g_free(result->log_likelihood.values);
    g_free(result);
}

void hb_result_swap(hb_result *a, hb_result *b)
{
    const hb_result was = *a;
    *a = *b;
    *b = was;
}

hb_frame *hb_result_add(hb_result *result, const char *name, hb_frame frame)
{
    hb_named_table *table = g_new(hb_named_table, 1);
    *table = (hb_named_table){g_strdup(name), frame};
    g_ptr_array_add(result->tables, table);
    return &table->frame;
}

hb_frame *hb_result_table(const hb_result *result, const char *name)
{
    static const hb_frame none;
    for (guint t = 0; t < result->tables->len; t++) {
        hb_named_table *table = result->tables->pdata[t];
        if (g_str_equal(table->name, name))
            return &table->frame;
    }
    return (hb_frame *)&none;
}

const double *hb_result_column(const hb_result *result, const char *table, const char *column)
{
    return hb_frame_find(hb_result_table(result, table), column);
}

void hb_result_warn(hb_result *result, const char *hint, const char *cause, ...)
{
    va_list values;
    va_start(values, cause);
    const hb_warning warning = {g_strdup_vprintf(cause, values), g_strdup(hint)};
    va_end(values);
    g_array_append_val(result->warnings, warning);
}

json_t *hb_fact_set(hb_result *result, const char *path, json_t *value)
{
    return hb_json_put(result->facts, path, value);
}

double hb_fact(const hb_result *result, const char *path)
{
    return hb_json_number(result->facts, path);
}

size_t hb_fact_count(const hb_result *result, const char *path)
{
    const json_int_t count = json_integer_value(hb_json_at(result->facts, path));
    return MAX(count, 0);
}

bool hb_fact_flag(const hb_result *result, const char *path)
{
    return json_is_true(hb_json_at(result->facts, path));
}

const char *hb_fact_text(const hb_result *result, const char *path)
{
    return hb_json_string(result->facts, path);
}

void hb_result_remove(hb_result *result, const char *name)
{
    for (guint t = result->tables->len; t-- > 0;)
        if (g_str_equal(((hb_named_table *)result->tables->pdata[t])->name, name))
            g_ptr_array_remove_index(result->tables, t);
}
