#include "cli/task.h"

#include "cli/checkpoint.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/stopping.h"
#include "cli/sweep.h"
#include "io/netcdf_writer.h"
#include "page/show.h"
#include "sweep/ranks.h"

const hb_task hb_tasks[HB_RESULT_KINDS] = {
    {"run", HB_OF_RUN, "unknowns\tdata\tsampler\tdraws\tback end",
     "{unknowns}\t{observations}\t{method}\t{chains} x {draws}\t{backend}"},
    {"design", HB_OF_DESIGN, "points\tsamples\tcandidates\tmethod",
     "{count}\t{samples}\t{candidates}\t{method}"},
    {"kernel", HB_OF_KERNEL, "points", "{points}"}};

hb_status hb_prepare_case(const void *context, const hb_case *c, void **work, hb_forecast *forecast,
                          hb_error *err)
{
    const hb_task *task = context;
    hb_work *w = *work = g_new(hb_work, 1);
    *w = (hb_work){task->kind, c->config, 1, {.rehearsal = c->rehearsal}};
    HB_TRY(hb_work_prepare(w, err));
    *forecast = (hb_forecast){.seconds = w->cost.seconds, .bytes = w->cost.bytes};
    g_auto(GStrv) parts = g_strsplit_set(task->outline, "{}", -1);
    for (size_t i = 0; parts[i]; i++) {
        const char *text = i % 2 ? hb_fact_text(w->result, parts[i]) : parts[i];
        g_autofree char *count = g_strdup_printf("%zu", hb_fact_count(w->result, parts[i]));
        g_strlcat(forecast->outline, i % 2 && !*text ? count : text, sizeof forecast->outline);
    }
    return HB_OK;
}

/* The figures of a run or a design would cost more than most cases do, so they are left to `hibis
 * plot` unless the sweep itself sets their format. */
hb_status hb_carry_out_case(const hb_case *c, void *work, int threads, const char *dir,
                            hb_error *err)
{
    hb_work *w = work;
    w->threads = threads;
    HB_TRY(hb_work_run(w, NULL, err));
    bool draws = w->kind == HB_OF_KERNEL;
    for (const hb_label *label = c->labels; label->key; label++)
        draws |= g_str_equal(label->key, "output.plots") && *label->text;
    const char *plots = draws ? hb_config_text(c->config, "output.plots") : "none";
    const hb_output output = {dir, NULL, true, plots, threads, hb_stopping_check};
    return hb_result_write(w->result, &output, NULL, err);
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
    if (hb_ranks() > 1)
        hb_print_note(options->quiet, "this is no sweep, so only rank 0 works");
    g_autofree char *name = hb_config_name(config);
    HB_TRY(hb_folder_check(options->out, name, options->force, err));

    g_auto(hb_work) work = {task->kind, config, options->threads};
    g_auto(hb_checkpoint_file) checkpoint = {0};
    HB_TRY(hb_work_prepare(&work, err));
    HB_TRY(watch(&work, &checkpoint, options, err));
    HB_TRY(hb_deliver(work.result, config, options, err));
    hb_checkpoint_file_discard(&checkpoint);
    return HB_OK;
}
