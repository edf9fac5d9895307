#include "store/exports.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "io/image.h"
#include "io/netcdf_writer.h"
#include "store/formats.h"
#include "summary/field.h"

/* Past these, posterior.nc leaves out the log-likelihood, and the draws of the field. */
enum { MOST_DATA = 10000, MOST_FIELD_VALUES = 1 << 25 };

/* ArviZ takes the harmonic mean of p(y | z) over the posterior of z for p(y | the other data),
 * which holds for any z. With z the noise-free datum it has no variance once the leverage h passes
 * 1/2. So z is only as much of that as leaves h small, and the rest is integrated out. In terms of
 * the datum's leave-one-out score t = sqrt(h) z + sqrt(1 - h) e, for standard normal z and e, p(y |
 * z) = p(y | the others) exp((t^2 - e^2) / 2) / sqrt(1 - h), e | t ~ N(sqrt(1 - h) t, h). The draws
 * of e are quantiles of that law, in steps of a prime so that they fill each chain. */
static float *draw_log_likelihood(const hb_result *result, size_t draws)
{
    const size_t count = hb_result_table(result, "fit")->rows;
    const double *density = hb_result_column(result, "fit", "log_density"),
                 *t = hb_result_column(result, "fit", "score"),
                 *residual = hb_result_column(result, "fit", "residual");
    if (!density || !t || (count > MOST_DATA && !result->log_likelihood.at_any_size))
        return NULL;
    g_autofree double *level = g_new(double, count), *centre = g_new(double, count),
                      *spread = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        const double leverage = 1 - pow(residual[i] / t[i], 2);
        const double h = fmin(fmax(leverage, 1e-3), 1 / (5 + 2 * t[i] * t[i]));
        level[i] = density[i] + (t[i] * t[i] - log1p(-h)) / 2;
        centre[i] = sqrt(1 - h) * t[i];
        spread[i] = sqrt(h);
    }
    float *values = g_new(float, (draws * count));
    for (size_t s = 0; s < draws; s++) {
        const double quantile = gsl_cdf_ugaussian_Pinv((s * 1000003 % draws + 0.5) / draws);
        for (size_t i = 0; i < count; i++) {
            const double e = centre[i] + spread[i] * quantile;
            values[s * count + i] = (float)(level[i] - e * e / 2);
        }
    }
    return values;
}

/* ArviZ needs a variable, so where nothing is sampled it gets the known values. */
static hb_frame known_values(const hb_result *result, size_t draws)
{
    hb_frame frame = {.rows = draws};
    const char *name;
    json_t *value;
    json_object_foreach (hb_json_at(result->facts, "known"), name, value) {
        double *same = g_new(double, draws);
        for (size_t s = 0; s < draws; s++)
            same[s] = json_number_value(value);
        hb_frame_add(&frame, name, same);
    }
    return frame;
}

static hb_status save_netcdf(const hb_result *result, hb_folder *folder, hb_error *err)
{
    const json_t *list = hb_json_at(result->facts, "points");
    hb_netcdf_field field = {json_array_size(list), .frame = *hb_result_table(result, "field"),
                             .crs = hb_json_at(result->facts, "crs")};
    if (hb_fact_flag(result, "approximate"))
        field.comment = "every estimate is approximate";
    for (size_t d = 0; d < field.axes; d++)
        field.points[d] = json_integer_value(json_array_get(list, d));
    g_auto(GStrv) names = hb_result_headings(result, "field");
    g_autofree hb_column *columns = field.frame.columns =
        g_memdup2(field.frame.columns, field.frame.count * sizeof *columns);
    for (size_t j = 0; j < field.frame.count; j++)
        columns[j].name = names[j];
    HB_TRY(hb_netcdf_write_field(folder, "field.nc", &field, err));

    const hb_frame *draws = hb_result_table(result, "draws"),
                   *fields = hb_result_table(result, "field_draws");
    hb_netcdf_inference all = {hb_fact_count(result, "chains"),
                               hb_fact_count(result, "draws"),
                               {draws->rows, draws->count - 2, draws->columns + 2},
                               *hb_result_table(result, "data"),
                               .field = &field,
                               .quantities = hb_json_at(result->facts, "quantities"),
                               .comment = field.comment};
    all.data.count = hb_coordinates_end(result, "data") + 1;
    g_auto(hb_frame) known = {0};
    if (all.posterior.count == 0) {
        all.draws = 100;
        all.chains = result->log_likelihood.values ? all.chains : 4;
        all.posterior = known = known_values(result, all.chains * all.draws);
    }
    while (fields->rows == field.frame.rows && all.field_draws.count < fields->count &&
           fields->rows * fields->count <= MOST_FIELD_VALUES &&
           fields->columns[all.field_draws.count].values &&
           g_str_has_prefix(fields->columns[all.field_draws.count].name, "draw_"))
        all.field_draws = (hb_frame){fields->rows, all.field_draws.count + 1, fields->columns};
    /* ArviZ fits a tail of a length that falls as the posterior's draws outnumber these. */
    const hb_pointwise *sampled = &result->log_likelihood;
    all.likelihood_draws = sampled->values ? sampled->draws : MAX(100, all.draws / 50);
    g_autofree float *made = draw_log_likelihood(result, all.chains * all.likelihood_draws);
    all.log_likelihood = sampled->values ? sampled->values : made;
    all.quantity_draws = *hb_result_table(result, "quantities");
    return hb_netcdf_write_inference(folder, "posterior.nc", &all, err);
}

/* If the input is a picture, the field's statistics in its units. */
static hb_status save_pictures(const hb_result *result, hb_folder *folder, hb_error *err)
{
    hb_image image = {hb_fact_count(result, "picture.width"),
                      hb_fact_count(result, "picture.height"),
                      (int)hb_fact_count(result, "picture.depth"), .values = NULL};
    const bool fits = (double)image.width * image.height <= hb_result_table(result, "field")->rows;
    for (int s = 0; image.depth && fits && s <= HB_STATISTICS; s++) {
        const char *column = s < HB_STATISTICS ? hb_statistic_names[s] : "mode";
        if (!(image.values = (double *)hb_result_column(result, "field", column)))
            continue;
        for (int c = 0; c < HB_COLOURS; c++) {
            g_autofree char *own = g_strconcat(hb_channel_names[c], "_", column, NULL);
            image.channels[c] = (double *)hb_result_column(result, "field", own);
        }
        g_autoptr(GBytes) png = NULL;
        HB_TRY(hb_image_encode(&image, &png, err));
        g_autofree char *name = g_strconcat(column, ".png", NULL);
        HB_TRY(
            hb_folder_write(folder, name, g_bytes_get_data(png, NULL), g_bytes_get_size(png), err));
    }
    return HB_OK;
}

hb_status hb_save_exports(const hb_result *result, hb_folder *folder, hb_error *err)
{
    HB_TRY(save_pictures(result, folder, err));
    return save_netcdf(result, folder, err);
}
