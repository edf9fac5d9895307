#include "config/layer.h"

#include <string.h>

GArray *hb_layer_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(hb_assignment));
}

const char *hb_key_join(const char *section, const char *name)
{
    g_autofree char *key = g_strconcat(section, *section ? "." : "", name, NULL);
    return g_intern_string(key);
}

const char *hb_assignment_key(const hb_assignment *a)
{
    return a->member ? hb_key_join(a->key, a->member) : a->key;
}

const hb_assignment *hb_layer_clash(const GArray *layer, const hb_assignment *a)
{
    for (size_t i = 0; i < layer->len; i++) {
        const hb_assignment *b = &g_array_index(layer, hb_assignment, i);
        const bool apart = a->member && b->member && a->member != b->member;
        if (hb_settings_exclude(a->setting, b->setting) || (a->key == b->key && !apart))
            return b;
    }
    return NULL;
}

hb_status hb_layer_append(GArray *layer, const hb_assignment *a, hb_error *err)
{
    if (layer->len == HB_MOST_KEYS)
        return hb_reject(err, a->value->place, "over %d different keys are set", HB_MOST_KEYS);
    g_array_append_val(layer, *a);
    return HB_OK;
}

static bool names_a_file(const hb_setting *setting, const hb_value *v)
{
    if (v->kind != HB_TEXT || !*v->text)
        return false;
    /* No formula starts as a path does, or ends in a dot and a word (but for the e3 of 1.e3). */
    return setting->type == HB_SETTING_PATH ||
           (setting->type == HB_SETTING_FORMULA_OR_PATH &&
            g_regex_match_simple("^(~|\\.\\.?)?/|\\.(?!e\\d+$)[a-z]\\w*(#.+)?$", v->text,
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0));
}

static void make_absolute(hb_value *path, const char *folder)
{
    const bool at_home = g_str_has_prefix(path->text, "~/");
    g_autofree char *absolute = at_home ? g_build_filename(g_get_home_dir(), path->text + 2, NULL)
                                        : g_canonicalize_filename(path->text, folder);
    path->text = g_intern_string(absolute);
    path->is_path = true;
}

/* Finds the files of a kernel: `name` is what `v` is called within it, if anything. */
static void locate_matrices(const char *name, hb_value *v, const char *folder)
{
    if (g_strcmp0(name, "matrix") == 0 && v->kind == HB_TEXT && *v->text)
        make_absolute(v, folder);
    for (size_t i = 0; v->items && i < v->items->len; i++)
        locate_matrices(hb_value_item(v, i)->name, v->items->pdata[i], folder);
}

static bool has_members(const hb_setting *setting)
{
    return setting->type == HB_SETTING_HYPERPRIOR || setting->type == HB_SETTING_PARAMETER ||
           setting->type == HB_SETTING_KERNEL;
}

static hb_status add_assignment(GArray *layer, hb_assignment a, const char *folder, hb_error *err)
{
    const hb_assignment *earlier = hb_layer_clash(layer, &a);
    if (earlier && earlier->key == a.key) {
        hb_reject(err, a.value->place, "%s is given twice", hb_assignment_key(&a));
        return hb_hint(err, "keep one of them");
    }
    if (earlier) {
        hb_reject(err, a.value->place, "%s and %s are alternatives", earlier->key, a.key);
        return hb_hint(err, "keep one of them");
    }
    if (names_a_file(a.setting, a.value))
        make_absolute(a.value, folder);
    if (a.setting->type == HB_SETTING_KERNEL)
        locate_matrices(a.member, a.value, folder);
    return hb_layer_append(layer, &a, err);
}

static hb_status add_section(GArray *layer, const char *key, hb_value *value, const char *folder,
                             hb_error *err)
{
    if (value->kind != HB_GROUP) {
        hb_value_reject(err, key, value, "it is a section, which holds settings");
        return hb_hint(err, "%s = { name = value; ... };", key);
    }
    for (size_t i = 0; i < value->items->len; i++) {
        hb_value *member = value->items->pdata[i];
        HB_TRY(hb_layer_add(layer, hb_key_join(key, member->name), member, folder, err));
    }
    return HB_OK;
}

hb_status hb_layer_add(GArray *layer, const char *key, hb_value *value, const char *folder,
                       hb_error *err)
{
    if (!*key || hb_is_section(key))
        return add_section(layer, key, value, folder, err);
    hb_assignment a = {hb_setting_find(key), g_intern_string(key), NULL, value};
    const char *leaf = hb_key_leaf(key);
    if (!a.setting && leaf > key) {
        g_autofree char *outer = g_strndup(key, leaf - key - 1);
        a = (hb_assignment){hb_setting_find(outer), g_intern_string(outer), g_intern_string(leaf),
                            value};
    }
    if (!a.setting ||
        (a.member && !(has_members(a.setting) &&
                       g_regex_match_simple("^[A-Za-z]\\w*\\z", a.member, G_REGEX_RAW, 0))))
        return hb_reject_key(err, value->place, key);
    return add_assignment(layer, a, folder, err);
}
