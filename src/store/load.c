#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "io/csv_reader.h"
#include "io/text.h"
#include "store/formats.h"

/* The path of the folder's summary; NULL, with errno set, if it has none. */
static char *find_marker(const char *dir, hb_result_kind *kind)
{
    for (*kind = 0; *kind < HB_RESULT_KINDS; ++*kind) {
        char *path = g_build_filename(dir, hb_formats[*kind].marker, NULL);
        if (access(path, F_OK) == 0)
            return path;
        g_free(path);
    }
    return NULL;
}

bool hb_is_result_folder(const char *dir)
{
    hb_result_kind kind;
    g_autofree char *path = find_marker(dir, &kind);
    return path != NULL;
}

static hb_status hint_damaged(hb_error *err)
{
    return hb_hint(err,
                   "restore the folder from a copy, or make the result again from its config.cfg");
}

static hb_status read_summary(const char *path, json_t **summary, hb_error *err)
{
    json_error_t fault;
    *summary = json_load_file(path, JSON_REJECT_DUPLICATES, &fault);
    const long long format = json_integer_value(json_object_get(*summary, "format"));
    if (format > HB_RESULT_FORMAT) {
        hb_reject(err, (hb_place){path, 0},
                  "a later version of hibis wrote this, in format %lld; this one reads up to %d",
                  format, HB_RESULT_FORMAT);
        return hb_hint(err, "update hibis");
    }
    if (format >= 1)
        return HB_OK;
    if (*summary)
        hb_reject(err, (hb_place){path, 0},
                  "this file has no \"format\" number: it is damaged, or hibis did not write it");
    else
        hb_reject(err, (hb_place){path, fault.line}, "this is not valid JSON: %s", fault.text);
    return hint_damaged(err);
}

static bool is_list_of_texts(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return false;
    return json_is_array(list);
}

static bool take_remarks(const json_t *warnings, const json_t *notes, hb_result *result)
{
    if (!is_list_of_texts(warnings) || !is_list_of_texts(notes))
        return false;
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        g_auto(GStrv) parts =
            g_strsplit(json_string_value(json_array_get(warnings, i)), HB_HINT_LEAD, 2);
        if (parts[0])
            hb_result_warn(result, parts[1], "%s", parts[0]);
    }
    for (size_t i = 0; i < json_array_size(notes); i++)
        g_ptr_array_add(result->notes, g_strdup(json_string_value(json_array_get(notes, i))));
    return true;
}

static bool take_shape(const char *file, const json_t *shape, hb_result *result)
{
    g_autofree char *name = g_strndup(file, strspn(file, G_CSET_a_2_z G_CSET_DIGITS "_"));
    const json_t *names = hb_json_at(shape, "columns"), *texts = hb_json_at(shape, "text");
    if (!g_str_equal(file + strlen(name), ".csv") || !is_list_of_texts(names) ||
        json_array_size(names) == 0)
        return false;
    hb_frame *frame = hb_result_add(
        result, name, (hb_frame){.rows = json_integer_value(hb_json_at(shape, "rows"))});
    for (size_t j = 0, k = 0; j < json_array_size(names); j++) {
        const bool text = json_integer_value(json_array_get(texts, k)) == (json_int_t)j + 1;
        hb_frame_add_texts(frame, json_string_value(json_array_get(names, j)),
                           text ? g_new0(char *, 1) : NULL);
        k += text;
    }
    return true;
}

static bool has_format(const hb_result *result, const hb_table_format *format)
{
    const hb_frame *frame = hb_result_table(result, format->name);
    if (frame->count == 0)
        return format->optional;
    const int end = hb_coordinates_end(result, format->name);
    bool numbers = end >= 0;
    for (int j = 0; numbers && j < end; j++)
        numbers = !frame->columns[j].texts;
    return numbers && (!format->rows || frame->rows == hb_fact_count(result, format->rows));
}

/* The first of those facts that is absent, negative or not of that type; or NULL. */
static char *first_lacking(const hb_result *result, const char *keys, json_type type)
{
    g_auto(GStrv) all = g_strsplit(keys, " ", -1);
    for (char **key = all; *key; key++) {
        const json_t *fact = hb_json_at(result->facts, *key);
        if (!fact || json_typeof(fact) != type || json_integer_value(fact) < 0)
            return g_strdup(*key);
    }
    return NULL;
}

