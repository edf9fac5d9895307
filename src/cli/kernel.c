#include <math.h>

#include "cli/commands.h"
#include "cli/stopping.h"
#include "cli/sweep.h"
#include "cli/sweep_folder.h"
#include "cli/terminal.h"
#include "cli/text_table.h"
#include "examine/examine.h"
#include "io/csv_writer.h"
#include "page/kernel_report.h"
#include "plot/labels.h"
#include "store/kernel_files.h"
#include "sweep/csv.h"

static hb_status draw(const hb_examination *exam, const char *format, int threads,
                      hb_folder *folder, hb_error *err)
{
    hb_error missing;
    HB_TRY(hb_examination_report(exam, format, threads, folder, &missing, err));
    if (missing.status != HB_OK)
        hb_print_warning("", missing.cause, missing.hint);
    return hb_stopping_check(err);
}

static hb_status write_all(const hb_examination *exam, hb_config *config, int threads,
                           hb_folder *folder, hb_error *err)
{
    const char *format = hb_config_text(config, "output.plots");
    if (!g_str_equal(format, "none"))
        HB_TRY(draw(exam, format, threads, folder, err));
    HB_TRY(hb_examination_save(exam, folder, threads, err));
    HB_TRY(hb_stopping_check(err));
    return hb_folder_commit(folder, err);
}

static void print_examination(const hb_examination *exam)
{
    g_autofree char *verdict = hb_examination_verdict(exam);
    g_autoptr(GPtrArray) facts = hb_examination_facts(exam);
    printf("%s\n\n", verdict);
    for (size_t i = 0; i < facts->len; i += 2)
        printf("%-17s%s\n", (char *)facts->pdata[i], (char *)facts->pdata[i + 1]);
}

/* A case is examined as it is prepared, since only that finds all its faults. */
static hb_status prepare_case(const hb_case *c, void **work, hb_plan *plan, hb_error *err)
{
    hb_examination *exam = NULL;
    hb_ledger cost = {.rehearsal = c->rehearsal};
    HB_TRY(hb_examine_within(c->config, &cost, &exam, err));
    *work = exam;
    *plan = (hb_plan){.seconds = cost.seconds, .bytes = cost.bytes};
    g_snprintf(plan->outline, sizeof plan->outline, "%zu", exam->points.rows);
    return HB_OK;
}

static hb_status write_case(const hb_case *c, void *work, int threads, const char *dir,
                            hb_error *err)
{
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_begin(dir, NULL, true, &folder, err));
    return write_all(work, c->config, threads, folder, err);
}

static const char *const headings[] = {
    "case", "valid", "min_eigenvalue", "sd", "correlation_length", "modes_90", "modes_99", NULL};

static void add_case(const char *name, const hb_examination *exam, GString *table, GPtrArray *cells)
{
    const bool valid = exam->symmetric && exam->semidefinite;
    hb_csv_append_text(table, name);
    g_string_append(table, valid ? ",true" : ",false");
    g_ptr_array_add(cells, hb_cell_text(name));
    g_ptr_array_add(cells, g_strdup(valid ? "yes" : "no"));
    const double numbers[] = {exam->least, exam->sd, exam->correlation_length, exam->modes_90,
                              exam->modes_99};
    for (size_t j = 0; j < G_N_ELEMENTS(numbers); j++) {
        g_string_append_printf(table, isnan(numbers[j]) ? "," : ",%.17g", numbers[j]);
        g_ptr_array_add(cells, g_strdup_printf(isnan(numbers[j]) ? "-" : "%.4g", numbers[j]));
    }
    g_string_append_c(table, '\n');
}

static hb_status gather_cases(const hb_sweep *sweep, const char *dir,
                              G_GNUC_UNUSED const char *plots, const hb_options *options,
                              hb_folder *folder, hb_error *err)
{
    g_autofree char *header = hb_csv_header(headings);
    g_autoptr(GString) table = g_string_new(header);
    g_autoptr(GPtrArray) cells = hb_label_table(headings, G_N_ELEMENTS(headings) - 1);
    for (const hb_case *c = sweep->cases; c < sweep->cases + sweep->count; c++) {
        g_autofree char *path = g_build_filename(dir, c->folder, NULL);
        if (!hb_folder_holds(path, "", HB_KERNEL_SEAL))
            continue;
        g_autoptr(hb_examination) exam = NULL;
        HB_TRY(hb_examination_load(path, &exam, err));
        add_case(c->folder, exam, table, cells);
    }
    HB_TRY(hb_folder_seal(folder, HB_SWEEP_TABLE, table->str, table->len, err));
    HB_TRY(hb_folder_commit(folder, err));
    if (!options->quiet)
        hb_print_cells(cells, G_N_ELEMENTS(headings) - 1, 1, stdout);
    return HB_OK;
}

static const hb_task task = {.command = "kernel",
                             .seal = HB_KERNEL_SEAL,
                             .headings = "points",
                             .prepare = prepare_case,
                             .carry_out = write_case,
                             .gather = gather_cases};

hb_status hb_check_kernel(hb_config *config, const hb_options *options, hb_error *err)
{
    if (hb_config_has(config, "sweep"))
        return hb_sweep_check(&task, config, options, err);
    g_autoptr(hb_examination) exam = NULL;
    hb_ledger cost = {.rehearsal = true};
    HB_TRY(hb_examine_within(config, &cost, &exam, err));
    if (!options->quiet) {
        printf("hibis kernel would examine %s at %zu points.\n", exam->subject, exam->points.rows);
        hb_print_cost(cost);
    }
    return HB_OK;
}

hb_status hb_command_kernel(const hb_options *options, hb_error *err)
{
    g_autoptr(hb_config) config = NULL;
    HB_TRY(hb_load_config(options, &config, err));
    if (hb_config_has(config, "sweep"))
        return hb_sweep_run(&task, config, options, err);

    g_autofree char *name = hb_config_name(config);
    HB_TRY(hb_folder_check(options->out, name, options->force, err));
    g_autoptr(hb_examination) exam = NULL;
    HB_TRY(hb_examine(config, &exam, err));

    hb_stopping_defer();
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_begin(options->out, name, options->force, &folder, err));
    HB_TRY(write_all(exam, config, options->threads, folder, err));
    if (!options->quiet) {
        print_examination(exam);
        printf("\nResults are in %s\n", hb_folder_path(folder));
    }
    hb_print_unread(config, options->quiet);
    for (size_t i = 0; i < exam->notes->len; i++)
        hb_print_note(options->quiet, "%s", (char *)exam->notes->pdata[i]);
    return HB_OK;
}

hb_status hb_plot_kernel(const char *dir, const char *format, int threads, hb_error *err)
{
    g_autoptr(hb_examination) exam = NULL;
    HB_TRY(hb_examination_load(dir, &exam, err));
    hb_stopping_defer();
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_amend(dir, &folder, err));
    HB_TRY(draw(exam, format, threads, folder, err));
    return hb_folder_commit(folder, err);
}
