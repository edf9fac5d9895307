/* The table of formats other than text, each known by its first bytes. */
#include <string.h>

#include "io/cells.h"
#include "io/crs.h"
#include "io/source.h"
#include "io/text.h"

static const hb_file_format formats[] = {
    {"NumPy", "\\x93NUMPY", hb_npy_read},
    {"netCDF", "CDF[\\x01\\x02\\x05]|\\x89HDF", hb_netcdf_read},
    {"TIFF", "II[*+]\\x00|MM\\x00[*+]", hb_raster_read, "tif", "GTiff", "GDALRegister_GTiff"},
    {"JPEG", "\\xFF\\xD8\\xFF", hb_raster_read, "jpg", "JPEG", "GDALRegister_JPEG"},
    {"FITS", "SIMPLE  =", hb_raster_read, NULL, "FITS", "GDALRegister_FITS"},
    {"ESRI ASCII", "(?i)ncols[ \\t]+\\d", hb_ascii_grid_read, "asc", "AAIGrid",
     "GDALRegister_AAIGrid"},
    {"GeoJSON", "(\\xEF\\xBB\\xBF)?\\s*\\{\\s*\"", hb_features_read, "geojson", "GeoJSON",
     "RegisterOGRGeoJSON"},
    {"GeoPackage", "SQLite format 3\\x00", hb_features_read, "gpkg", "GPKG",
     "RegisterOGRGeoPackage"},
    {"shape", "\\x00\\x00\\x27\\x0A", hb_features_read, "shp", "ESRI Shapefile",
     "RegisterOGRShape"},
    {".xlsx", "PK\\x03\\x04", hb_sheet_read, "xlsx", "XLSX", "RegisterOGRXLSX"},
};

/* A pipe is left unread. */
static const hb_file_format *format_of(const char *path)
{
    g_autoptr(FILE) file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    char start[64];
    const size_t length = file ? fread(start, 1, sizeof start, file) : 0;
    for (size_t k = 0; length && k < G_N_ELEMENTS(formats); k++) {
        g_autoptr(GRegex) signature =
            g_regex_new(formats[k].signature, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
        if (g_regex_match_full(signature, start, length, 0, 0, NULL, NULL))
            return &formats[k];
    }
    return NULL;
}

char *hb_path_of_file(const char *path)
{
    const char *mark = strrchr(path, '#');
    g_autofree char *file =
        mark && !g_file_test(path, G_FILE_TEST_EXISTS) ? g_strndup(path, mark - path) : NULL;
    return g_strdup(file && format_of(file) ? file : path);
}

static void clear_ring(void *ring)
{
    hb_frame_clear(&((hb_ring *)ring)->corners);
}

hb_status hb_dataset_read(const char *path, const char *crs, hb_dataset **dataset, hb_error *err)
{
    *dataset = NULL;
    g_autofree char *file = hb_path_of_file(path), *bytes = NULL;
    const char *rest = path + strlen(file);
    hb_source source = {format_of(file), {g_intern_string(file), 0}, *rest ? rest + 1 : NULL, crs};
    if (!source.format)
        return HB_OK;
    HB_TRY(hb_bytes_read(file, HB_LARGEST_TABLE, &bytes, &source.size, err));
    source.bytes = bytes;
    g_autoptr(hb_dataset) d = g_new0(hb_dataset, 1);
    d->content.path = source.place.file;
    d->rings = g_array_new(false, false, sizeof(hb_ring));
    g_array_set_clear_func(d->rings, clear_ring);
    HB_TRY(source.format->read(&source, d, err));
    if (crs && d->crs)
        HB_TRY(hb_crs_check_same(source.place, d->crs, crs, err));
    *dataset = g_steal_pointer(&d);
    return HB_OK;
}
