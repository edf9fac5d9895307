#include "config/value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t hb_value_count(const hb_value *v)
{
    if (!v)
        return 0;
    return v->items ? v->items->len : 1;
}

const hb_value *hb_value_item(const hb_value *v, size_t i)
{
    if (!v->items)
        return v;
    g_assert(i < v->items->len);
    return v->items->pdata[i];
}

hb_value *hb_value_member(const hb_value *v, const char *name)
{
    for (size_t i = 0; v && v->kind == HB_GROUP && i < v->items->len; i++) {
        hb_value *member = v->items->pdata[i];
        if (g_str_equal(member->name, name))
            return member;
    }
    return NULL;
}

hb_value *hb_value_new(hb_value_kind kind, hb_place place)
{
    hb_value *v = g_new(hb_value, 1);
    *v =
        (hb_value){.kind = kind, .place = {g_intern_string(place.file), place.line}, .number = NAN};
    if (kind == HB_LIST || kind == HB_GROUP)
        v->items = g_ptr_array_new_with_free_func((GDestroyNotify)hb_value_free);
    return v;
}

hb_value *hb_value_new_text(const char *text, hb_place place)
{
    hb_value *v = hb_value_new(HB_TEXT, place);
    v->text = g_intern_string(text);
    return v;
}

/* A long double holds every 64-bit integer, so whole numbers keep all their digits. */
static const char *shortest_form(const char *word)
{
    char text[32];
    const long double whole = strtold(word, NULL);
    const double number = strtod(word, NULL);
    if (whole == floorl(whole) && fabsl(whole) < 0x1p64L) {
        g_snprintf(text, sizeof text, "%.0Lf", whole);
        return g_intern_string(text);
    }
    for (int digits = 15; digits <= 17; digits++) {
        g_snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    return g_intern_string(text);
}

hb_value *hb_value_new_word(const char *word, hb_place place)
{
    hb_value *v = hb_value_new_text(word, place);
    char *end;
    const double number = strtod(word, &end);
    /* libconfig marks long integers with L. A word without a digit, such as nan, is text. */
    if (end > word && end[strspn(end, "L")] == '\0' && strpbrk(word, "0123456789")) {
        v->kind = HB_NUMBER;
        v->number = number;
        v->text = isfinite(number) ? shortest_form(word) : v->text;
    } else if (!g_ascii_strcasecmp(word, "true") || !g_ascii_strcasecmp(word, "false")) {
        v->kind = HB_FLAG;
        v->text = g_intern_string(g_ascii_tolower(*word) == 't' ? "true" : "false");
    }
    return v;
}

hb_value *hb_value_copy(const hb_value *v)
{
    hb_value *copy = g_memdup2(v, sizeof *v);
    if (v->items) {
        copy->items = g_ptr_array_new_full(v->items->len, (GDestroyNotify)hb_value_free);
        for (size_t i = 0; i < v->items->len; i++)
            g_ptr_array_add(copy->items, hb_value_copy(v->items->pdata[i]));
    }
    return copy;
}

void hb_value_put(hb_value *group, const char *name, hb_value *member)
{
    guint at = group->items->len;
    if (g_ptr_array_find(group->items, hb_value_member(group, name), &at))
        g_ptr_array_remove_index(group->items, at);
    member->name = g_intern_string(name);
    g_ptr_array_insert(group->items, at, member);
}

void hb_value_free(hb_value *v)
{
    if (v && v->items)
        g_ptr_array_unref(v->items);
    g_free(v);
}

static void append_quoted(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (const char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c))
            g_string_append_printf(out, "\\x%02x", *c);
        else
            g_string_append_printf(out, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c);
    g_string_append_c(out, '"');
}

static void append_value(GString *out, const hb_value *v)
{
    if (v->kind == HB_TEXT) {
        append_quoted(out, v->text);
    } else if (v->kind == HB_GROUP) {
        g_string_append(out, "{ ");
        for (size_t i = 0; i < v->items->len; i++) {
            g_string_append_printf(out, "%s = ", hb_value_item(v, i)->name);
            append_value(out, hb_value_item(v, i));
            g_string_append(out, "; ");
        }
        g_string_append_c(out, '}');
    } else if (v->kind == HB_LIST) {
        const bool nested = v->items->len > 0 && hb_value_item(v, 0)->items;
        g_string_append_c(out, nested ? '(' : '[');
        for (size_t i = 0; i < v->items->len; i++) {
            g_string_append(out, i > 0 ? ", " : "");
            append_value(out, hb_value_item(v, i));
        }
        g_string_append_c(out, nested ? ')' : ']');
    } else {
        g_string_append(out, v->text);
    }
}

char *hb_value_format(const hb_value *v)
{
    GString *out = g_string_new(NULL);
    append_value(out, v);
    return g_string_free(out, FALSE);
}

hb_quote hb_value_quote(const char *key, const hb_value *v)
{
    enum { LONGEST = 200 };
    g_autofree char *text = hb_value_format(v);
    g_autofree char *start = g_utf8_make_valid(text, strnlen(text, LONGEST));
    g_autofree char *shown = g_strconcat(start, strlen(text) > LONGEST ? "..." : "", NULL);
    return (hb_quote){g_intern_string(key), g_intern_string(shown), v->place};
}

hb_status hb_value_reject(hb_error *err, const char *key, const hb_value *v, const char *reason,
                          ...)
{
    va_list values;
    va_start(values, reason);
    g_autofree char *why = g_strdup_vprintf(reason, values);
    va_end(values);
    const hb_quote quote = hb_value_quote(key, v);
    return hb_reject_quoted(err, &quote, "%s", why);
}
