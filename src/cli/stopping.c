#include "cli/stopping.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sweep/channel.h"

#define INTERRUPTED "interrupted; no result was written or changed"

static volatile sig_atomic_t deferred, signalled;
static pid_t first_process; /* Its children leave the telling to it. */

G_NORETURN static void leave(const char *message)
{
    G_GNUC_UNUSED const ssize_t written = write(STDERR_FILENO, message, strlen(message));
    _exit(HB_FAILED);
}

static void on_signal(int number)
{
    if (!deferred)
        leave("\nhibis: error: " INTERRUPTED "\n");
    if (signalled && number == SIGINT)
        leave("\nhibis: error: interrupted again, so stopped without tidying up\n");
    signalled = 1;
}

G_NORETURN static void run_out_of_memory(void)
{
    if (first_process && getpid() != first_process)
        _exit(HB_EXIT_NO_MEMORY);
    leave(
        "hibis: error: out of memory; no result was written or changed\n"
        "  try: fewer domain.points, draws or --threads; hibis check shows the memory needed.\n"
        "       Under ulimit -v, set OMP_NUM_THREADS=1: OpenBLAS reserves 128 MB for each core\n");
}

/* Each library has its own way to run out of memory. GLib reports here, and would then abort. */
static void on_fatal(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                     G_GNUC_UNUSED const char *message, G_GNUC_UNUSED void *context)
{
    run_out_of_memory();
}

/* FFTW and muparser abort, and others use the null pointer that they were given. */
static void on_crash(int number)
{
    if (errno == ENOMEM)
        run_out_of_memory();
    signal(number, SIG_DFL);
    raise(number);
}

/* Under ulimit -v, as batch systems set it, OpenBLAS asks for its buffers for ever. It begins
 * before main and has no hook, so only replacing mmap turns that hang into an error. */
void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    void *mapped = mmap64(addr, len, prot, flags, fd, offset);
    if (mapped == MAP_FAILED && errno == ENOMEM)
        run_out_of_memory();
    return mapped;
}

/* Leaves alone a signal that is ignored, as under nohup, or that a sanitizer handles. */
static void handle(int number, void (*handler)(int))
{
    struct sigaction present;
    if (sigaction(number, NULL, &present) == 0 && present.sa_handler == SIG_DFL)
        signal(number, handler);
}

void hb_stopping_install(void)
{
    first_process = getpid();
    handle(SIGINT, on_signal);
    handle(SIGTERM, on_signal);
    handle(SIGHUP, on_signal);
    handle(SIGABRT, on_crash);
    handle(SIGSEGV, on_crash);
    handle(SIGXFSZ, SIG_IGN); /* The write fails instead, and says why. */
    handle(SIGPIPE, SIG_IGN); /* A reader that leaves must not cost the result. */
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION, on_fatal,
                      NULL);
    /* A closed stream's number would go to the next file, and what is printed with it. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

void hb_stopping_defer(void)
{
    deferred = 1;
}

hb_status hb_stopping_check(hb_error *err)
{
    return signalled ? hb_fail(err, HB_NOWHERE, INTERRUPTED) : HB_OK;
}
