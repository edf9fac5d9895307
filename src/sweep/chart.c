#include "sweep/chart.h"

#include <math.h>

#include "config/settings.h"

/* Splits groups of cases by a label. Groups are numbered as they first appear, from 0; returns how
 * many there now are. */
static size_t split(const hb_sweep *sweep, size_t label, size_t *groups)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < sweep->count; i++) {
        char *key = g_strdup_printf("%zu %s", groups[i], sweep->cases[i].labels[label].text);
        const size_t *first = g_hash_table_lookup(seen, key);
        groups[i] = first ? *first : g_hash_table_size(seen);
        g_hash_table_insert(seen, key, &groups[i]);
    }
    return g_hash_table_size(seen);
}

static bool is_numeric(const hb_sweep *sweep, size_t label)
{
    bool numeric = true;
    for (size_t i = 0; i < sweep->count; i++)
        numeric &= isfinite(sweep->cases[i].labels[label].number);
    return numeric;
}

static bool is_seed(const hb_sweep *sweep, size_t label)
{
    return g_str_equal(sweep->cases[0].labels[label].key, "seed");
}

/* Numbers before texts and both before the seed; then the one with the most values. */
static size_t choose_horizontal(const hb_sweep *sweep)
{
    size_t best = 0, best_merit = 0;
    for (size_t label = 0; label < sweep->label_count; label++) {
        g_autofree size_t *groups = g_new0(size_t, sweep->count);
        const size_t values = split(sweep, label, groups);
        const size_t kind = values < 2 || is_seed(sweep, label) ? 0 : 1 + is_numeric(sweep, label);
        if (kind * sweep->count + values > best_merit) {
            best_merit = kind * sweep->count + values;
            best = label;
        }
    }
    return best;
}

static int by_number(const void *a, const void *b)
{
    const double first = (*(hb_label *const *)a)->number, second = (*(hb_label *const *)b)->number;
    return (first > second) - (first < second);
}

/* Labels' texts are interned. */
static gboolean same_text(const void *a, const void *b)
{
    return ((const hb_label *)a)->text == ((const hb_label *)b)->text;
}

static void find_levels(const hb_sweep *sweep, size_t along, hb_sweep_chart *chart)
{
    GPtrArray *levels = chart->levels;
    for (const hb_case *c = sweep->cases; c < sweep->cases + sweep->count; c++)
        if (!g_ptr_array_find_with_equal_func(levels, &c->labels[along], same_text, NULL))
            g_ptr_array_add(levels, &c->labels[along]);
    if (chart->numeric)
        g_ptr_array_sort(levels, by_number);
    for (size_t i = 0; i < sweep->count; i++) {
        guint level;
        g_ptr_array_find_with_equal_func(levels, &sweep->cases[i].labels[along], same_text, &level);
        chart->spots[i].level = level;
    }
}

/* A log axis serves values that crowd towards the lower end of a linear one. */
static hb_axis horizontal_axis(const hb_sweep_chart *chart)
{
    const size_t last = chart->levels->len - 1;
    hb_axis x = {.label = ((const hb_label *)chart->levels->pdata[0])->key,
                 .lower = hb_sweep_level_position(chart, 0),
                 .upper = hb_sweep_level_position(chart, last),
                 .whole = true};
    for (size_t level = 0; level <= last; level++)
        x.whole &= fmod(hb_sweep_level_position(chart, level), 1) == 0;
    x.log = x.lower > 0 && x.upper >= 8 * x.lower &&
            hb_axis_position(&x, hb_sweep_level_position(chart, last / 2)) < 0.3;
    return x;
}

static char *title_of(const hb_case *c, const GArray *labels)
{
    GString *title = g_string_new(NULL);
    for (guint j = 0; j < labels->len; j++) {
        const hb_label *label = &c->labels[g_array_index(labels, size_t, j)];
        g_autofree char *text = *label->text == '/' ? g_path_get_basename(label->text) : NULL;
        const bool speaks = g_ascii_isalpha(*label->text) || text;
        g_string_append_printf(title, "%s%s%s%s", j ? ", " : "",
                               speaks ? "" : hb_key_leaf(label->key), speaks ? "" : " = ",
                               text ? text : label->text);
    }
    return g_string_free(title, FALSE);
}

/* A label joins those that name a series if it tells more cases apart, as the settings of a named
 * case do not. */
static void find_series(const hb_sweep *sweep, size_t along, hb_sweep_chart *chart)
{
    g_autofree size_t *points = g_new0(size_t, sweep->count),
                      *series = g_new0(size_t, sweep->count);
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(size_t));
    size_t distinct = split(sweep, along, points), families = 1;
    for (size_t label = 0; label < sweep->label_count; label++) {
        const size_t now = is_seed(sweep, label) ? distinct : split(sweep, label, points);
        if (now == distinct)
            continue;
        distinct = now;
        const size_t count = split(sweep, label, series);
        families = labels->len ? families : count;
        chart->run = count / families;
        g_array_append_val(labels, label);
    }
    for (size_t i = 0; i < sweep->count; i++) {
        chart->spots[i].series = series[i];
        if (series[i] == chart->series->len)
            g_ptr_array_add(chart->series, title_of(&sweep->cases[i], labels));
    }
}

hb_sweep_chart hb_sweep_chart_of(const hb_sweep *sweep)
{
    const size_t along = choose_horizontal(sweep);
    hb_sweep_chart chart = {.numeric = is_numeric(sweep, along) && !is_seed(sweep, along),
                            .levels = g_ptr_array_new(),
                            .series = g_ptr_array_new_with_free_func(g_free),
                            .run = 1,
                            .spots = g_new(hb_sweep_spot, sweep->count)};
    find_levels(sweep, along, &chart);
    chart.x = horizontal_axis(&chart);
    find_series(sweep, along, &chart);
    return chart;
}

void hb_sweep_chart_clear(hb_sweep_chart *chart)
{
    g_ptr_array_unref(chart->levels);
    g_ptr_array_unref(chart->series);
    g_free(chart->spots);
}

double hb_sweep_level_position(const hb_sweep_chart *chart, size_t level)
{
    return chart->numeric ? ((const hb_label *)chart->levels->pdata[level])->number
                          : (double)level + 1;
}

size_t hb_evenly(size_t i, size_t shown, size_t count)
{
    return shown > 1 ? i * (count - 1) / (shown - 1) : 0;
}
