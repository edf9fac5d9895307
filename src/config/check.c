#include "config/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/formula.h"
#include "base/words.h"

static bool is_in_range(const hb_setting *setting, const hb_value *v)
{
    if (v->kind != HB_NUMBER)
        return false;
    if (setting->type == HB_SETTING_REAL)
        return v->number > setting->low && v->number < setting->high;
    const long double whole = strtold(v->text, NULL);
    return whole == floorl(whole) && whole >= setting->low && whole <= setting->high;
}

static const char *nearest_choice(const hb_setting *setting, const hb_value *v)
{
    const size_t count = g_strv_length((char **)setting->choices);
    return v->kind == HB_TEXT ? hb_nearest_word(v->text, setting->choices, count) : NULL;
}

static bool suits(const hb_setting *setting, const hb_value *v)
{
    const char *choice = nearest_choice(setting, v);
    if (choice && g_ascii_strcasecmp(choice, v->text) == 0)
        return true;
    switch (setting->type) {
    case HB_SETTING_INTEGER:
    case HB_SETTING_REAL:
        return is_in_range(setting, v);
    case HB_SETTING_CHOICE:
        return false;
    case HB_SETTING_FLAG:
        return v->kind == HB_FLAG;
    case HB_SETTING_HYPERPRIOR:
        return v->number > 0 && isfinite(v->number);
    case HB_SETTING_PARAMETER:
        return isfinite(v->number);
    case HB_SETTING_KERNEL:
        return v->kind == HB_GROUP || (v->kind == HB_TEXT && *v->text);
    case HB_SETTING_PATH:
        return v->is_path;
    default:
        return (v->kind == HB_TEXT && *v->text) ||
               (setting->type != HB_SETTING_TEXT && isfinite(v->number));
    }
}

static bool takes_a_distribution(const hb_setting *setting)
{
    return setting->type == HB_SETTING_HYPERPRIOR || setting->type == HB_SETTING_PARAMETER;
}

static hb_status check_scalar(const hb_setting *setting, const char *key, hb_value *v,
                              hb_error *err)
{
    for (const char *c = v->text; v->is_path && *c; c++)
        if (g_ascii_iscntrl(*c))
            return hb_value_reject(err, key, v, "a path cannot have control characters");
    const char *choice = nearest_choice(setting, v);
    if (suits(setting, v)) {
        v->text = choice ? choice : v->text;
        return HB_OK;
    }
    g_autofree char *wanted = hb_setting_describe(setting);
    hb_value_reject(err, key, v, "it must be %s", wanted);
    if (choice)
        return hb_hint(err, "\"%s\", the nearest of these", choice);
    g_autoptr(hb_value) bare = hb_value_new_word(v->kind == HB_TEXT ? v->text : "", v->place);
    if (suits(setting, bare))
        return hb_hint(err, "leave out the quotes");
    if (setting->most > 0 && v->kind == HB_TEXT)
        return hb_hint(err, "one value, or several in brackets with commas between: [a, b]");
    if (setting->type == HB_SETTING_KERNEL)
        return hb_hint(err, "{ type = \"matern\"; nu = 1.5; }, or { sum = ({ ... }, { ... }); }");
    if (takes_a_distribution(setting))
        return hb_hint(err, "a known value, or a prior such as "
                            "{ distribution = \"gamma\"; shape = 1; rate = 1e-4; }");
    return HB_BAD_INPUT;
}

static hb_family family_of(const hb_value *prior)
{
    const hb_value *name = hb_value_member(prior, "distribution");
    for (hb_family f = HB_KNOWN + 1; name && f < HB_FAMILY_COUNT; f++)
        if (g_str_equal(hb_families[f].name, name->text))
            return f;
    return HB_KNOWN;
}

hb_hyperprior hb_hyperprior_from_value(const hb_value *value)
{
    const hb_family family = family_of(value);
    if (family == HB_KNOWN)
        return (hb_hyperprior){HB_KNOWN, value->number, 0};
    const hb_value *b = hb_value_member(value, hb_families[family].b);
    return (hb_hyperprior){family, hb_value_member(value, hb_families[family].a)->number,
                           b ? b->number : 0};
}

char *hb_hyperprior_format(const hb_hyperprior *prior)
{
    const hb_family_words *words = &hb_families[prior->family];
    if (prior->family == HB_KNOWN)
        return g_strdup_printf("%.17g", prior->a);
    return g_strdup_printf("{ distribution = \"%s\"; %s = %.17g; %s = %.17g; }", words->name,
                           words->a, prior->a, words->b, prior->b);
}

static hb_status check_distribution(const char *key, hb_value *prior, hb_error *err)
{
    hb_setting names = {.type = HB_SETTING_CHOICE};
    for (hb_family f = HB_KNOWN + 1; f < HB_FAMILY_COUNT; f++)
        names.choices[f - 1] = hb_families[f].name;
    g_autofree char *inner = g_strconcat(key, ".distribution", NULL);
    hb_value *name = hb_value_member(prior, "distribution");
    if (name)
        return check_scalar(&names, inner, name, err);
    g_autofree char *wanted = hb_setting_describe(&names);
    hb_value_reject(err, key, prior, "it names no distribution");
    return hb_hint(err, "add distribution = %s", wanted);
}

