/* netCDF by the CF conventions: a row for each entry of one variable, and a column for each of its
 * dimensions and of the variables on them. GDAL would take only planes, and place only those whose
 * axes carry attributes that xarray does not write. */
#include <errno.h>
#include <math.h>
#include <netcdf.h>
#include <netcdf_mem.h>
#include <stdint.h>
#include <string.h>

#include "io/netcdf_classic.h"
#include "io/netcdf_start.h"
#include "io/sealed.h"
#include "io/source.h"

enum { MOST_DIMENSIONS = 8 };

typedef struct {
    int id, rank, dimensions[MOST_DIMENSIONS];
    size_t lengths[MOST_DIMENSIONS];
    double size;
    nc_type type;
    char name[NC_MAX_NAME + 1];
    bool is_axis; /* Whether it is named as its only dimension is. */
} variable;

typedef struct {
    const hb_source *source;
    hb_dataset *dataset;
    int file;
    GArray *variables;
    variable shape; /* The chosen one's dimensions that are longer than 1, x first. */
} reading;

#define NC_TRY(call)                                                    \
    do {                                                                \
        const int outcome = (call);                                     \
        if (outcome != NC_NOERR)                                        \
            return hb_source_damaged(r->source, explain(outcome), err); \
    } while (0)

/* The library tries to lengthen a file that ends too soon, and may not. */
static const char *explain(int outcome)
{
    return outcome == EPERM ? "it is cut short" : nc_strerror(outcome);
}

/* A new string, empty if there is no such attribute. */
static char *text_of(const reading *r, int id, const char *name)
{
    nc_type type = NC_NAT;
    size_t length = 0;
    nc_inq_att(r->file, id, name, &type, &length);
    char *text = g_malloc0(type == NC_CHAR ? length + 1 : 1), *string = NULL;
    if (type == NC_CHAR)
        nc_get_att_text(r->file, id, name, text);
    if (type != NC_STRING || length != 1 || nc_get_att_string(r->file, id, name, &string) ||
        !string)
        return text;
    g_free(text);
    return string;
}

/* Leaves `values` as they are unless the attribute has from 1 to `most` numbers. */
static void numbers_of(const reading *r, int id, const char *name, size_t most, double *values)
{
    size_t length = 0;
    if (nc_inq_attlen(r->file, id, name, &length) == NC_NOERR && length <= most)
        nc_get_att_double(r->file, id, name, values);
}

