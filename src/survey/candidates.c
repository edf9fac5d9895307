#include <math.h>

#include "setup/columns.h"
#include "setup/missing.h"
#include "survey/survey.h"

/* Columns called x, y and z, and no others, are those axes in whatever order they come. */
static void order_axes(GPtrArray *names)
{
    for (guint d = 0; d < names->len; d++)
        if (d == HB_MAX_DIMENSION ||
            !g_ptr_array_find_with_equal_func(names, hb_coordinate_names[d], g_str_equal, NULL))
            return;
    for (guint d = 0; d < names->len; d++)
        names->pdata[d] = (char *)hb_coordinate_names[d];
}

/* All columns, but for labels and those that only number the rows of a points.csv; on the sphere,
 * unit vectors or else longitude and latitude, if the table has them among others. */
static hb_value *default_terms(const hb_design *design)
{
    const char *const *all = hb_table_names(design->table);
    const bool vectors = design->on_sphere && g_strv_contains(all, "x1");
    const char *const *degrees =
        design->on_sphere && !vectors ? hb_lon_and_lat(design->table) : NULL;
    const char *wanted = vectors ? "^x[1-9][0-9]*$" : "^(?!(sample|candidate)$)";
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (size_t j = 0; degrees ? j < 2 : all[j] != NULL; j++)
        if (degrees || (g_regex_match_simple(wanted, all[j], 0, 0) &&
                        !hb_table_holds_labels(design->table, j)))
            g_ptr_array_add(names, (char *)(degrees ? degrees : all)[j]);
    order_axes(names);
    if (!vectors && !degrees && names->len > 0 &&
        hb_table_columns(design->table) > MIN(names->len, 2)) {
        g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
        hb_note(design->result->notes,
                "the candidates' coordinates are taken to be %s; "
                "design.coordinates can name others",
                list);
    }
    const hb_place place = hb_config_place(design->config, "design.candidates");
    hb_value *terms = hb_value_new(HB_LIST, place);
    for (guint j = 0; j < names->len; j++)
        g_ptr_array_add(terms->items, hb_value_new_text(names->pdata[j], place));
    return terms;
}

static hb_status read_columns(const hb_design *design, hb_frame *frame, hb_error *err)
{
    hb_config *config = design->config;
    g_auto(hb_columns) columns = hb_columns_new(config, design->table);
    const char *key = hb_config_has(config, "forward.rays") ? "forward.rays" : "design.coordinates";
    const hb_value *terms = hb_config_get(config, key);
    const hb_value *of_data = hb_config_get(config, "data.coordinates");
    if (!terms && of_data &&
        hb_columns_offer(&columns, "data.coordinates", hb_value_item(of_data, 0))) {
        key = "data.coordinates";
        terms = of_data;
    }
    g_autoptr(hb_value) all = terms ? NULL : default_terms(design);
    terms = terms ? terms : all;
    frame->rows = hb_table_rows(design->table);
    for (size_t j = 0; j < hb_value_count(terms); j++) {
        const hb_value *term = hb_value_item(terms, j);
        hb_frame_add(frame, term->text, NULL);
        if (hb_columns_evaluate(&columns, key, term, &frame->columns[j].values, err) != HB_OK)
            return all ? hb_hint(err, "correct it, or name the columns that place a site in "
                                      "design.coordinates")
                       : err->status;
        for (size_t i = 0; i < frame->rows; i++) {
            if (isnan(frame->columns[j].values[i])) {
                hb_reject(err, hb_table_place(design->table, i), "this candidate has no %s",
                          term->text);
                return hb_hint(err, "fill it in, or remove the row");
            }
        }
    }
    hb_table_remark(design->table, design->result->notes);
    if (frame->count > 0)
        return hb_check_strays(config, design->table, frame, err);
    hb_reject(err, terms->place, "the table of candidates has no column of numbers");
    return hb_hint(err, "give each site's coordinates, a column an axis");
}

static hb_status check_latitudes(const hb_design *design, const hb_column *lat, hb_error *err)
{
    for (size_t i = 0; i < hb_table_rows(design->table); i++) {
        if (fabs(lat->values[i]) > 90) {
            hb_reject(err, hb_table_place(design->table, i),
                      "the latitude, %s, is %g, past the pole", lat->name, lat->values[i]);
            return hb_hint(err, "are the columns swapped? design.coordinates takes the longitude "
                                "first, in degrees");
        }
    }
    return HB_OK;
}

/* Two columns on S^2 are degrees; otherwise they are directions, which may also give d. */
static hb_status place_on_sphere(hb_design *design, const hb_frame *columns, hb_error *err)
{
    const hb_place place = hb_config_place(design->config, "design.candidates");
    if (!hb_config_has(design->config, "domain.dimension") && columns->count > 3) {
        HB_TRY(hb_sphere_check_dimension((int)columns->count - 1, place, err));
        design->sphere_dimension = columns->count - 1;
        design->axes = 0;
    }
    const size_t d = design->sphere_dimension;
    if (d == 2 && columns->count == 2) {
        design->candidates = hb_design_places_at(design, columns);
        return check_latitudes(design, columns->columns + 1, err);
    }
    if (columns->count != d + 1) {
        hb_reject(err, place, "the candidates have %zu coordinates, but a point of S^%zu has %zu",
                  columns->count, d, d + 1);
        return hb_hint(err, "name them in design.coordinates, or change domain.dimension");
    }
    g_autoptr(hb_matrix) vectors = hb_design_vectors(design, columns, 0, columns->rows);
    HB_TRY(hb_sphere_normalise(vectors, place, err));
    design->candidates = hb_design_places(design, vectors);
    return HB_OK;
}

hb_status hb_design_read_candidates(hb_design *design, hb_error *err)
{
    HB_TRY(hb_read_table(design->config, "design.candidates", &design->table, err));
    g_auto(hb_frame) columns = {0};
    HB_TRY(read_columns(design, &columns, err));
    if (design->sphere_dimension)
        return place_on_sphere(design, &columns, err);
    design->axes = columns.count;
    design->candidates = hb_frame_copy(&columns);
    return HB_OK;
}
