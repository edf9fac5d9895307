#include "cli/stopping.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define INTERRUPTED "interrupted; no result was written or changed"

static volatile sig_atomic_t deferred, signalled, following;

G_NORETURN static void leave(const char *message)
{
    G_GNUC_UNUSED const ssize_t written = write(STDERR_FILENO, message, strlen(message));
    _exit(HB_FAILED);
}

static void on_signal(G_GNUC_UNUSED int number)
{
    if (!deferred)
        leave("\nhibis: error: " INTERRUPTED "\n");
    signalled = 1;
}

/* GLib's allocators report here, and would abort if it returned. */
static void on_fatal(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                     G_GNUC_UNUSED const char *message, G_GNUC_UNUSED void *context)
{
    if (following)
        _exit(HB_EXIT_NO_MEMORY);
    leave("hibis: error: out of memory; no result was written or changed\n"
          "  try: fewer domain.points, draws or --threads; hibis check shows the memory needed\n");
}

void hb_stopping_install(void)
{
    const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++)
        if (signal(stops[i], on_signal) == SIG_IGN) /* As under nohup. */
            signal(stops[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* The write fails instead, and says why. */
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION, on_fatal,
                      NULL);
}

void hb_stopping_follow(pid_t parent)
{
    following = 1;
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGTERM, SIG_DFL);
    if (parent && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(HB_FAILED);
}

void hb_stopping_defer(void)
{
    deferred = 1;
}

hb_status hb_stopping_check(hb_error *err)
{
    return signalled ? hb_fail(err, HB_NOWHERE, INTERRUPTED) : HB_OK;
}
