#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "plot/labels.h"
#include "sweep/figures.h"

enum {
    MOST_PANELS = 12,
    MOST_MARKED = 40,
    SERIES_OF_MANY = 7,
    CHARACTERS_ACROSS = 76,
    ACROSS_HALF = 32
};
/* A log axis spans this much, so that small differences look small. */
static const double LEAST_RATIO = 3;

/* A column of sweep.csv, with a panel for each hyperparameter if it is one of theirs. */
typedef struct {
    const char *column;
    const char *label;         /* NULL for the hyperparameter's name. */
    const char *lower, *upper; /* The columns that bars join, or NULL. */
    bool log;                  /* Even if the values span less than a decade. */
} quantity;

static const struct trend {
    hb_result_kind kind;
    const char *name, *title, *caption;
    quantity quantities[5];
} trends[] = {
    {HB_OF_RUN,
     "estimates",
     "Estimates",
     "Each hyperparameter's median and 90% interval, and how well the cases score where that is "
     "known.",
     {{"q50", NULL, "q05", "q95", false},
      {.column = "log_evidence", "log evidence"},
      {.column = "rmse", "RMS error of the field", .log = true}}},
    {HB_OF_RUN,
     "ess_per_draw",
     "Effective sample size a draw",
     "The share of an independent draw that each draw is worth. A line that falls shows a sampler "
     "that mixes ever more slowly.",
     {{"ess_per_draw", "ESS a draw", .log = true}}},
    {HB_OF_RUN,
     "ess_per_second",
     "Effective sample size a second",
     "Independent draws for each second of computing, setup and summaries included.",
     {{"ess_per_second", "ESS a second", .log = true}}},
    {HB_OF_RUN,
     "seconds",
     "Time",
     "The time that each case computed for. Cases share the machine, and the last of them may have "
     "had more threads.",
     {{"seconds", "seconds", .log = true}}},
    {HB_OF_DESIGN,
     "scores",
     "Scores",
     "Each score's mean, and the range that holds 90% of the samples.",
     {{"mean", NULL, "q05", "q95", false}}},
    {HB_OF_KERNEL,
     "kernels",
     "The kernels",
     "Each kernel's size, reach and roughness, and its Gram matrix's least eigenvalue.",
     {{.column = "sd", "sd"},
      {.column = "correlation_length", "correlation length"},
      {.column = "modes_99", "modes for 99%"},
      {.column = "min_eigenvalue", "least eigenvalue"}}},
};

typedef struct {
    const hb_sweep_results *results;
    const hb_sweep_chart *chart;
    hb_series_key key;
    bool named;  /* Whether the levels are texts that fit under the axis. */
    bool narrow; /* Whether half the figure's width is room enough. */
} sheet;

static const hb_sweep_column *column_named(const sheet *s, const char *name)
{
    const hb_sweep_column *column = s->results->columns;
    while (!g_str_equal(column->name, name))
        column++;
    return column;
}

/* For each series shown and each level, the median over its cases; NaN if they have no value. */
static double *tabulate(const sheet *s, const char *name, const char *parameter)
{
    const hb_sweep_column *column = column_named(s, name);
    const size_t levels = s->chart->levels->len;
    double *table = g_new(double, (s->key.count * levels));
    g_autofree GArray **cells = g_new0(GArray *, levels);
    for (size_t k = 0; k < s->key.count; k++) {
        const size_t series = hb_evenly(k, s->key.count, s->chart->series->len);
        for (size_t level = 0; level < levels; level++)
            cells[level] = g_array_new(FALSE, FALSE, sizeof(double));
        for (size_t i = 0; i < s->results->row_count; i++) {
            const hb_sweep_row *row = &s->results->rows[i];
            const hb_sweep_spot spot = s->chart->spots[row->of - s->results->sweep->cases];
            const bool wanted = spot.series == series &&
                                (parameter ? g_strcmp0(row->name, parameter) == 0 : row->first);
            const json_t *value = wanted ? hb_sweep_cell(column, row) : NULL;
            if (json_is_number(value))
                g_array_append_vals(cells[spot.level], &(double){json_number_value(value)}, 1);
        }
        for (size_t level = 0; level < levels; level++) {
            g_autoptr(GArray) cell = cells[level];
            table[k * levels + level] =
                cell->len ? gsl_stats_median((double *)(void *)cell->data, 1, cell->len) : NAN;
        }
    }
    return table;
}

static bool has_values(const sheet *s, const quantity *q, const char *parameter)
{
    g_autofree double *table = tabulate(s, q->column, parameter);
    const hb_axis range = hb_axis_over(NULL, s->key.count * s->chart->levels->len, table);
    return range.lower <= range.upper;
}

static const char *level_text(const hb_sweep_chart *chart, size_t level)
{
    const char *text = ((const hb_label *)chart->levels->pdata[level])->text;
    return *text == '/' ? strrchr(text, '/') + 1 : text;
}

static void name_levels(const sheet *s, hb_figure *figure)
{
    for (size_t level = 0; level < s->chart->levels->len; level++)
        hb_figure_tick(figure, level + 1, level_text(s->chart, level));
    hb_figure_whole(figure, "ticks", s->chart->levels->len);
}

