/* Vector files and workbooks, through GDAL: a row for each feature. */
#include <math.h>
#include <sys/stat.h>

#include "io/cells.h"
#include "io/gdal.h"
#include "io/sample.h"

enum { POINT = 1, LINE, POLYGON }; /* GDAL's geometries, */
enum { INTEGER = 0, REAL = 2 };    /* and fields. */

static bool has_number(void *feature)
{
    for (int j = 0; j < hb_gdal.OGR_F_GetFieldCount(feature); j++)
        if (hb_cell_kind_of(hb_gdal.OGR_F_GetFieldAsString(feature, j)) == HB_CELL_VALUE)
            return true;
    return false;
}

/* Whether it has a geometry or a number, as a sheet of notes does not. */
static bool holds_data(void *layer)
{
    bool found = false;
    if (g_str_equal(hb_gdal.OGR_L_GetName(layer), "layer_styles")) /* That is QGIS's own. */
        return false;
    for (void *feature; !found && (feature = hb_gdal.OGR_L_GetNextFeature(layer));) {
        found = hb_gdal.OGR_F_GetGeometryRef(feature) || has_number(feature);
        hb_gdal.OGR_F_Destroy(feature);
    }
    return found;
}

static hb_status read_layer(const hb_source *source, void *opened, const char *things,
                            GPtrArray *features, void **layer, hb_error *err)
{
    g_autoptr(GPtrArray) layers = g_ptr_array_new(), names = g_ptr_array_new();
    for (int k = 0; k < hb_gdal.GDALDatasetGetLayerCount(opened); k++) {
        void *one = hb_gdal.GDALDatasetGetLayer(opened, k);
        if (holds_data(one)) {
            g_ptr_array_add(layers, one);
            g_ptr_array_add(names, (char *)hb_gdal.OGR_L_GetName(one));
        }
    }
    g_ptr_array_add(names, NULL);
    size_t chosen;
    HB_TRY(
        hb_choose_part(source->place, things, (char **)names->pdata, source->part, &chosen, err));
    hb_gdal.OGR_L_ResetReading(*layer = layers->pdata[chosen]);
    for (void *feature; (feature = hb_gdal.OGR_L_GetNextFeature(*layer));) {
        g_ptr_array_add(features, feature);
        HB_TRY(
            hb_source_afford(source, features->len, hb_gdal.OGR_F_GetFieldCount(feature) + 3, err));
    }
    return hb_source_afford(source, features->len, 1, err);
}

/* Text that is not UTF-8 is taken for Latin-1, as in old shapefiles. */
static char *as_utf8(const char *text)
{
    if (g_utf8_validate(text, -1, NULL))
        return g_strdup(text);
    GString *wide = g_string_new(NULL);
    while (*text)
        g_string_append_unichar(wide, (unsigned char)*text++);
    return g_string_free(wide, FALSE);
}

static void add_attributes(const GPtrArray *features, hb_dataset *d)
{
    for (int j = 0; j < hb_gdal.OGR_F_GetFieldCount(features->pdata[0]); j++) {
        void *field = hb_gdal.OGR_F_GetFieldDefnRef(features->pdata[0], j);
        const int type = hb_gdal.OGR_Fld_GetType(field);
        g_autofree char *name = as_utf8(hb_gdal.OGR_Fld_GetNameRef(field));
        const hb_column *c = hb_dataset_add(d, name, type != INTEGER && type != REAL);
        for (guint i = 0; i < features->len; i++) {
            void *feature = features->pdata[i];
            if (c->texts)
                c->texts[i] = as_utf8(hb_gdal.OGR_F_GetFieldAsString(feature, j));
            else
                c->values[i] = hb_gdal.OGR_F_IsFieldSetAndNotNull(feature, j)
                                   ? hb_gdal.OGR_F_GetFieldAsDouble(feature, j)
                                   : NAN;
        }
    }
}

/* Passes over a line that is not closed. */
static void add_ring(void *line, bool is_hole, GArray *rings)
{
    const size_t count = hb_gdal.OGR_G_GetPointCount(line);
    g_autofree double *x = g_new(double, count), *y = g_new(double, count);
    hb_gdal.OGR_G_GetPoints(line, x, sizeof *x, y, sizeof *y, NULL, 0);
    if (count < 4 || x[0] != x[count - 1] || y[0] != y[count - 1])
        return;
    hb_ring ring = {{.rows = count}, is_hole};
    hb_frame_add(&ring.corners, "x", g_steal_pointer(&x));
    hb_frame_add(&ring.corners, "y", g_steal_pointer(&y));
    g_array_append_val(rings, ring);
}

