#include "plot/gnuplot.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/libraries.h"

/* Starting gnuplot and loading its fonts costs as much as a figure, so one process draws several,
 * and prints this line after each. No text in a picture holds a newline. */
#define END_OF_PICTURE "--- end of picture ---"

typedef struct {
    const hb_figure *figure;
    const char *format;
    GBytes **picture;
    hb_error err;
} job;

/* The scales give type, lines and marks the same size on every terminal. */
static void append_terminal(GString *commands, const char *format, double height)
{
    const double across = HB_PIXELS_AN_INCH * HB_FIGURE_WIDTH, up = HB_PIXELS_AN_INCH * height;
    if (g_str_equal(format, "pdf"))
        g_string_append_printf(commands,
                               "set terminal pdfcairo noenhanced size %fin,%fin "
                               "font 'DejaVu Sans,8' fontscale 0.75 pointscale 0.55\n",
                               HB_FIGURE_WIDTH, height);
    else if (g_str_equal(format, "png"))
        g_string_append_printf(commands,
                               "set terminal pngcairo noenhanced size %.0f,%.0f "
                               "font 'DejaVu Sans,8' fontscale 1.5\n",
                               across, up);
    else /* This terminal begins a picture with the last one's pen, so a discarded one sets it. */
        g_string_append_printf(
            commands,
            "set terminal svg noenhanced size %.0f,%.0f dynamic "
            "font 'sans-serif,16' background 'white'\n"
            "reset session\nset output '/dev/null'; plot [0:1] x; unset output\n",
            across, up);
}

static GString *commands_for(const job *jobs, size_t count)
{
    GString *commands = g_string_new("set encoding utf8\n");
    for (const job *j = jobs; j < jobs + count; j++) {
        append_terminal(commands, j->format, hb_figure_height(j->figure));
        hb_figure_commands(j->figure, commands);
        g_string_append(commands, "unset output\nset print '-'\nprint '" END_OF_PICTURE "'\n");
    }
    return commands;
}

/* gnuplot's three streams are files in memory: no path enters a script and no pipe can fill. */
typedef struct {
    int in, out, errors;
} streams;

static void close_streams(streams *s)
{
    close(s->in);
    close(s->out);
    close(s->errors);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(streams, close_streams)

static GString *contents_of(int file)
{
    GString *text = g_string_new(NULL);
    char part[1 << 16];
    for (ssize_t size; (size = pread(file, part, sizeof part, text->len)) > 0;)
        g_string_append_len(text, part, size);
    return text;
}

static hb_status run(const GString *commands, const streams *s, hb_error *err)
{
    if (s->out < 0 || s->errors < 0 ||
        pwrite(s->in, commands->str, commands->len, 0) != (ssize_t)commands->len)
        return hb_fail(err, HB_NOWHERE, "gnuplot could not be given its input: %s",
                       g_strerror(errno));
    /* -d skips the user's start-up file. Unless its input is named as a file, gnuplot reads it a
     * byte at a time and carries on after an error. */
    char *arguments[] = {"gnuplot", "-d", "/dev/stdin", NULL};
    /* With these flags GLib spawns without copying the process's memory. */
    const GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    /* The scripts are UTF-8, whatever the user's locale. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C.UTF-8", TRUE);
    g_autoptr(GError) error = NULL;
    GPid child;
    if (!g_spawn_async_with_fds(NULL, arguments, environment, flags, NULL, NULL, &child, s->in,
                                s->out, s->errors, &error)) {
        hb_fail(err, HB_NOWHERE, "gnuplot could not be started (%s)", error->message);
        return hb_hint(err, "install gnuplot (on Debian, the package gnuplot-nox)");
    }
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (g_spawn_check_wait_status(status, &error))
        return HB_OK;
    g_autoptr(GString) errors = contents_of(s->errors);
    const char *said = g_strstrip(errors->str), *last_line = strrchr(said, '\n');
    g_autofree char *cause = g_utf8_make_valid(last_line ? last_line : said, -1);
    hb_fail(err, HB_NOWHERE, "gnuplot failed (%s)", *said ? g_strstrip(cause) : error->message);
    return hb_hint(err, "use gnuplot 5.4 or later, built with its cairo terminals");
}

/* Blanks a PDF file's date, the only part that changes from run to run; offsets stay valid. From
 * cairo 1.18 on it is compressed, and stays. */
static void blank_date(char *pdf, size_t size)
{
    static const char key[] = "/CreationDate (";
    char *start = memmem(pdf, size, key, strlen(key));
    const char *end = start ? memchr(start, ')', pdf + size - start) : NULL;
    if (end)
        memset(start, ' ', end + 1 - start);
}

/* Runs one gnuplot. Returns how many jobs it settled: those drawn, and the first that failed. */
static size_t draw_some(job *jobs, size_t count)
{
    g_auto(hb_locale) host = hb_use_c_locale();
    g_autoptr(GString) commands = commands_for(jobs, count);
    g_auto(streams) s = {memfd_create("commands", MFD_CLOEXEC),
                         memfd_create("pictures", MFD_CLOEXEC),
                         memfd_create("errors", MFD_CLOEXEC)};
    hb_error err;
    if (run(commands, &s, &err) == HB_OK) {
        hb_fail(&err, HB_NOWHERE, "gnuplot gave no picture");
        hb_hint(&err, "check that the gnuplot on the PATH works");
    }
    g_autoptr(GString) out = contents_of(s.out);
    static const char mark[] = END_OF_PICTURE "\n";
    char *start = out->str;
    for (size_t i = 0; i < count; i++) {
        char *end = memmem(start, out->str + out->len - start, mark, strlen(mark));
        if (!end || end == start) {
            jobs[i].err = err;
            return i + 1;
        }
        if (g_str_equal(jobs[i].format, "pdf"))
            blank_date(start, end - start);
        *jobs[i].picture = g_bytes_new(start, end - start);
        start = end + strlen(mark);
    }
    return count;
}

hb_status hb_gnuplot_draw(hb_figures *figures, int threads, hb_error *err)
{
    const char *format = figures->format;
    const bool is_pdf = g_str_equal(format, "pdf");
    g_autofree job *jobs = g_new0(job, 2 * figures->count);
    size_t count = 0;
    for (size_t i = 0; i < figures->count; i++) {
        hb_figure *figure = figures->items[i];
        jobs[count++] = (job){.figure = figure, .format = format, .picture = &figure->picture};
        if (is_pdf)
            jobs[count++] = (job){.figure = figure, .format = "svg", .picture = &figure->preview};
    }
    const int shares = CLAMP((int)count, 1, threads);
#pragma omp parallel for num_threads(shares)
    for (int share = 0; share < shares; share++)
        for (size_t i = count * share / shares, end = count * (share + 1) / shares; i < end;)
            i += draw_some(jobs + i, end - i);

    for (size_t i = 0; i < figures->count; i++) {
        hb_figure *figure = figures->items[i];
        figure->preview_type = g_str_equal(format, "png") ? "image/png" : "image/svg+xml";
        if (!is_pdf && figure->picture)
            figure->preview = g_bytes_ref(figure->picture);
    }
    for (size_t i = 0; i < count; i++)
        if (!*jobs[i].picture) {
            *err = jobs[i].err;
            return err->status;
        }
    return HB_OK;
}
