#include "store/design_files.h"

#include "io/csv_reader.h"
#include "io/csv_writer.h"
#include "store/summary_json.h"

static const hb_json_member outline_members[] = {
    HB_JSON_NAMED(hb_result, name, TEXT),          HB_JSON_NAMED(hb_result, seed, INTEGER),
    HB_JSON_NAMED(hb_result, method, TEXT),        HB_JSON_NAMED(hb_result, unknowns, COUNT),
    HB_JSON_NAMED(hb_result, observations, COUNT), {0},
};
static const hb_json_member design_members[] = {
    HB_JSON_NAMED(hb_design_result, count, COUNT),
    HB_JSON_NAMED(hb_design_result, samples, COUNT),
    HB_JSON_NAMED(hb_design_result, candidates, COUNT),
    HB_JSON_NAMED(hb_design_result, axes, COUNT),
    HB_JSON_NAMED(hb_design_result, sphere_dimension, COUNT),
    HB_JSON_NAMED(hb_design_result, regression_degree, COUNT),
    HB_JSON_NAMED(hb_design_result, variance_before, OPTIONAL_REAL),
    HB_JSON_NAMED(hb_design_result, seconds, REAL),
    {0},
};
static const hb_json_member score_members[] = {
    HB_JSON_NAMED(hb_score, mean, REAL),
    HB_JSON_NAMED(hb_score, sd, REAL),
    HB_JSON_NAMED(hb_score, q05, REAL),
    HB_JSON_NAMED(hb_score, q50, REAL),
    HB_JSON_NAMED(hb_score, q95, REAL),
    HB_JSON_NAMED(hb_score, infinite, COUNT),
    HB_JSON_NAMED(hb_score, expected, OPTIONAL_REAL),
    {0},
};
static const hb_json_member assumption_members[] = {
    HB_JSON_NAMED(hb_assumption, value, REAL),
    HB_JSON_NAMED(hb_assumption, source, TEXT),
    {0},
};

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
    HB_TRY(hb_settings_save(folder, result->outline->config, err));
    g_autoptr(json_t) root = hb_seal_new();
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
        hb_json_set(shapes, tables[t].name, hb_shape_pack(frame));
    }
    return hb_seal_save(folder, HB_DESIGN_SEAL, root, err);
}

static bool unpack_shapes(const json_t *shapes, hb_design_result *result)
{
    for (size_t t = 0; t < G_N_ELEMENTS(tables); t++)
        if (!hb_shape_unpack(json_object_get(shapes, tables[t].name), frame_of(result, t)))
            return false;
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
    return !hb_json_unpack(root, outline_members, result->outline) &&
           !hb_json_unpack(root, design_members, result) &&
           !hb_remarks_unpack(root, result->outline) &&
           unpack_named(json_object_get(root, "scores"), score_members, result->scores) &&
           unpack_named(json_object_get(root, "hyperparameters"), assumption_members,
                        result->assumptions) &&
           unpack_shapes(json_object_get(root, "tables"), result);
}

static hb_status load_tables(const char *dir, hb_design_result *result, hb_error *err)
{
    for (size_t t = 0; t < G_N_ELEMENTS(tables); t++) {
        hb_frame *frame = frame_of(result, t);
        g_autofree char *table = g_build_filename(dir, tables[t].name, NULL);
        g_autofree char *header = header_of(result, frame);
        if (frame->count)
            HB_TRY(hb_csv_read(table, header, frame, err));
    }
    return hb_settings_load(dir, &result->outline->config, err);
}

hb_status hb_design_load(const char *dir, bool whole, hb_design_result **result, hb_error *err)
{
    g_autofree char *path = g_build_filename(dir, HB_DESIGN_SEAL, NULL);
    g_autoptr(json_t) root = NULL;
    HB_TRY(hb_seal_load(path, &root, err));
    g_autoptr(hb_design_result) loaded = hb_design_result_new();
    if (!unpack(root, loaded)) {
        hb_reject(err, (hb_place){path, 0}, "this file is damaged");
        return hb_hint_damaged(err);
    }
    if (whole && load_tables(dir, loaded, err) != HB_OK)
        return hb_hint_damaged(err);
    *result = g_steal_pointer(&loaded);
    return HB_OK;
}
