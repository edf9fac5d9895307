/* The file is made in memory: after a failed write to disk the library crashes at exit. */
#include "io/netcdf_writer.h"

#include <math.h>
#include <netcdf.h>
#include <netcdf_mem.h>
#include <string.h>

#include "base/version.h"
#include "io/netcdf_start.h"

#define NC_TRY(call)                \
    do {                            \
        const int outcome = (call); \
        if (outcome != NC_NOERR)    \
            return outcome;         \
    } while (0)

static int put_text(int group, int variable, const char *name, const char *text)
{
    return nc_put_att_text(group, variable, name, strlen(text), text);
}

/* Letters and digits of any script are kept; the rest become underscores. */
static char *free_name(int group, const char *wanted)
{
    enum { LONGEST = NC_MAX_NAME / 2 };
    g_autofree char *normal = g_utf8_normalize(wanted, -1, G_NORMALIZE_NFC);
    GString *name = g_string_new(g_unichar_isalnum(g_utf8_get_char(normal)) ? "" : "v");
    for (const char *c = normal; *c && name->len < LONGEST; c = g_utf8_next_char(c)) {
        const gunichar letter = g_utf8_get_char(c);
        g_string_append_unichar(name, g_unichar_isalnum(letter) ? letter : '_');
    }
    for (int id; nc_inq_varid(group, name->str, &id) == NC_NOERR ||
                 nc_inq_dimid(group, name->str, &id) == NC_NOERR;)
        g_string_append_c(name, '_');
    return g_string_free(name, FALSE);
}

static int define(int group, int rank, const int *dimensions, const char *given, int *variable)
{
    g_autofree char *wanted = g_utf8_make_valid(given, -1), *name = free_name(group, wanted);
    NC_TRY(nc_def_var(group, name, NC_DOUBLE, rank, dimensions, variable));
    return put_text(group, *variable, "long_name", wanted);
}

/* Adds the variable's name to `names`, if that is not NULL. */
static int put_column(int group, int rank, const int *dimensions, hb_column column, GString *names)
{
    int variable;
    char name[NC_MAX_NAME + 1];
    NC_TRY(define(group, rank, dimensions, column.name, &variable));
    NC_TRY(nc_inq_varname(group, variable, name));
    if (names)
        g_string_append_printf(names, names->len ? " %s" : "%s", name);
    return nc_put_var_double(group, variable, column.values);
}

/* A dimension, labelled from 1 as in draws.csv. */
static int put_counter(int group, const char *name, size_t length, int *dimension)
{
    g_autofree int *labels = g_new(int, length);
    for (size_t i = 0; i < length; i++)
        labels[i] = (int)i + 1;
    int variable;
    NC_TRY(nc_def_dim(group, name, length, dimension));
    NC_TRY(nc_def_var(group, name, NC_INT, 1, dimension, &variable));
    return nc_put_var_int(group, variable, labels);
}

static int put_group(int file, const char *name, size_t chains, size_t draws, int *group,
                     int *dimensions)
{
    NC_TRY(nc_def_grp(file, name, group));
    NC_TRY(put_counter(*group, "chain", chains, &dimensions[0]));
    return put_counter(*group, "draw", draws, &dimensions[1]);
}

static int put_draws(int file, const char *name, size_t chains, const hb_frame *draws)
{
    int group, dimensions[2];
    NC_TRY(put_group(file, name, chains, draws->rows / chains, &group, dimensions));
    NC_TRY(put_text(group, NC_GLOBAL, "inference_library", "hibis"));
    NC_TRY(put_text(group, NC_GLOBAL, "inference_library_version", HB_VERSION));
    for (size_t j = 0; j < draws->count; j++)
        NC_TRY(put_column(group, 2, dimensions, draws->columns[j], NULL));
    return NC_NOERR;
}

/* A variable for each quantity, over the names of its statistics. */
static int put_quantities(int file, json_t *quantities)
{
    const char *name, *statistic;
    json_t *value, *first = json_object_iter_value(json_object_iter(quantities));
    int group, dimension, variable;
    size_t count = 0;
    NC_TRY(nc_def_grp(file, "quantities", &group));
    NC_TRY(nc_def_dim(group, "statistic", json_object_size(first), &dimension));
    NC_TRY(nc_def_var(group, "statistic", NC_STRING, 1, &dimension, &variable));
    g_autofree const char **statistics = g_new(const char *, json_object_size(first));
    json_object_foreach (first, statistic, value)
        statistics[count++] = statistic;
    NC_TRY(nc_put_var_string(group, variable, statistics));
    g_autofree double *values = g_new(double, count);
    json_object_foreach (quantities, name, value) {
        for (size_t s = 0; s < count; s++)
            values[s] = hb_json_number(value, statistics[s]);
        NC_TRY(put_column(group, 1, &dimension, (hb_column){(char *)name, .values = values}, NULL));
    }
    return NC_NOERR;
}

