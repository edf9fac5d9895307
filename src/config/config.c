#include "config/store.h"

#include <stdlib.h>

#include "config/check.h"
#include "config/syntax.h"

/* Reads a value that the program wrote itself. */
static hb_value *own_value(const char *text, const char *path)
{
    hb_error err;
    hb_value *value = NULL;
    if (hb_parse_value(text, (hb_place){path, 0}, &value, &err) != HB_OK)
        g_error("%s", err.cause);
    return value;
}

static hb_config *assemble(const char *path, hb_value *values, hb_value *defaults,
                           hb_value *sections, GHashTable *inputs)
{
    hb_config *config = g_new(hb_config, 1);
    *config = (hb_config){
        .path = g_intern_string(path),
        .values = values,
        .defaults = defaults,
        .sections = sections,
        .inputs = inputs,
        .used = g_hash_table_new(NULL, NULL),
        .datasets = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hb_dataset_free),
        .matrices = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hb_matrix_free)};
    return config;
}

hb_config *hb_config_new(const char *path)
{
    hb_config *config =
        assemble(path, hb_value_new(HB_GROUP, HB_NOWHERE), hb_value_new(HB_GROUP, HB_NOWHERE),
                 hb_value_new(HB_GROUP, HB_NOWHERE),
                 g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hb_input_unref));
    for (const hb_setting *s = hb_settings; s < hb_settings + hb_setting_count; s++)
        if (s->fallback)
            hb_value_put(config->defaults, s->key, own_value(s->fallback, path));
    return config;
}

hb_config *hb_config_copy(const hb_config *config)
{
    hb_config *copy =
        assemble(config->path, hb_value_copy(config->values), hb_value_copy(config->defaults),
                 hb_value_copy(config->sections), g_hash_table_ref(config->inputs));
    copy->allows_code = config->allows_code;
    return copy;
}

void hb_config_free(hb_config *config)
{
    if (!config)
        return;
    hb_value_free(config->values);
    hb_value_free(config->defaults);
    hb_value_free(config->sections);
    g_hash_table_unref(config->used);
    g_hash_table_unref(config->matrices);
    g_hash_table_unref(config->datasets);
    g_hash_table_unref(config->inputs);
    g_free(config);
}

static const hb_setting *known_setting(const char *key)
{
    const hb_setting *setting = hb_setting_find(key);
    if (!setting)
        g_error("there is no setting %s", key);
    return setting;
}

/* The group that takes an assignment to a member. A kernel given by name keeps its type. */
static hb_value *group_for_member(hb_config *config, const hb_assignment *a)
{
    hb_value *old = hb_value_member(config->values, a->key);
    if (old && old->kind == HB_GROUP)
        return old;
    hb_value *group = hb_value_new(HB_GROUP, a->value->place);
    if (old && a->setting->type == HB_SETTING_KERNEL)
        hb_value_put(group, "type", hb_value_copy(old));
    hb_value_put(config->values, a->key, group);
    return group;
}

static void assign(hb_config *config, const hb_assignment *a)
{
    GPtrArray *values = config->values->items;
    for (size_t i = values->len; a->setting->alternatives && i-- > 0;)
        if (hb_settings_exclude(a->setting, known_setting(hb_value_item(config->values, i)->name)))
            g_ptr_array_remove_index(values, i);

    hb_value *group = a->member ? group_for_member(config, a) : config->values;
    const char *name = a->member ? a->member : a->key;
    if (a->value->kind == HB_LIST && hb_value_count(a->value) == 0)
        g_ptr_array_remove(group->items, hb_value_member(group, name));
    else
        hb_value_put(group, name, hb_value_copy(a->value));
}

void hb_config_lay(hb_config *config, const GArray *layer)
{
    for (size_t i = 0; i < layer->len; i++)
        assign(config, &g_array_index(layer, hb_assignment, i));
}

const char *hb_config_path(const hb_config *config)
{
    return config->path;
}

