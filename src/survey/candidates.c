#include <math.h>

#include "setup/columns.h"
#include "setup/data.h"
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
static hb_value *default_terms(const hb_survey *survey)
{
    const hb_dataset *dataset = NULL; /* Already read. It may say which columns are its places. */
    hb_config_dataset(survey->config, "design.candidates", &dataset, &(hb_error){0});
    const size_t width = dataset && dataset->axes ? dataset->axes : hb_table_columns(survey->table);
    const char *const *all = hb_table_names(survey->table);
    const bool vectors = survey->on_sphere && g_strv_contains(all, "x1");
    const char *const *degrees =
        survey->on_sphere && !vectors ? hb_lon_and_lat(survey->table) : NULL;
    const char *wanted = vectors ? "^x[1-9][0-9]*$" : "^(?!(sample|candidate)$)";
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (size_t j = 0; j < (degrees ? 2 : width); j++)
        if (degrees || (g_regex_match_simple(wanted, all[j], 0, 0) &&
                        !hb_table_holds_labels(survey->table, j)))
            g_ptr_array_add(names, (char *)(degrees ? degrees : all)[j]);
    order_axes(names);
    if (!vectors && !degrees && names->len > 0 && width > MIN(names->len, 2)) {
        g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
        hb_note(survey->result->notes,
                "the candidates' coordinates are taken to be %s; "
                "design.coordinates can name others",
                list);
    }
    const hb_place place = hb_config_place(survey->config, "design.candidates");
    hb_value *terms = hb_value_new(HB_LIST, place);
    for (guint j = 0; j < names->len; j++)
        g_ptr_array_add(terms->items, hb_value_new_text(names->pdata[j], place));
    return terms;
}

static hb_status read_columns(const hb_survey *survey, hb_frame *frame, hb_error *err)
{
    hb_config *config = survey->config;
    g_auto(hb_columns) columns = hb_columns_new(config, survey->table);
    const char *key = hb_config_has(config, "forward.rays") ? "forward.rays" : "design.coordinates";
    const hb_value *terms = hb_config_get(config, key);
    const hb_value *of_data = hb_config_get(config, "data.coordinates");
    if (!terms && of_data &&
        hb_columns_offer(&columns, "data.coordinates", hb_value_item(of_data, 0))) {
        key = "data.coordinates";
        terms = of_data;
    }
    g_autoptr(hb_value) all = terms ? NULL : default_terms(survey);
    terms = terms ? terms : all;
    frame->rows = hb_table_rows(survey->table);
    for (size_t j = 0; j < hb_value_count(terms); j++) {
        const hb_value *term = hb_value_item(terms, j);
        hb_frame_add(frame, term->text, NULL);
        if (hb_columns_evaluate(&columns, key, term, &frame->columns[j].values, err) != HB_OK)
            return all ? hb_hint(err, "correct it, or name the columns that place a site in "
                                      "design.coordinates")
                       : err->status;
        for (size_t i = 0; i < frame->rows; i++) {
            if (isnan(frame->columns[j].values[i])) {
                hb_reject(err, hb_table_place(survey->table, i), "this candidate has no %s",
                          term->text);
                return hb_hint(err, "fill it in, or remove the row");
            }
        }
    }
    hb_table_remark(survey->table, survey->result->notes);
    if (frame->count > 0)
        return hb_check_strays(config, survey->table, frame, err);
    hb_reject(err, terms->place, "the table of candidates has no column of numbers");
    return hb_hint(err, "give each site's coordinates, a column an axis");
}

static hb_status check_latitudes(const hb_survey *survey, const hb_column *lat, hb_error *err)
{
    for (size_t i = 0; i < hb_table_rows(survey->table); i++) {
        if (fabs(lat->values[i]) > 90) {
            hb_reject(err, hb_table_place(survey->table, i),
                      "the latitude, %s, is %g, past the pole", lat->name, lat->values[i]);
            return hb_hint(err, "are the columns swapped? design.coordinates takes the longitude "
                                "first, in degrees");
        }
    }
    return HB_OK;
}

/* Two columns on S^2 are degrees; otherwise they are directions, which may also give d. */
static hb_status place_on_sphere(hb_survey *survey, const hb_frame *columns, hb_error *err)
{
    const hb_place place = hb_config_place(survey->config, "design.candidates");
    if (!hb_config_has(survey->config, "domain.dimension") && columns->count > 3) {
        HB_TRY(hb_sphere_check_dimension((int)columns->count - 1, place, err));
        survey->sphere_dimension = columns->count - 1;
        survey->axes = 0;
    }
    const size_t d = survey->sphere_dimension;
    if (d == 2 && columns->count == 2) {
        survey->candidates = hb_survey_places_at(survey, columns);
        return check_latitudes(survey, columns->columns + 1, err);
    }
    if (columns->count != d + 1) {
        hb_reject(err, place, "the candidates have %zu coordinates, but a point of S^%zu has %zu",
                  columns->count, d, d + 1);
        return hb_hint(err, "name them in design.coordinates, or change domain.dimension");
    }
    g_autoptr(hb_matrix) vectors = hb_survey_vectors(survey, columns, 0, columns->rows);
    HB_TRY(hb_sphere_normalise(vectors, place, err));
    survey->candidates = hb_survey_places(survey, vectors);
    return HB_OK;
}

hb_status hb_survey_read_candidates(hb_survey *survey, hb_error *err)
{
    HB_TRY(hb_read_table(survey->config, "design.candidates", &survey->table, err));
    g_auto(hb_frame) columns = {0};
    HB_TRY(read_columns(survey, &columns, err));
    g_auto(hb_columns) all = hb_columns_new(survey->config, survey->table);
    survey->terms.count = survey->terms.listed = columns.rows;
    if (survey->measured)
        HB_TRY(hb_setup_terms(&survey->setup, &all, &survey->terms, err));
    if (survey->sphere_dimension)
        return place_on_sphere(survey, &columns, err);
    survey->axes = columns.count;
    survey->candidates = hb_frame_copy(&columns);
    return HB_OK;
}
