#include "setup/labels.h"

#include <string.h>

#include "io/text.h"

/* The name of the column that a covariate takes as labels: in factor(NAME), or of text. Or NULL. */
static const char *factor_name(const hb_table *table, const char *term)
{
    size_t column;
    if (hb_table_find(table, term, HB_NOWHERE, &column, &(hb_error){0}) == HB_OK)
        return hb_table_holds_labels(table, column) ? term : NULL;
    if (!g_str_has_prefix(term, "factor(") || !g_str_has_suffix(term, ")"))
        return NULL;
    g_autofree char *inside =
        g_strndup(term + strlen("factor("), strlen(term) - strlen("factor()"));
    return g_intern_string(g_strstrip(inside));
}

bool hb_is_factor(const hb_setup *setup, const hb_value *covariate)
{
    return setup->factors->len && factor_name(setup->table, covariate->text);
}

/* The k-th of the factors, the groups and noise.by; then NULL. */
static hb_factor *label_at(const hb_setup *setup, size_t k)
{
    const GArray *factors = setup->factors, *groups = setup->model->groups;
    return k < factors->len                 ? &g_array_index(factors, hb_factor, k)
           : k < factors->len + groups->len ? &g_array_index(groups, hb_factor, k - factors->len)
           : k == factors->len + groups->len && setup->noise_factor.name
               ? (hb_factor *)&setup->noise_factor
               : NULL;
}

static bool find_column(const hb_table *table, const hb_factor *factor, size_t *column)
{
    return hb_table_find(table, factor->name, HB_NOWHERE, column, &(hb_error){0}) == HB_OK;
}

static size_t data_column(const hb_setup *setup, const hb_factor *factor)
{
    size_t column = 0;
    find_column(setup->table, factor, &column);
    return column;
}

bool hb_is_label_column(const hb_setup *setup, size_t column)
{
    for (size_t k = 0; label_at(setup, k); k++)
        if (data_column(setup, label_at(setup, k)) == column)
            return true;
    return false;
}

static hb_factor factor_new(const char *name)
{
    return (hb_factor){name, g_ptr_array_new_with_free_func(g_free), .ratio.known = 1};
}

/* Effects of one column twice over could not be told apart. */
static hb_status add_effects(hb_setup *setup, const char *name, hb_place place, GArray *factors,
                             hb_error *err)
{
    size_t column;
    HB_TRY(hb_table_find(setup->table, name, place, &column, err));
    if (hb_is_label_column(setup, column)) {
        hb_reject(err, place, "the column \"%s\" is named twice in data.covariates and data.groups",
                  name);
        return hb_hint(err, "keep it in data.covariates for fixed effects, or in data.groups for "
                            "effects that share an sd");
    }
    const hb_factor factor = factor_new(name);
    g_array_append_val(factors, factor);
    return HB_OK;
}

hb_status hb_find_labels(hb_setup *setup, hb_error *err)
{
    const hb_value *covariates = hb_config_get(setup->config, "data.covariates");
    const hb_value *groups = hb_config_get(setup->config, "data.groups");
    const hb_value *by = hb_config_get(setup->config, "noise.by");
    for (size_t k = 0; k < hb_value_count(covariates); k++) {
        const hb_value *term = hb_value_item(covariates, k);
        const char *name = factor_name(setup->table, term->text);
        if (name)
            HB_TRY(add_effects(setup, name, term->place, setup->factors, err));
    }
    for (size_t k = 0; k < hb_value_count(groups); k++)
        HB_TRY(add_effects(setup, hb_value_item(groups, k)->text, hb_value_item(groups, k)->place,
                           setup->model->groups, err));
    if (!by)
        return HB_OK;
    setup->noise_factor = factor_new(by->text);
    return hb_table_find(setup->table, by->text, by->place, &(size_t){0}, err);
}

bool *hb_rows_without_labels(const hb_setup *setup)
{
    const size_t rows = label_at(setup, 0) ? hb_table_rows(setup->table) : 0;
    bool *lacking = g_new0(bool, rows);
    for (size_t k = 0; label_at(setup, k); k++)
        for (size_t i = 0, column = data_column(setup, label_at(setup, k)); i < rows; i++)
            lacking[i] |= !hb_table_label(setup->table, i, column);
    return lacking;
}

