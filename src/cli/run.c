#include "base/machine.h"
#include "cli/checkpoint.h"
#include "cli/commands.h"
#include "cli/stopping.h"
#include "cli/summary_table.h"
#include "cli/sweep.h"
#include "cli/sweep_output.h"
#include "cli/terminal.h"
#include "io/netcdf_writer.h"
#include "page/report.h"
#include "run/job.h"
#include "store/common_files.h"
#include "store/save.h"
#include "sweep/ranks.h"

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

static hb_status prepare_case(const hb_case *c, void **work, hb_plan *plan, hb_error *err)
{
    hb_job *job = NULL;
    HB_TRY((c->rehearsal ? hb_job_rehearse : hb_job_prepare)(c->config, 1, &job, err));
    *work = job;
    *plan = (hb_plan){.seconds = job->seconds, .bytes = job->bytes};
    const hb_result *r = job->result;
    g_snprintf(plan->outline, sizeof plan->outline, "%zu\t%zu\t%s\t%zu x %zu\t%s", r->unknowns,
               r->observations, r->method, r->chains, r->draws, r->backend);
    return HB_OK;
}

static hb_status run_case(const hb_case *c, void *work, int threads, const char *dir, hb_error *err)
{
    hb_job *job = work;
    job->threads = threads;
    HB_TRY(hb_job_run(job, NULL, err));
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_begin(dir, NULL, true, &folder, err));
    return write_result(job->result, hb_plots_of_case(c), threads, folder, err);
}

const hb_task hb_task_run = {.command = "run",
                             .seal = HB_RUN_SEAL,
                             .headings = "unknowns\tdata\tsampler\tdraws\tback end",
                             .prepare = prepare_case,
                             .carry_out = run_case,
                             .gather = hb_gather_cases};

static hb_status run_one(hb_config *config, const hb_options *options, hb_error *err)
{
    g_autofree char *name = hb_config_name(config);
    HB_TRY(hb_folder_check(options->out, name, options->force, err));
    g_autoptr(hb_job) job = NULL;
    HB_TRY(hb_job_prepare(config, options->threads, &job, err));
    hb_print_unread(config, options->quiet);

    g_auto(hb_checkpoint_file) checkpoint = {0};
    HB_TRY(hb_checkpoint_file_run(&checkpoint, job, options, err));

    hb_stopping_defer();
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_begin(options->out, name, options->force, &folder, err));
    HB_TRY(write_result(job->result, hb_config_text(config, "output.plots"), options->threads,
                        folder, err));
    hb_checkpoint_file_discard(&checkpoint);
    if (!options->quiet) {
        hb_print_result(job->result, stdout);
        printf("\nResults are in %s\n", hb_folder_path(folder));
    }
    hb_print_remarks(job->result, options->quiet);
    return HB_OK;
}

hb_status hb_command_run(const hb_options *options, hb_error *err)
{
    g_autoptr(hb_config) config = NULL;
    HB_TRY(hb_load_config(options, &config, err));
    if (hb_config_has(config, "sweep")) {
        hb_netcdf_warm_up();
        return hb_sweep_run(&hb_task_run, config, options, err);
    }
    if (hb_ranks() > 1)
        hb_print_note(options->quiet, "this is no sweep, so only rank 0 works");
    return run_one(config, options, err);
}
