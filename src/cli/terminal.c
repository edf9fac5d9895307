#include "cli/terminal.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/machine.h"

/* Messages quote users' files, whose control characters must not drive the terminal. */
static void print_line(const char *where, const char *kind, const char *text)
{
    g_autofree char *line = g_strconcat(where, *where ? ": " : "", kind, ": ", text, NULL);
    for (char *c = line; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    fflush(stdout);
    fprintf(stderr, "%s\n", line);
}

void hb_print_error(const hb_error *err)
{
    print_line(*err->where ? err->where : "hibis", "error", err->cause);
    if (*err->hint)
        print_line("", "  try", err->hint);
}

void hb_print_note(bool quiet, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    if (!quiet)
        print_line("", "note", text);
}

void hb_print_warning(const char *where, const char *cause, const char *hint)
{
    print_line(where, "warning", cause);
    if (hint)
        print_line("", "  try", hint);
}

void hb_print_remarks(const hb_result *result, bool quiet)
{
    for (size_t i = 0; i < result->notes->len; i++)
        hb_print_note(quiet, "%s", (const char *)result->notes->pdata[i]);
    for (size_t i = 0; i < result->warnings->len; i++) {
        const hb_warning *warning = &g_array_index(result->warnings, hb_warning, i);
        hb_print_warning("", warning->cause, warning->hint);
    }
}

void hb_print_unused(const char *const *keys, bool quiet)
{
    g_autofree char *list = g_strjoinv(", ", (char **)keys);
    if (*list)
        hb_print_note(quiet, "given but not used: %s", list);
}

void hb_print_unread(const hb_config *config, bool quiet)
{
    g_autoptr(GPtrArray) unused = hb_config_unused(config);
    hb_print_unused((const char *const *)unused->pdata, quiet);
}

void hb_list_unused(const char *const *keys)
{
    for (size_t i = 0; keys[i]; i++)
        printf("%-10s %s\n", i ? "" : "not used", keys[i]);
}

static bool draw_bar(void *context, const char *stage, double done)
{
    enum { WIDTH = 30 };
    hb_bar *bar = context;
    const double now = hb_seconds();
    if (g_strcmp0(stage, bar->stage) != 0) {
        bar->stage = stage;
        bar->stage_began = now;
    }
    if (now < bar->began + 0.3 || now < bar->drawn + 0.1)
        return true;
    bar->drawn = now;
    g_autofree char *filled = g_strnfill((size_t)(WIDTH * done), '#');
    fprintf(stderr, "\r\033[K%-12s [%-*s] %3.0f%%", stage, WIDTH, filled, 100 * done);
    if (done > 0) {
        const long left = lround(ceil((now - bar->stage_began) * (1 - done) / done));
        fprintf(stderr, "  %ld:%02ld left", left / 60, left % 60);
    }
    return true;
}

const hb_progress *hb_bar_start(hb_bar *bar, bool quiet)
{
    *bar = (hb_bar){{draw_bar, bar, NULL}, .began = hb_seconds()};
    return quiet || !isatty(STDERR_FILENO) ? NULL : &bar->progress;
}

void hb_bar_erase(hb_bar *bar)
{
    if (bar->drawn > 0)
        fputs("\r\033[K", stderr);
    bar->drawn = 0;
}
