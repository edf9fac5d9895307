#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/stopping.h"
#include "cli/sweep_folder.h"
#include "cli/terminal.h"
#include "page/show.h"
#include "store/store.h"
#include "sweep/mpi_ranks.h"

static hb_status refuse_other_options(const hb_options *options, hb_error *err)
{
    if (options->out || options->resume) {
        hb_reject(err, HB_NOWHERE, "plot takes no %s", options->out ? "--out" : "--resume");
        return hb_hint(err, "leave it out: the figures go into the result's own folder");
    }
    for (char **set = options->sets; set && *set; set++) {
        g_autofree char *key = g_strstrip(g_strndup(*set, strcspn(*set, "=")));
        if (!g_str_equal(key, "output.plots")) {
            hb_reject(err, HB_NOWHERE, "plot can set only output.plots, not \"%s\"", key);
            return hb_hint(err, "hibis run with that --set, since it needs a new result");
        }
    }
    return HB_OK;
}

static hb_status load_config(const char *dir, char **sets, hb_config **config, hb_error *err)
{
    g_autofree char *path = g_build_filename(dir, "config.cfg", NULL);
    return hb_config_load(path, (const char *const *)sets, config, err);
}

static const char *format_of(hb_config *config)
{
    const char *format = hb_config_text(config, "output.plots");
    return g_str_equal(format, "none") ? "png" : format;
}

static hb_status redraw(hb_result *result, const char *dir, const char *format, int threads,
                        hb_error *err)
{
    const hb_output output = {dir, .plots = format, threads, hb_stopping_check};
    return hb_result_redraw(result, &output, err);
}

static hb_status plot_result(const hb_options *options, hb_error *err)
{
    g_autoptr(hb_result) result = NULL;
    HB_TRY(hb_result_load(options->argument, &result, err));
    g_autoptr(hb_config) config = NULL;
    HB_TRY(load_config(options->argument, options->sets, &config, err));
    hb_stopping_defer();
    HB_TRY(redraw(result, options->argument, format_of(config), options->threads, err));
    hb_print_remarks(result, true);
    return HB_OK;
}

/* `format` is NULL where each case keeps its own. */
static hb_status plot_cases(const hb_sweep_results *results, const char *format, int threads,
                            const hb_progress *progress, hb_error *err)
{
    const hb_sweep *sweep = results->sweep;
    for (size_t i = 0; i < sweep->count; i++) {
        hb_progress_report(progress, "drawing", (double)i / sweep->count);
        if (!results->cases[i]) /* It failed. */
            continue;
        g_autofree char *dir = g_build_filename(results->dir, sweep->cases[i].folder, NULL);
        g_autoptr(hb_result) result = NULL;
        HB_TRY(hb_result_load(dir, &result, err));
        HB_TRY(
            redraw(result, dir, format ? format : format_of(sweep->cases[i].config), threads, err));
    }
    return HB_OK;
}

static hb_status plot_sweep(const hb_options *options, hb_error *err)
{
    const char *dir = options->argument;
    if (!hb_folder_holds(dir, "", HB_SWEEP_TABLE)) {
        hb_reject(err, (hb_place){dir, 0}, "this sweep is unfinished");
        return hb_hint(err, "finish it with hibis run --resume, or plot the folder of one case");
    }
    /* The cases come from the config as it was: --set would pin an axis of output.plots. */
    g_autoptr(hb_config) saved = NULL, asked = NULL;
    HB_TRY(load_config(dir, NULL, &saved, err));
    HB_TRY(load_config(dir, options->sets, &asked, err));
    if (!hb_config_has(saved, "sweep")) {
        hb_reject(err, hb_config_place(saved, "sweep"), "the sweep is gone from this file");
        return hb_hint(err, "restore the file, or plot the folder of one case");
    }
    g_autoptr(hb_sweep) sweep = NULL;
    HB_TRY(hb_sweep_expand(saved, &sweep, err));
    g_autoptr(hb_sweep_results) results = NULL;
    HB_TRY(hb_sweep_results_load(sweep, dir, &results, err));

    hb_stopping_defer();
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_amend(dir, &folder, err));
    HB_TRY(hb_commit_sweep(results, format_of(asked), options->threads, folder, err));
    hb_print_remarks(results->overall, true);
    hb_bar bar;
    const hb_status status = plot_cases(results, options->sets ? format_of(asked) : NULL,
                                        options->threads, hb_bar_start(&bar, options->quiet), err);
    hb_bar_erase(&bar);
    if (hb_stopping_check(err) != HB_OK)
        return hb_fail(err, HB_NOWHERE, "interrupted before every case was drawn");
    return status;
}

hb_status hb_command_plot(const hb_options *options, hb_error *err)
{
    if (hb_rank() > 0)
        return HB_OK;
    HB_TRY(refuse_other_options(options, err));
    HB_TRY((hb_is_sweep_folder(options->argument) ? plot_sweep : plot_result)(options, err));
    if (!options->quiet)
        printf("Figures and report.html are in %s\n", options->argument);
    return HB_OK;
}
