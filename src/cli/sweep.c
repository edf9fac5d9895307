#include "cli/sweep.h"

#include <unistd.h>

#include "cli/model_watch.h"
#include "cli/output.h"
#include "cli/stopping.h"
#include "cli/sweep_folder.h"
#include "cli/terminal.h"
#include "plot/labels.h"
#include "store/store.h"
#include "sweep/mpi_ranks.h"
#include "sweep/remote_model.h"
#include "sweep/results.h"
#include "sweep/schedule.h"

/* mpirun ends the other ranks when one fails, so they give rank 0 time to speak first. */
static hb_status after_rank_zero(hb_status status)
{
    if (status != HB_OK && hb_rank() > 0)
        g_usleep(10L * G_USEC_PER_SEC);
    return status;
}

bool hb_shares_model(const hb_config *config, const hb_options *options)
{
    return hb_ranks() > 1 && options->allow_code && hb_config_has(config, "forward.library") &&
           g_str_equal(options->command->name, "run") && hb_ranks_can_talk();
}

static hb_status serve_model(hb_config *config, hb_error *err)
{
    g_auto(hb_remote_model) remote = {0};
    HB_TRY(hb_ranks_connect(&remote.relay, err));
    hb_code code = {0};
    const hb_status status = hb_config_code(config, "forward.library", &code, err);
    if (status == HB_OK)
        hb_remote_model_serve(&remote, &code);
    hb_code_clear(&code);
    return status;
}

hb_status hb_load_config(const hb_options *options, hb_config **config, hb_error *err)
{
    if (hb_rank() > 0)
        hb_become_worker();
    HB_TRY(after_rank_zero(
        hb_config_load(options->argument, (const char *const *)options->sets, config, err)));
    hb_config_allow_code(*config, options->allow_code);
    if (hb_config_has(*config, "sweep"))
        return HB_OK;
    hb_watch_model(*config, options);
    if (hb_rank() > 0 && hb_shares_model(*config, options))
        HB_TRY(after_rank_zero(serve_model(*config, err)));
    if (hb_rank() > 0)
        _exit(HB_OK);
    return HB_OK;
}

typedef struct {
    const hb_task *task;
    const hb_options *options;
    hb_sweep *sweep;
    hb_inputs input;
    hb_pool pool;
    hb_schedule schedule;
    hb_sweep_folder folder;
    hb_bar bar;
} study;

static hb_status begin(study *s, hb_config *config, hb_error *err)
{
    HB_TRY(hb_sweep_expand(config, &s->sweep, err));
    HB_TRY(hb_inputs_read(config, s->task->command, NULL, &s->input, err));
    s->pool = (hb_pool){hb_prepare_case, hb_carry_out_case, s->sweep,
                        s->input.digest, s->options->cores, s->task};
    return HB_OK;
}