/* Takes the remarks and the tables out of the facts. Returns NULL, or the key at fault. */
static char *unpack(hb_result *result)
{
    const hb_format *format = &hb_formats[result->kind];
    json_t *facts = result->facts, *shape;
    char *key = first_lacking(result, format->texts, JSON_STRING);
    key = key ? key : first_lacking(result, format->counts, JSON_INTEGER);
    if (key)
        return key;
    if (format->complete)
        format->complete(facts);
    if (!take_remarks(hb_json_at(facts, "warnings"), hb_json_at(facts, "notes"), result))
        return g_strdup("warnings\" or \"notes");
    const char *file;
    json_object_foreach (hb_json_at(facts, "tables"), file, shape) {
        if (!take_shape(file, shape, result))
            return g_strdup(file);
    }
    json_object_del(facts, "warnings");
    json_object_del(facts, "notes");
    json_object_del(facts, "tables");
    for (const hb_table_format *table = format->tables; table->name; table++)
        if (!has_format(result, table))
            return g_strconcat(table->name, ".csv", NULL);
    return g_strdup(format->misfit(result));
}

hb_status hb_result_load_summary(const char *dir, hb_result **result, hb_error *err)
{
    *result = NULL;
    hb_result_kind kind;
    g_autofree char *path = find_marker(dir, &kind);
    if (!path) {
        hb_reject(err, (hb_place){dir, 0}, "this is no finished result (summary.json: %s)",
                  g_strerror(errno));
        return hb_hint(err, "name a folder that `hibis run` wrote");
    }
    g_autoptr(hb_result) loaded = hb_result_new(kind);
    json_decref(loaded->facts);
    HB_TRY(read_summary(path, &loaded->facts, err));
    g_autofree char *wrong = unpack(loaded);
    if (wrong) {
        hb_reject(err, (hb_place){path, 0},
                  "this file is damaged: \"%s\" is missing, or does not fit the rest", wrong);
        return hint_damaged(err);
    }
    *result = g_steal_pointer(&loaded);
    return HB_OK;
}

/* Draws are found by their place, so a file that was sorted would mislead. */
static hb_status check_order(const hb_result *result, const char *path, hb_error *err)
{
    const hb_frame *frame = hb_result_table(result, "draws");
    const size_t draws = MAX(hb_fact_count(result, "draws"), 1);
    for (size_t i = 0; i < frame->rows; i++) {
        const size_t chain = i / draws + 1, draw = i % draws + 1;
        if (frame->columns[0].values[i] != chain || frame->columns[1].values[i] != draw)
            return hb_reject(err, (hb_place){path, i + 2},
                             "the rows are out of order: chain %zu, draw %zu belongs here", chain,
                             draw);
    }
    return HB_OK;
}

hb_status hb_result_load_table(const char *dir, hb_result *result, const char *name, hb_error *err)
{
    g_autofree char *file = g_strconcat(name, ".csv", NULL);
    g_autofree char *path = g_build_filename(dir, file, NULL);
    const bool of_draws = result->kind == HB_OF_RUN && g_str_equal(name, "draws");
    if (hb_csv_read(path, hb_result_table(result, name), err) != HB_OK ||
        (of_draws && check_order(result, path, err) != HB_OK))
        return hint_damaged(err);
    return HB_OK;
}

hb_status hb_result_load_config(const char *dir, hb_result *result, hb_error *err)
{
    g_autofree char *path = g_build_filename(dir, "config.cfg", NULL);
    return hb_text_read(path, G_MAXINT, &result->config, err) == HB_OK ? HB_OK : hint_damaged(err);
}

hb_status hb_result_load(const char *dir, hb_result **result, hb_error *err)
{
    hb_status status = hb_result_load_summary(dir, result, err);
    if (!*result)
        return status;
    const GPtrArray *tables = (*result)->tables;
    for (guint t = 0; t < tables->len && status == HB_OK; t++)
        status =
            hb_result_load_table(dir, *result, ((hb_named_table *)tables->pdata[t])->name, err);
    if (status == HB_OK)
        status = hb_result_load_config(dir, *result, err);
    if (status != HB_OK)
        g_clear_pointer(result, hb_result_free);
    return status;
}
