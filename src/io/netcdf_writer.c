/* The file is made in memory: after a failed write to disk the library crashes at exit. */
#include "io/netcdf_writer.h"

#include <netcdf.h>
#include <netcdf_mem.h>
#include <string.h>

#include "base/version.h"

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

/* Adds the variable's name to `names`, if that is not NULL. */
static int put_column(int group, int rank, const int *dimensions, hb_column column, GString *names)
{
    g_autofree char *wanted = g_utf8_make_valid(column.name, -1);
    g_autofree char *name = free_name(group, wanted);
    int variable;
    NC_TRY(nc_def_var(group, name, NC_DOUBLE, rank, dimensions, &variable));
    NC_TRY(put_text(group, variable, "long_name", wanted));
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

static int put_posterior(int file, size_t chains, size_t draws, const hb_frame *posterior)
{
    int group, dimensions[2];
    NC_TRY(nc_def_grp(file, "posterior", &group));
    NC_TRY(put_text(group, NC_GLOBAL, "inference_library", "hibis"));
    NC_TRY(put_text(group, NC_GLOBAL, "inference_library_version", HB_VERSION));
    NC_TRY(put_counter(group, "chain", chains, &dimensions[0]));
    NC_TRY(put_counter(group, "draw", draws, &dimensions[1]));
    for (size_t j = 0; j < posterior->count; j++)
        NC_TRY(put_column(group, 2, dimensions, posterior->columns[j], NULL));
    return NC_NOERR;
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

static int build(size_t chains, size_t draws, const hb_frame *posterior, const hb_frame *data,
                 NC_memio *image)
{
    int file;
    NC_TRY(nc_create_mem("posterior.nc", NC_NETCDF4, 0, &file));
    int outcome = nc_set_fill(file, NC_NOFILL, NULL);
    if (outcome == NC_NOERR)
        outcome = put_posterior(file, chains, draws, posterior);
    if (outcome == NC_NOERR)
        outcome = put_data(file, data);
    const int closed = nc_close_memio(file, image);
    return outcome != NC_NOERR ? outcome : closed;
}

void hb_netcdf_warm_up(void)
{
    const hb_frame one = {1, 1, &(hb_column){"value", (double[]){0}, NULL}};
    NC_memio image = {0};
    build(1, 1, &one, &one, &image);
    g_free(image.memory);
}

hb_status hb_netcdf_write(hb_folder *folder, const char *relative_name, size_t chains, size_t draws,
                          const hb_frame *posterior, const hb_frame *data, hb_error *err)
{
    NC_memio image = {0};
    int outcome;
#pragma omp critical(netcdf)
    outcome = build(chains, draws, posterior, data, &image);
    g_autofree void *bytes = image.memory;
    if (outcome == NC_NOERR)
        return hb_folder_write(folder, relative_name, bytes, image.size, err);
    g_autofree char *shown = g_build_filename(hb_folder_path(folder), relative_name, NULL);
    return hb_fail(err, (hb_place){shown, 0}, "netCDF cannot make this file: %s",
                   nc_strerror(outcome));
}
