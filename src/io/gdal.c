#include "io/gdal.h"

#include <dlfcn.h>
#include <string.h>

#include "io/cells.h"
#include "io/text.h"

enum { NEWEST_SONAME = 60, OLDEST_SONAME = 28, FAILURE = 3, SAY_WHY = 0x40 };

hb_gdal_calls hb_gdal;

static void *load(G_GNUC_UNUSED void *nothing)
{
    void *library = NULL;
    for (int version = NEWEST_SONAME; !library && version >= OLDEST_SONAME; version--) {
        g_autofree char *name = g_strdup_printf("libgdal.so.%d", version);
        library = dlopen(name, RTLD_LAZY | RTLD_NODELETE);
    }
    bool whole = library;
#define FIND(result, name, ...) whole = whole && (*(void **)&hb_gdal.name = dlsym(library, #name));
    HB_GDAL_CALLS(FIND)
    return whole ? library : NULL;
}

typedef struct {
    hb_place place;
    const hb_source *source; /* To be read into the context; or NULL, for other work. */
    hb_gdal_reader *read;
    hb_sealed_work *work;
    void *context;
    void *opened;
    char *name;         /* Of the file, for GDAL. */
    GPtrArray *shown;   /* The names of the copies in GDAL's memory, */
    GPtrArray *buffers; /* and the content of those beside the file. */
    char fault[512];    /* GDAL's first. */
} session;

static void on_error(int severity, G_GNUC_UNUSED int number, const char *message)
{
    session *s = hb_gdal.CPLGetErrorHandlerUserData();
    if (severity >= FAILURE && !*s->fault)
        g_strlcpy(s->fault, message, sizeof s->fault);
}

static void show(session *s, const char *ending, char *bytes, size_t size)
{
    char *name = g_strdup_printf("/vsimem/hibis-%p/file.%s", (void *)s, ending);
    hb_gdal.VSIFCloseL(hb_gdal.VSIFileFromMemBuffer(name, bytes, size, false));
    g_ptr_array_add(s->shown, name);
}

