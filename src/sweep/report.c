#include "sweep/report.h"

#include "page/page.h"
#include "plot/labels.h"
#include "store/common_files.h"
#include "sweep/columns.h"
#include "sweep/comparison.h"
#include "sweep/figures.h"

enum { MOST_REMARKS = 6, MOST_ESTIMATES = 4 };

static void add_range(GString *page, const hb_sweep_results *results, const char *parameter)
{
    const hb_parameter *least = NULL, *most = NULL;
    for (const hb_sweep_row *row = results->rows; row < results->rows + results->row_count; row++) {
        const hb_parameter *p = row->parameter;
        if (p && g_str_equal(p->name, parameter)) {
            least = least && least->q50 <= p->q50 ? least : p;
            most = most && most->q50 >= p->q50 ? most : p;
        }
    }
    if (!least)
        return;
    g_autofree char *name = hb_label_parameter(parameter);
    g_autofree char *from = hb_label_number(least->q50, 0), *to = hb_label_number(most->q50, 0);
    if (g_str_equal(from, to))
        hb_page_add(page, " The %s has the median %s.", name, from);
    else
        hb_page_add(page, " The median of the %s ranges from %s to %s.", name, from, to);
}

static void add_answer(GString *page, const hb_sweep_results *results)
{
    const hb_sweep *sweep = results->sweep;
    g_autofree char *count = hb_label_count(sweep->count, "case");
    hb_page_add(page, "<p class=\"lead\">A sweep of %s over", count);
    for (size_t j = 0; j < sweep->label_count; j++)
        hb_page_add(page, "%s %s", hb_label_joint(j, sweep->label_count),
                    sweep->cases[0].labels[j].key);
    g_string_append_c(page, '.');
    for (guint j = 0; j < MIN(results->parameters->len, MOST_ESTIMATES); j++)
        add_range(page, results, results->parameters->pdata[j]);
    g_string_append(page, "</p>\n");
    g_auto(GStrv) comparisons = hb_sweep_comparisons(results);
    for (char **comparison = comparisons; *comparison; comparison++)
        hb_page_add(page, "<p>%s</p>\n", *comparison);
}

static void add_remarks(GString *page, const GPtrArray *remarks, bool warnings)
{
    size_t count = 0;
    g_string_append(page, "<ul>\n");
    for (guint i = 0; i < remarks->len; i++) {
        const hb_sweep_remark *remark = remarks->pdata[i];
        if (remark->warns != warnings || count++ >= MOST_REMARKS)
            continue;
        hb_page_add(page, "<li>In %s: %s", remark->cases, remark->text);
        hb_page_hint(page, remark->hint);
        g_string_append(page, "</li>\n");
    }
    if (count > MOST_REMARKS)
        hb_page_add(page, "<li>And %zu more, each in its case's summary.json.</li>\n",
                    count - MOST_REMARKS);
    g_string_append(page, "</ul>\n");
}

static void add_verdict(GString *page, const hb_sweep_results *results, const GPtrArray *remarks)
{
    const size_t count = results->sweep->count;
    size_t failed = 0, warned = 0;
    for (size_t i = 0; i < count; i++) {
        failed += !results->cases[i];
        warned += results->cases[i] && results->cases[i]->warnings->len > 0;
    }
    if (failed + warned == 0) {
        g_string_append(page, "<div class=\"sound\">\n<p><strong>The computation can be trusted."
                              "</strong> Every case ran, and none gave a warning.</p>\n</div>\n");
        return;
    }
    g_string_append(page,
                    "<div class=\"doubtful\">\n<p><strong>Treat some cases with care.</strong>");
    if (failed)
        hb_page_add(page, " %zu of %zu failed, as the table shows; --resume tries again.", failed,
                    count);
    if (warned)
        hb_page_add(page, " %zu of %zu gave warnings:", warned, count);
    g_string_append(page, "</p>\n");
    add_remarks(page, remarks, true);
    g_string_append(page, "</div>\n");
}

static void add_table(GString *page, const hb_sweep_results *results)
{
    g_autoptr(GPtrArray) columns = hb_sweep_shown_columns(results);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "case", hb_sweep_row_heading(results), NULL);
    for (guint j = 0; j < columns->len; j++)
        g_strv_builder_add(builder, ((const hb_sweep_column *)columns->pdata[j])->heading);
    g_auto(GStrv) headings = g_strv_builder_end(builder);
    g_string_append(page, "<h2>Numbers</h2>\n");
    hb_page_table_begin(page, (const char *const *)headings);
    for (const hb_sweep_row *row = results->rows; row < results->rows + results->row_count; row++) {
        hb_page_row_begin(page, row->first ? row->of->folder : "");
        hb_page_add(page, "<td>%s</td>", hb_sweep_row_name(row));
        for (guint j = 0; j < columns->len; j++) {
            g_autofree char *cell = hb_sweep_cell(columns->pdata[j], row);
            hb_page_add(page, "<td>%s</td>", cell);
        }
    }
    hb_page_table_end(page);
    g_string_append(page,
                    "<p class=\"aside\">sweep.csv has more columns, at full precision. Each "
                    "case has a folder of its name, in which hibis plot draws its own figures "
                    "and report.</p>\n");
}

static hb_status add_settings(GString *page, const char *dir, hb_error *err)
{
    g_autofree char *text = NULL;
    HB_TRY(hb_settings_load(dir, &text, err));
    hb_page_add(page, "<h2>Settings</h2>\n<pre>%s</pre>\n", text);
    return HB_OK;
}

static gboolean is_note(const void *remark, G_GNUC_UNUSED const void *unused)
{
    return !((const hb_sweep_remark *)remark)->warns;
}

hb_status hb_sweep_report_write(const hb_sweep_results *results, const char *format, int threads,
                                hb_folder *folder, hb_error *missing, hb_error *err)
{
    g_autoptr(GPtrArray) remarks = hb_sweep_remarks(results);
    g_autoptr(GString) page = hb_page_new(results->name);
    add_answer(page, results);
    add_verdict(page, results, remarks);

    g_auto(hb_sweep_chart) chart = hb_sweep_chart_of(results->sweep);
    g_auto(hb_figures) figures = {.format = format};
    hb_figures_trends(results, &chart, &figures);
    if (!results->of_designs)
        HB_TRY(hb_figures_chains(results, &chart, &figures, err));
    hb_page_figures(page, &figures, threads, missing);

    add_table(page, results);
    if (g_ptr_array_find_with_equal_func(remarks, NULL, is_note, NULL)) {
        g_string_append(page, "<h2>Notes</h2>\n");
        add_remarks(page, remarks, false);
    }
    HB_TRY(add_settings(page, results->dir, err));
    return hb_page_write(page, &figures, folder, err);
}