static void end(study *s)
{
    hb_sweep_folder_clear(&s->folder);
    hb_schedule_clear(&s->schedule);
    hb_inputs_clear(&s->input);
    hb_sweep_free(s->sweep);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(study, end)

static hb_status serve_rank_zero(const hb_pool *pool, hb_error *err)
{
    hb_channel relay;
    HB_TRY(hb_ranks_connect(&relay, err));
    hb_pool_serve(pool, &relay);
    if (hb_channel_close(&relay) != 0)
        return hb_fail(err, HB_NOWHERE, "rank %d lost touch with the others", hb_rank());
    return HB_OK;
}

static void report_failure(void *bar, const hb_error *failure)
{
    hb_bar_erase(bar);
    hb_print_error(failure);
}

static hb_status open_pools(study *s, int ranks, hb_error *err)
{
    s->schedule = (hb_schedule){&s->pool,       ranks,   hb_bar_start(&s->bar, s->options->quiet),
                                report_failure, &s->bar, .go_on = hb_stopping_check};
    return hb_schedule_open(&s->schedule, err);
}

static hb_status validate(study *s, hb_error *err)
{
    const hb_status status = hb_schedule_validate(&s->schedule, err);
    hb_bar_erase(&s->bar);
    return status;
}

/* Marks the cases that are in the folder as done, and returns how many they are. */
static size_t find_done(study *s)
{
    size_t done = 0;
    for (size_t i = 0; i < s->sweep->count; i++)
        if (hb_folder_holds(s->folder.dir, s->sweep->cases[i].folder,
                            hb_result_marker(s->task->kind))) {
            s->schedule.cases[i].state = HB_CASE_DONE;
            done++;
        }
    return done;
}

static hb_status unfinished(study *s, hb_error *err)
{
    hb_error ignored;
    if (hb_stopping_check(&ignored) != HB_OK)
        hb_fail(err, HB_NOWHERE, "interrupted");
    g_autofree char *cause = g_strdup(err->cause);
    g_snprintf(err->cause, sizeof err->cause, "%s; %zu of %zu cases are kept in %s", cause,
               find_done(s), s->sweep->count, s->folder.dir);
    return *err->hint ? err->status : hb_hint(err, "the same command with --resume does the rest");
}

static hb_status complete(study *s, const char *plots, hb_error *err)
{
    const hb_status status = hb_schedule_run(&s->schedule, s->folder.dir, err);
    hb_bar_erase(&s->bar);
    hb_channel_close(&s->schedule.local);
    hb_sweep_folder_tidy(&s->folder);
    HB_TRY(status);
    if (find_done(s) + s->schedule.failures < s->sweep->count) {
        hb_fail(err, HB_NOWHERE, "cases that were run are not in the sweep's folder");
        return hb_hint(err, "give --out a folder that every rank shares");
    }

    g_autoptr(hb_folder) gathered = NULL;
    HB_TRY(hb_folder_amend(s->folder.dir, &gathered, err));
    HB_TRY(hb_gather_cases(s->sweep, s->folder.dir, plots, s->options, gathered, err));
    g_autofree char *failures = hb_label_count(s->schedule.failures, "case");
    return s->schedule.failures ? hb_fail(err, HB_NOWHERE, "%s failed", failures) : HB_OK;
}

static hb_status direct(study *s, const char *plots, hb_error *err)
{
    const bool quiet = s->options->quiet;
    HB_TRY(hb_sweep_folder_find(s->options, &s->input, &s->folder, err));
    const size_t done = s->folder.dir ? find_done(s) : 0, count = s->sweep->count;
    const bool finished = done == count && hb_folder_holds(s->folder.dir, "", HB_SWEEP_TABLE);
    if (finished)
        hb_print_note(quiet, "the sweep in %s is finished already", s->folder.dir);
    else if (s->folder.dir)
        hb_print_note(quiet, "resuming %s, where %zu of %zu cases are done", s->folder.dir, done,
                      count);
    else if (s->options->resume)
        hb_print_note(quiet, "there is no sweep to resume, so it starts afresh");

    HB_TRY(validate(s, err));
    if (s->schedule.unused && done == 0)
        hb_print_unused((const char *const *)s->schedule.unused, quiet);
    hb_stopping_defer();
    if (!finished) {
        HB_TRY(hb_sweep_folder_begin(s->options, &s->input, s->sweep, &s->folder, err));
        if (complete(s, plots, err) != HB_OK)
            return unfinished(s, err);
    }
    HB_TRY(hb_sweep_folder_end(&s->folder, err));
    if (!quiet)
        printf("\nResults are in %s\n", s->folder.dir);
    return HB_OK;
}

hb_status hb_sweep_run(const hb_task *task, hb_config *config, const hb_options *options,
                       hb_error *err)
{
    g_auto(study) s = {task, .options = options};
    HB_TRY(after_rank_zero(begin(&s, config, err)));
    const int ranks = hb_ranks() > 1 && hb_ranks_can_talk() ? hb_ranks() : 1;
    if (hb_rank() > 0)
        return ranks > 1 ? serve_rank_zero(&s.pool, err) : HB_OK;
    if (ranks < hb_ranks())
        hb_print_warning("", "hibis-mpi is not beside hibis, so only rank 0 works",
                         "install libopenmpi-dev, and run make again");
    HB_TRY(open_pools(&s, ranks, err));
    return direct(&s, hb_config_text(config, "output.plots"), err);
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

static void list_cases(const hb_schedule *schedule, const char *headings)
{
    const hb_pool *pool = schedule->pool;
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    const size_t columns = add_row(cells, "case", headings, "memory");
    for (size_t i = 0; i < pool->sweep->count; i++) {
        const hb_forecast *forecast = &schedule->cases[i].forecast;
        g_autofree char *memory = g_strdup_printf("%.0f MB", forecast->bytes / 1e6);
        add_row(cells, pool->sweep->cases[i].folder, forecast->outline, memory);
    }
    g_autofree char *count = hb_label_count(pool->sweep->count, "valid case");
    printf("a sweep of %s\n", count);
    g_autoptr(GString) table = g_string_new(NULL);
    hb_show_table(table, HB_TERMINAL, cells, columns, 1);
    fputs(table->str, stdout);
    if (*schedule->unused)
        putchar('\n');
    hb_list_unused((const char *const *)schedule->unused);
}

hb_status hb_sweep_check(const hb_task *task, hb_config *config, const hb_options *options,
                         hb_error *err)
{
    g_auto(study) s = {task, .options = options};
    HB_TRY(begin(&s, config, err));
    for (size_t i = 0; i < s.sweep->count; i++)
        s.sweep->cases[i].rehearsal = true;
    HB_TRY(open_pools(&s, 1, err));
    HB_TRY(validate(&s, err));
    if (s.schedule.failures > 0)
        return hb_fail(err, HB_NOWHERE, "not every case could be checked");
    if (!options->quiet)
        list_cases(&s.schedule, task->headings);
    return HB_OK;
}
