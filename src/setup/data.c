#include <math.h>

#include "setup/choices.h"
#include "setup/columns.h"
#include "setup/coordinates.h"
#include "setup/copies.h"
#include "setup/data.h"
#include "setup/datasets.h"
#include "setup/labels.h"
#include "setup/likelihood.h"
#include "setup/missing.h"
#include "setup/observations.h"
#include "setup/pictures.h"
#include "setup/points_table.h"
#include "setup/rays.h"

/* data.error, unless that is a picture. */
static const hb_value *error_term(hb_config *config)
{
    const hb_value *error = hb_config_get(config, "data.error");
    return error && !error->is_path ? error : NULL;
}

static hb_status add_terms(hb_columns *columns, const char *key, const hb_value *terms,
                           hb_frame *frame, hb_error *err)
{
    frame->rows = hb_table_rows(columns->table);
    for (size_t k = 0; k < hb_value_count(terms); k++) {
        const hb_value *term = hb_value_item(terms, k);
        hb_frame_add(frame, term->text, NULL);
        HB_TRY(hb_columns_fixed(columns, key, term, &frame->columns[k].values, err));
    }
    return HB_OK;
}

/* Term j of the sites, as hb_sites_column counts them. Keeps what theta may need to evaluate it. */
static hb_status read_varying(hb_columns *columns, const char *key, const hb_value *term, size_t j,
                              hb_sites *sites, double **values, hb_error *err)
{
    HB_TRY(hb_columns_evaluate(columns, key, term, values, err));
    hb_formula *formula = hb_columns_learned(columns, key, term);
    if (!formula)
        return HB_OK;
    if (!sites->formulas)
        sites->formulas = g_ptr_array_new_with_free_func((GDestroyNotify)hb_formula_release);
    g_ptr_array_set_size(sites->formulas, (int)j);
    g_ptr_array_add(sites->formulas, formula);
    hb_columns_name(columns, &sites->columns);
    return hb_columns_keep(columns, formula, &sites->columns, err);
}

/* The covariates that are numbers, and then the errors; either setting may be NULL. */
static hb_status read_terms(const hb_setup *setup, hb_columns *columns, const hb_value *covariates,
                            const hb_value *error, hb_sites *sites, hb_error *err)
{
    hb_frame *frame = &sites->covariates;
    frame->rows = sites->count;
    for (size_t k = 0; k < hb_value_count(covariates); k++) {
        const hb_value *term = hb_value_item(covariates, k);
        if (hb_is_factor(setup, term))
            continue;
        hb_frame_add(frame, term->text, NULL);
        HB_TRY(read_varying(columns, "data.covariates", term, frame->count - 1, sites,
                            &frame->columns[frame->count - 1].values, err));
    }
    return error ? read_varying(columns, "data.error", error, frame->count, sites, &sites->errors,
                                err)
                 : HB_OK;
}

static hb_status read_coordinates(hb_columns *columns, const hb_value *terms, hb_sites *sites,
                                  hb_error *err)
{
    HB_TRY(add_terms(columns, "data.coordinates", terms, &sites->coordinates, err));
    /* `err` then still says where the format failed to fit the last column that was tried. */
    if (terms && hb_config_has(columns->config, "data.dates") && !columns->found_dates) {
        g_autofree char *cause = g_strdup(err->cause), *where = g_strdup(err->where);
        hb_reject(err, hb_config_place(columns->config, "data.dates"),
                  "data.dates fits no column of data.coordinates (%s: %s)", where, cause);
        return hb_hint(err, "correct the date, or the format: 19580329 is \"%%Y%%m%%d\"");
    }
    return hb_check_strays(columns->config, columns->table, &sites->coordinates, err);
}