static void add_rings(void *geometry, bool is_hole, GArray *rings)
{
    const int type = hb_gdal.OGR_GT_Flatten(hb_gdal.OGR_G_GetGeometryType(geometry));
    if (type == LINE)
        add_ring(geometry, is_hole, rings);
    for (int k = 0; k < hb_gdal.OGR_G_GetGeometryCount(geometry); k++)
        add_rings(hb_gdal.OGR_G_GetGeometryRef(geometry, k), type == POLYGON && k > 0, rings);
}

/* Fills row i of the first three columns; false if it cannot be moved. */
static bool add_geometry(void *given, void *move, size_t i, hb_dataset *d)
{
    void *geometry = hb_gdal.OGR_G_GetLinearGeometry(given, 0, NULL),
         *centre = hb_gdal.OGR_G_CreateGeometry(POINT);
    const bool moved = geometry && (!move || hb_gdal.OGR_G_Transform(geometry, move) == 0);
    if (moved) {
        const bool point = hb_gdal.OGR_GT_Flatten(hb_gdal.OGR_G_GetGeometryType(geometry)) == POINT;
        hb_gdal.OGR_G_CloseRings(geometry);
        add_rings(geometry, false, d->rings);
        if (!point)
            d->remark = "lines and polygons are taken at their centroids";
        const hb_column *c = d->content.table.columns;
        double *z = d->content.table.count > 2 && point && hb_gdal.OGR_G_Is3D(geometry)
                        ? c[2].values + i
                        : NULL;
        if (point || hb_gdal.OGR_G_Centroid(geometry, centre) == 0)
            hb_gdal.OGR_G_GetPoints(point ? geometry : centre, c[0].values + i, 0, c[1].values + i,
                                    0, z, 0);
    }
    hb_gdal.OGR_G_DestroyGeometry(geometry);
    hb_gdal.OGR_G_DestroyGeometry(centre);
    return moved;
}

static void *geometry_of(void *feature)
{
    void *geometry = hb_gdal.OGR_F_GetGeometryRef(feature);
    return geometry && !hb_gdal.OGR_G_IsEmpty(geometry) ? geometry : NULL;
}

/* GeoJSON without a system is in degrees by its standard, which files in metres often ignore. */
static size_t survey_geometries(const GPtrArray *features, bool *may_be_degrees)
{
    size_t columns = 0;
    *may_be_degrees = true;
    for (guint i = 0; i < features->len; i++) {
        void *geometry = geometry_of(features->pdata[i]);
        if (!geometry)
            continue;
        double box[4];
        hb_gdal.OGR_G_GetEnvelope(geometry, box);
        *may_be_degrees &= box[0] >= -540 && box[1] <= 540 && box[2] >= -90.5 && box[3] <= 90.5;
        columns = hb_gdal.OGR_G_Is3D(geometry) ? 3 : MAX(columns, 2);
    }
    return columns;
}

static hb_status add_places(const hb_source *source, void *layer, const GPtrArray *features,
                            hb_dataset *d, hb_error *err)
{
    bool may_be_degrees;
    const size_t columns = survey_geometries(features, &may_be_degrees);
    if (columns == 0)
        return HB_OK;
    hb_gdal_srs *its = hb_gdal.OGR_L_GetSpatialRef(layer);
    g_autofree char *own =
        its && (may_be_degrees || !hb_gdal.OSRIsGeographic(its)) ? hb_gdal_crs_name(its) : NULL;
    g_autoptr(hb_gdal_srs) from = NULL, to = NULL;
    if (own) {
        d->crs = g_strdup(source->crs ? source->crs : own);
        HB_TRY(hb_gdal_crs(source->place, own, &from, err));
        HB_TRY(hb_gdal_crs(source->place, d->crs, &to, err));
    }
    const bool degrees = to && hb_gdal.OSRIsGeographic(to),
               stays = !to || hb_gdal_crs_same(from, to);
    const char *names[] = {degrees ? "lon" : "x", degrees ? "lat" : "y", "z"};
    for (size_t j = 0; j < columns; j++) {
        double *x = hb_dataset_add(d, names[j], false)->values;
        for (guint i = 0; i < features->len; i++)
            x[i] = NAN;
    }
    d->axes = 2;
    void *move = stays ? NULL : hb_gdal.OCTNewCoordinateTransformation(from, to);
    bool moved = stays || move;
    for (guint i = 0; moved && i < features->len; i++)
        moved = !geometry_of(features->pdata[i]) ||
                add_geometry(geometry_of(features->pdata[i]), move, i, d);
    hb_gdal.OCTDestroyCoordinateTransformation(move);
    return moved ? HB_OK : hb_source_damaged(source, "it cannot be moved into data.crs", err);
}

