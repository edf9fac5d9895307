#include "cli/options.h"

#include <stdio.h>

#include "base/libraries.h"
#include "sweep/mpi_ranks.h"

enum { MOST_THREADS = 1024 };

static hb_status misuse(hb_error *err)
{
    return hb_hint(err, "hibis --help lists the commands and options");
}

static char *list_commands(const hb_command *commands)
{
    GString *text = g_string_new(
        "Hierarchical Bayesian inverse problems: infers u, the noise level and the prior's\n"
        "strength from y = Ku + noise.\n\nCommands:");
    for (const hb_command *c = commands; c->name; c++) {
        g_autofree char *usage = g_strdup_printf("%s %s", c->name, c->argument);
        g_string_append_printf(text, "\n  %-18s%s", usage, c->summary);
    }
    return g_string_free(text, FALSE);
}

static hb_status find_command(char **words, const hb_command *commands, hb_options *options,
                              hb_error *err)
{
    if (!words) {
        hb_reject(err, HB_NOWHERE, "no command was given");
        return misuse(err);
    }
    const hb_command *c = commands;
    while (c->name && !g_str_equal(c->name, words[0]))
        c++;
    if (!c->name) {
        hb_reject(err, HB_NOWHERE, "\"%s\" is not a command", words[0]);
        return g_str_has_suffix(words[0], ".cfg") ? hb_hint(err, "hibis run %s", words[0])
                                                  : misuse(err);
    }
    if (g_strv_length(words) > 2 || (!words[1] && *c->argument != '[')) {
        hb_reject(err, HB_NOWHERE, "%s takes one %s, and %u were given", c->name, c->argument,
                  g_strv_length(words) - 1);
        return hb_hint(err, "hibis %s %s, with --set before each KEY=VALUE", c->name, c->argument);
    }
    options->command = c;
    options->argument = g_strdup(words[1]);
    return HB_OK;
}

/* GLib's own handler would turn what is not ASCII into question marks. */
static void print_help(const char *text)
{
    fputs(text, stdout);
}

hb_status hb_options_parse(char **argv, const hb_command *commands, hb_options *options,
                           hb_error *err)
{
    *options = (hb_options){.cores = hb_ranks_cores()};
    gboolean version = FALSE;
    g_auto(GStrv) words = NULL;
    /* Taken as file names, texts stay the bytes that were typed, whatever the locale. */
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &options->out,
         "Write the result here, not in results/NAME", "DIR"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->sets,
         "Lay a setting over the file; repeatable", "KEY=VALUE"},
        {"threads", 0, 0, G_OPTION_ARG_INT, &options->cores,
         "Use N threads, not all cores; results are the same", "N"},
        {"quiet", 0, 0, G_OPTION_ARG_NONE, &options->quiet, "Print only warnings and errors", NULL},
        {"force", 0, 0, G_OPTION_ARG_NONE, &options->force, "Replace an earlier result in --out",
         NULL},
        {"resume", 0, 0, G_OPTION_ARG_NONE, &options->resume,
         "Go on with a sweep or a long run that was stopped", NULL},
        {"allow-code", 0, 0, G_OPTION_ARG_NONE, &options->allow_code,
         "Load and run the model that forward.library names", NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &version,
         "Show the version, and the threads and CPU kernels in use", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words, NULL, NULL},
        {0}};
    g_set_prgname("hibis");
    g_set_print_handler(print_help);
    g_autoptr(GOptionContext) context = g_option_context_new("COMMAND ARGUMENT");
    g_autofree char *summary = list_commands(commands);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(
        context, "Exit status: 0 done, 2 bad usage or input, 1 any other failure.");
    g_option_context_add_main_entries(context, entries, NULL);
    g_auto(GStrv) arguments = g_strdupv(argv);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, &arguments, &error)) {
        hb_reject(err, HB_NOWHERE, "%s", error->message);
        return misuse(err);
    }
    if (options->cores < 1 || options->cores > MOST_THREADS) {
        hb_reject(err, HB_NOWHERE, "--threads is %d", options->cores);
        return hb_hint(err, "give a number from 1 to %d", MOST_THREADS);
    }
    options->threads = MIN(options->cores, hb_most_threads());
    return version ? HB_OK : find_command(words, commands, options, err);
}

void hb_options_clear(hb_options *options)
{
    g_free(options->argument);
    g_free(options->out);
    g_strfreev(options->sets);
}
