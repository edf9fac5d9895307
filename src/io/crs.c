#include "io/crs.h"

#include "io/gdal.h"
#include "io/json.h"
#include "io/text.h"

static char *wkt_of(hb_gdal_srs *srs)
{
    char *its = NULL;
    hb_gdal.OSRExportToWktEx(srs, &its, NULL);
    char *wkt = its && *its ? g_utf8_make_valid(its, -1) : NULL;
    hb_gdal.VSIFree(its);
    return wkt;
}

char *hb_gdal_crs_name(hb_gdal_srs *srs)
{
    if (!srs || hb_gdal.OSRIsLocal(srs) || g_str_has_prefix(hb_gdal.OSRGetName(srs), "Undefined"))
        return NULL;
    const char *authority = hb_gdal.OSRGetAuthorityName(srs, NULL),
               *code = hb_gdal.OSRGetAuthorityCode(srs, NULL);
    return code && g_strcmp0(authority, "EPSG") == 0 ? g_strconcat("EPSG:", code, NULL)
                                                     : wkt_of(srs);
}

/* A height beside the two coordinates makes no difference. */
bool hb_gdal_crs_same(hb_gdal_srs *a, hb_gdal_srs *b)
{
    hb_gdal.OSRDemoteTo2D(a, NULL);
    hb_gdal.OSRDemoteTo2D(b, NULL);
    return hb_gdal.OSRIsSameEx(a, b,
                               (const char *[]){"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES", NULL});
}

typedef struct {
    hb_place place;
    const char *crs, *other;
    json_t *description;
} question;

static hb_status describe(void *context, hb_error *err)
{
    question *q = context;
    g_autoptr(hb_gdal_srs) srs = NULL;
    HB_TRY(hb_gdal_crs(q->place, q->crs, &srs, err));
    g_autofree char *wkt = wkt_of(srs);
    const bool geographic = hb_gdal.OSRIsGeographic(srs);
    const bool metres = !geographic && hb_gdal.OSRGetLinearUnits(srs, NULL) == 1;
    q->description = json_pack("{s:s*, s:b, s:s*}", "wkt", wkt, "geographic", geographic, "units",
                               metres ? "m" : NULL);
    return HB_OK;
}

hb_status hb_crs_describe(hb_place place, const char *crs, json_t **description, hb_error *err)
{
    question q = {place, crs};
    HB_TRY(hb_with_gdal(place, describe, &q, err));
    *description = q.description;
    return HB_OK;
}

static hb_status compare(void *context, hb_error *err)
{
    const question *q = context;
    g_autoptr(hb_gdal_srs) its = NULL, wanted = NULL;
    HB_TRY(hb_gdal_crs(q->place, q->crs, &its, err));
    HB_TRY(hb_gdal_crs(q->place, q->other, &wanted, err));
    if (hb_gdal_crs_same(its, wanted))
        return HB_OK;
    g_autofree char *a = hb_text_excerpt(q->crs), *b = hb_text_excerpt(q->other);
    hb_reject(err, q->place, "this file's reference system is %s, but data.crs is %s", a, b);
    return hb_hint(err, "resample it with gdalwarp -t_srs; or correct data.crs, which is "
                        "data.file's by default");
}

hb_status hb_crs_check_same(hb_place place, const char *its, const char *wanted, hb_error *err)
{
    return g_str_equal(its, wanted)
               ? HB_OK
               : hb_with_gdal(place, compare, &(question){place, its, wanted}, err);
}
