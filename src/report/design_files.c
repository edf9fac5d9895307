#include "report/design_files.h"

#include <string.h>

#include "base/version.h"
#include "io/csv_reader.h"
#include "io/csv_writer.h"
#include "report/summary_json.h"

#define MEMBER(type, name, kind)                    \
    {                                               \
#name, HB_JSON_##kind, offsetof(type, name) \
    }

static const hb_json_member outline_members[] = {
    MEMBER(hb_result, name, TEXT),          MEMBER(hb_result, seed, INTEGER),
    MEMBER(hb_result, method, TEXT),        MEMBER(hb_result, unknowns, COUNT),
    MEMBER(hb_result, observations, COUNT), {0}};
static const hb_json_member design_members[] = {
    MEMBER(hb_design_result, count, COUNT),
    MEMBER(hb_design_result, samples, COUNT),
    MEMBER(hb_design_result, candidates, COUNT),
    MEMBER(hb_design_result, axes, COUNT),
    MEMBER(hb_design_result, sphere_dimension, COUNT),
    MEMBER(hb_design_result, regression_degree, COUNT),
    MEMBER(hb_design_result, variance_before, OPTIONAL_REAL),
    MEMBER(hb_design_result, seconds, REAL),
    {0}};
static const hb_json_member score_members[] = {MEMBER(hb_score, mean, REAL),
                                               MEMBER(hb_score, sd, REAL),
                                               MEMBER(hb_score, q05, REAL),
                                               MEMBER(hb_score, q50, REAL),
                                               MEMBER(hb_score, q95, REAL),
                                               MEMBER(hb_score, infinite, COUNT),
                                               MEMBER(hb_score, expected, OPTIONAL_REAL),
                                               {0}};
static const hb_json_member assumption_members[] = {
    MEMBER(hb_assumption, value, REAL), MEMBER(hb_assumption, source, TEXT), {0}};

static const struct {
    const char *name;
    size_t offset;
} tables[] = {{"points.csv", offsetof(hb_design_result, points)},
              {"scores.csv", offsetof(hb_design_result, by_sample)},
              {"inclusion.csv", offsetof(hb_design_result, inclusion)},
              {"variance.csv", offsetof(hb_design_result, variance)},
              {"measured.csv", offsetof(hb_design_result, measured)}};

static hb_frame *frame_of(hb_design_result *result, size_t table)
{
    return (hb_frame *)((char *)result + tables[table].offset);
}

/* Our columns keep their names, so a coordinate that has one of them gains an underscore. */
static char *header_of(const hb_design_result *result, const hb_frame *frame)
{
    static const char *const ours[] = {"sample", "candidate", "expected", "observed",
                                       "rank",   "before",    "after",    NULL};
    const size_t first = frame == &result->points ? 2 : 0;
    const size_t end = frame == &result->by_sample  ? 0
                       : frame == &result->variance ? frame->count - MIN(frame->count, 2)
                                                    : first + result->axes;
    g_auto(GStrv) names = g_new0(char *, frame->count + 1);
    for (size_t j = 0; j < frame->count; j++) {
        const char *name = frame->columns[j].name;
        names[j] = g_strconcat(
            name, j >= first && j < end && g_strv_contains(ours, name) ? "_" : "", NULL);
    }
    return hb_csv_header((const char *const *)names);
}

/* An array of structs that start with their name, as an object. */
static json_t *pack_named(GArray *items, const hb_json_member *members)
{
    json_t *object = json_object();
    for (guint i = 0; i < items->len; i++) {
        void *item = items->data + (size_t)i * g_array_get_element_size(items);
        hb_json_set(object, *(char **)item, hb_json_pack(json_object(), members, item));
    }
    return object;
}

static bool unpack_named(json_t *object, const hb_json_member *members, GArray *items)
{
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value)
    {
        g_array_set_size(items, items->len + 1);
        void *item = items->data + (size_t)(items->len - 1) * g_array_get_element_size(items);
        *(char **)item = g_strdup(name);
        if (hb_json_unpack(value, members, item))
            return false;
    }
    return json_is_object(object);
}

