/* From a file and options to a checked config. */
#include <stdlib.h>
#include <string.h>

#include "config/axes.h"
#include "config/check.h"
#include "config/store.h"
#include "config/syntax.h"

static hb_status check_nodes(const hb_config *config, const char *key, hb_error *err)
{
    const hb_value *points = hb_config_peek(config, key);
    double nodes = 1;
    for (size_t i = 0; i < hb_value_count(points); i++)
        nodes *= hb_value_item(points, i)->number;
    if (nodes > HB_MOST_NODES) {
        hb_value_reject(err, key, points, "a grid can have at most %d nodes in all", HB_MOST_NODES);
        return hb_hint(err, "fewer points along each axis");
    }
    return HB_OK;
}

/* Lists with a value for each axis must be as long as domain.points, or else as each other. */
static hb_status check_axes(const hb_config *config, hb_error *err)
{
    static const char *const keys[] = {"domain.points", "domain.boundary", "domain.lower",
                                       "domain.upper", "data.points"};
    const hb_value *first = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const hb_value *v = hb_config_peek(config, keys[i]);
        if (!v || v->kind != HB_LIST)
            continue;
        first = first ? first : v;
        if (hb_value_count(v) != hb_value_count(first)) {
            hb_value_reject(err, keys[i], v, "%s is a list of %zu", first->name,
                            hb_value_count(first));
            return hb_hint(err, "a value for each axis, or one for all without brackets");
        }
    }
    return HB_OK;
}

static hb_status check_extent(const hb_config *config, hb_error *err)
{
    const hb_value *lower = hb_config_peek(config, "domain.lower");
    const hb_value *upper = hb_config_peek(config, "domain.upper");
    for (size_t i = 0; lower && upper && i < MAX(hb_value_count(lower), hb_value_count(upper)); i++)
        if (hb_value_item(upper, i)->number <= hb_value_item(lower, i)->number)
            return hb_value_reject(err, "domain.upper", upper, "it must lie above domain.lower, %s",
                                   hb_value_item(lower, i)->text);
    return HB_OK;
}

hb_status hb_config_check(hb_config *config, hb_error *err)
{
    size_t parameters = 0;
    for (size_t i = 0; i < hb_value_count(config->values); i++) {
        hb_value *v = config->values->items->pdata[i];
        HB_TRY(hb_check_setting(hb_setting_find(v->name), v->name, v, err));
        if (hb_key_inside(v->name, "parameters") && ++parameters > HB_MOST_PARAMETERS)
            return hb_reject(err, v->place, "there are over %d parameters", HB_MOST_PARAMETERS);
    }
    HB_TRY(check_nodes(config, "domain.points", err));
    HB_TRY(check_nodes(config, "data.points", err));
    HB_TRY(check_axes(config, err));
    return check_extent(config, err);
}

/* Lays `key = value` over the config, and adds what it assigns to the empty `layer`. */
static hb_status lay(hb_config *config, const char *key, hb_value *value, const char *folder,
                     GArray *layer, hb_error *err)
{
    /* With links resolved, a path that starts with .. leads where it does in a shell. */
    g_autofree char *real = realpath(folder, NULL);
    HB_TRY(hb_layer_add(layer, key, value, real, err));
    hb_config_lay(config, layer);
    hb_value *sweep = hb_config_peek(config, "sweep");
    g_autoptr(GPtrArray) axes = NULL;
    return sweep ? hb_axes_read(sweep, real, &axes, err) : HB_OK;
}

static void note_sections(hb_config *config, const char *key, const hb_value *group)
{
    for (size_t i = 0; i < hb_value_count(group); i++) {
        const hb_value *member = hb_value_item(group, i);
        const char *inner = hb_key_join(key, member->name);
        if (hb_is_section(inner)) {
            hb_value_put(config->sections, inner, hb_value_new(HB_GROUP, member->place));
            note_sections(config, inner, member);
        }
    }
}

hb_status hb_config_draft(const char *path, const char *text, hb_config **config, hb_error *err)
{
    g_autoptr(hb_value) file = NULL;
    HB_TRY(hb_parse_file(path, text, &file, err));
    g_autoptr(hb_config) draft = hb_config_new(path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GArray) layer = hb_layer_new();
    HB_TRY(lay(draft, "", file, folder, layer, err));
    note_sections(draft, "", file);
    *config = g_steal_pointer(&draft);
    return HB_OK;
}