static hb_status check_errors(const hb_table *table, const hb_sites *sites, hb_error *err)
{
    for (size_t i = 0; sites->errors && i < sites->count; i++) {
        if (!(sites->errors[i] >= 1e-100 && sites->errors[i] <= 1e100)) {
            hb_reject(err, hb_site_place(table, sites, i),
                      "data.error is %g here, but it must be %s", sites->errors[i],
                      sites->errors[i] > 0 ? "from 1e-100 to 1e100" : "positive");
            return hb_hint(err, "give each row a standard deviation, or NA to leave the row out");
        }
    }
    return HB_OK;
}

static bool describes_data(hb_config *config, const char *column)
{
    static const char *const keys[] = {"data.exposure", "data.trials", "data.censored",
                                       "forward.response"};
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
        if (hb_config_has(config, keys[k]) &&
            hb_term_mentions(hb_config_text(config, keys[k]), column) && !g_str_equal(column, "v"))
            return true;
    return false;
}

/* By default the last column, unless that has another part to play. */
static hb_status read_values(const hb_setup *setup, hb_columns *columns, hb_sites *sites,
                             hb_error *err)
{
    hb_config *config = columns->config;
    if (!hb_config_has(config, "data.value")) {
        const size_t last = hb_table_columns(setup->table) - 1;
        const char *name = hb_table_names(setup->table)[last];
        if (columns->loaded[last] || hb_is_label_column(setup, last) ||
            describes_data(config, name)) {
            hb_reject(
                err, hb_config_place(config, "data.file"),
                "data.value is not given, and the last column, \"%s\", is not the measurement",
                name);
            return hb_hint(err, "name the measurement's column in data.value");
        }
        const hb_status status = hb_columns_load(columns, last, "data.value", err);
        sites->values = g_steal_pointer(&columns->loaded[last]);
        sites->censoring = g_steal_pointer(&columns->sides[last]);
        if (status != HB_OK && last > 0)
            g_strlcat(err->hint, "; or name another column in data.value", sizeof err->hint);
        return status;
    }
    const hb_value *term = hb_config_get(config, "data.value");
    HB_TRY(hb_columns_fixed(columns, "data.value", term, &sites->values, err));
    return hb_columns_sides(columns, term, &sites->censoring, err);
}

static bool has_row(const hb_frame *frame, size_t i)
{
    for (size_t j = 0; j < frame->count; j++)
        if (frame->columns[j].values && isnan(frame->columns[j].values[i]))
            return false;
    return true;
}

static bool is_complete(const hb_sites *sites, size_t i)
{
    const double *arrays[] = {sites->values, sites->errors, sites->exposures, sites->trials};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++)
        if (arrays[k] && isnan(arrays[k][i]))
            return false;
    return has_row(&sites->coordinates, i) && has_row(&sites->covariates, i) &&
           has_row(&sites->rays, i) && has_row(&sites->columns, i);
}

/* Nothing was found, as nothing was looked at. */
static bool is_unexposed(const hb_sites *sites, size_t i)
{
    return sites->values[i] == 0 && ((sites->exposures && sites->exposures[i] == 0) ||
                                     (sites->trials && sites->trials[i] == 0));
}

static void drop_incomplete_rows(const hb_setup *setup)
{
    hb_sites *sites = &setup->model->data;
    GPtrArray *notes = setup->result->notes;
    g_autofree bool *unlabelled = hb_rows_without_labels(setup);
    g_autofree size_t *kept = g_new(size_t, sites->count);
    size_t count = 0, unobserved = 0, unexposed = 0;
    for (size_t i = 0; i < sites->count; i++) {
        kept[count] = i;
        unexposed += is_unexposed(sites, i);
        count += is_complete(sites, i) && !is_unexposed(sites, i) && !(unlabelled && unlabelled[i]);
        unobserved += isnan(sites->values[i]) != 0;
    }
    if (unobserved)
        hb_note(notes, "%s, and so not observed: %zu of %zu",
                setup->table                                ? "rows with no value"
                : setup->data_picture.depth == HB_ANY_DEPTH ? "pixels with no data"
                                                            : "pixels that are transparent",
                unobserved, sites->count);
    if (unexposed)
        hb_note(notes, "rows left out for a value of 0 from no exposure or no trials: %zu",
                unexposed);
    if (count + unobserved + unexposed < sites->count)
        hb_note(notes, "rows left out for a missing coordinate, error or covariate: %zu",
                sites->count - count - unobserved - unexposed);
    if (count < sites->count)
        hb_sites_select(sites, count, kept);
}

