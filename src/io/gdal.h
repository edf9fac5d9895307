/* GDAL, which is loaded at its first use. These declarations of its C interface hold for version
 * 3.2 and later, so hibis is built without it, and runs with whichever is installed. */
#pragma once

#include <stdint.h>

#include "io/sealed.h"
#include "io/source.h"

typedef struct hb_gdal_srs hb_gdal_srs;
typedef void hb_gdal_handler(int severity, int number, const char *message);

#define HB_GDAL_CALLS(F)                                                                       \
    F(void, CPLPushErrorHandlerEx, hb_gdal_handler *, void *)                                  \
    F(void *, CPLGetErrorHandlerUserData, void)                                                \
    F(void, CPLPopErrorHandler, void)                                                          \
    F(void, CPLSetThreadLocalConfigOption, const char *, const char *)                         \
    F(const char *, CSLFetchNameValue, char **, const char *)                                  \
    F(void *, VSIFileFromMemBuffer, const char *, void *, uint64_t, int)                       \
    F(int, VSIFCloseL, void *)                                                                 \
    F(int, VSIIngestFile, void *, const char *, char **, uint64_t *, int64_t)                  \
    F(int, VSIUnlink, const char *)                                                            \
    F(void, VSIFree, void *)                                                                   \
    F(void *, GDALOpenEx, const char *, unsigned, const char **, const char **, const char **) \
    F(void, GDALAllRegister, void)                                                             \
    F(void, GDALClose, void *)                                                                 \
    F(char **, GDALGetMetadata, void *, const char *)                                          \
    F(const char *, GDALGetDescription, void *)                                                \
    F(int, GDALGetRasterXSize, void *)                                                         \
    F(int, GDALGetRasterYSize, void *)                                                         \
    F(int, GDALGetRasterCount, void *)                                                         \
    F(int, GDALGetGeoTransform, void *, double *)                                              \
    F(hb_gdal_srs *, GDALGetSpatialRef, void *)                                                \
    F(void *, GDALGetRasterBand, void *, int)                                                  \
    F(void *, GDALGetMaskBand, void *)                                                         \
    F(int, GDALGetRasterDataType, void *)                                                      \
    F(int, GDALDataTypeIsComplex, int)                                                         \
    F(int, GDALGetRasterColorInterpretation, void *)                                           \
    F(void *, GDALGetRasterColorTable, void *)                                                 \
    F(const short *, GDALGetColorEntry, void *, int)                                           \
    F(double, GDALGetRasterScale, void *, int *)                                               \
    F(double, GDALGetRasterOffset, void *, int *)                                              \
    F(int, GDALRasterIO, void *, int, int, int, int, int, void *, int, int, int, int, int)     \
    F(int, GDALDatasetGetLayerCount, void *)                                                   \
    F(void *, GDALDatasetGetLayer, void *, int)                                                \
    F(const char *, OGR_L_GetName, void *)                                                     \
    F(hb_gdal_srs *, OGR_L_GetSpatialRef, void *)                                              \
    F(void *, OGR_L_GetNextFeature, void *)                                                    \
    F(void, OGR_L_ResetReading, void *)                                                        \
    F(void, OGR_F_Destroy, void *)                                                             \
    F(int, OGR_F_GetFieldCount, void *)                                                        \
    F(void *, OGR_F_GetFieldDefnRef, void *, int)                                              \
    F(int, OGR_F_IsFieldSetAndNotNull, void *, int)                                            \
    F(double, OGR_F_GetFieldAsDouble, void *, int)                                             \
    F(const char *, OGR_F_GetFieldAsString, void *, int)                                       \
    F(void *, OGR_F_GetGeometryRef, void *)                                                    \
    F(const char *, OGR_Fld_GetNameRef, void *)                                                \
    F(int, OGR_Fld_GetType, void *)                                                            \
    F(int, OGR_GT_Flatten, int)                                                                \
    F(void *, OGR_G_CreateGeometry, int)                                                       \
    F(void *, OGR_G_CreateGeometryFromJson, const char *)                                      \
    F(void *, OGR_G_GetLinearGeometry, void *, double, char **)                                \
    F(void, OGR_G_DestroyGeometry, void *)                                                     \
    F(int, OGR_G_GetGeometryType, void *)                                                      \
    F(int, OGR_G_GetGeometryCount, void *)                                                     \
    F(void *, OGR_G_GetGeometryRef, void *, int)                                               \
    F(int, OGR_G_GetPointCount, void *)                                                        \
    F(int, OGR_G_GetPoints, void *, void *, int, void *, int, void *, int)                     \
    F(void, OGR_G_GetEnvelope, void *, double *)                                               \
    F(int, OGR_G_IsEmpty, void *)                                                              \
    F(int, OGR_G_Is3D, void *)                                                                 \
    F(void, OGR_G_CloseRings, void *)                                                          \
    F(int, OGR_G_Centroid, void *, void *)                                                     \
    F(int, OGR_G_Transform, void *, void *)                                                    \
    F(void *, OCTNewCoordinateTransformation, hb_gdal_srs *, hb_gdal_srs *)                    \
    F(void, OCTDestroyCoordinateTransformation, void *)                                        \
    F(hb_gdal_srs *, OSRNewSpatialReference, const char *)                                     \
    F(void, OSRRelease, hb_gdal_srs *)                                                         \
    F(int, OSRSetFromUserInput, hb_gdal_srs *, const char *)                                   \
    F(void, OSRSetAxisMappingStrategy, hb_gdal_srs *, int)                                     \
    F(int, OSRDemoteTo2D, hb_gdal_srs *, const char *)                                         \
    F(int, OSRExportToWktEx, hb_gdal_srs *, char **, const char **)                            \
    F(const char *, OSRGetName, hb_gdal_srs *)                                                 \
    F(const char *, OSRGetAuthorityName, hb_gdal_srs *, const char *)                          \
    F(const char *, OSRGetAuthorityCode, hb_gdal_srs *, const char *)                          \
    F(double, OSRGetLinearUnits, hb_gdal_srs *, char **)                                       \
    F(int, OSRIsGeographic, hb_gdal_srs *)                                                     \
    F(int, OSRIsLocal, hb_gdal_srs *)                                                          \
    F(int, OSRIsSameEx, hb_gdal_srs *, hb_gdal_srs *, const char **)

#define HB_GDAL_MEMBER(result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT */
typedef struct {
    HB_GDAL_CALLS(HB_GDAL_MEMBER)
} hb_gdal_calls;

extern hb_gdal_calls hb_gdal; /* For use within the work of the next two functions. */

/* Both do the work on a sealed thread. The second gives it the file as a GDALDatasetH, and fails if
 * GDAL has reported any error by the end. */
hb_status hb_with_gdal(hb_place place, hb_sealed_work *work, void *context, hb_error *err);
typedef hb_status hb_gdal_reader(const hb_source *source, void *opened, hb_dataset *dataset,
                                 hb_error *err);
hb_status hb_gdal_read(const hb_source *source, hb_gdal_reader *read, hb_dataset *dataset,
                       hb_error *err);

/* crs.c. The caller releases *srs, even after a failure. */
hb_status hb_gdal_crs(hb_place place, const char *text, hb_gdal_srs **srs, hb_error *err);
char *hb_gdal_crs_name(hb_gdal_srs *srs); /* A new string; NULL if it is NULL, or places nothing. */
bool hb_gdal_crs_same(hb_gdal_srs *a, hb_gdal_srs *b);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_gdal_srs, hb_gdal.OSRRelease)
