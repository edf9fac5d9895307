#include "store/load.h"

#include <errno.h>
#include <unistd.h>

#include "io/csv_reader.h"
#include "store/frame_files.h"
#include "store/summary_json.h"

/* NULL, or the key or table that does not fit with the rest. */
static const char *find_misfit(hb_result *result)
{
    size_t nodes = 1, draws;
    for (size_t axis = 0; axis < result->dimension; axis++)
        if (!g_size_checked_mul(&nodes, nodes, result->points[axis]))
            return "points";
    if (!g_size_checked_mul(&draws, result->chains, result->draws) || draws > G_MAXUINT32 ||
        (result->parameter_count > 0 && draws == 0))
        return "chains";
    if (!(result->credibility > 0 && result->credibility < 1))
        return "credibility";
    for (const hb_frame_file *file = hb_frame_files; file->name; file++) {
        const hb_frame *frame = hb_frame_of(result, file);
        const bool optional = frame == &result->predictions || frame == &result->field_draws;
        if (optional && frame->count == 0 && frame->rows == 0)
            continue;
        const int coordinates = hb_count_coordinates(frame, file->own);
        const bool on_domain =
            frame == &result->field ||
            ((frame == &result->data || frame == &result->predictions) && result->data_in_domain);
        if (frame->rows == 0 || frame->count == 0 ||
            coordinates < (on_domain ? (int)result->dimension : 0))
            return file->name;
    }
    if (result->field.rows != nodes)
        return "points";
    if (result->field_draws.count > 0 && result->field_draws.rows != nodes)
        return "field_draws.csv";
    return result->fit.rows != result->data.rows ? "fit.csv" : NULL;
}

static hb_status load_frame(const char *dir, const char *name, hb_frame *frame, const char *own,
                            hb_error *err)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autofree char *header = hb_stored_header(frame, own);
    return frame->count ? hb_csv_read(path, header, frame, err) : HB_OK;
}

hb_status hb_draws_load(const char *dir, const hb_result *result, hb_frame *frame, hb_error *err)
{
    *frame = (hb_frame){.rows = result->parameter_count ? result->chains * result->draws : 0};
    hb_frame_add(frame, "chain", NULL);
    hb_frame_add(frame, "draw", NULL);
    for (size_t j = 0; j < result->parameter_count; j++)
        hb_frame_add(frame, result->parameters[j].name, NULL);
    return load_frame(dir, "draws.csv", frame, NULL, err);
}

static hb_status load_draws(const char *dir, hb_result *result, hb_error *err)
{
    g_auto(hb_frame) frame = {0};
    HB_TRY(hb_draws_load(dir, result, &frame, err));

    g_autofree char *path = g_build_filename(dir, "draws.csv", NULL);
    for (size_t i = 0; i < frame.rows; i++) {
        const size_t chain = i / result->draws + 1, draw = i % result->draws + 1;
        if (frame.columns[0].values[i] != chain || frame.columns[1].values[i] != draw)
            return hb_reject(err, (hb_place){path, i + 2},
                             "the rows are out of order: chain %zu, draw %zu belongs here", chain,
                             draw);
    }
    for (size_t j = 0; j < result->parameter_count; j++)
        result->parameters[j].draws = g_steal_pointer(&frame.columns[j + 2].values);
    return HB_OK;
}

static hb_status load(const char *dir, const char *path, json_t *summary, hb_result *result,
                      hb_error *err)
{
    const char *wrong = hb_summary_unpack(summary, result);
    if (wrong)
        return hb_seal_reject(path, wrong, err);
    wrong = find_misfit(result);
    if (wrong)
        return hb_reject(err, (hb_place){path, 0}, "\"%s\" does not fit the rest of the summary",
                         wrong);

    for (const hb_frame_file *file = hb_frame_files; file->name; file++)
        HB_TRY(load_frame(dir, file->name, hb_frame_of(result, file), file->own, err));
    HB_TRY(load_draws(dir, result, err));
    return hb_settings_load(dir, &result->config, err);
}

hb_status hb_result_load(const char *dir, hb_result **result, hb_error *err)
{
    *result = NULL;
    g_autofree char *path = g_build_filename(dir, HB_RUN_SEAL, NULL);
    if (access(path, R_OK) != 0) {
        hb_reject(err, (hb_place){dir, 0}, "this is no finished result (summary.json: %s)",
                  g_strerror(errno));
        return hb_hint(err, "name a folder that `hibis run` wrote");
    }

    g_autoptr(json_t) summary = NULL;
    HB_TRY(hb_seal_load(path, &summary, err));
    g_autoptr(hb_result) loaded = hb_result_new();
    if (load(dir, path, summary, loaded, err) != HB_OK)
        return hb_hint_damaged(err);
    *result = g_steal_pointer(&loaded);
    return HB_OK;
}