/* Whether the settings give the table's own shape to the data: a grid's, or a sinogram's. */
static bool fits_whole(hb_config *config, const hb_table *table)
{
    const size_t rows = hb_table_rows(table), width = hb_table_columns(table);
    const char *points = hb_config_has(config, "data.points") ? "data.points" : "domain.points";
    if (rows == 1 && !hb_table_has_header(table))
        return true;
    if (!hb_config_has(config, "forward.radon.angles"))
        return hb_table_is_plane(table, hb_config_get(config, points));
    if (width == 1 || rows != hb_count_angles(config))
        return false;
    if (!hb_config_has(config, "forward.radon.detectors"))
        hb_config_resolve(config, "forward.radon.detectors", "%zu", width);
    return width == (size_t)hb_config_integer(config, "forward.radon.detectors");
}

/* Whether it has more columns than x, y, z and a value, and they are merely numbered. */
static bool is_array(const hb_table *table)
{
    const size_t width = hb_table_columns(table);
    for (size_t j = 1; j < width; j++)
        if (!g_regex_match_simple("\\d$", hb_table_names(table)[j], 0, 0))
            return false;
    return width > 4;
}

/* With no setting to name a column, the last is read. Refuses tables in which that may be wrong. */
static hb_status check_list(hb_config *config, const hb_table *table, hb_error *err)
{
    static const char *const counted[] = {"domain.points", "forward.matrix", NULL};
    const size_t rows = hb_table_rows(table), width = hb_table_columns(table);
    if (hb_table_may_be_series(table) && !hb_first_given(config, counted)) {
        hb_reject(err, hb_table_place(table, 0),
                  "this 0 may be a value, or the name that pandas gives a column");
        return hb_hint(err, "put a name above it if it is a value, or in its place if not");
    }
    if (!is_array(table))
        return HB_OK;
    hb_reject(err, hb_file_of(config, "data.file"),
              "this is an array of %zu rows and %zu columns, and no setting gives it that shape",
              rows, width);
    if (hb_config_has(config, "forward.radon.angles"))
        return hb_hint(err, "give it a row for each angle and a column for each detector");
    return hb_hint(err,
                   "domain.points = [%zu, %zu] reads it as a grid, a row for each y; or name one "
                   "column in data.value, such as \"%s\"",
                   width, rows, hb_table_names(table)[width - 1]);
}

static hb_status read_columns(hb_setup *setup, hb_error *err)
{
    static const char *const naming[] = {
        "data.value",   "data.coordinates", "data.covariates", "data.groups",
        "forward.rays", "noise.by",         "data.censored",   NULL};
    hb_config *config = setup->config;
    const hb_table *table = setup->table;
    hb_sites *sites = &setup->model->data;
    if (!hb_first_given(config, naming) && !error_term(config)) {
        if (hb_config_has(config, "forward.psf") && !hb_config_has(config, "domain.points") &&
            is_array(table) && hb_table_rows(table) > 1)
            hb_config_resolve(config, "domain.points", "[%zu, %zu]", hb_table_columns(table),
                              hb_table_rows(table));
        if (fits_whole(config, table)) {
            sites->count = sites->listed *= hb_table_columns(table);
            HB_TRY(hb_table_cells(table, &sites->values, err));
            return hb_check_codes(config, "data.value", table, NULL, sites->values, err);
        }
        HB_TRY(check_list(config, table, err));
    }
    g_auto(hb_columns) columns = hb_columns_new(config, table);
    HB_TRY(read_coordinates(&columns, hb_config_get(config, "data.coordinates"), sites, err));
    HB_TRY(hb_find_labels(setup, err));
    HB_TRY(read_terms(setup, &columns, hb_config_get(config, "data.covariates"), error_term(config),
                      sites, err));
    HB_TRY(add_terms(&columns, "forward.rays", hb_config_get(config, "forward.rays"), &sites->rays,
                     err));
    HB_TRY(hb_check_strays(config, table, &sites->rays, err));
    HB_TRY(read_values(setup, &columns, sites, err));
    setup->has_columns = true;
    return hb_read_observations(setup, &columns, sites, err);
}

