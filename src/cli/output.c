#include "cli/output.h"

#include "cli/stopping.h"
#include "cli/sweep.h"
#include "cli/terminal.h"
#include "io/netcdf_writer.h"
#include "page/show.h"
#include "sweep/ranks.h"
#include "sweep/report.h"

hb_status hb_perform(const hb_task *task,
                     hb_status (*alone)(hb_config *config, const hb_options *options,
                                        hb_error *err),
                     const hb_options *options, hb_error *err)
{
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
    return alone(config, options, err);
}

void hb_print_result(const hb_result *result)
{
    g_autofree char *text = hb_result_text(result);
    fputs(text, stdout);
}

hb_status hb_deliver(hb_result *result, hb_config *config, const hb_options *options, hb_error *err)
{
    g_autofree char *name = hb_config_name(config), *path = NULL;
    const hb_output output = {options->out,     name,
                              options->force,   hb_config_text(config, "output.plots"),
                              options->threads, hb_stopping_check};
    hb_stopping_defer();
    HB_TRY(hb_result_write(result, &output, &path, err));
    if (!options->quiet) {
        hb_print_result(result);
        printf("\nResults are in %s\n", path);
    }
    if (result->kind != HB_OF_RUN) /* A run says so before it samples. */
        hb_print_unread(config, options->quiet);
    hb_print_remarks(result, options->quiet);
    return HB_OK;
}

/* The figures of a run or a design would cost more than most cases do, so they are left to `hibis
 * plot` unless the sweep itself sets their format. */
hb_status hb_write_case(const hb_case *c, hb_result *result, int threads, const char *dir,
                        hb_error *err)
{
    bool draws = result->kind == HB_OF_KERNEL;
    for (const hb_label *label = c->labels; label->key; label++)
        draws |= g_str_equal(label->key, "output.plots") && *label->text;
    const char *plots = draws ? hb_config_text(c->config, "output.plots") : "none";
    return hb_result_write(result, &(hb_output){dir, NULL, true, plots, threads, hb_stopping_check},
                           NULL, err);
}

hb_status hb_commit_sweep(const hb_sweep_results *results, const char *plots, int threads,
                          hb_folder *folder, hb_error *err)
{
    if (!g_str_equal(plots, "none"))
        HB_TRY(hb_sweep_write_page(results, plots, threads, folder, err));
    HB_TRY(hb_stopping_check(err));
    return hb_folder_commit(folder, err);
}

hb_status hb_gather_cases(const hb_sweep *sweep, const char *dir, const char *plots,
                          const hb_options *options, hb_folder *folder, hb_error *err)
{
    g_autoptr(hb_sweep_results) results = NULL;
    HB_TRY(hb_sweep_results_load(sweep, dir, &results, err));
    HB_TRY(hb_sweep_save(results, folder, err));
    HB_TRY(hb_commit_sweep(results, plots, options->threads, folder, err));
    g_autofree char *text = hb_sweep_text(results);
    if (!options->quiet)
        fputs(text, stdout);
    hb_print_remarks(results->overall, options->quiet);
    return HB_OK;
}