static int put_log_likelihood(int file, const hb_netcdf_inference *c)
{
    int group, dimensions[3], variable;
    NC_TRY(put_group(file, "log_likelihood", c->chains, c->likelihood_draws, &group, dimensions));
    NC_TRY(nc_def_dim(group, "observation", c->data.rows, &dimensions[2]));
    NC_TRY(nc_def_var(group, "value", NC_FLOAT, 3, dimensions, &variable));
    return nc_put_var_float(group, variable, c->log_likelihood);
}

static int put_data(int file, const hb_frame *data)
{
    int group, dimension;
    NC_TRY(nc_def_grp(file, "observed_data", &group));
    NC_TRY(nc_def_dim(group, "observation", data->rows, &dimension));
    NC_TRY(put_column(group, 1, &dimension, data->columns[data->count - 1], NULL));
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t j = 0; j + 1 < data->count; j++)
        NC_TRY(put_column(group, 1, &dimension, data->columns[j], names));
    return put_text(group, 0, "coordinates", names->str);
}

/* GDAL places a plane only if its axes have these attributes. */
static int put_axis(int file, const hb_netcdf_field *f, size_t d, size_t stride, int *dimension)
{
    static const char *const names[][2] = {{"projection_x_coordinate", "projection_y_coordinate"},
                                           {"longitude", "latitude"}};
    const hb_column *column = &f->frame.columns[d];
    g_autofree double *values = g_new(double, f->points[d]);
    for (size_t i = 0; i < f->points[d]; i++)
        values[i] = column->values[i * stride];
    g_autofree char *wanted = g_utf8_make_valid(column->name, -1), *name = free_name(file, wanted);
    int variable;
    NC_TRY(nc_def_dim(file, name, f->points[d], dimension));
    NC_TRY(nc_def_var(file, name, NC_DOUBLE, 1, dimension, &variable));
    NC_TRY(put_text(file, variable, "long_name", wanted));
    if (f->axes > 1 && d < 2) {
        const bool degrees = json_is_true(hb_json_at(f->crs, "geographic"));
        const bool is_y =
            d != (degrees && g_ascii_strncasecmp(f->frame.columns[0].name, "lat", 3) == 0);
        const char *units = !degrees ? hb_json_string(f->crs, "units")
                            : is_y   ? "degrees_north"
                                     : "degrees_east";
        NC_TRY(put_text(file, variable, "axis", is_y ? "Y" : "X"));
        NC_TRY(put_text(file, variable, "standard_name", names[degrees][is_y]));
        if (*units)
            NC_TRY(put_text(file, variable, "units", units));
    }
    return nc_put_var_double(file, variable, values);
}

/* The dimensions come slowest first. */
static int put_axes(int group, const hb_netcdf_field *f, int *dimensions)
{
    for (size_t d = 0, stride = 1; d < f->axes; stride *= f->points[d++])
        NC_TRY(put_axis(group, f, d, stride, &dimensions[f->axes - 1 - d]));
    return NC_NOERR;
}

static int put_crs(int file, const json_t *crs, const char *name)
{
    int variable;
    NC_TRY(nc_def_var(file, name, NC_INT, 0, NULL, &variable));
    if (json_is_true(hb_json_at(crs, "geographic")))
        NC_TRY(put_text(file, variable, "grid_mapping_name", "latitude_longitude"));
    NC_TRY(put_text(file, variable, "crs_wkt", hb_json_string(crs, "wkt")));
    NC_TRY(put_text(file, variable, "spatial_ref", hb_json_string(crs, "wkt")));
    return nc_put_var_int(file, variable, &(int){0});
}

