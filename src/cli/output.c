#include "cli/output.h"

#include <stdio.h>

#include "cli/stopping.h"
#include "cli/terminal.h"
#include "page/show.h"
#include "sweep/report.h"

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