/* Shows STEM.ENDING, in either case, under the ending `as`. */
static hb_status show_beside(session *s, const char *stem, const char *ending, const char *as,
                             hb_error *err)
{
    g_autofree char *upper = g_ascii_strup(ending, -1);
    for (int k = 0; k < 2; k++) {
        g_autofree char *path = g_strconcat(stem, ".", k ? upper : ending, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        char *bytes = NULL;
        size_t size = 0;
        HB_TRY(hb_bytes_read(path, HB_LARGEST_TABLE, &bytes, &size, err));
        g_ptr_array_add(s->buffers, bytes);
        show(s, as, bytes, size);
        break;
    }
    return HB_OK;
}

/* The file, and those beside it that belong to it. */
static hb_status show_files(session *s, hb_error *err)
{
    static const char *const endings[] = {"shx", "dbf", "cpg", "prj", "tfw", "jgw", "wld"};
    const char *path = s->place.file, *dot = strrchr(path, '.'), *own = s->source->format->ending;
    g_autofree char *stem = dot && !strchr(dot, '/') ? g_strndup(path, dot - path) : g_strdup(path),
                    *notes = g_strconcat(own, ".aux.xml", NULL);
    show(s, own, s->source->bytes, s->source->size);
    s->name = g_strdup(s->shown->pdata[0]);
    for (size_t k = 0; k < G_N_ELEMENTS(endings); k++)
        HB_TRY(show_beside(s, stem, endings[k], endings[k], err));
    return show_beside(s, path, "aux.xml", notes, err);
}

static void open_as(session *s, const char *name)
{
    s->opened = hb_gdal.GDALOpenEx(name, SAY_WHY, (const char *[]){s->source->format->driver, NULL},
                                   (const char *[]){"@ENCODING=", NULL}, NULL);
}

/* FITS refers to nothing outside, and its library opens files itself. It would read brackets in
 * their names as commands. A file of several images gives its first. */
static hb_status open_fits(session *s, hb_error *err)
{
    g_autoptr(FILE) file = fopen(s->place.file, "rbe");
    if (!file)
        return hb_reject_unreadable(s->place, err);
    s->name = g_strdup_printf("/proc/self/fd/%d", fileno(file));
    open_as(s, s->name);
    if (!s->opened || hb_gdal.GDALGetRasterCount(s->opened))
        return HB_OK;
    g_autofree char *first = g_strdup(hb_gdal.CSLFetchNameValue(
        hb_gdal.GDALGetMetadata(s->opened, "SUBDATASETS"), "SUBDATASET_1_NAME"));
    if (first) {
        hb_gdal.GDALClose(s->opened);
        open_as(s, first);
    }
    return HB_OK;
}

static hb_status seal_and_work(session *s, hb_error *err)
{
    g_autoptr(hb_gdal_srs) any = NULL; /* PROJ opens its database at its first use. */
    if (hb_gdal_crs(s->place, "EPSG:4326", &any, err) != HB_OK) {
        hb_fail(err, s->place, "GDAL finds no reference systems: %s", s->fault);
        return hb_hint(err, "set PROJ_DATA to the folder of proj.db, as conda's activation does");
    }
    /* And json-c may open its source of random numbers. */
    hb_gdal.OGR_G_DestroyGeometry(
        hb_gdal.OGR_G_CreateGeometryFromJson("{\"type\": \"Point\", \"coordinates\": [0, 0]}"));
    const hb_source *source = s->source;
    if (source)
        HB_TRY((source->format->ending ? show_files : open_fits)(s, err));
    HB_TRY(hb_seal(err));
    if (!source)
        return s->work(s->context, err);
    if (source->format->ending)
        open_as(s, s->name);
    const hb_status status = s->opened ? s->read(source, s->opened, s->context, err) : HB_OK;
    if (s->opened && !*s->fault)
        return status;
    g_autoptr(GString) fault = g_string_new(*s->fault ? s->fault : "GDAL does not recognise it");
    g_autofree char *folder = g_strdup_printf("/vsimem/hibis-%p/", (void *)s);
    g_autofree char *base = g_filename_display_basename(s->place.file);
    g_string_replace(fault, s->name, base, 0);
    g_string_replace(fault, folder, "", 0);
    return hb_source_damaged(source, fault->str, err);
}

static hb_status hold_session(void *context, hb_error *err)
{
    static const char *const options[][2] = {{"GDAL_NUM_THREADS", "1"},
                                             {"GDAL_ERROR_ON_LIBJPEG_WARNING", "YES"},
                                             {"AAIGRID_DATATYPE", "Float64"},
                                             {"OGR_XLSX_HEADERS", "DISABLE"},
                                             {"OGR_XLSX_FIELD_TYPES", "STRING"}};
    session *s = context;
    hb_gdal.CPLPushErrorHandlerEx(on_error, s);
    for (size_t k = 0; k < G_N_ELEMENTS(options); k++)
        hb_gdal.CPLSetThreadLocalConfigOption(options[k][0], options[k][1]);
    g_autoptr(GPtrArray) shown = s->shown = g_ptr_array_new_with_free_func(g_free),
                         buffers = s->buffers = g_ptr_array_new_with_free_func(g_free);
    const hb_status status = seal_and_work(s, err);
    if (s->opened)
        hb_gdal.GDALClose(s->opened);
    for (guint k = 0; k < shown->len; k++)
        hb_gdal.VSIUnlink(shown->pdata[k]);
    hb_gdal.CPLPopErrorHandler();
    g_free(s->name);
    return status;
}

static hb_status begin(session *s, hb_error *err)
{
    static GOnce once = G_ONCE_INIT;
    void *library = g_once(&once, load, NULL);
    if (!library) {
        hb_fail(err, s->place, "this needs GDAL 3.2 or later, which cannot be loaded");
        return hb_hint(err, "install it: on Debian 12, the package libgdal32");
    }
    void (*enrol)(void) = NULL;
    if (s->source && !(*(void **)&enrol = dlsym(library, s->source->format->enrolment)))
        enrol = hb_gdal.GDALAllRegister; /* The driver is a plugin. */
#pragma omp critical(gdal)
    if (enrol)
        enrol();
    return hb_on_own_thread(hold_session, s, err);
}

hb_status hb_with_gdal(hb_place place, hb_sealed_work *work, void *context, hb_error *err)
{
    return begin(&(session){place, .work = work, .context = context}, err);
}

hb_status hb_gdal_read(const hb_source *source, hb_gdal_reader *read, hb_dataset *dataset,
                       hb_error *err)
{
    return begin(&(session){source->place, source, read, .context = dataset}, err);
}

hb_status hb_gdal_crs(hb_place place, const char *text, hb_gdal_srs **srs, hb_error *err)
{
    enum { LONGITUDE_FIRST = 0 };
    *srs = hb_gdal.OSRNewSpatialReference(NULL);
    hb_gdal.OSRSetAxisMappingStrategy(*srs, LONGITUDE_FIRST);
    if (hb_gdal.OSRSetFromUserInput(*srs, text) == 0)
        return HB_OK;
    g_autofree char *shown = hb_text_excerpt(text);
    hb_reject(err, place, "\"%s\" is no reference system that GDAL knows", shown);
    return hb_hint(err, "give its code, such as \"EPSG:32632\", or its WKT");
}
