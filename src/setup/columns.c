#include "setup/columns.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "io/text.h"
#include "setup/missing.h"

const char *const hb_coordinate_names[] = {"x", "y", "z", NULL};

hb_status hb_read_table(hb_config *config, const char *key, hb_table **table, hb_error *err)
{
    HB_TRY(hb_config_table(config, key, table, err));
    const hb_value *codes = hb_config_get(config, "data.missing");
    for (size_t k = 0; k < hb_value_count(codes); k++)
        hb_table_add_code(*table, hb_value_item(codes, k)->number);
    return HB_OK;
}

hb_columns hb_columns_new(hb_config *config, const hb_table *table)
{
    return (hb_columns){config, table, g_new0(double *, hb_table_columns(table)),
                        g_new0(double *, hb_table_columns(table)), false};
}

void hb_columns_clear(hb_columns *columns)
{
    for (size_t j = 0; columns->loaded && j < hb_table_columns(columns->table); j++) {
        g_free(columns->loaded[j]);
        g_free(columns->sides[j]);
    }
    g_free(columns->loaded);
    g_free(columns->sides);
}

/* data.dates belongs to the first coordinate column that it fits. */
static hb_status convert(hb_columns *columns, size_t j, const char *key, double *values,
                         hb_error *err)
{
    const hb_table *table = columns->table;
    const char *value =
        g_str_equal(key, "data.error") ? hb_config_text(columns->config, "data.value") : NULL;
    /* An error that is a share of the value is that share of a limit. */
    if (g_str_equal(key, "data.value") ||
        (value && hb_term_mentions(value, hb_table_names(table)[j])))
        return hb_table_limits(table, j, values, &columns->sides[j], err);
    if (g_str_equal(key, "data.censored"))
        return hb_table_sides(table, j, values, err);
    const bool coordinate = g_str_has_suffix(key, ".coordinates");
    const char *format =
        coordinate && !columns->found_dates ? hb_config_text(columns->config, "data.dates") : NULL;
    if (format) {
        columns->found_dates = hb_table_dates(table, j, format, values, err) == HB_OK;
        hb_error not_numbers;
        if (columns->found_dates || hb_table_numbers(table, j, values, &not_numbers) == HB_OK)
            return HB_OK;
        return err->status;
    }
    if (coordinate && hb_table_holds_dates(table, j))
        return hb_table_dates(table, j, NULL, values, err);
    return hb_table_numbers(table, j, values, err);
}

hb_status hb_columns_load(hb_columns *columns, size_t j, const char *key, hb_error *err)
{
    if (columns->loaded[j])
        return HB_OK;
    const hb_table *table = columns->table;
    double *values = columns->loaded[j] = g_new(double, hb_table_rows(table));
    HB_TRY(convert(columns, j, key, values, err));
    return hb_check_codes(columns->config, key, table, hb_table_names(table)[j], values, err);
}

bool hb_term_mentions(const char *term, const char *name)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *word = g_strdup_printf("(?<![\\w.])%s(?![\\w.])", escaped);
    return g_regex_match_simple(word, term, G_REGEX_RAW, 0);
}

