/* The commands run, design and kernel. */
#include "base/libraries.h"
#include "cli/checkpoint.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/stopping.h"
#include "cli/sweep.h"
#include "io/netcdf_writer.h"
#include "sweep/mpi_ranks.h"
#include "sweep/remote_model.h"

/* The seconds that a message to another rank and its answer take. */
static const double round_trip = 2e-3;

static void share_model(hb_job *job, hb_remote_model *remote, const hb_options *options)
{
    hb_code *code = &job->setup.model->map.code;
    if (code->seconds < round_trip) {
        hb_print_note(options->quiet, "the model is quicker than a message, so only rank 0 works");
        return;
    }
    hb_remote_model_use(remote, code);
    job->threads = MIN(MIN(hb_ranks(), hb_most_threads()), (int)job->sampling.chains);
    hb_print_note(options->quiet, "%d ranks share the %zu chains", job->threads,
                  job->sampling.chains);
}

/* Only a run can be saved half way. */
static hb_status watch(hb_work *work, hb_checkpoint_file *checkpoint, const hb_options *options,
                       hb_error *err)
{
    if (work->job) {
        hb_print_unread(work->config, options->quiet);
        return hb_checkpoint_file_run(checkpoint, work->job, options, err);
    }
    hb_bar bar;
    const hb_status status = hb_work_run(work, hb_bar_start(&bar, options->quiet), err);
    hb_bar_erase(&bar);
    return status;
}

hb_status hb_command_task(const hb_options *options, hb_error *err)
{
    const hb_task *task = hb_tasks;
    while (!g_str_equal(task->command, options->command->name))
        task++;
    g_autoptr(hb_config) config = NULL;
    HB_TRY(hb_load_config(options, &config, err));
    if (hb_config_has(config, "sweep")) {
        if (task->kind == HB_OF_RUN)
            hb_netcdf_warm_up();
        return hb_sweep_run(task, config, options, err);
    }
    g_auto(hb_remote_model) remote = {0};
    if (hb_shares_model(config, options))
        HB_TRY(hb_ranks_connect(&remote.relay, err));
    else if (hb_ranks() > 1)
        hb_print_note(options->quiet, "this is no sweep, so only rank 0 works");
    g_autofree char *name = hb_config_name(config);
    HB_TRY(hb_folder_check(options->out, name, options->force, err));

    g_auto(hb_work) work = {task->kind, config, options->threads};
    g_auto(hb_checkpoint_file) checkpoint = {0};
    HB_TRY(hb_work_prepare(&work, err));
    if (remote.relay.process)
        share_model(work.job, &remote, options);
    HB_TRY(watch(&work, &checkpoint, options, err));
    HB_TRY(hb_deliver(work.result, config, options, err));
    hb_checkpoint_file_discard(&checkpoint);
    return HB_OK;
}
