#include "sweep/report.h"

#include <math.h>

#include "io/csv_writer.h"
#include "io/decimal.h"
#include "page/page.h"
#include "store/store.h"
#include "sweep/figures.h"

enum { MOST_ESTIMATES = 4 };

static char *csv_header(const hb_sweep_results *results)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "case");
    for (const hb_label *label = results->sweep->cases[0].labels; label->key; label++)
        g_strv_builder_add(builder, label->key);
    if (results->noun)
        g_strv_builder_add(builder, results->noun);
    for (const hb_sweep_column *column = results->columns; column->name; column++)
        g_strv_builder_add(builder, column->name);
    g_strv_builder_add(builder, "status");
    g_auto(GStrv) names = g_strv_builder_end(builder);
    return hb_csv_header((const char *const *)names);
}

static void add_text(GString *csv, const char *cell)
{
    g_string_append_c(csv, ',');
    if (cell && *cell)
        hb_csv_append_text(csv, cell);
}

static void add_csv_row(GString *csv, const hb_sweep_results *results, const hb_sweep_row *row)
{
    hb_csv_append_text(csv, row->of->folder);
    for (const hb_label *label = row->of->labels; label->key; label++)
        if (isnan(label->number))
            add_text(csv, label->text);
        else
            g_string_append_printf(csv, ",%s", label->text);
    if (results->noun)
        add_text(csv, row->name);
    for (const hb_sweep_column *column = results->columns; column->name; column++) {
        const json_t *value = hb_sweep_cell(column, row);
        add_text(csv, json_is_true(value)    ? "true"
                      : json_is_false(value) ? "false"
                                             : json_string_value(value));
        char digits[HB_DECIMAL_ROOM];
        if (json_is_number(value))
            g_string_append_len(csv, digits,
                                hb_print_decimal(digits, json_number_value(value)) - digits);
    }
    g_string_append(csv, row->result ? ",done\n" : ",failed\n");
}

hb_status hb_sweep_save(const hb_sweep_results *results, hb_folder *folder, hb_error *err)
{
    g_autofree char *header = csv_header(results);
    g_autoptr(GString) csv = g_string_new(header);
    for (size_t i = 0; i < results->row_count; i++)
        add_csv_row(csv, results, &results->rows[i]);
    return hb_folder_write_marker(folder, HB_SWEEP_TABLE, csv->str, csv->len, err);
}

/* It has the columns with a heading and some value. A case's own numbers are in its first row. */
static void add_table(GString *text, hb_medium medium, const hb_sweep_results *results)
{
    const hb_sweep_row *end = results->rows + results->row_count;
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free), shown = g_ptr_array_new();
    g_ptr_array_add(cells, g_strdup("case"));
    if (results->noun)
        g_ptr_array_add(cells, g_strdup(results->noun));
    const size_t left = cells->len;
    for (const hb_sweep_column *column = results->columns; column->name; column++)
        for (const hb_sweep_row *row = results->rows; column->heading && row < end; row++)
            if (hb_sweep_cell(column, row)) {
                g_ptr_array_add(shown, (void *)column);
                g_ptr_array_add(cells, g_strdup(column->heading));
                break;
            }
    for (const hb_sweep_row *row = results->rows; row < end; row++) {
        g_ptr_array_add(cells, g_strdup(row->first ? row->of->folder : ""));
        const char *none = row->result ? "(all known)" : "(failed)";
        if (results->noun)
            g_ptr_array_add(cells, g_strdup(row->name ? row->name : none));
        for (guint j = 0; j < shown->len; j++) {
            const hb_sweep_column *column = shown->pdata[j];
            g_ptr_array_add(cells, column->of_record || row->first
                                       ? hb_cell_of(hb_sweep_cell(column, row), column->digits,
                                                    hb_json_number(row->record, "sd"))
                                       : g_strdup(""));
        }
    }
    hb_show_table(text, medium, cells, left + shown->len, left);
}

