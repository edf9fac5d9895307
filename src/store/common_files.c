#include "store/common_files.h"

#include <string.h>

#include "base/version.h"
#include "io/text.h"

hb_status hb_settings_save(hb_folder *folder, const char *text, hb_error *err)
{
    return hb_folder_write(folder, "config.cfg", text, strlen(text), err);
}

hb_status hb_settings_load(const char *dir, char **text, hb_error *err)
{
    g_autofree char *path = g_build_filename(dir, "config.cfg", NULL);
    return hb_text_read(path, G_MAXINT, text, err);
}

json_t *hb_seal_new(void)
{
    return json_pack("{s:i, s:s}", "format", HB_RESULT_FORMAT, "version", HB_VERSION);
}

hb_status hb_seal_save(hb_folder *folder, const char *name, const json_t *seal, hb_error *err)
{
    g_autofree char *text = hb_json_print(seal);
    return hb_folder_seal(folder, name, text, strlen(text), err);
}

hb_status hb_seal_load(const char *path, json_t **seal, hb_error *err)
{
    const hb_place place = {path, 0};
    json_error_t fault;
    *seal = json_load_file(path, JSON_REJECT_DUPLICATES, &fault);
    if (!*seal) {
        hb_reject(err, (hb_place){path, fault.line}, "this is not valid JSON: %s", fault.text);
        return hb_hint_damaged(err);
    }
    const long long format = json_integer_value(json_object_get(*seal, "format"));
    if (format < 1) {
        hb_reject(err, place,
                  "this file has no \"format\" number: it is damaged, or hibis did not write it");
        return hb_hint_damaged(err);
    }
    if (format <= HB_RESULT_FORMAT)
        return HB_OK;
    hb_reject(err, place,
              "a later version of hibis wrote this, in format %lld; this one reads up to %d",
              format, HB_RESULT_FORMAT);
    return hb_hint(err, "update hibis");
}

hb_status hb_seal_reject(const char *path, const char *key, hb_error *err)
{
    return hb_reject(err, (hb_place){path, 0}, "\"%s\" is missing or of the wrong kind", key);
}

hb_status hb_hint_damaged(hb_error *err)
{
    return hb_hint(err,
                   "restore the folder from a copy, or make the result again from its config.cfg");
}

json_t *hb_texts_pack(const GPtrArray *texts)
{
    json_t *list = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(list, hb_json_text(texts->pdata[i]));
    return list;
}

bool hb_texts_unpack(const json_t *list, GPtrArray *texts)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        if (!text)
            return false;
        g_ptr_array_add(texts, g_strdup(text));
    }
    return json_is_array(list);
}

json_t *hb_names_pack(const hb_frame *frame)
{
    json_t *names = json_array();
    for (size_t j = 0; j < frame->count; j++)
        json_array_append_new(names, hb_json_text(frame->columns[j].name));
    return names;
}

bool hb_names_unpack(const json_t *names, hb_frame *frame)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    if (names && !hb_texts_unpack(names, texts))
        return false;
    for (guint j = 0; j < texts->len; j++)
        hb_frame_add(frame, texts->pdata[j], NULL);
    return true;
}

json_t *hb_shape_pack(const hb_frame *frame)
{
    return json_pack("{s:I, s:o}", "rows", (json_int_t)frame->rows, "columns",
                     hb_names_pack(frame));
}

bool hb_shape_unpack(const json_t *shape, hb_frame *frame)
{
    frame->rows = json_integer_value(json_object_get(shape, "rows"));
    return !shape ||
           (hb_names_unpack(json_object_get(shape, "columns"), frame) && frame->count > 0);
}
