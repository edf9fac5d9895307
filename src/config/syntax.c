#include "config/syntax.h"

#include <errno.h>
#include <libconfig.h>
#include <stdio.h>
#include <string.h>

#include "config/scan.h"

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
    if (config_read_string(&parsed, scanned.text->str)) {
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

/* Reads at most one byte past the limit, so that an endless file is refused too. */
static hb_status read_text(const char *path, GString *text, hb_error *err)
{
    const hb_place place = {path, 0};
    g_string_set_size(text, HB_CONFIG_BYTES + 1);
    FILE *file = fopen(path, "rb");
    g_string_truncate(text, file ? fread(text->str, 1, text->len, file) : 0);
    const int fault = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (fault)
        return hb_reject(err, place, "cannot read the config file: %s", g_strerror(fault));
    if (strlen(text->str) < text->len) {
        hb_reject(err, place, "the config file has zero bytes in it: it is UTF-16, or not text");
        return hb_hint(err, "save it as plain text in UTF-8");
    }
    if (text->len > HB_CONFIG_BYTES) {
        hb_reject(err, place, "the config file has over %d bytes", HB_CONFIG_BYTES);
        return hb_hint(err, "if these are data, name them in a config file as data.file");
    }
    return HB_OK;
}

static void unify_line_ends(char *text)
{
    for (char *c = text; (c = strchr(c, '\r')); c++)
        *c = c[1] == '\n' ? ' ' : '\n';
}

hb_status hb_parse_file(const char *path, hb_value **group, hb_error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    HB_TRY(read_text(path, text, err));
    unify_line_ends(text->str);
    return parse(text->str, (hb_place){path, 1}, group, err);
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
    if (hb_value_count(group) > 1)
        return hb_reject(err, place, "there is more than one value");
    *value = hb_value_copy(hb_value_item(group, 0));
    (*value)->name = NULL;
    return HB_OK;
}
