#include "page/design_report.h"

#include <math.h>
#include <string.h>

#include "page/page.h"
#include "page/report.h"
#include "plot/labels.h"

static const char *const meanings[][2] = {
    {"mean_variance", "the posterior variance, averaged over the field; lower is better"},
    {"information_gain", "what the new measurements tell of the field, in nats; higher is better"},
    {"wce2", "the squared worst-case error of the points' mean as an integral; lower is better"},
    {"cap_discrepancy", "how far caps' shares of the points are from their shares of the area; its "
                        "expected value is a root mean square"},
    {"riesz_energy", "the sum over ordered pairs of an inverse power of their distance"},
    {"log_energy", "the sum over ordered pairs of minus the log of their distance"},
    {"separation", "the least chord between two points"},
    {"strength", "the highest degree of polynomials that the points average exactly"},
    {"d_efficiency", "of least squares on polynomials, by its determinant; 1 is the best possible"},
    {"a_efficiency", "the same by its mean variance"},
};

char *hb_design_outline(const hb_design_result *result)
{
    g_autofree char *name = hb_label_printable(result->outline->name);
    g_autofree char *method = hb_label_printable(result->outline->method);
    g_autofree char *points = hb_label_count(result->count, "point");
    g_autofree char *samples = hb_label_count(result->samples, "sample");
    g_autofree char *candidates = hb_label_count(result->candidates, "candidate");
    g_autofree char *data = hb_label_count(result->outline->observations, "measurement");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s: %s, %s", name, method, points);
    if (result->candidates)
        g_string_append_printf(text, " among %s", candidates);
    if (result->sphere_dimension)
        g_string_append_printf(text, " on S^%zu", result->sphere_dimension);
    if (result->outline->observations)
        g_string_append_printf(text, ", given %s", data);
    if (result->samples > 1)
        g_string_append_printf(text, "; %s", samples);
    return g_string_free(text, FALSE);
}

char *hb_design_figure(double value, double uncertainty)
{
    if (value == round(value) && fabs(value) < 1e9 && uncertainty == 0)
        return g_strdup_printf("%s%.0f", value < 0 ? "−" : "", fabs(value));
    return hb_label_number(value, uncertainty > 0 ? uncertainty : 1e-3 * fabs(value));
}

static char *mean_of(const hb_design_result *result, const hb_score *score)
{
    if (score->infinite)
        return g_strdup(g_str_equal(score->name, "information_gain") ? "−∞" : "∞");
    return hb_design_figure(score->mean, score->sd / sqrt(result->samples));
}

static char *name_of(const hb_design_result *result, const hb_score *score)
{
    g_autofree char *name = hb_label_printable(score->name);
    return g_str_has_suffix(name, "_efficiency")
               ? g_strdup_printf("%s, degree %zu", name, result->regression_degree)
               : g_steal_pointer(&name);
}

GPtrArray *hb_design_score_cells(const hb_design_result *result, size_t *columns)
{
    const hb_score *wce2 = hb_design_score_named(result, "wce2");
    const bool many = result->samples > 1, closed = wce2 && !isnan(wce2->expected);
    const char *headings[] = {"score", many ? "mean" : "value", many ? "sd" : "expected",
                              "expected"};
    GPtrArray *cells = hb_label_table(headings, *columns = 2 + many + closed);
    for (guint k = 0; k < result->scores->len; k++) {
        const hb_score *score = &g_array_index(result->scores, hb_score, k);
        if (g_str_equal(score->name, "points") && score->sd == 0 && score->mean == result->count)
            continue;
        const bool variance = g_str_equal(score->name, "mean_variance");
        for (int before = variance; before >= 0; before--) {
            const double was =
                isfinite(result->variance_before) ? result->variance_before : INFINITY;
            g_ptr_array_add(cells,
                            before ? g_strdup("mean_variance before") : name_of(result, score));
            g_ptr_array_add(cells, before ? hb_design_figure(was, 0) : mean_of(result, score));
            if (many)
                g_ptr_array_add(cells, hb_label_number(before ? NAN : score->sd, 0));
            if (closed)
                g_ptr_array_add(cells, hb_design_figure(score->expected, 0));
        }
    }
    return cells;
}