/* The first value given for a setting, or for any in a section. */
static const hb_value *first_given(const hb_config *config, const char *key)
{
    if (!hb_is_section(key))
        known_setting(key);
    for (size_t i = 0; i < hb_value_count(config->values); i++) {
        const hb_value *v = hb_value_item(config->values, i);
        if (g_str_equal(v->name, key) || hb_key_inside(v->name, key))
            return v;
    }
    return NULL;
}

bool hb_config_has(const hb_config *config, const char *key)
{
    return first_given(config, key) != NULL;
}

hb_place hb_config_place(const hb_config *config, const char *key)
{
    const hb_value *v = hb_value_member(config->sections, key);
    if (v || (v = first_given(config, key)))
        return v->place;
    const char *leaf = hb_key_leaf(key);
    if (leaf == key)
        return (hb_place){config->path, 0};
    g_autofree char *section = g_strndup(key, leaf - key - 1);
    return hb_config_place(config, section);
}

hb_value *hb_config_peek(const hb_config *config, const char *key)
{
    known_setting(key);
    hb_value *given = hb_value_member(config->values, key);
    return given ? given : hb_value_member(config->defaults, key);
}

hb_quote hb_config_quote(const hb_config *config, const char *key)
{
    const hb_value *value = hb_setting_find(key) ? hb_config_peek(config, key) : NULL;
    hb_quote quote =
        value ? hb_value_quote(key, value) : (hb_quote){g_intern_string(key), .value = "set"};
    quote.place = hb_config_place(config, key);
    return quote;
}

const hb_value *hb_config_get(hb_config *config, const char *key)
{
    g_hash_table_add(config->used, (char *)g_intern_string(key));
    return hb_config_peek(config, key);
}

const char *hb_config_text(hb_config *config, const char *key)
{
    const hb_value *v = hb_config_get(config, key);
    return v ? v->text : NULL;
}

bool hb_config_flag(hb_config *config, const char *key)
{
    return g_strcmp0(hb_config_text(config, key), "true") == 0;
}

bool hb_config_is_path(hb_config *config, const char *key)
{
    const hb_value *v = hb_config_get(config, key);
    return v && v->is_path;
}

static const hb_value *one_number(hb_config *config, const char *key)
{
    const hb_value *v = hb_config_get(config, key);
    if (hb_value_count(v) != 1 || hb_value_item(v, 0)->kind != HB_NUMBER)
        g_error("%s is not one number", key);
    return hb_value_item(v, 0);
}

double hb_config_real(hb_config *config, const char *key)
{
    return one_number(config, key)->number;
}

int64_t hb_config_integer(hb_config *config, const char *key)
{
    return (int64_t)strtoull(one_number(config, key)->text, NULL, 10);
}

hb_hyperprior hb_config_hyperprior(hb_config *config, const char *key)
{
    const hb_value *v = hb_config_get(config, key);
    g_assert(v);
    return hb_hyperprior_from_value(v);
}

static hb_decimal decimal_of(hb_config *config)
{
    const char *mark = hb_config_text(config, "data.decimal");
    return !mark                        ? HB_DECIMAL_AUTO
           : g_str_equal(mark, "comma") ? HB_DECIMAL_COMMA
                                        : HB_DECIMAL_POINT;
}

static hb_status dataset_at(hb_config *config, const char *path, const hb_dataset **dataset,
                            hb_error *err)
{
    hb_dataset *read = NULL;
    if (!g_hash_table_lookup_extended(config->datasets, path, NULL, (void **)&read) &&
        !g_hash_table_contains(config->inputs, path)) {
        HB_TRY(hb_dataset_read(path, hb_config_text(config, "data.crs"), &read, err));
        g_hash_table_insert(config->datasets, (char *)path, read);
    }
    *dataset = read;
    return HB_OK;
}

hb_status hb_config_dataset(hb_config *config, const char *key, const hb_dataset **dataset,
                            hb_error *err)
{
    return dataset_at(config, hb_config_text(config, key), dataset, err);
}

hb_status hb_config_table(hb_config *config, const char *key, hb_table **table, hb_error *err)
{
    const char *path = hb_config_text(config, key);
    const hb_input *input = g_hash_table_lookup(config->inputs, path);
    const hb_dataset *dataset;
    HB_TRY(dataset_at(config, path, &dataset, err));
    return input     ? hb_input_table(input, table, err)
           : dataset ? hb_dataset_table(dataset, decimal_of(config), table, err)
                     : hb_table_read(path, decimal_of(config), table, err);
}

