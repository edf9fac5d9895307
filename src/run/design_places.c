#include <math.h>

#include "domain/harmonics.h"
#include "run/design_parts.h"
#include "setup/columns.h"

enum { EVEN_NODES = 4000 };

static void add_vectors(hb_frame *places, const hb_matrix *vectors)
{
    for (size_t j = 0; j < vectors->columns; j++) {
        g_autofree char *name = g_strdup_printf("x%zu", j + 1);
        hb_frame_add(places, name, g_new(double, places->rows + 1));
        for (size_t i = 0; i < places->rows; i++)
            places->columns[places->count - 1].values[i] = vectors->value[i * vectors->columns + j];
    }
}

hb_frame hb_design_places(const hb_design *design, const hb_matrix *points)
{
    const hb_frame *nodes = &design->nodes;
    const bool on_sphere = design->result->sphere_dimension > 0;
    hb_frame places = {.rows = points->rows};
    for (size_t j = 0; j < design->result->axes; j++)
        hb_frame_add(&places,
                     j < nodes->count ? nodes->columns[j].name
                     : on_sphere      ? (j ? "lat" : "lon")
                                      : hb_coordinate_names[j],
                     g_new(double, places.rows + 1));
    for (size_t i = 0; places.count && i < places.rows; i++) {
        const double *x = points->value + i * points->columns;
        if (on_sphere)
            hb_unit_to_lonlat(x, places.columns[0].values + i, places.columns[1].values + i);
        for (size_t j = 0; !on_sphere && j < places.count; j++)
            places.columns[j].values[i] = x[j];
    }
    if (on_sphere)
        add_vectors(&places, points);
    return places;
}

hb_matrix *hb_design_vectors(const hb_design *design, const hb_frame *places, size_t first,
                             size_t count)
{
    const size_t width = design->result->sphere_dimension + 1;
    hb_matrix *vectors = hb_matrix_dense(count, width);
    for (size_t j = 0; j < width; j++)
        for (size_t i = 0; i < count; i++)
            vectors->value[i * width + j] =
                places->columns[places->count - width + j].values[first + i];
    return vectors;
}

