#include "cli/sweep.h"

#include <unistd.h>

#include "cli/ranks.h"
#include "cli/schedule.h"
#include "cli/stopping.h"
#include "cli/sweep_folder.h"
#include "cli/terminal.h"
#include "cli/text_table.h"
#include "plot/labels.h"
#include "sweep/csv.h"

/* mpirun ends the other ranks when one fails, so they give rank 0 time to speak first. */
static hb_status after_rank_zero(hb_status status)
{
    if (status != HB_OK && hb_rank() > 0)
        g_usleep(10L * G_USEC_PER_SEC);
    return status;
}

hb_status hb_load_config(const hb_options *options, hb_config **config, hb_error *err)
{
    if (hb_rank() > 0)
        hb_stopping_follow(0);
    HB_TRY(after_rank_zero(
        hb_config_load(options->argument, (const char *const *)options->sets, config, err)));
    if (hb_rank() > 0 && !hb_config_has(*config, "sweep"))
        _exit(HB_OK);
    return HB_OK;
}

static hb_status serve_rank_zero(const hb_pool *pool, hb_error *err)
{
    hb_link relay;
    HB_TRY(hb_ranks_connect(&relay, err));
    hb_pool_serve(pool, &relay);
    if (hb_link_close(&relay) != 0)
        return hb_fail(err, HB_NOWHERE, "rank %d lost touch with the others", hb_rank());
    return HB_OK;
}

/* Marks the cases that are in the folder as done, and returns how many they are. */
static size_t find_done(hb_schedule *schedule, const char *dir)
{
    const hb_pool *pool = schedule->pool;
    size_t done = 0;
    for (size_t i = 0; i < pool->sweep->count; i++)
        if (hb_folder_holds(dir, pool->sweep->cases[i].folder, pool->task->seal)) {
            schedule->cases[i].state = HB_CASE_DONE;
            done++;
        }
    return done;
}

static hb_status unfinished(const hb_sweep_folder *folder, hb_schedule *schedule, hb_error *err)
{
    const size_t done = find_done(schedule, folder->dir);
    hb_error ignored;
    if (hb_stopping_check(&ignored) != HB_OK)
        hb_fail(err, HB_NOWHERE, "interrupted");
    g_autofree char *cause = g_strdup(err->cause);
    g_snprintf(err->cause, sizeof err->cause, "%s; %zu of %zu cases are kept in %s", cause, done,
               schedule->pool->sweep->count, folder->dir);
    return *err->hint ? err->status : hb_hint(err, "the same command with --resume does the rest");
}

static hb_status complete(hb_schedule *schedule, hb_sweep_folder *folder, const char *plots,
                          const hb_options *options, hb_error *err)
{
    const hb_pool *pool = schedule->pool;
    const hb_status status = hb_schedule_run(schedule, folder->dir, err);
    hb_link_close(&schedule->local);
    hb_sweep_folder_tidy(folder);
    HB_TRY(status);
    if (find_done(schedule, folder->dir) + schedule->failures < pool->sweep->count) {
        hb_fail(err, HB_NOWHERE, "cases that were run are not in the sweep's folder");
        return hb_hint(err, "give --out a folder that every rank shares");
    }

    g_autoptr(hb_folder) gathered = NULL;
    HB_TRY(hb_folder_amend(folder->dir, &gathered, err));
    HB_TRY(pool->task->gather(pool->sweep, folder->dir, plots, options, gathered, err));
    if (schedule->failures == 0)
        return HB_OK;
    g_autofree char *failures = hb_label_count(schedule->failures, "case");
    return hb_fail(err, HB_NOWHERE, "%s failed", failures);
}

