#include <string.h>

#include "base/machine.h"
#include "base/version.h"
#include "io/csv_writer.h"
#include "store/exports.h"
#include "store/formats.h"

const char *hb_result_marker(hb_result_kind kind)
{
    return hb_formats[kind].marker;
}

static json_t *shape_of(const hb_frame *frame)
{
    json_t *names = json_array(), *texts = json_array();
    for (size_t j = 0; j < frame->count; j++) {
        json_array_append_new(names, hb_json_text(frame->columns[j].name));
        if (frame->columns[j].texts)
            json_array_append_new(texts, json_integer(j + 1));
    }
    json_t *shape = json_pack("{s:I, s:o, s:o}", "rows", (json_int_t)frame->rows, "columns", names,
                              "text", texts);
    if (json_array_size(texts) == 0)
        json_object_del(shape, "text");
    return shape;
}

char *hb_result_summary(const hb_result *result)
{
    g_autoptr(json_t) summary =
        json_pack("{s:i, s:s}", "format", HB_RESULT_FORMAT, "version", HB_VERSION);
    json_object_update_missing(summary, result->facts);
    json_t *warnings = hb_json_put(summary, "warnings", json_array());
    for (guint i = 0; i < result->warnings->len; i++) {
        const hb_warning *w = &g_array_index(result->warnings, hb_warning, i);
        g_autofree char *text = g_strconcat(w->cause, w->hint ? HB_HINT_LEAD : NULL, w->hint, NULL);
        json_array_append_new(warnings, hb_json_text(text));
    }
    json_t *notes = hb_json_put(summary, "notes", json_array());
    for (guint i = 0; i < result->notes->len; i++)
        json_array_append_new(notes, hb_json_text(result->notes->pdata[i]));
    json_t *shapes = hb_json_put(summary, "tables", json_object());
    for (guint t = 0; t < result->tables->len; t++) {
        const hb_named_table *table = result->tables->pdata[t];
        g_autofree char *file = g_strconcat(table->name, ".csv", NULL);
        hb_json_add(shapes, file, shape_of(&table->frame));
    }
    g_autofree char *text = json_dumps(summary, JSON_INDENT(2));
    return g_strconcat(text, "\n", NULL);
}

hb_status hb_result_save(hb_result *result, hb_folder *folder, int threads, hb_error *err)
{
    const double start = hb_seconds();
    HB_TRY(hb_folder_write(folder, "config.cfg", result->config, strlen(result->config), err));
    for (guint t = 0; t < result->tables->len; t++) {
        const hb_named_table *table = result->tables->pdata[t];
        g_auto(GStrv) headings = hb_result_headings(result, table->name);
        g_autofree char *header = hb_csv_header((const char *const *)headings);
        g_autofree char *file = g_strconcat(table->name, ".csv", NULL);
        HB_TRY(hb_csv_write(folder, file, header, &table->frame, threads, err));
    }
    if (result->kind == HB_OF_RUN)
        HB_TRY(hb_save_exports(result, folder, err));
    hb_fact_set(result, "seconds.output",
                hb_json_optional(hb_fact(result, "seconds.output") + hb_seconds() - start));
    g_autofree char *summary = hb_result_summary(result);
    return hb_folder_write_marker(folder, hb_result_marker(result->kind), summary, strlen(summary),
                                  err);
}
