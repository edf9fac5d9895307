#include <stdio.h>

#include "cli/commands.h"
#include "cli/stopping.h"
#include "cli/terminal.h"
#include "config/config.h"
#include "report/load.h"
#include "report/report.h"

hb_status hb_command_plot(const hb_options *options, hb_error *err)
{
    g_autoptr(hb_result) result = NULL;
    HB_TRY(hb_result_load(options->argument, &result, err));
    g_autofree char *path = g_build_filename(options->argument, "config.cfg", NULL);
    g_autoptr(hb_config) config = NULL;
    HB_TRY(hb_config_load(path, (const char *const *)options->sets, &config, err));
    const char *format = hb_config_text(config, "output.plots");

    hb_stopping_defer();
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_amend(options->argument, &folder, err));
    HB_TRY(hb_report_write(result, g_str_equal(format, "none") ? "png" : format, options->threads,
                           folder, err));
    HB_TRY(hb_stopping_check(err));
    HB_TRY(hb_folder_commit(folder, err));
    if (!options->quiet)
        printf("Figures and report.html are in %s\n", options->argument);
    hb_print_remarks(result, true);
    return HB_OK;
}