/* A column that a term seems to mean, though its name cannot stand in a formula; or NULL. */
static const char *unspeakable_column(const hb_table *table, const char *term)
{
    for (size_t j = 0; j < hb_table_columns(table); j++) {
        const char *name = hb_table_names(table)[j];
        g_autofree char *word =
            g_strndup(name, strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_."));
        if (*word && !g_str_equal(word, name) && hb_term_mentions(term, word))
            return name;
    }
    return NULL;
}

/* A term is a column's name if it can be, and else a formula. */
static hb_status compile(hb_columns *columns, const char *key, const hb_value *term, size_t *column,
                         hb_formula **formula, hb_error *err)
{
    const hb_status named = hb_table_find(columns->table, term->text, term->place, column, err);
    if (named == HB_OK || (term->kind == HB_TEXT && g_ascii_isalpha(*term->text) &&
                           !strpbrk(term->text, "+-*/^()<>=")))
        return named;
    const hb_status status =
        hb_config_formula(columns->config, key, term, hb_table_names(columns->table), formula, err);
    const char *meant = status == HB_OK ? NULL : unspeakable_column(columns->table, term->text);
    g_autofree char *shown = meant ? hb_text_excerpt(meant) : NULL;
    return meant ? hb_hint(err, "the column \"%s\" alone; a formula needs it renamed to one word",
                           shown)
                 : status;
}

hb_formula *hb_columns_learned(hb_columns *columns, const char *key, const hb_value *term)
{
    g_autoptr(hb_formula) formula = NULL;
    compile(columns, key, term, &(size_t){0}, &formula, &(hb_error){0});
    return hb_formula_learned(formula) ? g_steal_pointer(&formula) : NULL;
}

bool hb_columns_offer(hb_columns *columns, const char *key, const hb_value *term)
{
    size_t column;
    g_autoptr(hb_formula) formula = NULL;
    hb_error lacking;
    return compile(columns, key, term, &column, &formula, &lacking) == HB_OK;
}

hb_status hb_columns_evaluate(hb_columns *columns, const char *key, const hb_value *term,
                              double **values, hb_error *err)
{
    const size_t rows = hb_table_rows(columns->table), width = hb_table_columns(columns->table);
    size_t column = 0;
    g_autoptr(hb_formula) formula = NULL;
    HB_TRY(compile(columns, key, term, &column, &formula, err));
    if (!formula) {
        HB_TRY(hb_columns_load(columns, column, key, err));
        *values = g_memdup2(columns->loaded[column], rows * sizeof **values);
        return HB_OK;
    }
    g_autofree bool *missing = g_new0(bool, rows);
    for (size_t j = 0; j < width; j++) {
        if (!hb_formula_uses(formula, j))
            continue;
        HB_TRY(hb_columns_load(columns, j, key, err));
        for (size_t i = 0; i < rows; i++)
            missing[i] |= isnan(columns->loaded[j][i]) != 0;
    }
    *values = g_new(double, rows);
    hb_formula_evaluate(formula, NULL, rows, (const double *const *)columns->loaded, *values);
    for (size_t i = 0; i < rows; i++) {
        if (missing[i]) {
            (*values)[i] = NAN;
        } else if (!isfinite((*values)[i])) {
            hb_reject(err, hb_table_place(columns->table, i), "%s \"%s\" is %s in this row", key,
                      term->text, isnan((*values)[i]) ? "not a number" : "infinite");
            return hb_hint(err, g_str_equal(key, "data.value")
                                    ? "change the formula; or if the value is below a limit of "
                                      "detection, type that, as in <0.5"
                                    : "change the formula, or write NA here to leave the row out");
        }
    }
    return HB_OK;
}

/* A learned parameter may change what explains the data, but not the data or their sites. */
hb_status hb_refuse_learned(hb_config *config, const char *key, const hb_formula *formula,
                            hb_error *err)
{
    if (!hb_formula_learned(formula))
        return HB_OK;
    g_autofree char *parameter = g_strconcat("parameters.", hb_formula_learned(formula), NULL);
    hb_reject(err, hb_config_place(config, parameter),
              "%s cannot be learned, as %s uses it and would change the data",
              hb_formula_learned(formula), key);
    return hb_hint(err, "give it a number, or try several with a sweep");
}

hb_status hb_columns_fixed(hb_columns *columns, const char *key, const hb_value *term,
                           double **values, hb_error *err)
{
    HB_TRY(hb_columns_evaluate(columns, key, term, values, err));
    g_autoptr(hb_formula) formula = hb_columns_learned(columns, key, term);
    return hb_refuse_learned(columns->config, key, formula, err);
}

/* Each column that holds limits is moved a little past them, to see which way the formula goes. */
hb_status hb_columns_sides(hb_columns *columns, const hb_value *term, double **sides, hb_error *err)
{
    const size_t rows = hb_table_rows(columns->table);
    const double *const *loaded = (const double *const *)columns->loaded;
    size_t column = 0;
    g_autoptr(hb_formula) formula = NULL;
    HB_TRY(compile(columns, "data.value", term, &column, &formula, err));
    if (!formula)
        *sides = g_steal_pointer(&columns->sides[column]);
    for (size_t j = 0; formula && j < hb_table_columns(columns->table); j++) {
        const double *own = columns->sides[j];
        if (!own)
            continue;
        *sides = *sides ? *sides : g_new0(double, rows);
        g_autofree double *before = g_new(double, rows), *after = g_new(double, rows);
        double *limits = columns->loaded[j];
        hb_formula_evaluate(formula, NULL, rows, loaded, before);
        for (size_t i = 0; i < rows; i++)
            after[i] = limits[i] + 1e-4 * own[i] * (limits[i] ? fabs(limits[i]) : 1);
        columns->loaded[j] = after;
        hb_formula_evaluate(formula, NULL, rows, loaded, after);
        columns->loaded[j] = limits;
        for (size_t i = 0; i < rows; i++) {
            if (own[i] == 0 || isnan(before[i]))
                continue;
            const double side = (after[i] > before[i]) - (after[i] < before[i]);
            if (side == 0 || side * (*sides)[i] < 0) {
                hb_reject(err, hb_table_place(columns->table, i),
                          "this row holds a limit, and data.value \"%s\" %s", term->text,
                          side ? "rises past one and falls past another"
                               : "neither rises nor falls past it");
                return hb_hint(
                    err, "write the limit as a plain number, and give its side in data.censored");
            }
            (*sides)[i] = side * fabs(own[i]);
        }
    }
    return HB_OK;
}

void hb_columns_name(const hb_columns *columns, hb_frame *frame)
{
    frame->rows = hb_table_rows(columns->table);
    while (frame->count < hb_table_columns(columns->table))
        hb_frame_add(frame, hb_table_names(columns->table)[frame->count], NULL);
}

hb_status hb_columns_keep(hb_columns *columns, const hb_formula *formula, hb_frame *frame,
                          hb_error *err)
{
    for (size_t j = 0; j < frame->count; j++) {
        if (!hb_formula_uses(formula, j) || frame->columns[j].values)
            continue;
        HB_TRY(hb_columns_load(columns, j, hb_formula_quote(formula)->key, err));
        frame->columns[j].values = g_memdup2(columns->loaded[j], frame->rows * sizeof(double));
    }
    return HB_OK;
}

const char *const *hb_lon_and_lat(const hb_table *table)
{
    static const char *const names[][2] = {
        {"lon", "lat"}, {"longitude", "latitude"}, {"long", "lat"}};
    size_t column;
    hb_error absent;
    for (size_t k = 0; k < G_N_ELEMENTS(names); k++)
        if (hb_table_find(table, names[k][0], HB_NOWHERE, &column, &absent) == HB_OK)
            return names[k];
    return NULL;
}

bool hb_table_is_plane(const hb_table *table, const hb_value *points)
{
    return hb_value_count(points) == 2 && hb_table_columns(table) > 1 &&
           hb_table_columns(table) == hb_value_item(points, 0)->number &&
           hb_table_rows(table) == hb_value_item(points, 1)->number;
}

hb_status hb_table_cells(const hb_table *table, double **values, hb_error *err)
{
    const size_t rows = hb_table_rows(table), width = hb_table_columns(table);
    g_autofree double *column = g_new(double, rows);
    *values = g_new(double, (rows * width));
    for (size_t j = 0; j < width; j++) {
        HB_TRY(hb_table_numbers(table, j, column, err));
        cblas_dcopy(rows, column, 1, *values + j, width);
    }
    return HB_OK;
}
