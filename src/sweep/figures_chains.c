#include <string.h>

#include "plot/labels.h"
#include "plot/panels.h"
#include "result/parameter.h"
#include "sampler/diagnostics.h"
#include "store/store.h"
#include "sweep/figures.h"

enum { MOST_CASES = 10, MOST_ACROSS = 3, MOST_PANELS = 8, LAGS = 20, FEWEST_DRAWS = 4 };

/* The cases that are shown, with their draws. */
typedef struct {
    size_t count;
    struct shown_case {
        size_t index, chains, draws;
        hb_result *result;
    } of[MOST_CASES];
} selection;

static hb_status read_draws(const hb_sweep_results *results, size_t index, struct shown_case *c,
                            hb_error *err)
{
    hb_result *result = results->cases[index];
    *c = (struct shown_case){index, hb_fact_count(result, "chains"), hb_fact_count(result, "draws"),
                             result};
    g_autofree char *dir =
        g_build_filename(results->dir, results->sweep->cases[index].folder, NULL);
    return hb_result_load_table(dir, result, "draws", err);
}

/* The end of a long name, where the cases differ most. */
static const char *name_of(const hb_case *c)
{
    enum { LONGEST = 48 };
    const char *name = c->folder;
    while (strlen(name) > LONGEST && strchr(name, '_'))
        name = strchr(name, '_') + 1;
    return name;
}

static void add_traces(const hb_sweep *sweep, const selection *shown, const char *remark,
                       hb_figures *figures)
{
    hb_figure *figure = hb_figure_add(
        figures, "traces", "Traces",
        "The kept draws in order: a row for each case, and a colour for each chain. Draws that mix "
        "well form a level band.%s",
        remark);
    for (const struct shown_case *c = shown->of; c < shown->of + shown->count; c++) {
        const int across = MIN(hb_parameter_count(c->result), MOST_ACROSS);
        hb_figure_layout(figure, (hb_layout){across, 0.55 / (HB_FIGURE_WIDTH / across - 1), false});
        hb_figure_text(figure, "heading", name_of(&sweep->cases[c->index]));
        for (int j = 0; j < across; j++) {
            const hb_parameter p = hb_parameter_at(c->result, j);
            hb_panel_traces(figure, p.name, c->chains, c->draws, p.draws, NULL);
        }
    }
}

/* Where it can be, the colour follows the swept setting and the style the series. */
static hb_series_key key_of(const hb_sweep *sweep, const hb_sweep_chart *chart,
                            const selection *shown)
{
    const size_t levels = chart->levels->len, series = chart->series->len;
    const bool crossed = series > 1 && series <= HB_SERIES_STYLES && levels <= HB_SERIES_COLOURS &&
                         levels * series == sweep->count;
    hb_series_key key = {.count = shown->count, .joined = true};
    hb_series_key_style(&key, 1);
    for (size_t i = 0; i < shown->count; i++) {
        const size_t index = shown->of[i].index;
        key.of[i].title = name_of(&sweep->cases[index]);
        if (crossed) {
            key.of[i].colour = chart->spots[index].level;
            key.of[i].style = chart->spots[index].series;
        }
    }
    return key;
}

static void add_autocorrelation(hb_figure *figure, const selection *shown, const hb_series_key *key,
                                const char *parameter)
{
    double correlations[MOST_CASES][LAGS + 1];
    hb_series lines[MOST_CASES] = {0};
    bool any = false;
    for (size_t i = 0; i < shown->count; i++) {
        const struct shown_case *c = &shown->of[i];
        const double *values = hb_result_column(c->result, "draws", parameter);
        if (!values)
            continue;
        hb_autocorrelation(c->chains, c->draws, values, LAGS, correlations[i]);
        lines[i] = (hb_series){.count = MIN(LAGS, c->draws / 2), .y = correlations[i] + 1};
        any = true;
    }
    if (!any)
        return;
    g_autofree char *label = hb_label_parameter(parameter);
    hb_figure_text(figure, "heading", label);
    hb_panel_series(figure, key, (hb_axis){"lag", 1, LAGS, .whole = true},
                    (hb_axis){.label = "autocorrelation", .upper = 1}, lines, NULL);
}

static void add_autocorrelations(const GPtrArray *parameters, const selection *shown,
                                 const hb_series_key *key, const char *remark, hb_figures *figures)
{
    hb_figure *figure = hb_figure_add(
        figures, "autocorrelations", "Autocorrelations",
        "The correlation between draws a given number of steps apart, with a line for "
        "each case. The lower it lies, the more each draw is worth.%s",
        remark);
    hb_figure_layout(figure, parameters->len > 1 ? (hb_layout){2, 0.75, false}
                                                 : (hb_layout){1, 0.3, false});
    for (guint j = 0; j < MIN(parameters->len, MOST_PANELS); j++)
        add_autocorrelation(figure, shown, key, parameters->pdata[j]);
    hb_series_key_draw(figure, key);
}

hb_status hb_figures_chains(const hb_sweep_results *results, const hb_sweep_chart *chart,
                            hb_figures *figures, hb_error *err)
{
    g_autofree size_t *sampled = g_new(size_t, results->sweep->count);
    size_t count = 0;
    for (size_t i = 0; i < results->sweep->count; i++) {
        const hb_result *result = results->cases[i];
        if (result && result->kind == HB_OF_RUN && hb_parameter_count(result) > 0 &&
            hb_fact_count(result, "draws") >= FEWEST_DRAWS)
            sampled[count++] = i;
    }
    if (count == 0)
        return HB_OK;
    selection shown = {.count = MIN(count, MOST_CASES)};
    for (size_t i = 0; i < shown.count; i++)
        HB_TRY(read_draws(results, sampled[hb_evenly(i, shown.count, count)], &shown.of[i], err));
    g_autofree char *remark =
        count > shown.count
            ? g_strdup_printf(" Of the %zu cases, %zu are shown.", count, shown.count)
            : g_strdup("");
    const hb_series_key key = key_of(results->sweep, chart, &shown);
    add_autocorrelations(results->names, &shown, &key, remark, figures);
    add_traces(results->sweep, &shown, remark, figures);
    return HB_OK;
}
