#include "io/json.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

json_t *hb_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *hb_json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *hb_json_set(json_t *object, const char *key, json_t *value)
{
    g_autofree char *valid = g_utf8_make_valid(key, -1);
    json_object_set_new(object, valid, value);
    return value;
}

char *hb_json_print(const json_t *root)
{
    g_autofree char *text = json_dumps(root, JSON_INDENT(2));
    return g_strconcat(text, "\n", NULL);
}

/* NULL if the member is to be left out. */
static json_t *pack(hb_json_kind kind, const void *member)
{
    switch (kind) {
    case HB_JSON_TEXT:
        return hb_json_text(*(char *const *)member);
    case HB_JSON_OPTIONAL_TEXT:
        return *(char *const *)member ? pack(HB_JSON_TEXT, member) : NULL;
    case HB_JSON_REAL:
        return hb_json_real(*(const double *)member);
    case HB_JSON_OPTIONAL_REAL:
        return isnan(*(const double *)member) ? NULL : pack(HB_JSON_REAL, member);
    case HB_JSON_COUNT:
        return json_integer(*(const size_t *)member);
    case HB_JSON_INTEGER:
        return json_integer(*(const int64_t *)member);
    default:
        return json_boolean(*(const bool *)member);
    }
}

json_t *hb_json_pack(json_t *object, const hb_json_member *members, const void *record)
{
    for (const hb_json_member *m = members; m->key; m++) {
        json_t *value = pack(m->kind, (const char *)record + m->offset);
        if (value)
            json_object_set_new(object, m->key, value);
    }
    return object;
}

static bool unpack(hb_json_kind kind, const json_t *value, void *member)
{
    switch (kind) {
    case HB_JSON_TEXT:
    case HB_JSON_OPTIONAL_TEXT:
        *(char **)member = g_strdup(json_string_value(value));
        return json_is_string(value) || (!value && kind == HB_JSON_OPTIONAL_TEXT);
    case HB_JSON_REAL:
    case HB_JSON_OPTIONAL_REAL:
        *(double *)member = json_is_number(value) ? json_number_value(value) : NAN;
        return value ? json_is_number(value) || json_is_null(value) : kind == HB_JSON_OPTIONAL_REAL;
    case HB_JSON_COUNT:
        *(size_t *)member = json_integer_value(value);
        return json_is_integer(value) && json_integer_value(value) >= 0;
    case HB_JSON_INTEGER:
        *(int64_t *)member = json_integer_value(value);
        return json_is_integer(value);
    default:
        *(bool *)member = json_is_true(value);
        return json_is_boolean(value) || (!value && kind == HB_JSON_OPTIONAL_FLAG);
    }
}

const char *hb_json_unpack(const json_t *object, const hb_json_member *members, void *record)
{
    for (const hb_json_member *m = members; m->key; m++)
        if (!unpack(m->kind, json_object_get(object, m->key), (char *)record + m->offset))
            return m->key;
    return NULL;
}
