#include "config/syntax.h"

#include <libconfig.h>
#include <locale.h>
#include <string.h>

#include "config/scan.h"
#include "io/text.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(config_t, config_destroy)

static hb_value *convert(const config_setting_t *setting, const GPtrArray *words, hb_place start)
{
    const hb_place place = hb_place_below(start, (long)config_setting_source_line(setting) - 1);
    if (config_setting_type(setting) == CONFIG_TYPE_STRING)
        return hb_value_new_text(config_setting_get_string(setting), place);
    if (config_setting_type(setting) == CONFIG_TYPE_INT)
        return hb_value_new_word(words->pdata[config_setting_get_int(setting)], place);

    hb_value *v = hb_value_new(config_setting_is_group(setting) ? HB_GROUP : HB_LIST, place);
    for (int i = 0; i < config_setting_length(setting); i++) {
        const config_setting_t *element = config_setting_get_elem(setting, i);
        hb_value *item = convert(element, words, start);
        g_autofree char *name = g_strdup(config_setting_name(element));
        item->name = name ? g_intern_string(g_strdelimit(name, "*", '.')) : NULL;
        g_ptr_array_add(v->items, item);
    }
    return v;
}

/* The line that has `above` lines above it, or the last that is not blank. */
static char *line_of(const char *text, int above)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    const char *line = trimmed;
    for (; above > 0 && strchr(line, '\n'); above--)
        line = strchr(line, '\n') + 1;
    return g_strstrip(g_utf8_make_valid(line, MIN(strcspn(line, "\n"), 200)));
}

static hb_status parse(const char *text, hb_place start, hb_value **group, hb_error *err)
{
    g_auto(hb_scanned) scanned;
    HB_TRY(hb_scan(text, start, &scanned, err));
    g_auto(config_t) parsed;
    config_init(&parsed);
    const locale_t ours = uselocale(NULL); /* libconfig leaves the thread with the process's. */
    const bool valid = config_read_string(&parsed, scanned.text->str);
    uselocale(ours);
    if (valid) {
        *group = convert(config_root_setting(&parsed), scanned.words, start);
        return HB_OK;
    }
    const int above = config_error_line(&parsed) - 1;
    g_autofree char *line = line_of(text, above);
    hb_reject(err, hb_place_below(start, above), "%s%s%s", config_error_text(&parsed),
              start.line > 0 ? " in: " : "", start.line > 0 ? line : "");
    if (strstr(config_error_text(&parsed), "duplicate"))
        return hb_hint(err, "give each section, and each setting in it, once");
    return hb_hint(err, "write name = value; with formulas and paths in double quotes, lists as "
                        "[1, 2] and sections as name = { ... };");
}

hb_status hb_parse_file(const char *path, const char *text, hb_value **group, hb_error *err)
{
    g_autofree char *read = NULL;
    if (!text && hb_text_read(path, HB_CONFIG_BYTES, &read, err) != HB_OK)
        return hb_hint(err, "give a config file that is saved as plain text in UTF-8; data go in a "
                            "file of their own, which it names as data.file");
    return parse(text ? text : read, (hb_place){path, 1}, group, err);
}

/* Whether text starts as a string, list or group does. A round bracket can start a formula too. */
static bool has_syntax(const char *text)
{
    if (*text != '(')
        return *text && strchr("\"[{", *text);
    return strpbrk(text, "\"[{") || g_str_equal(text, "()") ||
           (strchr(text, ',') && !strchr(text + 1, '('));
}

hb_status hb_parse_value(const char *text, hb_place place, hb_value **value, hb_error *err)
{
    if (!has_syntax(text)) {
        *value = hb_value_new_word(text, place);
        return HB_OK;
    }
    g_autofree char *setting = g_strconcat("value = ", text, NULL);
    g_autoptr(hb_value) group = NULL;
    HB_TRY(parse(setting, place, &group, err));
    if (hb_value_count(group) > 1) {
        hb_reject(err, place, "there is more than one value");
        return hb_hint(err, "a --set for each setting, and brackets around a list");
    }
    *value = hb_value_copy(hb_value_item(group, 0));
    (*value)->name = NULL;
    return HB_OK;
}
