#include "run/design.h"
#include "cli/commands.h"
#include "cli/stopping.h"
#include "cli/sweep.h"
#include "cli/sweep_output.h"
#include "cli/terminal.h"
#include "cli/text_table.h"
#include "page/design_report.h"
#include "store/design_files.h"

static hb_status write_design(hb_design_result *result, const char *plots, int threads,
                              hb_folder *folder, hb_error *err)
{
    if (!g_str_equal(plots, "none"))
        HB_TRY(hb_design_report(result, plots, threads, folder, err));
    HB_TRY(hb_stopping_check(err));
    HB_TRY(hb_design_save(result, folder, threads, err));
    HB_TRY(hb_stopping_check(err));
    return hb_folder_commit(folder, err);
}

static void print_table(GPtrArray *typeset, size_t columns, size_t left)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < typeset->len; i++)
        g_ptr_array_add(cells, hb_cell_plain(typeset->pdata[i]));
    if (cells->len > columns)
        hb_print_cells(cells, columns, left, stdout);
    g_ptr_array_unref(typeset);
}

static void print_design(const hb_design_result *result)
{
    g_autofree char *outline = hb_design_outline(result);
    printf("%s\n", outline);
    size_t columns;
    GPtrArray *scores = hb_design_score_cells(result, &columns);
    print_table(scores, columns, 1);
    print_table(hb_design_assumption_cells(result), HB_ASSUMPTION_COLUMNS, 2);
}

static hb_status prepare_case(const hb_case *c, void **work, hb_plan *plan, hb_error *err)
{
    hb_design *design = NULL;
    HB_TRY((c->rehearsal ? hb_design_rehearse : hb_design_prepare)(c->config, &design, err));
    *work = design;
    const hb_ledger cost = hb_design_estimate(design);
    *plan = (hb_plan){.seconds = cost.seconds, .bytes = cost.bytes};
    const hb_design_result *r = hb_design_result_of(design);
    g_snprintf(plan->outline, sizeof plan->outline, "%zu\t%zu\t%zu\t%s", r->count, r->samples,
               r->candidates, r->outline->method);
    return HB_OK;
}

static hb_status design_case(const hb_case *c, void *work, int threads, const char *dir,
                             hb_error *err)
{
    HB_TRY(hb_design_run(work, threads, NULL, err));
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_begin(dir, NULL, true, &folder, err));
    return write_design(hb_design_result_of(work), hb_plots_of_case(c), threads, folder, err);
}

static const hb_task task = {.command = "design",
                             .seal = HB_DESIGN_SEAL,
                             .headings = "points\tsamples\tcandidates\tmethod",
                             .prepare = prepare_case,
                             .carry_out = design_case,
                             .gather = hb_gather_cases};

hb_status hb_command_design(const hb_options *options, hb_error *err)
{
    g_autoptr(hb_config) config = NULL;
    HB_TRY(hb_load_config(options, &config, err));
    if (hb_config_has(config, "sweep"))
        return hb_sweep_run(&task, config, options, err);
    g_autofree char *name = hb_config_name(config);
    HB_TRY(hb_folder_check(options->out, name, options->force, err));
    g_autoptr(hb_design) design = NULL;
    HB_TRY(hb_design_prepare(config, &design, err));

    hb_bar bar;
    const hb_status status =
        hb_design_run(design, options->threads, hb_bar_start(&bar, options->quiet), err);
    hb_bar_erase(&bar);
    HB_TRY(status);

    hb_design_result *result = hb_design_result_of(design);
    hb_stopping_defer();
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_begin(options->out, name, options->force, &folder, err));
    HB_TRY(write_design(result, hb_config_text(config, "output.plots"), options->threads, folder,
                        err));
    if (!options->quiet) {
        print_design(result);
        printf("\nResults are in %s\n", hb_folder_path(folder));
    }
    hb_print_unread(config, options->quiet);
    hb_print_remarks(result->outline, options->quiet);
    return HB_OK;
}

hb_status hb_check_design(hb_config *config, const hb_options *options, hb_error *err)
{
    if (hb_config_has(config, "sweep"))
        return hb_sweep_check(&task, config, options, err);
    g_autoptr(hb_design) design = NULL;
    HB_TRY(hb_design_rehearse(config, &design, err));
    const hb_design_result *result = hb_design_result_of(design);
    if (!options->quiet) {
        print_design(result);
        putchar('\n');
        hb_print_cost(hb_design_estimate(design));
        g_autoptr(GPtrArray) unused = hb_config_unused(config);
        hb_list_unused((const char *const *)unused->pdata);
    }
    hb_print_remarks(result->outline, options->quiet);
    return HB_OK;
}

hb_status hb_plot_design(const char *dir, const char *format, int threads, hb_error *err)
{
    g_autoptr(hb_design_result) result = NULL;
    HB_TRY(hb_design_load(dir, true, &result, err));
    hb_stopping_defer();
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_amend(dir, &folder, err));
    HB_TRY(hb_design_report(result, format, threads, folder, err));
    HB_TRY(hb_stopping_check(err));
    hb_print_remarks(result->outline, true);
    return hb_folder_commit(folder, err);
}