static size_t leading_digits(const char *text)
{
    return strspn(text, G_CSET_DIGITS);
}

/* A new string, or NULL. Spreadsheets and pandas respell whole numbers, so 007 and 7.0 are 7. */
static char *level_in(const hb_table *table, size_t row, size_t column)
{
    const char *text = hb_table_label(table, row, column);
    if (!text)
        return NULL;
    const size_t digits = leading_digits(text), zeros = MIN(strspn(text, "0"), digits - 1);
    if (digits && (!text[digits] || g_str_equal(text + digits, ".0")))
        return g_strndup(text + zeros, digits - zeros);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_strstrip(g_utf8_normalize(valid, -1, G_NORMALIZE_NFC));
}

/* By code point, but whole numbers by their size. */
static int compare_levels(const void *first, const void *second)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    const size_t m = leading_digits(a), n = leading_digits(b);
    return m && n && m != n ? (m > n) - (m < n) : strcmp(a, b);
}

static void warn_of_lookalikes(const hb_setup *setup, const hb_factor *factor)
{
    g_autoptr(GHashTable) folded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint l = 0; l < factor->levels->len; l++) {
        char *level = factor->levels->pdata[l];
        g_autofree char *plain = g_utf8_normalize(level, -1, G_NORMALIZE_NFKC),
                        *key = g_utf8_casefold(plain, -1);
        if (g_str_has_suffix(key, "."))
            key[strlen(key) - 1] = '\0';
        const char *other = g_hash_table_lookup(folded, key);
        if (other) {
            g_autofree char *a = hb_text_excerpt(other), *b = hb_text_excerpt(level);
            hb_result_warn(
                setup->result, "spell them alike if they are one level",
                "\"%s\" and \"%s\" are taken as two levels of %s, though they look alike", a, b,
                factor->name);
            return;
        }
        g_hash_table_insert(folded, g_steal_pointer(&key), level);
    }
}

static void find_levels(const hb_setup *setup, const hb_factor *factor)
{
    const hb_sites *data = &setup->model->data;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0, column = data_column(setup, factor); i < data->count; i++) {
        g_autofree char *level = level_in(setup->table, hb_sites_row(data, i), column);
        if (!level || g_hash_table_contains(seen, level))
            continue;
        g_hash_table_add(seen, level);
        g_ptr_array_add(factor->levels, g_steal_pointer(&level));
    }
    g_ptr_array_sort(factor->levels, compare_levels);
}

/* A new array of each site's level. One that the data lack is the number of levels. */
static double *encode(const hb_table *table, const hb_sites *sites, const hb_factor *factor)
{
    g_assert(factor);
    char **levels = (char **)factor->levels->pdata;
    size_t column;
    const bool present = find_column(table, factor, &column);
    double *codes = g_new(double, sites->count);
    for (size_t i = 0; i < sites->count; i++) {
        g_autofree char *level = present ? level_in(table, hb_sites_row(sites, i), column) : NULL;
        char **found =
            level ? bsearch(&level, levels, factor->levels->len, sizeof *levels, compare_levels)
                  : NULL;
        codes[i] = found ? (double)(found - levels) : factor->levels->len;
    }
    return codes;
}

hb_status hb_read_levels(const hb_setup *setup, const char *key, double **codes, size_t *levels,
                         hb_error *err)
{
    const hb_value *name = hb_config_get(setup->config, key);
    const hb_table *table = setup->table;
    size_t column;
    if (!table || setup->model->data.listed != hb_table_rows(table)) {
        hb_value_reject(err, key, name, "the data are not a table with a row for each datum");
        return hb_hint(err, "give such a table in data.file, or leave %s out", key);
    }
    HB_TRY(hb_table_find(table, name->text, name->place, &column, err));
    if (column + 1 == hb_table_columns(table) && !hb_config_has(setup->config, "data.value")) {
        hb_value_reject(err, key, name, "as the last column, that is also the measurement");
        return hb_hint(err, "name the measurement's column in data.value");
    }
    const hb_factor factor = factor_new(name->text);
    find_levels(setup, &factor);
    *codes = encode(table, &setup->model->data, &factor);
    *levels = factor.levels->len;
    g_ptr_array_unref(factor.levels);
    return HB_OK;
}