hb_status hb_design_save(hb_design_result *result, hb_folder *folder, int threads, hb_error *err)
{
    const char *config = result->outline->config;
    HB_TRY(hb_folder_write(folder, "config.cfg", config, strlen(config), err));
    g_autoptr(json_t) root =
        json_pack("{s:i, s:s}", "format", HB_RESULT_FORMAT, "version", HB_VERSION);
    hb_json_pack(hb_json_pack(root, outline_members, result->outline), design_members, result);
    hb_json_set(root, "scores", pack_named(result->scores, score_members));
    hb_json_set(root, "hyperparameters", pack_named(result->assumptions, assumption_members));
    hb_remarks_pack(root, result->outline);
    json_t *shapes = hb_json_set(root, "tables", json_object());
    for (size_t t = 0; t < G_N_ELEMENTS(tables); t++) {
        const hb_frame *frame = frame_of(result, t);
        if (frame->count == 0)
            continue;
        g_autofree char *header = header_of(result, frame);
        HB_TRY(hb_csv_write(folder, tables[t].name, header, frame, threads, err));
        json_t *names = json_array();
        for (size_t j = 0; j < frame->count; j++)
            json_array_append_new(names, hb_json_text(frame->columns[j].name));
        hb_json_set(shapes, tables[t].name,
                    json_pack("{s:I, s:o}", "rows", (json_int_t)frame->rows, "columns", names));
    }
    g_autofree char *text = hb_json_print(root);
    return hb_folder_seal(folder, HB_DESIGN_SEAL, text, strlen(text), err);
}

static bool unpack_shapes(const json_t *shapes, hb_design_result *result)
{
    for (size_t t = 0; t < G_N_ELEMENTS(tables); t++) {
        const json_t *shape = json_object_get(shapes, tables[t].name);
        const json_t *names = json_object_get(shape, "columns");
        hb_frame *frame = frame_of(result, t);
        frame->rows =
            json_array_size(names) ? json_integer_value(json_object_get(shape, "rows")) : 0;
        for (size_t j = 0; j < json_array_size(names); j++) {
            if (!json_is_string(json_array_get(names, j)))
                return false;
            hb_frame_add(frame, json_string_value(json_array_get(names, j)), NULL);
        }
    }
    const size_t axes = result->axes, d = result->sphere_dimension;
    const size_t width = axes + (d ? d + 1 : 0), most = result->points.count;
    return axes < most && d < most && width > 0 && most == 2 + width &&
           (d == 0 || axes == (d == 2 ? 2 : 0)) &&
           result->by_sample.count == 1 + result->scores->len &&
           (result->inclusion.count == 0 || result->inclusion.count >= width + 2) &&
           (result->variance.count == 0 || result->variance.count >= (d == 2 ? 4 : 3)) &&
           (result->measured.count == 0 || result->measured.count == axes);
}

static bool unpack(json_t *root, hb_design_result *result)
{
    return json_integer_value(json_object_get(root, "format")) == HB_RESULT_FORMAT &&
           !hb_json_unpack(root, outline_members, result->outline) &&
           !hb_json_unpack(root, design_members, result) &&
           !hb_remarks_unpack(root, result->outline) &&
           unpack_named(json_object_get(root, "scores"), score_members, result->scores) &&
           unpack_named(json_object_get(root, "hyperparameters"), assumption_members,
                        result->assumptions) &&
           unpack_shapes(json_object_get(root, "tables"), result);
}

static hb_status load(const char *dir, bool whole, hb_design_result *result, hb_error *err)
{
    g_autofree char *path = g_build_filename(dir, HB_DESIGN_SEAL, NULL);
    g_autoptr(json_t) root = json_load_file(path, JSON_REJECT_DUPLICATES, NULL);
    if (!root || !unpack(root, result))
        return hb_reject(err, (hb_place){path, 0},
                         "this file is damaged, or from a later version of hibis");
    for (size_t t = 0; whole && t < G_N_ELEMENTS(tables); t++) {
        hb_frame *frame = frame_of(result, t);
        g_autofree char *table = g_build_filename(dir, tables[t].name, NULL);
        g_autofree char *header = header_of(result, frame);
        if (frame->count)
            HB_TRY(hb_csv_read(table, header, frame, err));
    }
    g_autofree char *config = g_build_filename(dir, "config.cfg", NULL);
    g_autoptr(GError) fault = NULL;
    if (whole && !g_file_get_contents(config, &result->outline->config, NULL, &fault))
        return hb_reject(err, HB_NOWHERE, "%s", fault->message);
    return HB_OK;
}

hb_status hb_design_load(const char *dir, bool whole, hb_design_result **result, hb_error *err)
{
    g_autoptr(hb_design_result) loaded = hb_design_result_new();
    if (load(dir, whole, loaded, err) != HB_OK)
        return hb_hint(err,
                       "restore the folder from a copy, or give its config.cfg to hibis design");
    *result = g_steal_pointer(&loaded);
    return HB_OK;
}