static hb_status direct(hb_schedule *schedule, const hb_inputs *input, const char *plots,
                        const hb_options *options, hb_error *err)
{
    const hb_sweep *sweep = schedule->pool->sweep;
    g_auto(hb_sweep_folder) folder = {0};
    HB_TRY(hb_sweep_folder_find(options, input, &folder, err));
    const size_t done = folder.dir ? find_done(schedule, folder.dir) : 0;
    const bool finished = done == sweep->count && hb_folder_holds(folder.dir, "", HB_SWEEP_TABLE);
    if (finished)
        hb_print_note(options->quiet, "the sweep in %s is finished already", folder.dir);
    else if (folder.dir)
        hb_print_note(options->quiet, "resuming %s, where %zu of %zu cases are done", folder.dir,
                      done, sweep->count);
    else if (options->resume)
        hb_print_note(options->quiet, "there is no sweep to resume, so it starts afresh");

    HB_TRY(hb_schedule_validate(schedule, err));
    if (schedule->unused && done == 0)
        hb_print_unused((const char *const *)schedule->unused, options->quiet);
    hb_stopping_defer();
    if (!finished) {
        HB_TRY(hb_sweep_folder_begin(options, input, sweep, &folder, err));
        if (complete(schedule, &folder, plots, options, err) != HB_OK)
            return unfinished(&folder, schedule, err);
    }
    HB_TRY(hb_sweep_folder_end(&folder, err));
    if (!options->quiet)
        printf("\nResults are in %s\n", folder.dir);
    return HB_OK;
}

hb_status hb_sweep_run(const hb_task *task, hb_config *config, const hb_options *options,
                       hb_error *err)
{
    g_autoptr(hb_sweep) sweep = NULL;
    HB_TRY(after_rank_zero(hb_sweep_expand(config, &sweep, err)));
    g_auto(hb_inputs) input = {0};
    HB_TRY(after_rank_zero(hb_inputs_read(config, task->command, &input, err)));
    const hb_pool pool = {task, sweep, input.digest, options->cores};

    const int ranks = hb_ranks() > 1 && hb_ranks_can_talk() ? hb_ranks() : 1;
    if (hb_rank() > 0)
        return ranks > 1 ? serve_rank_zero(&pool, err) : HB_OK;
    if (ranks < hb_ranks())
        hb_print_warning("", "hibis-mpi is not beside hibis, so only rank 0 works",
                         "install libopenmpi-dev, and run make again");
    g_auto(hb_schedule) schedule = {0};
    HB_TRY(hb_schedule_open(&schedule, &pool, ranks, options->quiet, err));
    return direct(&schedule, &input, hb_config_text(config, "output.plots"), options, err);
}

/* Returns the number of cells. */
static size_t add_row(GPtrArray *cells, const char *name, const char *outline, const char *memory)
{
    g_autofree char *row = g_strjoin("\t", name, outline, memory, NULL);
    g_auto(GStrv) parts = g_strsplit(row, "\t", -1);
    for (char **part = parts; *part; part++)
        g_ptr_array_add(cells, g_strdup(*part));
    return g_strv_length(parts);
}

static void list_cases(const hb_schedule *schedule)
{
    const hb_pool *pool = schedule->pool;
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    const size_t columns = add_row(cells, "case", pool->task->headings, "memory");
    for (size_t i = 0; i < pool->sweep->count; i++) {
        const hb_plan *plan = &schedule->cases[i].plan;
        g_autofree char *memory = g_strdup_printf("%.0f MB", plan->bytes / 1e6);
        add_row(cells, pool->sweep->cases[i].folder, plan->outline, memory);
    }
    g_autofree char *count = hb_label_count(pool->sweep->count, "valid case");
    printf("a sweep of %s\n", count);
    hb_print_cells(cells, columns, 1, stdout);
    if (*schedule->unused)
        putchar('\n');
    hb_list_unused((const char *const *)schedule->unused);
}

hb_status hb_sweep_check(const hb_task *task, hb_config *config, const hb_options *options,
                         hb_error *err)
{
    g_autoptr(hb_sweep) sweep = NULL;
    HB_TRY(hb_sweep_expand(config, &sweep, err));
    g_auto(hb_inputs) input = {0};
    HB_TRY(hb_inputs_read(config, task->command, &input, err));
    const hb_pool pool = {task, sweep, "", options->cores};
    g_auto(hb_schedule) schedule = {0};
    HB_TRY(hb_schedule_open(&schedule, &pool, 1, options->quiet, err));
    HB_TRY(hb_schedule_validate(&schedule, err));
    if (schedule.failures > 0)
        return hb_fail(err, HB_NOWHERE, "not every case could be checked");
    if (!options->quiet)
        list_cases(&schedule);
    return HB_OK;
}
