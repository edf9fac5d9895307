#include "cli/model_watch.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/stopping.h"
#include "cli/terminal.h"
#include "map/code.h"
#include "plot/labels.h"

/* Seconds: between looks; that a signal waits for the code; that make a run or a call long. */
static const double interval = 0.1, grace = 1, long_run = 120, long_call = 30;
/* What mildly non-linear models take, with an adjoint or without. */
enum { BURN_IN = 300, DRAWS = 300, CALLS_AN_ITERATION = 12 };

static const char *_Atomic checkpoint;
static struct {
    double calls; /* That a run will take. */
    bool quiet;
} plan;

static void say(const char *text)
{
    G_GNUC_UNUSED const ssize_t written = write(STDERR_FILENO, text, strlen(text));
}

G_NORETURN static void leave(const char *cause, const char *detail, const char *hint)
{
    const char *const path = checkpoint;
    const char *const parts[] = {"\nhibis: error: ",
                                 cause,
                                 detail,
                                 path ? "; the work so far is saved in " : "",
                                 path ? path : "",
                                 "\n  try: ",
                                 hint,
                                 path ? "; the same command with --resume then goes on\n" : "\n"};
    for (size_t k = 0; k < G_N_ELEMENTS(parts); k++)
        say(parts[k]);
    _exit(HB_FAILED);
}

#define MEND "make it return 1 at a u that it cannot take"

static const struct {
    int number;
    const char *name;
} crashes[] = {{SIGSEGV, "a segmentation fault"},
               {SIGBUS, "a bus error"},
               {SIGFPE, "an arithmetic fault"},
               {SIGILL, "an illegal instruction"},
               {SIGABRT, "an abort"}};
static struct sigaction earlier[G_N_ELEMENTS(crashes)];

static void on_crash(int number)
{
    size_t k = 0;
    while (crashes[k].number != number)
        k++;
    if (hb_code_running())
        leave("your model crashed with ", crashes[k].name, MEND);
    sigaction(number, &earlier[k], NULL);
    raise(number);
}

/* Else Fortran's STOP would pass for success. */
static void on_exit_called(void)
{
    if (hb_code_running())
        leave("your model ended the process", "", MEND);
}

static void forecast(double each)
{
    g_autofree char *time = hb_label_duration(plan.calls * each);
    if (plan.calls * each > long_run)
        hb_print_note(
            plan.quiet,
            "your model takes %.2g s a call, and a run needs about %.0f calls or more: %s "
            "on one core. mpirun -np 4 shares them; sampler.method = \"approximate\" needs "
            "far fewer",
            each, plan.calls, time);
}

/* A call that is in hand at two looks in a row has lasted between them. */
static void *keep_watch(G_GNUC_UNUSED void *nothing)
{
    double busy = 0, lasted = 0, waited = 0;
    bool told = false, warned = false;
    for (size_t before = 0;;) {
        g_usleep((gulong)(interval * G_USEC_PER_SEC));
        const size_t calls = hb_code_calls();
        const int running = hb_code_running();
        lasted = running && calls == before ? lasted + interval : 0;
        busy += running * interval;
        before = calls;
        const double each = (busy - running * lasted) / fmax(calls - 0.5, 1);
        if (!told && busy - running * lasted >= 1 && calls > 1)
            told = true, forecast(each);
        if (!warned && lasted > fmax(long_call, 100 * each)) {
            warned = true;
            hb_print_warning("", "a call of your model has not returned for a long time",
                             "if it hangs, Ctrl-C stops the run and keeps what was saved");
        }
        waited += hb_stopping_check(&(hb_error){0}) == HB_OK ? 0 : interval;
        if (running && waited > grace)
            leave("interrupted while your model was running", "", "if it hangs, " MEND);
    }
    return NULL;
}

static double count_or(hb_config *config, const char *key, double otherwise)
{
    return hb_config_has(config, key) ? g_ascii_strtod(hb_config_quote(config, key).value, NULL)
                                      : otherwise;
}

void hb_watch_model(hb_config *config, const hb_options *options)
{
    static bool watching;
    if (watching || !options->allow_code || !hb_config_has(config, "forward.library"))
        return;
    watching = true;
    const bool approximate = strstr(hb_config_quote(config, "sampler.method").value, "approximate");
    const double chains = count_or(config, "sampler.chains", 4),
                 iterations = count_or(config, "sampler.burn_in", BURN_IN) +
                              count_or(config, "sampler.draws", DRAWS);
    plan.calls = chains * iterations * CALLS_AN_ITERATION;
    plan.quiet = options->quiet || approximate;
    for (size_t k = 0; k < G_N_ELEMENTS(crashes); k++)
        sigaction(crashes[k].number, &(struct sigaction){.sa_handler = on_crash}, &earlier[k]);
    atexit(on_exit_called);
    g_thread_unref(g_thread_new("watch", keep_watch, NULL));
}

void hb_watch_checkpoint(const char *path)
{
    checkpoint = g_intern_string(path);
}
