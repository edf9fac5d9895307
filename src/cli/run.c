#include "cli/checkpoint.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "run/job.h"

static hb_status prepare_case(const hb_case *c, void **work, hb_forecast *forecast, hb_error *err)
{
    hb_job *job = NULL;
    HB_TRY((c->rehearsal ? hb_job_rehearse : hb_job_prepare)(c->config, 1, &job, err));
    *work = job;
    *forecast = (hb_forecast){.seconds = job->seconds, .bytes = job->bytes};
    const hb_result *r = job->result;
    g_snprintf(forecast->outline, sizeof forecast->outline, "%zu\t%zu\t%s\t%zu x %zu\t%s",
               hb_fact_count(r, "unknowns"), hb_fact_count(r, "observations"),
               hb_fact_text(r, "method"), hb_fact_count(r, "chains"), hb_fact_count(r, "draws"),
               hb_fact_text(r, "backend"));
    return HB_OK;
}

static hb_status run_case(const hb_case *c, void *work, int threads, const char *dir, hb_error *err)
{
    hb_job *job = work;
    job->threads = threads;
    HB_TRY(hb_job_run(job, NULL, err));
    return hb_write_case(c, job->result, threads, dir, err);
}

const hb_task hb_task_run = {.command = "run",
                             .kind = HB_OF_RUN,
                             .headings = "unknowns\tdata\tsampler\tdraws\tback end",
                             .prepare = prepare_case,
                             .carry_out = run_case,
                             .gather = hb_gather_cases};

static hb_status run_one(hb_config *config, const hb_options *options, hb_error *err)
{
    g_autoptr(hb_job) job = NULL;
    HB_TRY(hb_job_prepare(config, options->threads, &job, err));
    hb_print_unread(config, options->quiet);

    g_auto(hb_checkpoint_file) checkpoint = {0};
    HB_TRY(hb_checkpoint_file_run(&checkpoint, job, options, err));

    HB_TRY(hb_deliver(job->result, config, options, err));
    hb_checkpoint_file_discard(&checkpoint);
    return HB_OK;
}

hb_status hb_command_run(const hb_options *options, hb_error *err)
{
    return hb_perform(&hb_task_run, run_one, options, err);
}