/* 0 for x, 1 for y, and else 2. */
static int role_of(const reading *r, const char *name)
{
    static const char *const signs[] = {"^(x|r?lon|long|longitude|east|easting) | X | degrees?_?e",
                                        "^(y|r?lat|latitude|north|northing) | Y | degrees?_?n"};
    int id = NC_GLOBAL, role = 0;
    nc_inq_varid(r->file, name, &id);
    g_autofree char *axis = text_of(r, id, "axis"), *units = text_of(r, id, "units"),
                    *all = g_strjoin(" ", name, axis, units, NULL);
    while (role < 2 && !g_regex_match_simple(signs[role], all, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        role++;
    return role;
}

static hb_status list_variables(reading *r, hb_error *err)
{
    int count;
    NC_TRY(nc_inq_nvars(r->file, &count));
    for (int id = 0; id < count; id++) {
        variable v = {id, .size = 1};
        NC_TRY(nc_inq_var(r->file, id, v.name, &v.type, &v.rank, NULL, NULL));
        if (v.rank > MOST_DIMENSIONS || v.type == NC_CHAR || v.type > NC_STRING ||
            (v.type == NC_STRING && v.rank > 1) || g_str_has_suffix(v.name, "_bnds") ||
            g_str_has_suffix(v.name, "_bounds"))
            continue;
        NC_TRY(nc_inq_vardimid(r->file, id, v.dimensions));
        for (int k = 0; k < v.rank; k++) {
            char name[NC_MAX_NAME + 1];
            NC_TRY(nc_inq_dim(r->file, v.dimensions[k], name, &v.lengths[k]));
            v.size *= v.lengths[k];
            v.is_axis = v.rank == 1 && g_str_equal(name, v.name);
        }
        if (v.size > 1)
            g_array_append_val(r->variables, v);
    }
    return HB_OK;
}

/* The variable that the path names, or else the last of the largest that is no coordinate. */
static hb_status choose(const reading *r, const variable **chosen, hb_error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *part = r->source->part;
    for (guint k = 0; k < r->variables->len; k++) {
        variable *v = &g_array_index(r->variables, variable, k);
        if (v->is_axis || v->type == NC_STRING)
            continue;
        g_ptr_array_add(names, v->name);
        if (part ? g_str_equal(part, v->name)
                 : !*chosen || (v->size >= (*chosen)->size && role_of(r, v->name) == 2))
            *chosen = v;
    }
    g_ptr_array_add(names, NULL);
    return *chosen ? HB_OK
                   : hb_choose_part(r->source->place, "variables of numbers", (char **)names->pdata,
                                    part, &(size_t){0}, err);
}

static void find_shape(reading *r, const variable *chosen)
{
    for (int role = 0; role < 3; role++) {
        for (int k = chosen->rank; k-- > 0;) {
            char name[NC_MAX_NAME + 1] = "";
            nc_inq_dimname(r->file, chosen->dimensions[k], name);
            if (chosen->lengths[k] > 1 && role_of(r, name) == role) {
                r->shape.dimensions[r->shape.rank] = chosen->dimensions[k];
                r->shape.lengths[r->shape.rank++] = chosen->lengths[k];
            }
        }
    }
}

/* Its step along each dimension of the shape; false if it has another that is longer than 1. */
static bool find_strides(const variable *shape, const variable *v, size_t *strides)
{
    size_t stride = 1;
    for (int k = v->rank; k-- > 0; stride *= v->lengths[k]) {
        int d = 0;
        while (d < shape->rank && (shape->dimensions[d] != v->dimensions[k] || strides[d]))
            d++;
        if (d < shape->rank)
            strides[d] = stride;
        else if (v->lengths[k] > 1)
            return false;
    }
    return true;
}

/* Unpacked, and with NaN for what is missing. */
static hb_status read_numbers(const reading *r, const variable *v, double *values, hb_error *err)
{
    static const double unwritten[] = {[NC_SHORT] = NC_FILL_SHORT,
                                       [NC_INT] = NC_FILL_INT,
                                       [NC_FLOAT] = NC_FILL_FLOAT,
                                       [NC_DOUBLE] = NC_FILL_DOUBLE,
                                       [NC_STRING] = 0};
    NC_TRY(nc_get_var_double(r->file, v->id, values));
    double codes[] = {unwritten[v->type] ? unwritten[v->type] : NAN, NAN, NAN, NAN, NAN};
    double valid[] = {-INFINITY, INFINITY}, scale = 1, offset = 0;
    numbers_of(r, v->id, "_FillValue", 1, codes);
    numbers_of(r, v->id, "missing_value", G_N_ELEMENTS(codes) - 1, codes + 1);
    numbers_of(r, v->id, "valid_range", 2, valid);
    numbers_of(r, v->id, "valid_min", 1, valid);
    numbers_of(r, v->id, "valid_max", 1, valid + 1);
    numbers_of(r, v->id, "scale_factor", 1, &scale);
    numbers_of(r, v->id, "add_offset", 1, &offset);
    g_autofree char *is_unsigned = text_of(r, v->id, "_Unsigned");
    const double wrap = !g_str_equal(is_unsigned, "true") ? 0
                        : v->type == NC_BYTE              ? 0x100
                        : v->type == NC_SHORT             ? 0x10000
                                                          : 0;
    valid[1] += valid[1] < 0 ? wrap : 0;
    for (size_t i = 0; i < v->size; i++) {
        const double x = values[i] + (values[i] < 0 ? wrap : 0);
        bool missing = x < valid[0] || x > valid[1];
        for (size_t k = 0; k < G_N_ELEMENTS(codes); k++)
            missing |= values[i] == (v->type == NC_FLOAT ? (float)codes[k] : codes[k]);
        values[i] = missing ? NAN : x * scale + offset;
    }
    return HB_OK;
}

/* Repeats it along the dimensions that it lacks. One without an id counts from 0. */
static hb_status add_column(const reading *r, const variable *v, hb_error *err)
{
    size_t strides[MOST_DIMENSIONS] = {0};
    const hb_frame *frame = &r->dataset->content.table;
    const bool texts = v->type == NC_STRING;
    if (!find_strides(&r->shape, v, strides))
        return HB_OK;
    HB_TRY(hb_source_afford(r->source, frame->rows, frame->count + 1, err));
    g_autofree double *values = g_new0(double, (size_t)v->size);
    g_autofree char **strings = texts ? g_new0(char *, (size_t)v->size) : NULL;
    if (texts)
        NC_TRY(nc_get_var_string(r->file, v->id, strings));
    else if (v->id >= 0)
        HB_TRY(read_numbers(r, v, values, err));
    const hb_column *c = hb_dataset_add(r->dataset, v->name, texts);
    for (size_t i = 0; i < frame->rows; i++) {
        size_t k = 0;
        for (size_t d = 0, rest = i; rest; rest /= r->shape.lengths[d++])
            k += rest % r->shape.lengths[d] * strides[d];
        if (texts)
            c->texts[i] = g_strdup(strings[k] ? strings[k] : "");
        else
            c->values[i] = v->id >= 0 ? values[k] : k;
    }
    if (texts)
        nc_free_string(v->size, strings);
    return HB_OK;
}

static variable axis_of(const reading *r, int d)
{
    for (guint k = 0; k < r->variables->len; k++) {
        const variable *v = &g_array_index(r->variables, variable, k);
        if (v->is_axis && v->dimensions[0] == r->shape.dimensions[d])
            return *v;
    }
    const size_t length = r->shape.lengths[d];
    variable counter = {-1, 1, {r->shape.dimensions[d]}, {length}, length, NC_INT};
    nc_inq_dimname(r->file, r->shape.dimensions[d], counter.name);
    return counter;
}

/* Stations and curved grids are placed by a variable for x and one for y. */
static bool find_places(const reading *r, variable places[2])
{
    const variable *found[3] = {0};
    for (guint k = 0; k < r->variables->len; k++) {
        const variable *v = &g_array_index(r->variables, variable, k);
        const int role = role_of(r, v->name);
        if (!found[role] && v->type != NC_STRING &&
            find_strides(&r->shape, v, (size_t[MOST_DIMENSIONS]){0}))
            found[role] = v;
    }
    if (found[0] && found[1])
        places[0] = *found[0], places[1] = *found[1];
    return found[0] && found[1];
}

/* Evenly spaced axes, to a fiftieth of a step as single precision may leave them. */
static void find_plane(const reading *r, bool placed)
{
    hb_dataset *d = r->dataset;
    d->plane = (hb_image){r->shape.lengths[0], r->shape.lengths[1], HB_ANY_DEPTH,
                          .from_below = true, .placed = placed};
    bool even = true;
    for (size_t a = 0, stride = 1; even && a < 2; stride *= r->shape.lengths[a++]) {
        const double *x = d->content.table.columns[a].values;
        const size_t last = r->shape.lengths[a] - 1;
        const double step = (x[last * stride] - x[0]) / last;
        for (size_t i = 0; i <= last; i++)
            even &= fabs(x[i * stride] - x[0] - i * step) < fabs(step) / 50;
        hb_dataset_place(d, a, x[0], step);
    }
    if (!even)
        d->plane.width = d->plane.height = 0;
}

static char *find_crs(const reading *r, const variable *chosen, const variable *x)
{
    g_autofree char *mapping = text_of(r, chosen->id, "grid_mapping"),
                    *units = text_of(r, x->id, "units");
    int id;
    if (g_str_has_prefix(x->name, "lon") && nc_inq_varid(r->file, mapping, &id) != NC_NOERR)
        return g_strdup("EPSG:4326");
    if (nc_inq_varid(r->file, *mapping ? mapping : "spatial_ref", &id) != NC_NOERR ||
        g_str_equal(units, "km"))
        return NULL;
    g_autofree char *wkt = text_of(r, id, "crs_wkt"), *old = text_of(r, id, "spatial_ref");
    return *wkt || *old ? g_utf8_make_valid(*wkt ? wkt : old, -1) : NULL;
}

static hb_status read_file(reading *r, hb_error *err)
{
    hb_dataset *d = r->dataset;
    const variable *chosen = NULL;
    HB_TRY(list_variables(r, err));
    HB_TRY(choose(r, &chosen, err));
    g_assert(chosen);
    HB_TRY(hb_source_afford(r->source, chosen->size, 1, err));
    d->content.table.rows = chosen->size;
    find_shape(r, chosen);

    variable places[MOST_DIMENSIONS] = {0};
    int given = 0, labelled = 0;
    for (int k = 0; k < r->shape.rank; k++) {
        places[k] = axis_of(r, k);
        given += places[k].id >= 0;
        labelled += places[k].type == NC_STRING;
    }
    const bool gridded =
        (r->shape.rank > 1 && given == r->shape.rank && !labelled) || !find_places(r, places);
    d->axes = !gridded ? 2 : labelled || given + r->shape.rank == 1 ? 0 : r->shape.rank;
    for (size_t k = 0; k < d->axes; k++)
        HB_TRY(add_column(r, &places[k], err));
    for (guint k = 0; k < r->variables->len; k++) {
        const variable *v = &g_array_index(r->variables, variable, k);
        if (v != chosen && !hb_frame_find(&d->content.table, v->name))
            HB_TRY(add_column(r, v, err));
    }
    HB_TRY(add_column(r, chosen, err));
    if (gridded && d->axes == 2)
        find_plane(r, given == 2);
    if (d->axes > 1 && places[0].id >= 0)
        d->crs = find_crs(r, chosen, places);
    return hb_dataset_choose(r->source, "variables of numbers", d, err);
}

/* The library reads a classic header in blocks, which may reach past the end of a small file. */
static int open_padded(const hb_source *source, char **bytes, int *file)
{
    const size_t size = source->size + (1 << 16);
    *bytes = memcpy(g_malloc0(size), source->bytes, source->size);
    return nc_open_mem("input.nc", NC_NOWRITE, size, *bytes, file);
}

static hb_status open_and_read(void *context, hb_error *err)
{
    reading *r = context;
    NC_TRY(hb_netcdf_start());
    HB_TRY(hb_seal(err));
    g_autofree char *padded = NULL;
    const int opened =
        nc_open_mem("input.nc", NC_NOWRITE, r->source->size, r->source->bytes, &r->file);
    NC_TRY(opened == EPERM ? open_padded(r->source, &padded, &r->file) : opened);
    const hb_status status = read_file(r, err);
    nc_close(r->file);
    return status;
}

hb_status hb_netcdf_read(const hb_source *source, hb_dataset *dataset, hb_error *err)
{
    const char *fault =
        *source->bytes == 'C' ? hb_netcdf_classic_fault(source->bytes, source->size) : NULL;
    if (fault)
        return hb_source_damaged(source, fault, err);
    g_autoptr(GArray) variables = g_array_new(false, false, sizeof(variable));
    hb_status status;
#pragma omp critical(netcdf)
    status =
        hb_on_own_thread(open_and_read, &(reading){source, dataset, .variables = variables}, err);
    return status;
}
