#include "report/save.h"

#include <string.h>

#include "io/csv_writer.h"
#include "io/netcdf_writer.h"
#include "report/format.h"

/* A coordinate never has one of these names in a file, even where that column is absent. */
static const char *const own_columns[] = {
    "mean",     "sd",        "lower",   "upper",      "truth",      "value", "fitted",
    "residual", "data_mean", "data_sd", "data_lower", "data_upper", NULL};

static hb_status save_frame(hb_result *result, const hb_frame_file *file, hb_folder *folder,
                            int threads, hb_error *err)
{
    hb_frame frame = *hb_frame_of(result, file);
    if (frame.count == 0)
        return HB_OK;
    g_autofree hb_column *columns = g_memdup2(frame.columns, frame.count * sizeof(hb_column));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    bool coordinate = false;
    for (size_t j = frame.count; j-- > 0;) {
        if (coordinate && g_strv_contains(own_columns, columns[j].name)) {
            columns[j].name = g_strconcat(columns[j].name, "_", NULL);
            g_ptr_array_add(names, columns[j].name);
        }
        coordinate |= g_strcmp0(columns[j].name, file->first_own) == 0;
    }
    frame.columns = columns;
    return hb_csv_write(folder, file->file, &frame, threads, err);
}

static hb_status save_draws(const hb_result *result, hb_folder *folder, int threads, hb_error *err)
{
    const size_t count = result->parameter_count;
    const size_t rows = count ? result->chains * result->draws : 0;
    g_autofree double *chain = g_new(double, rows), *draw = g_new(double, rows);
    for (size_t c = 0, i = 0; i < rows; c++)
        for (size_t d = 0; d < result->draws; d++, i++) {
            chain[i] = c + 1;
            draw[i] = d + 1;
        }
    g_autofree hb_column *columns = g_new(hb_column, count + 2);
    columns[0] = (hb_column){"chain", chain};
    columns[1] = (hb_column){"draw", draw};
    for (size_t j = 0; j < count; j++)
        columns[j + 2] = (hb_column){result->parameters[j].name, result->parameters[j].draws};

    HB_TRY(hb_csv_write(folder, "draws.csv", &(hb_frame){rows, count + 2, columns}, threads, err));
    return hb_netcdf_write(folder, "posterior.nc", result->chains, result->draws,
                           &(hb_frame){rows, count, columns + 2}, &result->data, err);
}

hb_status hb_result_save(hb_result *result, hb_folder *folder, int threads, hb_error *err)
{
    g_autoptr(GTimer) timer = g_timer_new();
    HB_TRY(hb_folder_write(folder, "config.cfg", result->config, strlen(result->config), err));
    for (const hb_frame_file *file = hb_frame_files; file->file; file++)
        HB_TRY(save_frame(result, file, folder, threads, err));
    HB_TRY(save_draws(result, folder, threads, err));
    result->seconds.output += g_timer_elapsed(timer, NULL);

    g_autoptr(json_t) summary = hb_summary_pack(result);
    g_autofree char *text = hb_json_print(summary);
    return hb_folder_seal(folder, "summary.json", text, strlen(text), err);
}