static hb_frame places_at(const hb_design *design, const hb_frame *coordinates)
{
    hb_frame places = hb_frame_copy(coordinates);
    if (design->result->sphere_dimension != 2)
        return places;
    g_autoptr(hb_matrix) vectors = hb_matrix_dense(places.rows, 3);
    for (size_t i = 0; i < places.rows; i++)
        hb_lonlat_to_unit(places.columns[0].values[i], places.columns[1].values[i],
                          vectors->value + 3 * i);
    add_vectors(&places, vectors);
    return places;
}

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
    hb_result *outline = design->result->outline;
    const bool vectors = outline->on_sphere && g_strv_contains(all, "x1");
    const char *const *degrees =
        outline->on_sphere && !vectors ? hb_lon_and_lat(design->table) : NULL;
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
        hb_note(outline->notes,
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
    if (frame->count > 0)
        return HB_OK;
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
    hb_design_result *result = design->result;
    const hb_place place = hb_config_place(design->config, "design.candidates");
    if (!hb_config_has(design->config, "domain.dimension") && columns->count > 3) {
        HB_TRY(hb_sphere_check_dimension((int)columns->count - 1, place, err));
        result->sphere_dimension = columns->count - 1;
        result->axes = 0;
    }
    const size_t d = result->sphere_dimension;
    if (d == 2 && columns->count == 2) {
        design->candidates = places_at(design, columns);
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

static hb_status read_candidates(hb_design *design, hb_error *err)
{
    HB_TRY(hb_read_table(design->config, "design.candidates", &design->table, err));
    g_auto(hb_frame) columns = {0};
    HB_TRY(read_columns(design, &columns, err));
    if (design->result->sphere_dimension)
        return place_on_sphere(design, &columns, err);
    design->result->axes = columns.count;
    design->candidates = hb_frame_copy(&columns);
    return HB_OK;
}

/* Whether the prior can do without a grid, and nothing asks for one. */
static bool is_gridless(const hb_design *design)
{
    hb_config *config = design->config;
    const size_t d = design->result->sphere_dimension;
    if (!design->table || d == 2)
        return false;
    const char *keys[] = {"domain.points",
                          "domain.lower",
                          "domain.upper",
                          "forward",
                          "data.file",
                          "data.truth",
                          NULL};
    if (hb_first_given(config, keys))
        return false;
    const bool scores_a_set = design->modelled && design->method.kind == HB_GIVEN;
    return hb_prior_is_kernel(config) && !hb_non_gaussian_key(config) &&
           (!scores_a_set || d || design->result->axes > HB_MAX_DIMENSION);
}

static hb_status check_dimension(const hb_design *design, hb_error *err)
{
    const size_t d = design->result->sphere_dimension, axes = design->result->axes;
    const size_t of_data = design->setup.data.coordinates.count;
    if (d && d != 2) {
        hb_reject(err, hb_config_place(design->config, "domain.dimension"),
                  "on S^%zu there are no nodes, and so no field or data", d);
        return hb_hint(err, "list sites in design.candidates and use a kernel; or leave out prior, "
                            "forward and data, to score the points alone");
    }
    const hb_place place = hb_config_place(design->config, "design.candidates");
    if (hb_config_has(design->config, "forward.rays")) {
        if (design->table)
            return HB_OK;
        hb_reject(err, place, "with forward.rays, a design needs a table of rays to choose from");
        return hb_hint(err, "name one in design.candidates, with the columns of forward.rays");
    }
    if (design->table && hb_rays_key(design->config)) {
        hb_reject(err, place, "with forward.radon, the candidates are its beams");
        return hb_hint(err, "leave design.candidates out, or list rays with forward.rays");
    }
    if (design->table && axes > HB_MAX_DIMENSION) {
        hb_reject(err, place, "the candidates have %zu coordinates, and a grid has at most %d",
                  axes, HB_MAX_DIMENSION);
        return hb_hint(err, "name fewer in design.coordinates; or use a kernel, with no domain, "
                            "forward or data");
    }
    if (design->table && of_data && of_data != axes) {
        hb_reject(err, place, "the candidates have %zu coordinates, and the data %zu", axes,
                  of_data);
        return hb_hint(err, "name the candidates' in design.coordinates");
    }
    return HB_OK;
}

/* The table of candidates is lent to the setup in `slot`, unless that is NULL, so that the domain
 * is fitted to them and checked against them. */
static hb_status make_domain(hb_design *design, hb_setup *setup, hb_sites *slot, hb_error *err)
{
    HB_TRY(hb_setup_matrices(setup, err));
    HB_TRY(hb_setup_imaging(setup, err));
    const size_t count = design->candidates.rows;
    if (design->table && setup->forward_matrix && setup->forward_matrix->rows != count) {
        hb_reject(err, hb_config_place(design->config, "design.candidates"),
                  "there are %zu candidates, but forward.matrix has %zu rows", count,
                  setup->forward_matrix->rows);
        return hb_hint(err, "list one for each row, or leave design.candidates out");
    }
    if (!design->table || !slot || hb_rays_key(design->config))
        return hb_setup_domain(setup, err);
    *slot = (hb_sites){design->table, .listed = count, .count = count, .coordinates.rows = count};
    hb_frame_gather(&slot->coordinates, &design->candidates, 0, design->result->axes, 0, NULL);
    const hb_status status = hb_setup_domain(setup, err);
    slot->table = NULL;
    return status;
}

static hb_status make_measured_domain(hb_design *design, hb_error *err)
{
    hb_setup *setup = &design->setup;
    setup->candidates = design->table ? &design->candidates : NULL;
    HB_TRY(make_domain(design, setup, NULL, err));
    design->data = places_at(design, &setup->data.coordinates);
    if (!design->table || hb_own_rows_key(setup))
        return HB_OK;
    g_autoptr(hb_result) outline = hb_result_new(); /* Only to check the candidates. */
    g_auto(hb_setup) again = {design->config, outline, .problem = g_new0(hb_problem, 1)};
    return make_domain(design, &again, &again.data, err);
}

/* Nobody wants to measure in the margin that the default domain has around the data. */
static hb_frame candidate_nodes(const hb_design *design)
{
    g_autoptr(GArray) within = hb_nodes_within_margin(&design->setup);
    hb_frame nodes = {.rows = within ? within->len : design->nodes.rows};
    hb_frame_gather(&nodes, &design->nodes, 0, design->nodes.count, 0,
                    within ? &g_array_index(within, size_t, 0) : NULL);
    return nodes;
}

static hb_status make_nodes(hb_design *design, hb_error *err)
{
    hb_setup *setup = &design->setup;
    HB_TRY(check_dimension(design, err));
    HB_TRY(design->measured ? make_measured_domain(design, err)
                            : make_domain(design, setup, &setup->data, err));
    design->nodes = places_at(design, &setup->result->field);
    if (!design->table) {
        if (hb_rays_key(design->config))
            HB_TRY(hb_setup_beams(setup, &design->candidates, err));
        else
            design->candidates = setup->forward_matrix
                                     ? hb_node_frame(NULL, setup->forward_matrix->rows)
                                     : candidate_nodes(design);
        design->result->axes = setup->on_sphere ? 2 : design->candidates.count;
    }
    if (!setup->on_sphere)
        return HB_OK;
    g_autoptr(hb_matrix) even = NULL;
    HB_TRY(hb_sphere_draw(hb_sphere_family_named("fibonacci"),
                          &(hb_sphere_request){2, EVEN_NODES, -1, HB_NOWHERE}, NULL, &even, err));
    design->even_nodes = hb_design_places(design, even);
    return HB_OK;
}

hb_status hb_design_lay_out(hb_design *design, hb_error *err)
{
    hb_config *config = design->config;
    hb_design_result *result = design->result;
    hb_setup *setup = &design->setup;
    *setup = (hb_setup){config, result->outline, .problem = g_new0(hb_problem, 1)};
    setup->wants_few_nodes =
        hb_design_is_cubic(design) && !hb_config_has(config, "design.candidates");
    if (result->outline->on_sphere) {
        const hb_value *d = hb_config_get(config, "domain.dimension");
        result->sphere_dimension = d ? (size_t)d->number : 2;
        result->axes = result->sphere_dimension == 2 ? 2 : 0;
    }
    if (design->measured)
        HB_TRY(hb_setup_read_data(setup, err));
    if (hb_config_has(config, "design.candidates"))
        HB_TRY(read_candidates(design, err));
    design->gridless = is_gridless(design);
    if (design->gridless) {
        design->nodes = hb_frame_copy(&design->candidates);
        result->outline->field = hb_frame_copy(&design->candidates);
        setup->unknowns = design->nodes.rows;
        return HB_OK;
    }
    const bool needs_nodes =
        design->modelled || (hb_design_has_candidates(design) && !design->table);
    return needs_nodes ? make_nodes(design, err) : HB_OK;
}
