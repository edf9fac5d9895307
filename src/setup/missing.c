#include "setup/missing.h"

#include <math.h>

#include "io/number.h"
#include "io/text.h"
#include "setup/choices.h"

enum { ENOUGH_TO_JUDGE = 10 };
static const double least_fill_value = 1e20; /* Such as netCDF's 9.97e36. */

typedef struct {
    double least, most;
    size_t count;
} extent;

static void extend(extent *e, double value)
{
    e->least = e->count && e->least < value ? e->least : value;
    e->most = e->count && e->most > value ? e->most : value;
    e->count++;
}

static bool is_outside(const extent *e, double value)
{
    return e->count == 0 || value < e->least || value > e->most;
}

/* How far the value lies from the extent, in units of its width. */
static double gap(const extent *e, double value)
{
    return fmax(e->least - value, value - e->most) / (e->most - e->least);
}

bool hb_is_usual_code(double value)
{
    static const double codes[] = {9.99,   99,      99.9,    99.99,   99.999,  777,       888,
                                   999,    999.25,  999.9,   999.99,  7777,    8888,      9998,
                                   9999,   9999.9,  9999.99, 32767,   32768,   65535,     99999,
                                   999999, 9999999, 1e8 - 1, 999.999, 1e9 - 1, 2147483647};
    for (size_t k = 0; k < G_N_ELEMENTS(codes); k++)
        if (hb_number_is_code(fabs(value), codes[k]))
            return true;
    return fabs(value) >= least_fill_value;
}

/* The likelier a number is to be measured, the farther it must lie from the others. */
static bool lies_apart(const extent *others, double code, size_t codes)
{
    if (fabs(code) >= least_fill_value)
        return gap(others, code) > 1e6;
    if (code < -500)
        return others->count > 1 && (others->least >= 0 || gap(others, code) > 0.25);
    if (others->count < ENOUGH_TO_JUDGE || others->least == others->most)
        return false;
    if (code < 0)
        return others->least >= 0 || gap(others, code) > 1;
    return gap(others, code) > (codes > 1 ? 1 : 3);
}

bool hb_may_be_tail(hb_config *config, double value, double most)
{
    return hb_chosen_distribution(config)->scale != &hb_link_identity && value > most &&
           value < (1 + most) * (1 + most);
}

/* The first value that looks like a code, or `count`. */
static size_t find_code(hb_config *config, const char *key, size_t count, const double *values)
{
    extent others = {0};
    size_t codes = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_outside(&others, values[i]) && hb_is_usual_code(values[i]))
            codes++;
        else if (!isnan(values[i]))
            extend(&others, values[i]);
    }
    const bool amounts =
        g_strv_contains((const char *[]){"data.value", "data.exposure", "data.trials", NULL}, key);
    for (size_t i = 0; codes && others.count && i < count; i++)
        if (is_outside(&others, values[i]) && lies_apart(&others, values[i], codes) &&
            !(amounts && hb_may_be_tail(config, values[i], others.most)))
            return i;
    return count;
}

/* The first site that a 0 in place of a coordinate puts far from the others, or sites->rows. */
static size_t find_stray(const hb_frame *sites)
{
    size_t first = sites->rows;
    for (size_t d = 0; d < sites->count; d++) {
        const double *x = sites->columns[d].values;
        extent others = {0};
        for (size_t i = 0; i < sites->rows; i++)
            if (fabs(x[i]) > 0)
                extend(&others, x[i]);
        if (others.count < ENOUGH_TO_JUDGE || others.least == others.most || gap(&others, 0) <= 1)
            continue;
        /* One coordinate of 0 is often meant: a baseline, the surface, a transect. */
        const bool alone = gap(&others, 0) > 20 && others.count > 0.8 * sites->rows;
        const double *y = d < 2 && sites->count > 1 ? sites->columns[1 - d].values : NULL;
        for (size_t i = 0; i < first; i++)
            if (x[i] == 0 && (alone || (y && y[i] == 0)))
                first = i;
    }
    return first;
}

bool hb_nothing_is_missing(hb_config *config)
{
    return g_strcmp0(hb_config_text(config, "data.missing"), "none") == 0;
}

static hb_status hint_code(double code, hb_error *err)
{
    return hb_hint(err,
                   "if so, list it, as in data.missing = [%.10g]; if every number is meant, set "
                   "data.missing = \"none\"",
                   code);
}

hb_status hb_check_pixel_codes(hb_config *config, hb_image *picture, hb_error *err)
{
    if (hb_nothing_is_missing(config))
        return HB_OK;
    const hb_value *codes = hb_config_get(config, "data.missing");
    const size_t count = picture->width * picture->height;
    double *values = picture->values;
    for (size_t k = 0; k < hb_value_count(codes); k++)
        for (size_t i = 0; i < count; i++)
            if (hb_number_is_code(values[i], hb_value_item(codes, k)->number))
                values[i] = NAN;
    const size_t i =
        picture->depth == HB_ANY_DEPTH ? find_code(config, "data.value", count, values) : count;
    if (i == count)
        return HB_OK;
    hb_reject(err, hb_file_of(config, "data.file"),
              "a pixel of %.10g lies apart from the rest, and may stand for no data", values[i]);
    return hint_code(values[i], err);
}

hb_status hb_check_codes(hb_config *config, const char *key, const hb_table *table,
                         const char *name, const double *values, hb_error *err)
{
    const size_t width = name ? 1 : hb_table_columns(table), count = width * hb_table_rows(table);
    const size_t i = hb_nothing_is_missing(config) ? count : find_code(config, key, count, values);
    if (i == count)
        return HB_OK;
    g_autofree char *column = hb_text_excerpt(name ? name : hb_table_names(table)[i % width]);
    hb_reject(err, hb_table_place(table, i / width),
              "%.10g in column \"%s\" lies apart from the rest, and may stand for a missing value",
              values[i], column);
    return hint_code(values[i], err);
}

hb_status hb_check_strays(hb_config *config, const hb_table *table, const hb_frame *sites,
                          hb_error *err)
{
    const size_t i = hb_nothing_is_missing(config) ? sites->rows : find_stray(sites);
    if (i == sites->rows)
        return HB_OK;
    hb_reject(err, hb_table_place(table, i),
              "a coordinate of 0 puts this site far from the rest, and may stand for no position");
    return hb_hint(err, "if so, remove the row, or set data.missing = [0] if no 0 in any column is "
                        "meant; if the site is right, set data.missing = \"none\"");
}