GPtrArray *hb_design_assumption_cells(const hb_design_result *result)
{
    GPtrArray *cells = hb_label_table((const char *[]){"hyperparameter", "taken as", "value"},
                                      HB_ASSUMPTION_COLUMNS);
    for (guint k = 0; k < result->assumptions->len; k++) {
        const hb_assumption *a = &g_array_index(result->assumptions, hb_assumption, k);
        g_ptr_array_add(cells, hb_label_printable(a->name));
        g_ptr_array_add(cells, hb_label_printable(a->source));
        g_ptr_array_add(cells, hb_label_number(a->value, 0));
    }
    return cells;
}

static void add_table(GString *page, const GPtrArray *cells, size_t columns)
{
    g_autofree const char **headings = g_new0(const char *, columns + 1);
    for (size_t j = 0; j < columns; j++)
        headings[j] = cells->pdata[j];
    hb_page_table_begin(page, headings);
    for (size_t i = columns; i < cells->len; i++) {
        if (i % columns == 0)
            hb_page_row_begin(page, cells->pdata[i]);
        else
            hb_page_add(page, "<td>%s</td>", (const char *)cells->pdata[i]);
    }
    hb_page_table_end(page);
}

static void add_answer(GString *page, const hb_design_result *result)
{
    g_autofree char *outline = hb_design_outline(result);
    g_autofree char *name = hb_label_printable(result->outline->name);
    hb_page_add(page, "<p class=\"lead\">Method %s.", outline + strlen(name) + strlen(": "));
    const hb_score *after = hb_design_score_named(result, "mean_variance");
    if (after && !after->infinite) {
        g_autofree char *from = hb_label_number(result->variance_before, 0);
        g_autofree char *to = hb_label_number(after->mean, 0);
        if (isfinite(result->variance_before))
            hb_page_add(page, " Measuring there takes the field's mean variance from %s to %s",
                        from, to);
        else
            hb_page_add(page, " Measuring there leaves the field a mean variance of %s", to);
        g_string_append(page, result->samples > 1 ? ", on average." : ".");
    }
    g_string_append(page, " The points are in points.csv.</p>\n");
    for (guint i = 0; i < result->outline->warnings->len; i++) {
        const hb_warning *w = &g_array_index(result->outline->warnings, hb_warning, i);
        hb_page_add(page, "<div class=\"doubtful\"><p><strong>Warning:</strong> %s.", w->cause);
        hb_page_hint(page, w->hint);
        g_string_append(page, "</p></div>\n");
    }
}

static void add_numbers(GString *page, const hb_design_result *result)
{
    size_t columns;
    g_autoptr(GPtrArray) scores = hb_design_score_cells(result, &columns);
    g_string_append(page, "<h2>Scores</h2>\n");
    add_table(page, scores, columns);
    g_string_append(page, "<ul class=\"aside\">\n");
    for (size_t k = 0; k < G_N_ELEMENTS(meanings); k++)
        if (hb_design_score_named(result, meanings[k][0]))
            hb_page_add(page, "<li>%s: %s.</li>\n", meanings[k][0], meanings[k][1]);
    g_string_append(page, "</ul>\n");
    if (result->assumptions->len == 0)
        return;
    g_autoptr(GPtrArray) assumptions = hb_design_assumption_cells(result);
    g_string_append(page, "<h2>What the design assumes</h2>\n");
    add_table(page, assumptions, HB_ASSUMPTION_COLUMNS);
}

hb_status hb_design_report(hb_design_result *result, const char *format, int threads,
                           hb_folder *folder, hb_error *err)
{
    hb_report_drop_figure_warning(result->outline);
    g_autoptr(GString) page = hb_page_new(result->outline->name);
    add_answer(page, result);
    g_auto(hb_figures) figures = {.format = format};
    hb_figures_design(result, &figures);
    hb_report_figures(page, result->outline, &figures, threads);
    add_numbers(page, result);
    return hb_report_end(page, result->outline, &figures, folder, err);
}