static hb_status read_png(hb_config *config, hb_image *picture, hb_error *err)
{
    static const char *const keys[] = {"data.value", "data.coordinates", "data.covariates",
                                       "forward.rays", NULL};
    const char *key = error_term(config) ? "data.error" : hb_first_given(config, keys);
    if (key) {
        hb_reject(err, hb_config_place(config, key), "%s names columns, but data.file is a PNG",
                  key);
        return hb_hint(err, "leave it out, or give the data as a table");
    }
    return hb_image_read(hb_config_text(config, "data.file"), picture, err);
}

static hb_status read_pixels(hb_setup *setup, const hb_dataset *dataset, hb_error *err)
{
    hb_config *config = setup->config;
    hb_sites *sites = &setup->model->data;
    HB_TRY(dataset ? hb_read_dataset_picture(config, dataset, &setup->data_picture, err)
                   : read_png(config, &setup->data_picture, err));
    sites->values = hb_take_channel(setup, &setup->data_picture);
    sites->count = sites->listed = setup->data_picture.width * setup->data_picture.height;
    drop_incomplete_rows(setup);
    if (sites->count > 0)
        return hb_setup_distribution(setup, err);
    hb_reject(err, hb_file_of(config, "data.file"), "every pixel is transparent, or has no data");
    return hb_hint(err, "save the picture without its alpha channel, or check its no-data value");
}

static hb_status read_rows(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    hb_sites *sites = &setup->model->data;
    GPtrArray *notes = setup->result->notes;
    HB_TRY(hb_read_table(config, "data.file", &setup->table, err));
    sites->count = sites->listed = hb_table_rows(setup->table);
    if (hb_wants_sphere(config))
        hb_find_lon_and_lat(config, setup->table);
    hb_name_design_coordinates(setup);
    hb_find_compact_dates(config, setup->table, notes);
    HB_TRY(read_columns(setup, err));
    hb_table_remark(setup->table, notes);
    hb_note_day_numbers(&sites->coordinates, notes);
    hb_find_geography(setup);
    const hb_domain_type *shape = hb_chosen_shape(config);
    if (shape->normalise && sites->coordinates.count >= 2)
        shape->normalise(&sites->coordinates);
    drop_incomplete_rows(setup);
    if (sites->count == 0) {
        hb_reject(err, hb_file_of(config, "data.file"),
                  "no row has a value and all that goes with it");
        return hb_hint(err, "check that data.value names the column of measurements");
    }
    HB_TRY(check_errors(setup->table, sites, err));
    HB_TRY(hb_label_data(setup, err));
    HB_TRY(hb_setup_distribution(setup, err));
    /* Counts and limits repeat by chance, and other terms can set two rows apart. */
    if (setup->model->likelihood.distribution->whole || sites->censoring || sites->exposures ||
        sites->response)
        return HB_OK;
    const hb_matrix *K = NULL;
    if (hb_config_has(config, "forward.matrix"))
        HB_TRY(hb_config_matrix(config, hb_config_get(config, "forward.matrix"), &K, err));
    if (K ? K->rows == sites->listed : sites->coordinates.count || sites->rays.count)
        hb_drop_copies(setup, K);
    return HB_OK;
}

