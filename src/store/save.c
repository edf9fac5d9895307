#include "store/save.h"

#include "base/machine.h"
#include "io/csv_writer.h"
#include "io/netcdf_writer.h"
#include "store/frame_files.h"
#include "store/summary_json.h"
#include "summary/field.h"

static hb_status save_frame(hb_folder *folder, const char *name, const hb_frame *frame,
                            const char *own, int threads, hb_error *err)
{
    g_autofree char *header = hb_stored_header(frame, own);
    return frame->count ? hb_csv_write(folder, name, header, frame, threads, err) : HB_OK;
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

    HB_TRY(
        save_frame(folder, "draws.csv", &(hb_frame){rows, count + 2, columns}, NULL, threads, err));
    return hb_netcdf_write(folder, "posterior.nc", result->chains, result->draws,
                           &(hb_frame){rows, count, columns + 2}, &result->data, err);
}

/* The field's statistics, in the units of the input. */
static hb_status save_pictures(const hb_result *result, hb_folder *folder, hb_error *err)
{
    hb_image image = result->picture;
    for (int s = 0; image.depth && s < HB_STATISTICS; s++) {
        image.values = (double *)hb_frame_find(&result->field, hb_statistic_names[s]);
        g_autoptr(GBytes) png = NULL;
        HB_TRY(hb_image_encode(&image, &png, err));
        g_autofree char *name = g_strconcat(hb_statistic_names[s], ".png", NULL);
        HB_TRY(
            hb_folder_write(folder, name, g_bytes_get_data(png, NULL), g_bytes_get_size(png), err));
    }
    return HB_OK;
}

hb_status hb_result_save(hb_result *result, hb_folder *folder, int threads, hb_error *err)
{
    const double start = hb_seconds();
    HB_TRY(hb_settings_save(folder, result->config, err));
    for (const hb_frame_file *file = hb_frame_files; file->name; file++)
        HB_TRY(save_frame(folder, file->name, hb_frame_of(result, file), file->own, threads, err));
    HB_TRY(save_pictures(result, folder, err));
    HB_TRY(save_draws(result, folder, threads, err));
    result->seconds.output += hb_seconds() - start;

    g_autoptr(json_t) summary = hb_summary_pack(result);
    return hb_seal_save(folder, HB_RUN_SEAL, summary, err);
}
