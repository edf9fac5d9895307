#include "cli/sweep_output.h"

#include "cli/stopping.h"
#include "cli/terminal.h"
#include "cli/text_table.h"
#include "plot/labels.h"
#include "sweep/columns.h"
#include "sweep/comparison.h"
#include "sweep/csv.h"
#include "sweep/report.h"

hb_status hb_commit_sweep(const hb_sweep_results *results, const char *plots, int threads,
                          hb_folder *folder, hb_error *err)
{
    hb_error missing = {.status = HB_OK};
    if (!g_str_equal(plots, "none"))
        HB_TRY(hb_sweep_report_write(results, plots, threads, folder, &missing, err));
    HB_TRY(hb_stopping_check(err));
    HB_TRY(hb_folder_commit(folder, err));
    if (missing.status != HB_OK)
        hb_print_warning("", missing.cause, missing.hint);
    return HB_OK;
}

static void add_row(GPtrArray *cells, const GPtrArray *columns, const hb_sweep_row *row)
{
    g_ptr_array_add(cells, g_strdup(row->first ? row->of->folder : ""));
    g_ptr_array_add(cells, hb_cell_text(hb_sweep_row_name(row)));
    for (guint j = 0; j < columns->len; j++) {
        const hb_sweep_column *column = columns->pdata[j];
        g_autofree char *text = hb_sweep_cell(column, row);
        g_ptr_array_add(cells, hb_cell_plain(text));
    }
}

/* A row for each case and hyperparameter. */
static void print_table(const hb_sweep_results *results)
{
    g_autofree char *name = hb_label_printable(results->name);
    g_autofree char *count = hb_label_count(results->sweep->count, "case");
    printf("%s: a sweep of %s\n", name, count);
    g_autoptr(GPtrArray) columns = hb_sweep_shown_columns(results);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(cells, g_strdup("case"));
    g_ptr_array_add(cells, g_strdup(hb_sweep_row_heading(results)));
    for (guint j = 0; j < columns->len; j++)
        g_ptr_array_add(cells, g_strdup(((const hb_sweep_column *)columns->pdata[j])->heading));
    for (size_t i = 0; i < results->row_count; i++)
        add_row(cells, columns, &results->rows[i]);
    hb_print_cells(cells, columns->len + 2, 2, stdout);
    g_auto(GStrv) rankings = hb_sweep_comparisons(results);
    for (char **ranking = rankings; *ranking; ranking++) {
        g_autofree char *line = hb_cell_plain(*ranking);
        printf("%s%s\n", ranking == rankings ? "\n" : "", line);
    }
}

/* Each under the names of the cases that have it. */
static void print_remarks(const hb_sweep_results *results, bool quiet)
{
    g_autoptr(GPtrArray) remarks = hb_sweep_remarks(results);
    for (guint i = 0; i < remarks->len; i++) {
        const hb_sweep_remark *remark = remarks->pdata[i];
        g_autofree char *text = g_strconcat(remark->cases, ": ", remark->text, NULL);
        if (remark->warns)
            hb_print_warning("", text, remark->hint);
        else
            hb_print_note(quiet, "%s", text);
    }
}

const char *hb_plots_of_case(const hb_case *c)
{
    for (const hb_label *label = c->labels; label->key; label++)
        if (g_str_equal(label->key, "output.plots"))
            return label->text;
    return "none";
}

hb_status hb_gather_cases(const hb_sweep *sweep, const char *dir, const char *plots,
                          const hb_options *options, hb_folder *folder, hb_error *err)
{
    g_autoptr(hb_sweep_results) results = NULL;
    HB_TRY(hb_sweep_results_load(sweep, dir, &results, err));
    HB_TRY(hb_sweep_csv_write(results, folder, err));
    HB_TRY(hb_commit_sweep(results, plots, options->threads, folder, err));
    if (!options->quiet)
        print_table(results);
    print_remarks(results, options->quiet);
    return HB_OK;
}