hb_status hb_config_matrix(hb_config *config, const hb_value *path, const hb_matrix **matrix,
                           hb_error *err)
{
    hb_matrix *read = g_hash_table_lookup(config->matrices, path->text);
    if (!read) {
        const hb_input *input = g_hash_table_lookup(config->inputs, path->text);
        const hb_dataset *dataset;
        HB_TRY(dataset_at(config, path->text, &dataset, err));
        HB_TRY(input     ? hb_input_matrix(input, &read, err)
               : dataset ? hb_dataset_matrix(dataset, decimal_of(config), &read, err)
                         : hb_matrix_read(path->text, decimal_of(config), &read, err));
        g_hash_table_insert(config->matrices, (char *)path->text, read);
    }
    *matrix = read;
    return HB_OK;
}

void hb_config_allow_code(hb_config *config, bool allowed)
{
    config->allows_code = allowed;
}

hb_status hb_config_code(hb_config *config, const char *key, hb_code *code, hb_error *err)
{
    const char *path = hb_config_text(config, key);
    const hb_input *input = g_hash_table_lookup(config->inputs, path);
    if (input) {
        *code = input->code;
        return code->forward ? HB_OK
                             : hb_reject(err, HB_NOWHERE, "%s takes a function, not data", key);
    }
    if (config->allows_code)
        return hb_code_load(path, code, err);
    hb_reject(err, hb_config_place(config, key),
              "%s is code, which could do whatever you can, so it is not loaded unasked", key);
    return hb_hint(err, "add --allow-code if you trust %s", path);
}

static void resolve(hb_config *config, const char *key, hb_value *value)
{
    value->place = hb_config_place(config, key);
    assign(config, &(hb_assignment){known_setting(key), key, NULL, value});
    hb_config_get(config, key);
    hb_value_free(value);
}

void hb_config_resolve(hb_config *config, const char *key, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    resolve(config, key, own_value(text, config->path));
}

void hb_config_resolve_text(hb_config *config, const char *key, const char *text)
{
    resolve(config, key, hb_value_new_text(text, HB_NOWHERE));
}

void hb_config_resolve_hyperprior(hb_config *config, const char *key, const hb_hyperprior *prior)
{
    g_autofree char *text = hb_hyperprior_format(prior);
    hb_config_resolve(config, key, "%s", text);
}

GPtrArray *hb_config_unused(const hb_config *config)
{
    GPtrArray *keys = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (size_t i = 0; i < hb_value_count(config->values); i++) {
        const char *key = hb_value_item(config->values, i)->name;
        if (!g_hash_table_contains(config->used, key))
            g_ptr_array_add(keys, (char *)key);
    }
    return keys;
}

static void add_paths(GPtrArray *paths, const hb_value *v)
{
    if (v->is_path && !g_ptr_array_find(paths, v->text, NULL))
        g_ptr_array_add(paths, (char *)v->text);
    for (size_t i = 0; v->items && i < v->items->len; i++)
        add_paths(paths, hb_value_item(v, i));
}

GPtrArray *hb_config_files(const hb_config *config)
{
    GPtrArray *paths = g_ptr_array_new();
    add_paths(paths, config->values);
    return paths;
}

GPtrArray *hb_config_inputs(const hb_config *config)
{
    g_autoptr(GPtrArray) paths = hb_config_files(config);
    GPtrArray *inputs = g_ptr_array_new_with_free_func((GDestroyNotify)hb_input_unref);
    for (guint i = 0; i < paths->len; i++)
        if (g_hash_table_contains(config->inputs, paths->pdata[i]))
            g_ptr_array_add(inputs,
                            hb_input_ref(g_hash_table_lookup(config->inputs, paths->pdata[i])));
    return inputs;
}

char *hb_config_name(const hb_config *config)
{
    char *name = g_path_get_basename(hb_config_path(config)), *ending = strrchr(name, '.');
    if (ending && ending != name)
        *ending = '\0';
    return name;
}