static hb_status read_file(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    const hb_dataset *dataset;
    HB_TRY(hb_config_dataset(config, "data.file", &dataset, err));
    if (!dataset)
        return hb_is_png(hb_config_text(config, "data.file")) ? read_pixels(setup, NULL, err)
                                                              : read_rows(setup, err);
    if (hb_dataset_is_picture(config, dataset)) {
        HB_TRY(read_pixels(setup, dataset, err));
    } else {
        HB_TRY(hb_default_to_dataset(setup, dataset, err));
        HB_TRY(read_rows(setup, err));
    }
    hb_adopt_crs(setup, dataset);
    return HB_OK;
}

hb_status hb_setup_data(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    if (hb_config_has(config, "data.file"))
        return read_file(setup, err);
    if (hb_config_has(config, "data.truth"))
        return HB_OK;
    hb_reject(err, hb_config_place(config, "data.file"), "there are no data");
    return hb_hint(err, "name a table in data.file, or simulate from a formula in data.truth");
}

/* The setting, if the table has all that it needs; else NULL. */
static const hb_value *offered(const hb_setup *setup, hb_columns *columns, const char *key)
{
    const hb_value *terms = hb_config_get(setup->config, key);
    for (size_t k = 0; k < hb_value_count(terms); k++)
        if (!hb_is_factor(setup, hb_value_item(terms, k)) &&
            !hb_columns_offer(columns, key, hb_value_item(terms, k)))
            return NULL;
    return terms;
}

hb_status hb_setup_terms(hb_setup *setup, hb_columns *columns, hb_sites *sites, hb_error *err)
{
    const hb_value *error =
        error_term(setup->config) ? offered(setup, columns, "data.error") : NULL;
    HB_TRY(
        read_terms(setup, columns, offered(setup, columns, "data.covariates"), error, sites, err));
    for (size_t i = 0; i < sites->count; i++) {
        if (!is_complete(sites, i)) {
            hb_reject(err, hb_site_place(columns->table, sites, i),
                      "this site lacks a coordinate, covariate or error");
            return hb_hint(err, "fill it in, or remove the row");
        }
    }
    return hb_label_sites(setup, columns->table, sites, err);
}

hb_status hb_setup_targets(hb_setup *setup, size_t dimension, hb_error *err)
{
    hb_config *config = setup->config;
    hb_sites *sites = &setup->model->targets;
    GPtrArray *notes = setup->result->notes;
    const char *const *names = hb_chosen_shape(config)->coordinates;
    HB_TRY(hb_read_table(config, "output.predict", &setup->target_table, err));
    const hb_table *table = setup->target_table;
    sites->count = sites->listed = hb_table_rows(table);
    const hb_place place = hb_config_place(config, "output.predict");
    g_autoptr(hb_value) axes = hb_value_new(HB_LIST, place);
    for (size_t d = 0; d < dimension; d++) {
        const bool named = hb_table_has_header(table) || d >= hb_table_columns(table);
        g_ptr_array_add(axes->items,
                        hb_value_new_text(named ? names[d] : hb_table_names(table)[d], place));
    }
    const hb_value *coordinates = hb_config_get(config, "data.coordinates");
    g_auto(hb_columns) columns = hb_columns_new(config, table);
    HB_TRY(read_coordinates(&columns, coordinates ? coordinates : axes, sites, err));
    hb_table_remark(table, notes);
    hb_note_day_numbers(&sites->coordinates, notes);
    HB_TRY(hb_read_observations(setup, &columns, sites, err));
    HB_TRY(hb_setup_terms(setup, &columns, sites, err));
    const hb_value *value = offered(setup, &columns, "data.value");
    hb_error not_values; /* The predictions do not need them. */
    if (value &&
        hb_columns_evaluate(&columns, "data.value", value, &sites->values, &not_values) != HB_OK) {
        hb_note(notes, "the predictions are not scored (%s: %s)", not_values.where,
                not_values.cause);
        g_clear_pointer(&sites->values, g_free);
    }
    if (sites->values)
        hb_forget_limits(&columns, sites->values);
    return check_errors(table, sites, err);
}