/* As encode, for a factor that the table has, and whose levels have nothing in common. */
static hb_status encode_known(const hb_table *table, const hb_sites *sites, const hb_factor *factor,
                              const char *lacking, double **codes, hb_error *err)
{
    *codes = encode(table, sites, factor);
    size_t i = 0, column = 0;
    while (i < sites->count && (*codes)[i] < factor->levels->len)
        i++;
    if (i == sites->count)
        return HB_OK;
    find_column(table, factor, &column);
    const char *label = hb_table_label(table, hb_sites_row(sites, i), column);
    g_autofree char *shown = hb_text_excerpt(label ? label : "");
    hb_reject(err, hb_site_place(table, sites, i),
              "the data have no level \"%s\" of %s, so its %s is unknown", shown, factor->name,
              lacking);
    return hb_hint(err,
                   "correct it, or remove the row; only data.groups can predict at a new level");
}

/* A covariate for each level but the first. The errors' formula, if any, stays after them. */
static hb_status add_indicators(const hb_table *table, const hb_factor *factor, hb_sites *sites,
                                hb_error *err)
{
    g_autofree double *codes = NULL;
    HB_TRY(encode_known(table, sites, factor, "effect", &codes, err));
    hb_frame *covariates = &sites->covariates;
    for (guint l = 1; l < factor->levels->len; l++) {
        if (sites->formulas && sites->formulas->len > covariates->count)
            g_ptr_array_insert(sites->formulas, (int)covariates->count, NULL);
        g_autofree char *name = g_strconcat(factor->name, "_", factor->levels->pdata[l], NULL);
        double *indicator = g_new(double, sites->count);
        for (size_t i = 0; i < sites->count; i++)
            indicator[i] = codes[i] == l;
        hb_frame_add(covariates, name, indicator);
    }
    return HB_OK;
}

hb_status hb_label_sites(hb_setup *setup, const hb_table *table, hb_sites *sites, hb_error *err)
{
    size_t column;
    for (size_t k = 0; k < setup->factors->len; k++)
        if (find_column(table, label_at(setup, k), &column))
            HB_TRY(add_indicators(table, label_at(setup, k), sites, err));
    sites->groups.rows = sites->count;
    for (size_t g = 0; g < setup->model->groups->len; g++) {
        hb_factor *group = &g_array_index(setup->model->groups, hb_factor, g);
        double *codes = encode(table, sites, group);
        for (size_t i = 0; i < sites->count; i++)
            group->has_new |= codes[i] == group->levels->len;
        hb_frame_add(&sites->groups, group->name, codes);
    }
    const hb_factor *by = &setup->noise_factor;
    return by->name && find_column(table, by, &column)
               ? encode_known(table, sites, by, "noise", &sites->noise_levels, err)
               : HB_OK;
}

hb_status hb_label_data(hb_setup *setup, hb_error *err)
{
    for (size_t k = 0; label_at(setup, k); k++) {
        const hb_factor *factor = label_at(setup, k);
        find_levels(setup, factor);
        warn_of_lookalikes(setup, factor);
        if (k >= setup->factors->len)
            continue;
        if (factor->levels->len > HB_MAX_FLAT) {
            hb_reject(err, hb_config_place(setup->config, "data.covariates"),
                      "%s has %u levels, and a covariate may have %d", factor->name,
                      factor->levels->len, HB_MAX_FLAT);
            return hb_hint(err, "move it to data.groups, which takes any number");
        }
        g_autofree char *first = hb_text_excerpt(factor->levels->pdata[0]);
        hb_note(setup->result->notes, "the effects of %s are relative to its first level, \"%s\"",
                factor->name, first);
    }
    return hb_label_sites(setup, setup->table, &setup->model->data, err);
}