static int put_field(int file, const void *content)
{
    const hb_netcdf_field *f = content;
    int dimensions[3];
    NC_TRY(put_text(file, NC_GLOBAL, "Conventions", "CF-1.8"));
    NC_TRY(put_text(file, NC_GLOBAL, "source", "hibis " HB_VERSION));
    NC_TRY(put_axes(file, f, dimensions));
    g_autofree char *mapping =
        f->axes > 1 && *hb_json_string(f->crs, "wkt") ? free_name(file, "crs") : NULL;
    if (mapping)
        NC_TRY(put_crs(file, f->crs, mapping));
    for (size_t j = f->axes; j < f->frame.count; j++) {
        int variable;
        if (!f->frame.columns[j].values)
            continue;
        NC_TRY(define(file, f->axes, dimensions, f->frame.columns[j].name, &variable));
        NC_TRY(nc_put_att_double(file, variable, "_FillValue", NC_DOUBLE, 1, &(double){NAN}));
        if (mapping) {
            NC_TRY(put_text(file, variable, "grid_mapping", mapping));
            NC_TRY(put_text(file, variable, "coordinates", mapping));
        }
        NC_TRY(nc_put_var_double(file, variable, f->frame.columns[j].values));
    }
    return NC_NOERR;
}

static int put_field_draws(int file, const hb_netcdf_inference *c)
{
    const size_t axes = c->field->axes;
    int group, dimensions[5], variable;
    size_t start[5] = {0}, lengths[5] = {1, 1};
    NC_TRY(put_group(file, "posterior_field", 1, c->field_draws.count, &group, dimensions));
    NC_TRY(put_axes(group, c->field, dimensions + 2));
    NC_TRY(define(group, 2 + axes, dimensions, "u", &variable));
    for (size_t d = 0; d < axes; d++)
        lengths[1 + axes - d] = c->field->points[d];
    for (; start[1] < c->field_draws.count; start[1]++)
        NC_TRY(nc_put_vara_double(group, variable, start, lengths,
                                  c->field_draws.columns[start[1]].values));
    return NC_NOERR;
}

static int put_inference(int file, const void *content)
{
    const hb_netcdf_inference *c = content;
    NC_TRY(put_draws(file, "posterior", c->chains, &c->posterior));
    NC_TRY(json_object_size(c->quantities) ? put_quantities(file, c->quantities) : NC_NOERR);
    NC_TRY(c->quantity_draws.count ? put_draws(file, "posterior_quantities", 1, &c->quantity_draws)
                                   : NC_NOERR);
    NC_TRY(put_data(file, &c->data));
    NC_TRY(c->log_likelihood ? put_log_likelihood(file, c) : NC_NOERR);
    return c->field_draws.count ? put_field_draws(file, c) : NC_NOERR;
}

typedef int filler(int file, const void *content);

static int build(const char *comment, filler *fill, const void *content, NC_memio *image)
{
    int file;
    NC_TRY(hb_netcdf_start());
    NC_TRY(nc_create_mem("result.nc", NC_NETCDF4, 0, &file));
    int outcome = nc_set_fill(file, NC_NOFILL, NULL);
    if (outcome == NC_NOERR && comment)
        outcome = put_text(file, NC_GLOBAL, "comment", comment);
    if (outcome == NC_NOERR)
        outcome = fill(file, content);
    const int closed = nc_close_memio(file, image);
    return outcome != NC_NOERR ? outcome : closed;
}

void hb_netcdf_warm_up(void)
{
    const hb_frame one = {1, 1, &(hb_column){"value", (double[]){0}, NULL}};
    NC_memio image = {0};
    build(NULL, put_inference, &(hb_netcdf_inference){1, 1, one, one}, &image);
    g_free(image.memory);
}

static hb_status save(hb_folder *folder, const char *relative_name, const char *comment,
                      filler *fill, const void *content, hb_error *err)
{
    NC_memio image = {0};
    int outcome;
#pragma omp critical(netcdf)
    outcome = build(comment, fill, content, &image);
    g_autofree void *bytes = image.memory;
    if (outcome == NC_NOERR)
        return hb_folder_write(folder, relative_name, bytes, image.size, err);
    g_autofree char *shown = g_build_filename(hb_folder_path(folder), relative_name, NULL);
    return hb_fail(err, (hb_place){shown, 0}, "netCDF cannot make this file: %s",
                   nc_strerror(outcome));
}

hb_status hb_netcdf_write_field(hb_folder *folder, const char *relative_name,
                                const hb_netcdf_field *field, hb_error *err)
{
    return save(folder, relative_name, field->comment, put_field, field, err);
}

hb_status hb_netcdf_write_inference(hb_folder *folder, const char *relative_name,
                                    const hb_netcdf_inference *inference, hb_error *err)
{
    return save(folder, relative_name, inference->comment, put_inference, inference, err);
}
