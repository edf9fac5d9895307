#include "io/json.h"

#include <math.h>
#include <string.h>

json_t *hb_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *hb_json_optional(double value)
{
    return isnan(value) ? NULL : hb_json_real(value);
}

json_t *hb_json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return json_string(valid);
}

json_t *hb_json_add(json_t *object, const char *name, json_t *value)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autoptr(GString) key = g_string_new(valid);
    while (json_object_get(object, key->str))
        g_string_append_c(key, '_');
    json_object_set_new(object, key->str, value);
    return value;
}

json_t *hb_json_put(json_t *tree, const char *path, json_t *value)
{
    for (const char *dot; value && (dot = strchr(path, '.')); path = dot + 1) {
        g_autofree char *key = g_strndup(path, dot - path);
        if (!json_is_object(json_object_get(tree, key)))
            json_object_set_new(tree, key, json_object());
        tree = json_object_get(tree, key);
    }
    json_object_set_new(tree, path, value);
    return value;
}

json_t *hb_json_at(const json_t *tree, const char *path)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        g_autofree char *key = g_strndup(path, dot - path);
        tree = json_object_get(tree, key);
    }
    return json_object_get(tree, path);
}

double hb_json_number(const json_t *tree, const char *path)
{
    const json_t *value = hb_json_at(tree, path);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *hb_json_string(const json_t *tree, const char *path)
{
    const char *text = json_string_value(hb_json_at(tree, path));
    return text ? text : "";
}
