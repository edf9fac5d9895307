#include "setup/coordinates.h"

#include <math.h>

#include "setup/choices.h"
#include "setup/columns.h"

void hb_find_lon_and_lat(hb_config *config, const hb_table *table)
{
    const char *const *names = hb_lon_and_lat(table);
    if (names && !hb_config_has(config, "data.coordinates"))
        hb_config_resolve(config, "data.coordinates", "[\"%s\", \"%s\"]", names[0], names[1]);
}

/* Read as numbers, dates such as 19580329 would leap at the end of each month and year. */
static bool holds_compact_dates(const hb_table *table, size_t column)
{
    const size_t rows = hb_table_rows(table);
    g_autofree double *values = g_new(double, rows);
    hb_error misfit;
    if (hb_table_dates(table, column, "%Y%m%d", values, &misfit) != HB_OK ||
        hb_table_numbers(table, column, values, &misfit) != HB_OK)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        if (values[i] < 1500e4 || values[i] > 2500e4)
            return false;
        count += !isnan(values[i]);
    }
    return count >= 3;
}

void hb_find_compact_dates(hb_config *config, const hb_table *table, GPtrArray *notes)
{
    const hb_value *terms = hb_config_get(config, "data.coordinates");
    for (size_t k = 0; k < hb_value_count(terms) && !hb_config_has(config, "data.dates"); k++) {
        const char *name = hb_value_item(terms, k)->text;
        size_t column;
        hb_error absent;
        if (hb_table_find(table, name, HB_NOWHERE, &column, &absent) != HB_OK ||
            !holds_compact_dates(table, column))
            continue;
        hb_config_resolve_text(config, "data.dates", "%Y%m%d");
        hb_note(notes, "%s holds dates as YYYYMMDD, which are read as years", name);
    }
}

/* A spreadsheet that loses a date's format saves the days since 1899-12-30: 20,000 is in 1954. */
void hb_note_day_numbers(const hb_frame *coordinates, GPtrArray *notes)
{
    for (size_t d = 0; d < coordinates->count; d++) {
        const hb_column *c = &coordinates->columns[d];
        bool days = g_regex_match_simple("^t$|dat[eua]|day|time|fecha", c->name,
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0);
        for (size_t i = 0; days && i < coordinates->rows; i++)
            days = !(c->values[i] < 2e4 || c->values[i] > 6e4);
        if (days)
            hb_note(
                notes,
                "%s looks like a spreadsheet's day numbers, so lengths and periods are in days; "
                "dates saved as 2020-03-01 are read as years",
                c->name);
    }
}

static bool are_degrees(const hb_frame *places, size_t d, const char *pattern, double most)
{
    bool fits =
        g_regex_match_simple(pattern, places->columns[d].name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    for (size_t i = 0; fits && i < places->rows; i++)
        fits = !(fabs(places->columns[d].values[i]) > most);
    return fits;
}

/* Whether the domain has settings in the order of the user's coordinates. */
static bool lists_axes(hb_config *config)
{
    static const char *const keys[] = {"domain.points", "domain.lower", "domain.upper",
                                       "domain.boundary"};
    bool lists = false;
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
        lists |=
            hb_config_has(config, keys[k]) && hb_value_count(hb_config_get(config, keys[k])) > 1;
    return lists;
}

/* Under a stated prior or map, lengths stay in the units that the user chose. */
void hb_find_geography(const hb_setup *setup)
{
    hb_config *config = setup->config;
    hb_frame *places = &setup->model->data.coordinates;
    if (places->count < 2 || !hb_prior_is_open(config) || hb_chosen_map(config) ||
        hb_config_has(config, "domain.shape"))
        return;
    const char *lon = "^(decimal)?[_ ]?(lon|long|lng|longitude)([_ .(].*)?$",
               *lat = "^(decimal)?[_ ]?(lat|latitude)([_ .(].*)?$";
    for (size_t i = 0; i < places->count; i++) {
        for (size_t j = 0; j < places->count; j++) {
            if (!are_degrees(places, i, lon, 540) || !are_degrees(places, j, lat, 90))
                continue;
            if ((i || j != 1) && (lists_axes(config) || hb_config_has(config, "design")))
                return;
            /* The longitude and the latitude go first, in the config too. */
            const size_t order[] = {i, j, 3 - i - j};
            g_autofree hb_column *given = g_memdup2(places->columns, places->count * sizeof *given);
            g_autoptr(hb_value) terms = hb_value_new(HB_LIST, HB_NOWHERE);
            for (size_t d = 0; d < MIN(places->count, G_N_ELEMENTS(order)); d++) {
                places->columns[d] = given[order[d]];
                g_ptr_array_add(terms->items,
                                hb_value_new_text(places->columns[d].name, HB_NOWHERE));
            }
            g_autofree char *text = hb_value_format(terms);
            hb_config_resolve(config, "data.coordinates", "%s", text);
            hb_config_resolve_text(config, "domain.shape", "geographic");
            return;
        }
    }
}
