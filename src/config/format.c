/* A config as text. */
#include <string.h>

#include "config/store.h"

/* Puts a copy of a value into a tree of sections, at a dotted key. */
static void plant(hb_value *tree, const char *key, const hb_value *value)
{
    const char *dot = strchr(key, '.');
    if (!dot) {
        hb_value_put(tree, key, hb_value_copy(value));
        return;
    }
    g_autofree char *section = g_strndup(key, dot - key);
    if (!hb_value_member(tree, section))
        hb_value_put(tree, section, hb_value_new(HB_GROUP, HB_NOWHERE));
    plant(hb_value_member(tree, section), dot + 1, value);
}

/* The settings in their sections, in the table's order. */
static hb_value *as_tree(const hb_config *config)
{
    hb_value *tree = hb_value_new(HB_GROUP, HB_NOWHERE);
    const hb_value *sources[] = {config->defaults, config->values};
    for (const hb_setting *s = hb_settings; s < hb_settings + hb_setting_count; s++)
        for (size_t k = 0; k < G_N_ELEMENTS(sources); k++)
            for (size_t i = 0; i < hb_value_count(sources[k]); i++) {
                const hb_value *v = hb_value_item(sources[k], i);
                if (hb_setting_find(v->name) == s)
                    plant(tree, v->name, v);
            }
    return tree;
}

/* A section has a line for each setting, and a sweep for each axis. */
static void append_lines(GString *out, const hb_value *v)
{
    const bool is_group = v->kind == HB_GROUP;
    g_string_append(out, is_group ? "{\n" : "(\n");
    for (size_t i = 0; i < hb_value_count(v); i++) {
        const hb_value *item = hb_value_item(v, i);
        g_autofree char *text = hb_value_format(item);
        if (is_group)
            g_string_append_printf(out, "    %s = %s;\n", item->name, text);
        else
            g_string_append_printf(out, "    %s%s\n", text, i + 1 < hb_value_count(v) ? "," : "");
    }
    g_string_append(out, is_group ? "}" : ")");
}

char *hb_config_format(const hb_config *config)
{
    g_autoptr(hb_value) tree = as_tree(config);
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < hb_value_count(tree); i++) {
        const hb_value *v = hb_value_item(tree, i);
        g_string_append_printf(out, "%s = ", v->name);
        if (v->items) {
            append_lines(out, v);
        } else {
            g_autofree char *text = hb_value_format(v);
            g_string_append(out, text);
        }
        g_string_append(out, ";\n");
    }
    return g_string_free(out, FALSE);
}