char *hb_sweep_text(const hb_sweep_results *results)
{
    g_autoptr(GString) text = g_string_new(hb_fact_text(results->overall, "name"));
    hb_label_add_count(text, ": a sweep of ", results->sweep->count, "case");
    g_string_append_c(text, '\n');
    add_table(text, HB_TERMINAL, results);
    g_auto(GStrv) comparisons = hb_sweep_comparisons(results);
    for (char **comparison = comparisons; *comparison; comparison++) {
        g_autofree char *line = hb_label_plain(*comparison);
        g_string_append_printf(text, "%s%s\n", comparison == comparisons ? "\n" : "", line);
    }
    return hb_label_printable(text->str);
}

static void add_range(GString *page, const hb_sweep_results *results, const char *name)
{
    double least = NAN, most = NAN;
    for (const hb_sweep_row *row = results->rows; row < results->rows + results->row_count; row++)
        if (g_strcmp0(row->name, name) == 0) {
            least = fmin(least, hb_json_number(row->record, "q50"));
            most = fmax(most, hb_json_number(row->record, "q50"));
        }
    g_autofree char *label = hb_label_parameter(name);
    g_autofree char *from = hb_label_number(least, 0), *to = hb_label_number(most, 0);
    if (g_str_equal(from, to))
        hb_page_add(page, " The %s has the median %s.", label, from);
    else
        hb_page_add(page, " The median of the %s ranges from %s to %s.", label, from, to);
}

static void add_answer(GString *page, const hb_sweep_results *results)
{
    const hb_sweep *sweep = results->sweep;
    hb_label_add_count(page, "<p class=\"lead\">A sweep of ", sweep->count, "case");
    for (size_t j = 0; j < sweep->label_count; j++)
        hb_page_add(page, "%s %s", j ? hb_label_joint(j, sweep->label_count) : " over",
                    sweep->cases[0].labels[j].key);
    g_string_append_c(page, '.');
    for (guint j = 0; j < MIN(results->names->len, MOST_ESTIMATES); j++)
        add_range(page, results, results->names->pdata[j]);
    g_string_append(page, "</p>\n");
    g_auto(GStrv) comparisons = hb_sweep_comparisons(results);
    for (char **comparison = comparisons; *comparison; comparison++)
        hb_page_add(page, "<p>%s</p>\n", *comparison);
}

static void add_verdict(GString *page, const hb_sweep_results *results)
{
    const size_t count = results->sweep->count;
    size_t failed = 0, warned = 0;
    for (size_t i = 0; i < count; i++) {
        failed += !results->cases[i];
        warned += results->cases[i] && results->cases[i]->warnings->len > 0;
    }
    const bool sound = failed + warned == 0;
    g_autoptr(GString) reason =
        g_string_new(sound ? "Every case ran, and none gave a warning." : "");
    if (failed)
        g_string_append_printf(
            reason, "%zu of %zu failed, as the table shows; --resume tries again. ", failed, count);
    if (warned)
        g_string_append_printf(reason, "%zu of %zu gave warnings:", warned, count);
    hb_page_verdict(page, results->overall, sound,
                    sound ? "No case has a warning." : "Treat some cases with care.", reason->str);
}

hb_status hb_sweep_write_page(const hb_sweep_results *results, const char *format, int threads,
                              hb_folder *folder, hb_error *err)
{
    HB_TRY(hb_result_load_config(results->dir, results->overall, err));
    g_autoptr(GString) page = hb_page_begin(results->overall);
    add_answer(page, results);
    add_verdict(page, results);

    g_auto(hb_sweep_chart) chart = hb_sweep_chart_of(results->sweep);
    g_auto(hb_figures) figures = {.format = format};
    hb_figures_trends(results, &chart, &figures);
    HB_TRY(hb_figures_chains(results, &chart, &figures, err));
    hb_page_figures(page, results->overall, &figures, threads);

    g_string_append(page, "<h2>Numbers</h2>\n");
    add_table(page, HB_PAGE, results);
    g_string_append(page,
                    "<p class=\"aside\">sweep.csv has more columns, at full precision. Each "
                    "case has a folder of its name, in which hibis plot draws its own figures "
                    "and report.</p>\n");
    return hb_page_end(page, results->overall, &figures, folder, err);
}