/* Series stand a little apart where they would hide each other's bars or marks. */
static double *positions(const sheet *s, bool bars)
{
    const hb_sweep_chart *chart = s->chart;
    const size_t levels = chart->levels->len, count = s->key.count;
    const double step = !chart->numeric      ? fmin(0.1, 0.6 / count)
                        : bars && levels > 1 ? fmin(0.012, 0.4 / (double)(count * levels))
                                             : 0;
    double *x = g_new(double, (count * levels));
    for (size_t k = 0; k < count; k++)
        for (size_t level = 0; level < levels; level++) {
            const double at = hb_sweep_level_position(chart, level);
            const double shift = step * ((double)k - (double)(count - 1) / 2);
            x[k * levels + level] =
                chart->numeric && shift != 0
                    ? hb_axis_value(&chart->x, hb_axis_position(&chart->x, at) + shift)
                    : at + shift;
        }
    return x;
}

static void add_panel(const sheet *s, const quantity *q, const char *parameter, hb_figure *figure)
{
    const size_t levels = s->chart->levels->len, size = s->key.count * levels;
    g_autofree double *x = positions(s, q->lower), *y = tabulate(s, q->column, parameter);
    g_autofree double *lower = q->lower ? tabulate(s, q->lower, parameter) : NULL;
    g_autofree double *upper = q->lower ? tabulate(s, q->upper, parameter) : NULL;
    hb_series lines[HB_MOST_SERIES], bars[HB_MOST_SERIES];
    for (size_t k = 0, at = 0; k < s->key.count; k++, at += levels) {
        lines[k] = (hb_series){levels, x + at, y + at, NULL};
        if (lower)
            bars[k] = (hb_series){levels, x + at, lower + at, upper + at};
    }
    g_autofree char *name = parameter ? hb_label_parameter(parameter) : NULL;
    if (name && q->label)
        hb_figure_text(figure, "heading", name);
    hb_axis along = s->chart->x, up = hb_axis_over(q->label ? q->label : name, size, y);
    hb_axis_cover(&up, size, lower);
    hb_axis_cover(&up, size, upper);
    up.log = up.lower > 0 && (q->log || up.upper > 10 * up.lower);
    if (up.log && up.upper < LEAST_RATIO * up.lower) {
        const double margin = sqrt(LEAST_RATIO * up.lower / up.upper);
        up.lower /= margin;
        up.upper *= margin;
    }
    if (!s->chart->numeric) {
        along.lower -= 0.4;
        along.upper += 0.4;
    }
    if (s->named)
        name_levels(s, figure);
    hb_panel_series(figure, &s->key, along, up, lines, lower ? bars : NULL);
}

static char *explain(const sheet *s)
{
    const hb_sweep_chart *chart = s->chart;
    const size_t levels = chart->levels->len;
    GString *text = g_string_new(NULL);
    if (s->results->sweep->count > levels * chart->series->len)
        g_string_append(text, " Each point is the median over the seeds.");
    if (s->key.count < chart->series->len)
        g_string_append_printf(text, " Of the %u series, %zu are shown.", chart->series->len,
                               s->key.count);
    if (chart->numeric || s->named)
        return g_string_free(text, FALSE);
    g_string_append_printf(text, " The values of %s are numbered in order", chart->x.label);
    for (size_t level = 0; levels <= MOST_MARKED && level < levels; level++)
        g_string_append_printf(text, "%s %zu is %s", level ? ";" : ":", level + 1,
                               level_text(chart, level));
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static void add_trend(const sheet *s, const struct trend *trend, hb_figures *figures)
{
    struct {
        const quantity *q;
        const char *parameter;
    } panels[MOST_PANELS];
    size_t count = 0;
    const GPtrArray *names = s->results->names;
    for (const quantity *q = trend->quantities; q->column; q++) {
        const bool each = column_named(s, q->column)->of_record;
        for (size_t j = 0; j < (each ? names->len : 1) && count < MOST_PANELS; j++) {
            panels[count].q = q;
            panels[count].parameter = each ? names->pdata[j] : NULL;
            const bool dull = trend->kind == HB_OF_DESIGN && names->len > 1 &&
                              g_str_equal(names->pdata[j], "points");
            if (!dull && has_values(s, q, panels[count].parameter))
                count++;
        }
    }
    if (count == 0)
        return;
    g_autofree char *remarks = explain(s);
    hb_figure *figure =
        hb_figure_add(figures, trend->name, trend->title, "%s%s", trend->caption, remarks);
    hb_figure_layout(figure, count > 1 && s->narrow ? (hb_layout){2, 0.75, false}
                                                    : (hb_layout){1, 0.3, false});
    for (size_t i = 0; i < count; i++)
        add_panel(s, panels[i].q, panels[i].parameter, figure);
    hb_series_key_draw(figure, &s->key);
}

void hb_figures_trends(const hb_sweep_results *results, const hb_sweep_chart *chart,
                       hb_figures *figures)
{
    const size_t levels = chart->levels->len, series = chart->series->len;
    sheet s = {results, chart,
               .key = {.count = series > HB_MOST_SERIES ? SERIES_OF_MANY : series,
                       .joined = chart->numeric,
                       .marked = levels <= MOST_MARKED}};
    for (size_t k = 0; k < s.key.count; k++)
        s.key.of[k].title = chart->series->pdata[hb_evenly(k, s.key.count, series)];
    hb_series_key_style(&s.key, s.key.count == series ? chart->run : 1);
    size_t room = 0;
    for (size_t level = 0; !chart->numeric && level < levels; level++)
        room = MAX(room, (g_utf8_strlen(level_text(chart, level), -1) + 2) * levels);
    s.named = !chart->numeric && room <= CHARACTERS_ACROSS;
    s.narrow = room <= ACROSS_HALF;
    for (size_t i = 0; i < G_N_ELEMENTS(trends); i++)
        if (trends[i].kind == results->overall->kind)
            add_trend(&s, &trends[i], figures);
}
