/* A design in words. */
#include <math.h>

#include "page/sections.h"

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

static void add_request(GString *text, const hb_result *result)
{
    g_string_append(text, hb_fact_text(result, "method"));
    hb_label_add_count(text, ", ", hb_fact_count(result, "count"), "point");
    if (hb_fact_count(result, "candidates"))
        hb_label_add_count(text, " among ", hb_fact_count(result, "candidates"), "candidate");
    if (hb_fact_count(result, "sphere_dimension"))
        g_string_append_printf(text, " on S^%zu", hb_fact_count(result, "sphere_dimension"));
    if (hb_fact_count(result, "observations"))
        hb_label_add_count(text, ", given ", hb_fact_count(result, "observations"), "measurement");
    if (hb_fact_count(result, "samples") > 1)
        hb_label_add_count(text, "; ", hb_fact_count(result, "samples"), "sample");
}

static void add_headline(GString *text, const hb_result *result)
{
    g_string_append_printf(text, "%s: ", hb_fact_text(result, "name"));
    add_request(text, result);
    g_string_append_c(text, '\n');
}

static void add_opening(GString *page, const hb_result *result)
{
    g_autoptr(GString) request = g_string_new(NULL);
    add_request(request, result);
    hb_page_add(page, "<p class=\"lead\">Method %s.", request->str);
    const double before = hb_fact(result, "variance_before");
    const double after = hb_fact(result, "scores.mean_variance.mean");
    if (isfinite(after)) {
        g_autofree char *from = hb_label_number(before, 0), *to = hb_label_number(after, 0);
        if (isfinite(before))
            hb_page_add(page, " Measuring there takes the field's mean variance from %s to %s",
                        from, to);
        else
            hb_page_add(page, " Measuring there leaves the field a mean variance of %s", to);
        g_string_append(page, hb_fact_count(result, "samples") > 1 ? ", on average." : ".");
    }
    g_string_append(page, " The points are in points.csv.</p>\n");
    if (result->warnings->len)
        hb_page_verdict(page, result, false, "Treat this design with care.", "");
}

typedef struct {
    GPtrArray *cells;
    double samples;
    bool has_expected;
} score_table;

/* Takes over the name. */
static void add_row(const score_table *table, char *name, double mean, double sd, double expected)
{
    g_ptr_array_add(table->cells, name);
    g_ptr_array_add(table->cells, hb_cell_of_number(mean, sd > 0 ? HB_TO_SD : HB_FIVE_DIGITS,
                                                    sd / sqrt(table->samples)));
    if (table->samples > 1)
        g_ptr_array_add(table->cells, hb_label_number(sd, 0));
    if (table->has_expected)
        g_ptr_array_add(table->cells, hb_cell_of_number(expected, HB_FIVE_DIGITS, 0));
}

static void add_scores(GString *text, hb_medium medium, const hb_result *result)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    const score_table table = {cells, hb_fact(result, "samples"),
                               !isnan(hb_fact(result, "scores.wce2.expected"))};
    g_ptr_array_add(cells, g_strdup("score"));
    g_ptr_array_add(cells, g_strdup(table.samples > 1 ? "mean" : "value"));
    if (table.samples > 1)
        g_ptr_array_add(cells, g_strdup("sd"));
    if (table.has_expected)
        g_ptr_array_add(cells, g_strdup("expected"));
    const size_t columns = cells->len;
    const char *name;
    json_t *score;
    json_object_foreach (hb_json_at(result->facts, "scores"), name, score) {
        double mean = hb_json_number(score, "mean");
        const double sd = hb_json_number(score, "sd"), before = hb_fact(result, "variance_before");
        if (hb_json_number(score, "infinite") > 0)
            mean = g_str_equal(name, "information_gain") ? -INFINITY : INFINITY;
        if (g_str_equal(name, "mean_variance"))
            add_row(&table, g_strdup("mean_variance before"), isnan(before) ? INFINITY : before,
                    NAN, NAN);
        if (!g_str_equal(name, "points") || sd != 0 || mean != hb_fact(result, "count"))
            add_row(
                &table,
                g_str_has_suffix(name, "_efficiency")
                    ? g_strdup_printf("%s, degree %g", name, hb_fact(result, "regression_degree"))
                    : g_strdup(name),
                mean, sd, hb_json_number(score, "expected"));
    }
    hb_show_table(text, medium, cells, columns, 1);
}

static void add_numbers(GString *text, hb_medium medium, const hb_result *result)
{
    g_string_append(text, medium == HB_PAGE ? "<h2>Scores</h2>\n" : "");
    add_scores(text, medium, result);
    if (medium == HB_PAGE) {
        g_string_append(text, "<ul class=\"aside\">\n");
        for (size_t k = 0; k < G_N_ELEMENTS(meanings); k++)
            if (json_object_get(hb_json_at(result->facts, "scores"), meanings[k][0]))
                hb_page_add(text, "<li>%s: %s.</li>\n", meanings[k][0], meanings[k][1]);
        g_string_append(text, "</ul>\n");
        if (json_object_size(hb_json_at(result->facts, "hyperparameters")))
            g_string_append(text, "<h2>What the design assumes</h2>\n");
    }
    hb_show_records(text, medium, result, "scores");
}

const hb_sections hb_design_sections = {add_headline, add_opening, hb_figures_design,
                                        .numbers = add_numbers};
