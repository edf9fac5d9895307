#include "base/machine.h"
#include "cli/commands.h"
#include "cli/stopping.h"
#include "cli/summary_table.h"
#include "cli/terminal.h"
#include "report/report.h"
#include "report/save.h"
#include "run/job.h"

/* The report goes first, as it may add a warning. */
static hb_status write_result(hb_result *result, const char *plots, int threads, hb_folder *folder,
                              hb_error *err)
{
    const double start = hb_seconds();
    if (!g_str_equal(plots, "none"))
        HB_TRY(hb_report_write(result, plots, threads, folder, err));
    result->seconds.output = hb_seconds() - start;
    HB_TRY(hb_stopping_check(err));
    HB_TRY(hb_result_save(result, folder, threads, err));
    HB_TRY(hb_stopping_check(err));
    return hb_folder_commit(folder, err);
}

hb_status hb_command_run(const hb_options *options, hb_error *err)
{
    g_autoptr(hb_config) config = NULL;
    HB_TRY(hb_config_load(options->argument, (const char *const *)options->sets, &config, err));
    g_autofree char *name = hb_job_name(config);
    HB_TRY(hb_folder_check(options->out, name, options->force, err));
    g_autoptr(hb_job) job = NULL;
    HB_TRY(hb_job_prepare(config, options->threads, &job, err));

    hb_bar bar;
    const hb_status status = hb_job_run(job, hb_bar_start(&bar, options->quiet), err);
    hb_bar_erase(&bar);
    HB_TRY(status);

    hb_stopping_defer();
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_begin(options->out, name, options->force, &folder, err));
    HB_TRY(write_result(job->result, hb_config_text(config, "output.plots"), options->threads,
                        folder, err));
    if (!options->quiet) {
        hb_print_result(job->result, stdout);
        printf("\nResults are in %s\n", hb_folder_path(folder));
    }
    hb_print_remarks(job->result, options->quiet);
    return HB_OK;
}