static hb_status read_features(const hb_source *source, void *opened, hb_dataset *d, hb_error *err)
{
    g_autoptr(GPtrArray) features = g_ptr_array_new_with_free_func(hb_gdal.OGR_F_Destroy);
    void *layer = NULL;
    HB_TRY(read_layer(source, opened, "layers with data", features, &layer, err));
    d->content.table.rows = features->len;
    HB_TRY(add_places(source, layer, features, d, err));
    add_attributes(features, d);
    return hb_source_afford(source, features->len, d->content.table.count, err);
}

hb_status hb_features_read(const hb_source *source, hb_dataset *dataset, hb_error *err)
{
    g_autofree char *log = g_strconcat(source->place.file, "-wal", NULL);
    struct stat about;
    if (stat(log, &about) == 0 && about.st_size > 0) {
        hb_reject(err, source->place, "another program has changes to this file in its -wal file");
        return hb_hint(err, "close it there first");
    }
    return hb_gdal_read(source, read_features, dataset, err);
}

/* GDAL counts every workbook's dates from 1900. */
static bool counts_from_1904(void *opened)
{
    g_autofree char *name =
        g_strdup_printf("/vsizip/{%s}/xl/workbook.xml", hb_gdal.GDALGetDescription(opened));
    char *xml = NULL;
    hb_gdal.VSIIngestFile(NULL, name, &xml, NULL, 1 << 24);
    const bool found = xml && g_regex_match_simple("date1904=.(1|true)", xml, G_REGEX_RAW, 0);
    hb_gdal.VSIFree(xml);
    return found;
}

/* As CSV with a line for each of the sheet's rows, so that the rules for tables hold. */
static hb_status read_sheet(const hb_source *source, void *opened, hb_dataset *d, hb_error *err)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(hb_gdal.OGR_F_Destroy);
    void *layer = NULL;
    HB_TRY(read_layer(source, opened, "sheets with numbers", rows, &layer, err));
    g_autoptr(GString) text = g_string_new(NULL), cell = g_string_new(NULL);
    for (guint i = 0; i < rows->len; i++) {
        for (int j = 0, count = hb_gdal.OGR_F_GetFieldCount(rows->pdata[i]); j < count; j++) {
            g_string_assign(cell, hb_gdal.OGR_F_GetFieldAsString(rows->pdata[i], j));
            g_strdelimit(cell->str, "\r\n", ' ');
            const char *quote = strpbrk(cell->str, "\",;|\t ") ? "\"" : "";
            g_string_replace(cell, "\"", "\"\"", 0);
            g_string_append_printf(text, "%s%s%s%s", j ? "," : "", quote, cell->str, quote);
        }
        g_string_append_c(text, '\n');
        if (text->len > HB_LARGEST_TABLE)
            return hb_reject(err, source->place, "this sheet has more text than can be indexed");
    }
    if (counts_from_1904(opened) &&
        g_regex_match_simple("\\d{4}/\\d\\d/\\d\\d", text->str, G_REGEX_RAW, 0)) {
        hb_reject(err, source->place, "this workbook counts its dates from 1904");
        return hb_hint(err, "save the sheet as \"CSV UTF-8\"");
    }
    d->text = g_string_free(g_steal_pointer(&text), FALSE);
    return HB_OK;
}

hb_status hb_sheet_read(const hb_source *source, hb_dataset *dataset, hb_error *err)
{
    const hb_status status = hb_gdal_read(source, read_sheet, dataset, err);
    if (status == HB_BAD_INPUT && !g_str_has_suffix(source->place.file, ".xlsx"))
        return hb_hint(err, "unpack an archive, such as .zip or .npz; save a workbook as .xlsx");
    return status;
}