/* Checks one of a family's two numbers, which may not be `low` or less. */
static hb_status check_number(const char *key, hb_value *prior, const char *name, double low,
                              hb_error *err)
{
    g_autofree char *inner = g_strconcat(key, ".", name, NULL);
    hb_value *number = hb_value_member(prior, name);
    if (!number) {
        hb_value_reject(err, key, prior, "it lacks its %s", name);
        return hb_hint(err, "add %s = NUMBER; to it", name);
    }
    const hb_setting range = {.type = HB_SETTING_REAL, .low = low, .high = INFINITY};
    return check_scalar(&range, inner, number, err);
}

static hb_status check_lower(const char *key, hb_value *prior, bool positive, hb_error *err)
{
    HB_TRY(check_number(key, prior, "lower", -INFINITY, err));
    const hb_value *lower = hb_value_member(prior, "lower");
    if (positive && lower->number < 0) {
        hb_reject(err, lower->place, "%s.lower is %s, but %s cannot be negative", key, lower->text,
                  key);
        return hb_hint(err, "0, or a positive number");
    }
    return HB_OK;
}

static hb_status check_hyperprior(const char *key, hb_value *prior, bool positive, hb_error *err)
{
    HB_TRY(check_distribution(key, prior, err));
    const hb_family family = family_of(prior);
    const hb_family_words *words = &hb_families[family];
    for (size_t i = 0; i < hb_value_count(prior); i++) {
        const hb_value *member = hb_value_item(prior, i);
        if (g_strv_contains((const char *[]){"distribution", words->a, words->b, NULL},
                            member->name))
            continue;
        hb_reject(err, member->place, "%s has %.100s, but the %s distribution takes %s and %s", key,
                  member->name, words->name, words->a, words->b);
        if (family == HB_GAMMA && g_str_equal(member->name, "scale"))
            return hb_hint(err, "give rate, which is 1 / scale");
        if (family == HB_EXPONENTIAL && g_str_equal(member->name, "rate"))
            return hb_hint(err, "give mean, which is 1 / rate");
        return HB_BAD_INPUT;
    }
    if (family == HB_UNIFORM) {
        HB_TRY(check_lower(key, prior, positive, err));
        return check_number(key, prior, words->b, hb_value_member(prior, words->a)->number, err);
    }
    const bool any_sign = family == HB_NORMAL || family == HB_LOGNORMAL;
    HB_TRY(check_number(key, prior, words->a, any_sign ? -INFINITY : 0, err));
    if (family == HB_EXPONENTIAL)
        return hb_value_member(prior, words->b) ? check_lower(key, prior, positive, err) : HB_OK;
    return check_number(key, prior, words->b, 0, err);
}

static hb_status check_name(const char *key, hb_place place, hb_error *err)
{
    static const char *const taken[] = {"A",    "x",     "y",        "z",     "s",   "chain",
                                        "draw", "sigma", "noise_sd", "delta", "tau", NULL};
    const char *name = hb_key_leaf(key);
    if (!g_regex_match_simple("^[A-Za-z][A-Za-z0-9_]{0,63}\\z", name, G_REGEX_RAW, 0)) {
        hb_reject(err, place, "%.200s cannot be written in a formula", key);
        return hb_hint(err, "a name of up to 64 letters, digits and _ that starts with a letter");
    }
    if (hb_key_inside(key, "parameters") &&
        (g_strv_contains(taken, name) || hb_formula_reserves(name))) {
        hb_reject(err, place, "%s has a name that formulas or results already use", key);
        return hb_hint(err, "another name, such as %s_0", name);
    }
    return HB_OK;
}

hb_status hb_check_setting(const hb_setting *setting, const char *key, hb_value *value,
                           hb_error *err)
{
    if (g_str_has_suffix(setting->key, ".NAME"))
        HB_TRY(check_name(key, value->place, err));
    if (setting->type == HB_SETTING_SWEEP) /* hb_axes_read checks it. */
        return HB_OK;
    if (takes_a_distribution(setting) && value->kind == HB_GROUP)
        return check_hyperprior(key, value, setting->type == HB_SETTING_HYPERPRIOR, err);
    if (value->kind != HB_LIST || setting->most == 0)
        return check_scalar(setting, key, value, err);
    if (value->items->len > setting->most)
        return hb_value_reject(err, key, value, "it takes at most %zu values", setting->most);
    g_autofree char *item = g_strconcat("an item of ", key, NULL);
    for (size_t i = 0; i < value->items->len; i++)
        HB_TRY(check_scalar(setting, item, value->items->pdata[i], err));
    return HB_OK;
}