hb_status hb_config_set(hb_config *draft, const char *key, const char *text, hb_error *err)
{
    g_autoptr(hb_value) value = NULL;
    HB_TRY(hb_parse_value(text, HB_NOWHERE, &value, err));
    g_autoptr(GArray) layer = hb_layer_new();
    return lay(draft, key, value, ".", layer, err);
}

bool hb_config_takes_file(const char *key)
{
    g_autoptr(hb_value) path = hb_value_new_text("/", HB_NOWHERE);
    g_autoptr(GArray) layer = hb_layer_new();
    return hb_layer_add(layer, key, path, "/", &(hb_error){0}) == HB_OK && path->is_path;
}

/* The path stays relative, so that a result's config.cfg finds the copy beside it. */
hb_status hb_config_supply(hb_config *draft, const char *key, hb_input *input, hb_error *err)
{
    g_autoptr(hb_value) path = hb_value_new_text(input->path, HB_NOWHERE);
    g_autoptr(GArray) layer = hb_layer_new();
    HB_TRY(hb_layer_add(layer, key, path, "/", err));
    if (!path->is_path)
        return hb_reject(err, HB_NOWHERE, "%s takes no file, and so no array or table", key);
    path->text = input->path;
    hb_config_lay(draft, layer);
    g_hash_table_insert(draft->inputs, (char *)input->path, hb_input_ref(input));
    return HB_OK;
}

hb_status hb_config_finish(const hb_config *draft, hb_config **config, hb_error *err)
{
    *config = hb_config_copy(draft);
    g_autoptr(GPtrArray) inputs = hb_config_inputs(draft);
    const hb_value *mark = hb_config_peek(draft, "data.decimal");
    HB_TRY(hb_config_check(*config, err));
    if (inputs->len && mark && g_ascii_strcasecmp(mark->text, "comma") == 0) {
        hb_value_reject(err, "data.decimal", mark, "what is supplied is saved with points");
        return hb_hint(err, "leave it out, or supply every table");
    }
    return HB_OK;
}

/* Lays one --set. Its value goes to `kept`, and its assignments, which borrow that, to `all`. */
static hb_status lay_option(hb_config *config, const char *set, hb_value *kept, GArray *all,
                            hb_error *err)
{
    g_autofree char *option = g_strdup_printf("--set %.200s", set);
    const hb_place place = {option, 0};
    g_auto(GStrv) parts = g_strsplit(set, "=", 2);
    if (g_strv_length(parts) < 2 || !*g_strstrip(parts[0]) || !*g_strstrip(parts[1])) {
        hb_reject(err, place, "the option needs a key and a value");
        return hb_hint(err, "--set sampler.draws=5000, with no space around the =");
    }
    hb_value *value = NULL;
    HB_TRY(hb_parse_value(parts[1], place, &value, err));
    g_ptr_array_add(kept->items, value);
    g_autoptr(GArray) layer = hb_layer_new();
    HB_TRY(lay(config, parts[0], value, ".", layer, err));
    g_array_append_vals(all, layer->data, layer->len);
    return HB_OK;
}

hb_status hb_config_load(const char *path, const char *const *sets, hb_config **config,
                         hb_error *err)
{
    *config = NULL;
    g_autoptr(hb_config) loaded = NULL;
    HB_TRY(hb_config_draft(path, NULL, &loaded, err));
    g_autoptr(hb_value) kept = hb_value_new(HB_LIST, HB_NOWHERE);
    g_autoptr(GArray) options = hb_layer_new();
    for (; sets && *sets; sets++)
        HB_TRY(lay_option(loaded, *sets, kept, options, err));
    hb_value *sweep = hb_config_peek(loaded, "sweep");
    for (size_t i = 0; sweep && i < options->len; i++)
        HB_TRY(hb_axes_pin(sweep, &g_array_index(options, hb_assignment, i), err));
    HB_TRY(hb_config_check(loaded, err));
    *config = g_steal_pointer(&loaded);
    return HB_OK;
}
